"""Products and cosines of given pairs of rows."""

import numpy as np

from nodefold.runtime import blocks, kernel, parallel_map, threads
from nodefold.runtime.limits import require_room

_PAIRS_PER_TASK = 2**14


def products_and_cosines(
    vectors: np.ndarray, sources: np.ndarray, targets: np.ndarray, width: int, offset: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each pair of rows, a dot product and the cosine of the whole rows.

    The product is of the source's first `width` columns with the target's, from column `offset` on. The cosine
    of a zero row is 0. Both are NaN if a row is −1. The results have the shape of the broadcast rows.

    >>> products_and_cosines(np.array([[3, 4], [0, 2]], np.float32), np.array([0]), np.array([1]), 2)
    (array([8.], dtype=float32), array([0.8], dtype=float32))
    """
    sources, targets = np.broadcast_arrays(sources, targets)
    if any(rows.size and not -1 <= rows.min() <= rows.max() < len(vectors) for rows in (sources, targets)):
        raise IndexError("A pair has a row that the vectors lack.")
    require_room(8 * sources.size, "Scoring the pairs", inputs=vectors.nbytes)
    table = np.ascontiguousarray(vectors)
    products, cosines = np.empty((2, sources.size), np.float32)

    def score(part: slice) -> None:
        first, second = (rows.flat[part].astype(np.int64) for rows in (sources, targets))
        _score(table, first, second, width, offset, products[part], cosines[part])

    with threads():
        parallel_map(score, blocks(sources.size, _PAIRS_PER_TASK))
    return products.reshape(sources.shape), cosines.reshape(sources.shape)


@kernel
def _score(
    vectors: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    width: int,
    offset: int,
    products: np.ndarray,
    cosines: np.ndarray,
) -> None:
    for pair in range(len(sources)):
        if sources[pair] < 0 or targets[pair] < 0:
            products[pair] = cosines[pair] = np.nan
            continue
        first, second = vectors[sources[pair]], vectors[targets[pair]]
        whole = _dot(first, second)
        lengths = np.sqrt(_dot(first, first) * _dot(second, second))
        cosines[pair] = whole / lengths if lengths else 0
        products[pair] = whole if width == len(first) else _dot(first[:width], second[offset:])


@kernel
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    """Sum in float64, where squares cannot overflow, as four sums that the processor can add at once."""
    a = b = c = d = 0.0
    whole = len(first) // 4 * 4
    for column in range(0, whole, 4):
        at = np.uint64(column)
        a += np.float64(first[at]) * second[at]
        b += np.float64(first[at + np.uint64(1)]) * second[at + np.uint64(1)]
        c += np.float64(first[at + np.uint64(2)]) * second[at + np.uint64(2)]
        d += np.float64(first[at + np.uint64(3)]) * second[at + np.uint64(3)]
    for column in range(whole, len(first)):
        a += np.float64(first[column]) * second[column]
    return (a + b) + (c + d)
