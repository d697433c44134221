"""From the ids at the ends of edges to row numbers."""

import itertools
from typing import Any

import numpy as np

from nodefold.data.nodes import Nodes, as_ids
from nodefold.io.edges import Edges, two_sided
from nodefold.runtime import blocks, parallel_map
from nodefold.runtime.limits import require_room

_BLOCK = 2**17
_JOB = "Numbering the nodes"
_PER_TEXT_ID = 160  # Bytes of a Python string and of the copies made in sorting, apart from the text.


def number_ends(sources: Any, targets: Any, sides: tuple[str, str] | None = None) -> Edges:
    """Return the edges between two columns of ids: arrays from `as_ids`, or Polars series of one type."""
    if sides is None:
        ids, (source_rows, target_rows) = number(sources, targets)
        return Edges(Nodes.of(ids), source_rows, target_rows)
    first, (source_rows,) = number(sources)
    second, (target_rows,) = number(targets)
    return Edges(two_sided(sides, first, second), source_rows, target_rows + len(first), sides=sides)


def number(*columns: Any) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the distinct ids, and each column as rows of them.

    Integers and text are sorted, so the order of the edges does not matter. Other ids keep their first order.
    """
    if isinstance(columns[0], np.ndarray):
        if len(columns[0]) and all(column.dtype == np.int64 for column in columns):
            return _number_integers([part for column in columns for part in _parts(column)], len(columns))
        return _number_objects([column.tolist() for column in columns])
    if columns[0].dtype.is_object():
        return _number_objects([column.to_list() for column in columns])
    if not columns[0].dtype.is_integer():
        return _number_text(columns)
    # A series is in chunks. Each is viewed where it lies, since joining them would copy it all.
    chunks = [chunk.to_numpy() for column in columns for chunk in column.get_chunks()]
    return _number_integers([part for chunk in chunks for part in _parts(chunk)], len(columns))


def _parts(values: np.ndarray) -> list[np.ndarray]:
    return [values[part] for part in blocks(len(values), _BLOCK)]


def _number_integers(parts: list[np.ndarray], n_columns: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """Number integer ids. `parts` are the pieces of all the columns, in order."""
    bounds = np.array(parallel_map(lambda part: (part.min(), part.max()), parts))
    stops = np.cumsum([len(part) for part in parts])
    if bounds.min() < 0 or bounds.max() > 4 * stops[-1] + 2**16:  # Too sparse for a slot per integer.
        require_room(24 * stops[-1], _JOB)
        return _number_sparse(np.concatenate(parts), n_columns)
    require_room(4 * stops[-1] + 17 * int(bounds.max()), _JOB)
    present = np.zeros(bounds.max() + 1, bool)
    parallel_map(lambda part: present.__setitem__(part, True), parts)
    row_of = np.cumsum(present, dtype=np.int32) - 1
    rows = np.empty(stops[-1], np.int32)
    places = list(zip(parts, np.split(rows, stops[:-1]), strict=True))
    if present.all():  # The ids are the rows already.
        parallel_map(lambda place: np.copyto(place[1], place[0], casting="unsafe"), places)
    else:
        parallel_map(lambda place: row_of.take(place[0], out=place[1], mode="clip"), places)
    return np.flatnonzero(present), np.split(rows, n_columns)


def _number_sparse(ends: np.ndarray, n_columns: int) -> tuple[np.ndarray, list[np.ndarray]]:
    from nodefold.io.distinct import number_distinct

    firsts, numbers = number_distinct(ends)
    order = np.argsort(ends[firsts])
    return ends[firsts[order]], _renumbered(np.split(numbers, n_columns), order)


def _number_text(columns: tuple[Any, ...]) -> tuple[np.ndarray, list[np.ndarray]]:
    """Number the ids' hashes, then make sure that no two ids shared one."""
    import polars as pl

    from nodefold.io.checks.doubtful_ids import warn_of_doubtful_ids
    from nodefold.io.distinct import number_distinct

    ends = pl.concat(columns, rechunk=False)
    require_room(20 * len(ends), _JOB)
    for seed in itertools.count():
        firsts, numbers = number_distinct(_hashes(ends, seed))
        ids = ends.gather(firsts)
        if _reproduces(ids, numbers, ends):
            break
    require_room(4 * len(ends) + _PER_TEXT_ID * len(ids) + 2 * ids.estimated_size(), _JOB)
    warn_of_doubtful_ids(ids)
    order = ids.arg_sort().to_numpy()
    return ids.gather(order).to_numpy(writable=True), _renumbered(np.split(numbers, len(columns)), order)


def _hashes(ends: Any, seed: int) -> np.ndarray:
    hashes = np.empty(len(ends), np.uint64)
    parallel_map(
        lambda part: np.copyto(hashes[part], ends[part].hash(seed).to_numpy()), blocks(len(ends), _BLOCK)
    )
    return hashes.view(np.int64)


def _reproduces(ids: Any, numbers: np.ndarray, ends: Any) -> bool:
    """Tell whether `numbers`, as rows of `ids`, give back `ends`."""
    rows = numbers.view(np.uint32)
    return all(
        parallel_map(lambda part: (ids.gather(rows[part]) == ends[part]).all(), blocks(len(ends), _BLOCK))
    )


def _renumbered(columns: list[np.ndarray], order: np.ndarray) -> list[np.ndarray]:
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return parallel_map(ranks.__getitem__, columns)


def _number_objects(columns: list[list[Any]]) -> tuple[np.ndarray, list[np.ndarray]]:
    require_room(32 * sum(map(len, columns)), _JOB)
    nodes = list(dict.fromkeys(node for ends in zip(*columns, strict=True) for node in ends))
    if all(isinstance(node, str) for node in nodes):
        nodes.sort()
    row_of = dict(zip(nodes, range(len(nodes)), strict=True))
    return as_ids(nodes), [np.fromiter(map(row_of.get, column), np.int32, len(column)) for column in columns]
