"""Output that stays on the workers until they write it as Parquet parts."""

import os
import secrets
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from nodefold.engines.linalg import row_lengths
from nodefold.engines.linalg.backends import dask_tasks as worker
from nodefold.engines.linalg.backends.dask import ClusterBackend, ClusterTall
from nodefold.errors import InputError


class SpreadVectors:
    """Zeros, with tall matrices placed in some of their rows. It reads and writes whole rows like an array."""

    def __init__(self, ops: Any, shape: tuple[int, int]) -> None:
        self.shape, self.nonzero = shape, np.zeros(shape[0], bool)
        self._ops: ClusterBackend = ops
        self._placed: list[tuple[ClusterTall, np.ndarray, slice]] = []

    def place(self, x: Any, rows: np.ndarray, columns: slice) -> None:
        """Put x in `rows`, which are ascending."""
        ops: Any = self._ops
        self._placed.append((x, rows, columns))
        self.nonzero[rows] = row_lengths(ops, x) > 0

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return next(self._ops.cluster.results([self._assembled(rows)]))

    def __setitem__(self, rows: np.ndarray, values: np.ndarray) -> None:
        self.place(self._ops.tall(values), rows, slice(0, self.shape[1]))

    def save(self, folder: Path, ids: np.ndarray, **described: Any) -> None:
        """Have the workers write parts beside `folder`, then give them its name."""
        partial = folder.with_name(f".{folder.name[:40]}.{secrets.token_hex(4)}.partial")
        cluster, parts = self._ops.cluster, self._ops.row_blocks(len(ids))
        paths = [partial / f"part-{number:06}.parquet" for number in range(len(parts))]
        partial.mkdir()
        try:
            tasks = (
                cluster.submit(
                    worker.save_part,
                    self._assembled(np.arange(rows.start, rows.stop)),
                    ids[rows],
                    described,
                    str(path),
                )
                for rows, path in zip(parts, paths, strict=True)
            )
            list(cluster.results(tasks))
            for leftover in set(partial.iterdir()) - set(paths):  # From a worker that died while writing.
                leftover.unlink()
            if not all(path.exists() for path in paths):
                raise InputError(
                    f"{folder.parent} must be on a file system that the workers share with this machine."
                )
            os.rename(partial, folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def _assembled(self, wanted: np.ndarray) -> Any:
        """Return a future of the ascending rows `wanted`."""
        placements, pieces = [], []
        for x, rows, columns in self._placed:
            for block, piece in zip(self._ops.row_blocks(len(rows)), self._ops.blocks_of(x), strict=True):
                if rows[block.start] <= wanted[-1] and wanted[0] <= rows[block.stop - 1]:
                    _, taken, places = np.intersect1d(
                        rows[block], wanted, assume_unique=True, return_indices=True
                    )
                    placements.append((taken.astype(np.int32), places.astype(np.int32), columns))
                    pieces.append(piece)
        return self._ops.cluster.submit(worker.assemble, (len(wanted), self.shape[1]), placements, *pieces)
