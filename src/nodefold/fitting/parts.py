"""Output that stays on the workers until they write it as Parquet parts."""

import os
import secrets
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from distributed import Future

from nodefold.data.embedding import Embedding
from nodefold.data.nodes import Nodes
from nodefold.engines.linalg import Backend, RemoteVectors, Tall, row_lengths
from nodefold.engines.linalg.backends.dask import DaskBackend, DaskTall
from nodefold.engines.linalg.backends.dask_tasks import assemble
from nodefold.errors import InputError


class SpreadVectors(RemoteVectors):
    """Zeros, with a cluster's tall matrices placed in some of their rows."""

    def __init__(self, ops: Backend, shape: tuple[int, int]) -> None:
        assert isinstance(ops, DaskBackend)
        self.shape = shape
        self.nonzero = np.zeros(shape[0], bool)
        self._ops = ops
        self._placed: list[tuple[DaskTall, np.ndarray, slice]] = []

    def place(self, x: Tall, rows: np.ndarray, columns: slice) -> None:
        assert isinstance(x, DaskTall)
        self._placed.append((x, rows, columns))
        in_other_columns = self.nonzero[rows] & (x.shape[1] < self.shape[1])
        self.nonzero[rows] = in_other_columns | (row_lengths(self._ops, x) > 0)

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return next(self._ops.cluster.results([self._assembled(rows)]))

    def __setitem__(self, where: np.ndarray | tuple[np.ndarray, slice], values: np.ndarray) -> None:
        rows, columns = where if isinstance(where, tuple) else (where, slice(0, self.shape[1]))
        self.place(self._ops.tall(values), rows, columns)

    def save(self, folder: Path, nodes: Nodes, **described: Any) -> None:
        """Have the workers write the parts into a temporary folder, and then rename it to `folder`."""
        partial = folder.with_name(f".{folder.name[:40]}.{secrets.token_hex(4)}.partial")
        cluster = self._ops.cluster
        parts = self._ops.row_blocks(len(nodes))
        paths = [partial / f"part-{number:06}.parquet" for number in range(len(parts))]
        partial.mkdir()
        try:
            tasks = (
                cluster.submit(
                    _save_part,
                    self._assembled(np.arange(rows.start, rows.stop)),
                    nodes.take(rows),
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
                    f"The workers' parts did not appear in {folder.parent}.",
                    "Choose a folder on a file system that the workers share with this machine.",
                )
            os.rename(partial, folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def _assembled(self, wanted: np.ndarray) -> Future:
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
        return self._ops.cluster.submit(assemble, (len(wanted), self.shape[1]), placements, *pieces)


def _save_part(vectors: np.ndarray, nodes: Nodes, described: dict[str, Any], path: str) -> None:
    Embedding(nodes, vectors, **described).save(path)
