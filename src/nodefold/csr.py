"""From distinct pairs to CSR arrays."""

import numpy as np

from nodefold.repeats import Pairs
from nodefold.runtime import kernel


def to_csr(pairs: Pairs, n_nodes: int, directed: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Return row pointers, column indices and weights, with both directions of an undirected pair."""
    indptr = np.zeros(n_nodes + 1, np.int64)
    _count_rows(pairs.keys, directed, indptr[1:])
    np.cumsum(indptr, out=indptr)
    indices = np.empty(indptr[-1], np.int32)
    given = np.empty(0) if pairs.weights is None else pairs.weights
    weights = np.empty(len(indices) if len(given) else 0)
    _fill_rows(pairs.keys, given, directed, indptr[:-1].copy(), indices, weights)
    return indptr, indices, None if pairs.weights is None else weights


@kernel
def _count_rows(keys: np.ndarray, directed: bool, counts: np.ndarray) -> None:
    for key in keys:
        row, column = key >> 32, key & 0xFFFFFFFF
        counts[row] += 1
        if not directed and row != column:
            counts[column] += 1


@kernel
def _fill_rows(
    keys: np.ndarray,
    given: np.ndarray,
    directed: bool,
    cursors: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Rows come out sorted: a row's lower neighbours all arrive, in order, before its own pairs do."""
    for pair in range(len(keys)):
        row, column = keys[pair] >> 32, keys[pair] & 0xFFFFFFFF
        for _ in range(1 if directed or row == column else 2):
            indices[cursors[row]] = column
            if len(given):
                weights[cursors[row]] = given[pair]
            cursors[row] += 1
            row, column = column, row
