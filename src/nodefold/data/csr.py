"""From distinct pairs to CSR arrays. Importing this loads Numba."""

import itertools

import numpy as np

from nodefold.data.repeats import Pairs
from nodefold.runtime import current_workers, kernel, parallel_map
from nodefold.runtime.jit.simd import prefetch
from nodefold.runtime.limits import require_room

_BATCH = 1024
_LOOK_AHEAD = 16


def to_csr(pairs: Pairs, n_nodes: int, directed: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Return row pointers, column indices and weights, with both directions of an undirected pair."""
    entries = len(pairs.keys) * (1 if directed else 2)
    require_room(entries * (4 if pairs.weights is None else 12) + 40 * n_nodes, "Building the graph")
    indptr = np.zeros(n_nodes + 1, np.int64)
    _count_rows(pairs.keys, directed, indptr[1:])
    np.cumsum(indptr, out=indptr)
    indices = np.empty(indptr[-1], np.int32)
    given = np.empty(0) if pairs.weights is None else pairs.weights
    weights = np.empty(len(indices) if len(given) else 0)
    cursors = indptr[:-1].copy()

    def fill(rows: tuple[int, int]) -> None:
        start, stop = np.searchsorted(pairs.keys, np.left_shift(rows, 32, dtype=np.int64))
        # Rows come out sorted: their lower neighbours all arrive, in order, before their own pairs do.
        if not directed:
            _fill_mirrored(pairs.keys[:stop], given, *rows, cursors, indices, weights)
        _fill_listed(pairs.keys[start:stop], given[start:stop], cursors, indices, weights)

    parallel_map(fill, _row_ranges(indptr))
    return indptr, indices, None if pairs.weights is None else weights


def _row_ranges(indptr: np.ndarray) -> list[tuple[int, int]]:
    """Split the rows into ranges with equally many entries, slowest first. Each scans the pairs, so there are few."""
    count = int(min(2 * current_workers(), 16, indptr[-1] // 2**20 + 1))
    cuts = np.searchsorted(indptr, np.linspace(0, indptr[-1], count + 1)).tolist()
    return list(itertools.pairwise(cuts))[::-1]


@kernel
def _count_rows(keys: np.ndarray, directed: bool, counts: np.ndarray) -> None:
    for key in keys:
        row, column = key >> 32, key & 0xFFFFFFFF
        counts[row] += 1
        if not directed and row != column:
            counts[column] += 1


@kernel
def _fill_mirrored(
    keys: np.ndarray,
    given: np.ndarray,
    first_row: int,
    stop_row: int,
    cursors: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Enter the pairs whose second end is in these rows. A batch is picked first, so as to prefetch it."""
    picked = np.empty(_BATCH, np.int64)
    for batch in range(0, len(keys), _BATCH):
        count = 0
        for pair in range(batch, min(batch + _BATCH, len(keys))):
            row = keys[pair] & 0xFFFFFFFF
            picked[count] = pair
            count += (first_row <= row) & (row < stop_row) & (row != keys[pair] >> 32)
        for at in range(count):
            ahead = cursors[keys[picked[min(at + _LOOK_AHEAD, count - 1)]] & 0xFFFFFFFF]
            pair = picked[at]
            row = keys[picked[at]] & 0xFFFFFFFF
            prefetch(indices, ahead)
            indices[cursors[row]] = keys[pair] >> 32
            if len(given):
                prefetch(weights, ahead)
                weights[cursors[row]] = given[pair]
            cursors[row] += 1


@kernel
def _fill_listed(
    keys: np.ndarray, given: np.ndarray, cursors: np.ndarray, indices: np.ndarray, weights: np.ndarray
) -> None:
    for pair in range(len(keys)):
        row = keys[pair] >> 32
        indices[cursors[row]] = keys[pair] & 0xFFFFFFFF
        if len(given):
            weights[cursors[row]] = given[pair]
        cursors[row] += 1
