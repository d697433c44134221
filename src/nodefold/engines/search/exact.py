"""Exact nearest neighbours by cosine or dot product, on plain arrays. Importing this loads Numba."""

import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from nodefold.engines.search.heaps import best_first, empty_heaps, key_of, replace_worst
from nodefold.engines.search.scores import LANES, multiply, panels_of
from nodefold.runtime import blocks, inline, kernel, parallel_map, phase, threads
from nodefold.runtime.buffers import aligned_zeros
from nodefold.runtime.limits import require_room
from nodefold.runtime.parameters import checked

if TYPE_CHECKING:
    from nodefold.runtime.torch_device import Device

# A row of candidates for each query (−1 for none), or CSR arrays `(indptr, indices)` with sorted rows.
Exclusions = np.ndarray | tuple[np.ndarray, np.ndarray] | None
Prepare = Callable[[np.ndarray, int], np.ndarray]  # It copies rows, as `directions` does.

_BLOCK = 512  # A block of scores stays in cache between the product and the scan.
_BLOCKS_PER_TASK = 32
_PER_NEIGHBOUR = 48  # Bytes of the heaps, and of sorting and unpacking them.
_PER_LISTED = 136  # Bytes of the result and its table, which should not be refused after the search.


def nearest(
    queries: np.ndarray,
    candidates: np.ndarray,
    k: int,
    exclude: Exclusions = None,
    device: "Device | None" = None,
    *,
    unit: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each query's `k` nearest rows of `candidates`, and their cosines, nearest first.

    Of equal cosines the earlier row wins. A zero row is nobody's neighbour and has none. Both results have
    `min(k, len(candidates))` columns, padded with −1 and NaN. Passing one array twice halves the work.
    Without `unit`, rows keep their lengths, so the scores are dot products.

    >>> points = np.array([[1, 0], [1, 1], [0, 0], [0, 1]], np.float32)
    >>> nearest(points, points, 2, exclude=np.arange(4))[0].tolist()
    [[1, 3], [0, 3], [-1, -1], [1, 0]]
    """
    k = min(checked("k", k, int, low=1), len(candidates))
    copied = len(queries) + len(candidates) * (device is not None)
    require_room_to_rank(queries, k, 4 * copied * queries.shape[1], candidates.nbytes)
    find = partial(_nearest_on, device) if device and k and len(queries) else _nearest_here
    prepare = directions if unit else _as_they_are
    rows, scores = find(queries, candidates, k, _as_csr(exclude, len(queries)), prepare)
    return rows, scores.clip(-1, 1) if unit else scores


def _nearest_here(
    queries: np.ndarray,
    candidates: np.ndarray,
    k: int,
    excluded: tuple[np.ndarray, np.ndarray],
    prepare: Prepare,
) -> tuple[np.ndarray, np.ndarray]:
    search = _Search(queries, candidates, k, excluded, prepare)
    tasks = search.tasks()
    with threads(), phase("neighbours", sum(len(starts) for _, starts in tasks)) as advance:
        parallel_map(lambda task: advance(search.scan(*task)), tasks)
    return search.result()


def require_room_to_rank(queries: np.ndarray, k: int, searching: float, inputs: float) -> None:
    """Refuse a search that cannot fit, if it holds `searching` bytes beside the neighbours that it finds."""
    require_room(
        max(searching + _PER_NEIGHBOUR * k * len(queries), _PER_LISTED * k * len(queries)),
        f"Listing {k:,} neighbours of each node",
        "Raise $memory, or ask for fewer neighbours.",
        inputs,
    )


def _nearest_on(
    device: "Device",
    queries: np.ndarray,
    candidates: np.ndarray,
    k: int,
    excluded: tuple[np.ndarray, np.ndarray],
    prepare: Prepare,
) -> tuple[np.ndarray, np.ndarray]:
    from nodefold.engines.search.torch_exact import GROUP, best_candidates

    table = prepare(candidates, GROUP)
    asked = table[: len(queries)] if queries is candidates else prepare(queries, 1)
    rows, scores = best_candidates(device, asked, table, k, excluded)
    found = scores > -np.inf
    return np.where(found, rows, -1), np.where(found, scores, np.float32(np.nan))


def renumbered(rows: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """Return the rows found in `vectors[pool]` as rows of `vectors`, keeping the padding."""
    return np.append(pool, -1)[rows]


def _as_csr(exclude: Exclusions, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the exclusions of `count` queries as `(indptr, indices)`."""
    if not isinstance(exclude, tuple):
        exclude = np.arange(count + 1), np.full(count, -1) if exclude is None else exclude
    return np.require(exclude[0], np.int64, ["C", "W"]), np.require(exclude[1], np.int32, ["C", "W"])


def directions(vectors: np.ndarray, multiple: int = 1) -> np.ndarray:
    """Return unit rows, padded to a `multiple`. A zero row becomes NaN, which fails every comparison."""
    out = _padded(vectors, multiple)
    _scale_to_unit(out)
    return out


def _as_they_are(vectors: np.ndarray, multiple: int) -> np.ndarray:
    """Return what `directions` does, without scaling the rows."""
    out = _padded(vectors, multiple)
    out[~out.any(axis=1)] = np.nan
    return out


def _padded(vectors: np.ndarray, multiple: int) -> np.ndarray:
    out = np.empty((-(-len(vectors) // multiple) * multiple, vectors.shape[1]), np.float32)
    out[: len(vectors)] = vectors
    out[len(vectors) :] = 0
    return out


class _Search:
    """A heap of the best candidates for each query. The result does not depend on the order of the tasks."""

    def __init__(
        self,
        queries: np.ndarray,
        candidates: np.ndarray,
        k: int,
        excluded: tuple[np.ndarray, np.ndarray],
        prepare: Prepare,
    ) -> None:
        self.prepare = prepare
        self.count = len(queries)
        self.mirrored = queries is candidates
        self.candidates = candidates
        self.queries = prepare(queries, LANES)
        self.heaps, floors = empty_heaps(len(self.queries), k)
        self.state = (self.heaps, floors, *excluded)
        self.locks = [threading.Lock() for _ in range(0, self.count, _BLOCK)]

    def tasks(self) -> list[tuple[int, range]]:
        """Return the first row of a block of queries, with the first rows of some blocks of candidates."""
        tasks = []
        for first in range(0, self.count, _BLOCK):
            starts = range(first if self.mirrored else 0, len(self.candidates), _BLOCK)
            tasks += [(first, starts[part]) for part in blocks(len(starts), _BLOCKS_PER_TASK)]
        return sorted(
            tasks, key=lambda task: task[1][0] - task[0]
        )  # In this order, threads seldom need the same lock.

    def scan(self, first: int, starts: range) -> int:
        panels = panels_of(self.queries[first : first + _BLOCK])
        buffer = aligned_zeros(_BLOCK, len(panels) * LANES)
        for other in starts:
            span = slice(other, other + _BLOCK)
            block = self.queries[span] if self.mirrored else self.prepare(self.candidates[span], 4)
            scores = buffer[: len(block)]
            multiply(block, panels, scores)
            with self.locks[first // _BLOCK]:
                _keep_by_column(scores, first, other, self.state)
            if self.mirrored and other != first:
                with self.locks[other // _BLOCK]:
                    _keep_by_row(scores, other, first, self.state)
        return len(starts)

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        return best_first(self.heaps[: self.count], self.heaps.shape[1])


@kernel
def _scale_to_unit(vectors: np.ndarray) -> None:
    for row in range(len(vectors)):
        squares = 0.0
        for column in range(vectors.shape[1]):
            squares += np.float64(vectors[row, column]) ** 2
        scale = 1 / np.sqrt(squares)
        for column in range(vectors.shape[1]):
            vectors[row, column] *= scale


@kernel
def _keep_by_row(scores: np.ndarray, first_query: int, first_candidate: int, state: tuple) -> None:
    floors = state[1]
    for row in range(len(scores)):
        query = first_query + row
        for start in range(0, scores.shape[1], LANES):
            run = scores[row, start : start + LANES]
            floor = floors[query]
            hits = False
            for column in range(LANES):
                hits |= run[column] >= floor
            for column in range(LANES if hits else 0):
                if run[column] >= floors[query]:
                    _offer(state, query, first_candidate + start + column, run[column])


@kernel
def _keep_by_column(scores: np.ndarray, first_query: int, first_candidate: int, state: tuple) -> None:
    for row in range(len(scores)):
        for start in range(0, scores.shape[1], LANES):
            run = scores[row, start : start + LANES]
            floors = state[1][first_query + start :]
            hits = False
            for column in range(LANES):
                hits |= run[column] >= floors[column]
            for column in range(LANES if hits else 0):
                if run[column] >= floors[column]:
                    _offer(state, first_query + start + column, first_candidate + row, run[column])


@inline
def _offer(state: tuple, query: int, candidate: int, score: float) -> None:
    """Keep a candidate if it is better than the worst of a query's heap, and is not excluded."""
    heaps, floors, indptr, excluded = state
    key = key_of(score, candidate)
    if key < heaps[query, 0] or _holds(excluded, indptr[query], indptr[query + 1], candidate):
        return
    replace_worst(heaps, floors, query, key)


@inline
def _holds(ascending: np.ndarray, start: int, stop: int, value: int) -> bool:
    while start < stop:
        middle = (start + stop) // 2
        if ascending[middle] == value:
            return True
        start, stop = (middle + 1, stop) if ascending[middle] < value else (start, middle)
    return False
