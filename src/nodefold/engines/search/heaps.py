"""The best candidates so far of each query, as a heap of integer keys with the worst one first.

A key orders by score, and then by earlier row. So a heap ends the same in whatever order it gets its candidates.
A query's floor is the score of its worst key, below which a candidate need not be looked at.
"""

import numpy as np

from nodefold.runtime import inline

EMPTY = -(2**63)

_LAST_ROW = 2**32 - 1


def empty_heaps(queries: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the heaps and their floors."""
    return np.full((queries, size), EMPTY), np.full(queries, -np.inf, np.float32)


def best_first(heaps: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and scores of each heap's `k` best, padded with −1 and NaN."""
    keys = np.sort(heaps, axis=1)[:, : -k - 1 : -1]
    bits = (keys >> 32).astype(np.int32)
    scores = (bits ^ (bits >> 31 & 0x7FFFFFFF)).view(np.float32)  # An empty place reads as NaN.
    return np.where(keys == EMPTY, -1, _LAST_ROW - (keys & _LAST_ROW)), scores


@inline
def key_of(score: float, row: int) -> int:
    """Return the key of a candidate."""
    return _ordered(np.float32(score + 0.0).view(np.int32)) << 32 | (_LAST_ROW - row)


@inline
def row_of(key: int) -> int:
    """Return the candidate of a key that is not empty."""
    return _LAST_ROW - (key & _LAST_ROW)


@inline
def replace_worst(heaps: np.ndarray, floors: np.ndarray, query: int, key: int) -> None:
    """Put a better key in place of the worst of a query's heap."""
    place = 0
    size = heaps.shape[1]
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and heaps[query, child + 1] < heaps[query, child]:
            child += 1
        if heaps[query, child] >= key:
            break
        heaps[query, place], place = heaps[query, child], child
    heaps[query, place] = key
    if heaps[query, 0] != EMPTY:
        floors[query] = np.int32(_ordered(heaps[query, 0] >> 32)).view(np.float32)


@inline
def _ordered(bits: np.int32) -> np.int64:
    """Map a float's bits to an integer in the same order, or back."""
    return np.int64(bits) ^ (np.int64(bits) >> 31 & 0x7FFFFFFF)
