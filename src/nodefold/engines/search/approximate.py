"""Approximate neighbours, by a search that goes on until a sample shows that it has found nearly all of them.

The candidates are clustered, and each query probes the clusters nearest to it: an inverted file, scored a block
at a time as in the exact search. Where the queries are the candidates, each score serves both of its rows, and
neighbours' neighbours are tried too. No step depends on the order of its tasks, or so on the number of threads.
"""

from collections.abc import Iterator

import numpy as np

from nodefold.engines.search.clusters import Pieces, centres_of, cluster_count, ranked_clusters, training_rows
from nodefold.engines.search.exact import directions, nearest, require_room_to_rank
from nodefold.engines.search.heaps import best_first, empty_heaps
from nodefold.engines.search.joins import GROUP, join_neighbours
from nodefold.engines.search.probing import WIDTH, probe
from nodefold.engines.search.shared_heaps import SharedHeaps
from nodefold.runtime import blocks, log, parallel_map, phase, threads
from nodefold.runtime.buffers import aligned_zeros
from nodefold.runtime.limits import require_room
from nodefold.runtime.parameters import checked
from nodefold.runtime.random import stream

_SAMPLE = 1000  # The queries whose exact neighbours are found, to measure the recall.
_RECALL = 0.96  # The search stops when the sample's recall exceeds this by `_STANDARD_ERRORS`.
_STANDARD_ERRORS = 2
_LEAST_SAVING = 3  # The exact search is used unless it scores this many times the pairs of the preparation.
_FIRST_SHARE = 30  # One in so many clusters is ranked for each query at first, and more if those run out.
_MOST_PROBES = 512  # After this many for each query, or a quarter of the clusters, the search turns exact.
_PROBES_AT_ONCE = 8  # The most between two looks at the recall.
_PROBES_PER_JOIN = 16
_WORTH_REPEATING = 0.7  # Neighbours are joined again if that left less than this share of the misses.
_BLOCK_ROWS, _TASK_ROWS = 2**12, 2**14


def roughly_nearest(
    queries: np.ndarray, candidates: np.ndarray, k: int, exclude: np.ndarray, *, unit: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Return what `nearest` does, except that up to 5 % of the true neighbours may give way to the next best.

    The search is exact where that is as quick: for few rows, or for vectors without clusters.
    """
    k = min(checked("k", k, int, low=1), len(candidates))
    asking, offered = (np.flatnonzero(vectors.any(axis=1)) for vectors in (queries, candidates))
    with threads():
        if _saves_work(len(asking), len(offered), k, queries is candidates):
            search = _Search(queries, candidates, asking, offered, k, exclude, unit)
            if search.run():
                return search.result()
            del search
            log.info("These vectors have too little structure for an approximate search, so it is exact.")
        return nearest(queries, candidates, k, exclude, unit=unit)


def _saves_work(queries: int, candidates: int, k: int, mirrored: bool) -> bool:
    """Compare the pairs that an exact search scores with those that precede the first probe."""
    count = cluster_count(candidates)
    preparing = (training_rows(count) + candidates + queries * (not mirrored)) * count + _SAMPLE * candidates
    return _LEAST_SAVING * preparing < queries * candidates / (1 + mirrored) and k < count


class _Search:
    """One search. Its queries and candidates are the rows `asking` and `offered`, the latter sorted by cluster."""

    def __init__(
        self,
        queries: np.ndarray,
        candidates: np.ndarray,
        asking: np.ndarray,
        offered: np.ndarray,
        k: int,
        exclude: np.ndarray,
        unit: bool,
    ) -> None:
        self._given = queries, candidates, exclude
        self._k, self._unit = k, unit
        self._mirrored = queries is candidates
        # Further neighbours than were asked for lead a join to more of the true ones.
        size = max(k, GROUP // 2) if self._mirrored else k
        tables = 4 * candidates.shape[1] * (len(offered) + len(asking) * (not self._mirrored))
        self._first_depth = depth = max(2 * _PROBES_AT_ONCE, cluster_count(len(offered)) // _FIRST_SHARE)
        per_query = 8 * size + 8 * GROUP + 2 * depth + 8 * _PROBES_AT_ONCE + 40
        require_room_to_rank(
            queries, k, tables + per_query * len(asking) + 40 * len(offered), candidates.nbytes
        )
        random = np.random.default_rng(stream(0, 30))
        self._sample = random.choice(len(asking), min(_SAMPLE, len(asking)), replace=False)
        self._centres = centres_of(candidates, offered, random)
        ranked = ranked_clusters(candidates, offered, self._centres, depth if self._mirrored and unit else 2)
        order = np.lexsort((ranked[:, 1], ranked[:, 0]))
        ranked, self._offered = ranked[order], offered[order]
        self._asking = self._offered if self._mirrored else asking
        self._pieces = Pieces(np.bincount(ranked[:, 0], minlength=len(self._centres)))
        self._candidates = self._table(candidates, self._offered)
        self._queries = self._candidates if self._mirrored else self._table(queries, asking)
        self._ranked = ranked if self._mirrored and unit else ranked[:, :0]
        if not unit:  # A cluster of longer vectors has higher dot products.
            peaks = np.zeros(len(self._centres))
            table = self._candidates[: len(offered)]
            np.maximum.at(peaks, ranked[:, 0], np.sqrt(np.einsum("ij,ij->i", table, table, dtype=np.float64)))
            self._centres *= (peaks / peaks.max())[:, None]
        places = np.full(len(candidates) + 1, -1, np.int32)  # The last is for an exclusion of −1.
        places[self._offered] = np.arange(len(offered))
        keys, floors = empty_heaps(len(self._queries), size)
        self._heaps = SharedHeaps(keys, floors, places[exclude[self._asking]], np.zeros(len(keys), np.uint8))
        self._truth = self._exactly(self._asking[self._sample])[1]

    def run(self) -> bool:
        """Search until the recall is high enough, or return False once an exact search is the better way."""
        groups = np.empty((len(self._offered), 0), np.int32)
        for step, probes in enumerate(self._stages()):
            self._probe(probes)
            missed = self._missed()
            # A join costs as much as several probes, and finds more once they have given it a good start.
            while missed > 1 - _RECALL and self._mirrored and probes.stop % _PROBES_PER_JOIN == 0:
                groups = join_neighbours(self._candidates, self._heaps, groups, stream(step, 31))
                before, missed = missed, self._missed()
                if missed > _WORTH_REPEATING * before:
                    break
            if missed <= 1 - _RECALL:
                return True
        return False

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each given query's neighbours and scores. One that has too few is searched for exactly."""
        shape = len(self._given[0]), self._k
        rows, scores = np.full(shape, -1), np.full(shape, np.nan, np.float32)
        offered = np.append(self._offered, -1)

        def unpack(part: slice) -> None:
            places, found = best_first(self._heaps.keys[part], self._k)
            found = found.clip(-1, 1) if self._unit else found
            order = np.lexsort((offered[places], -found))
            rows[self._asking[part]] = offered[np.take_along_axis(places, order, 1)]
            scores[self._asking[part]] = found

        parallel_map(unpack, blocks(len(self._asking), _BLOCK_ROWS))
        if len(short := self._asking[rows[self._asking, -1] < 0]):
            rows[short], scores[short] = self._exactly(short)
        return rows, scores

    def _stages(self) -> Iterator[range]:
        """Yield the probes that each query makes between two looks at the recall."""
        done = 0
        while done < min(_MOST_PROBES, len(self._centres) // 4):
            yield (probes := range(done, done + min(max(done, 1), _PROBES_AT_ONCE)))
            done = probes.stop

    def _probe(self, probes: range) -> None:
        """Score each query against the pieces that have these places in its order."""
        if probes.stop > self._ranked.shape[1] < len(self._centres):
            # Ranking takes time in the square of the depth, so none is spent on clusters that are never probed.
            depth = min(max(self._first_depth, 4 * self._ranked.shape[1]), _MOST_PROBES)
            require_room(2 * depth * len(self._asking), "Searching more clusters")
            self._ranked = ranked_clusters(self._given[0], self._asking, self._centres, depth)
        visitors = self._pieces.visitors(self._ranked, probes)
        tasks = [
            (piece, rows[part])
            for piece, rows in enumerate(visitors)
            for part in blocks(len(rows), _TASK_ROWS)
        ]
        # A first probe by cosine is of the query's own piece, in which each pair comes up from both ends.
        both_ways = self._mirrored and probes.start > 0
        floors = self._heaps.floors.copy()

        def scan(task: tuple[int, np.ndarray]) -> None:
            piece, rows = slice(*self._pieces.starts[task[0] : task[0] + 2]), task[1]
            probe(self._heaps, floors, self._queries, rows, self._candidates, piece, both_ways)
            advance(len(rows))

        with phase("neighbours", sum(map(len, visitors))) as advance:
            parallel_map(scan, tasks)

    def _missed(self) -> float:
        """Return an upper bound on the share of true neighbours not yet found. A tie counts as found."""
        scores = best_first(self._heaps.keys[self._sample], self._k)[1]
        lowest = np.fmin.reduce(self._truth, axis=1, keepdims=True)
        missed = np.mean(~(scores >= lowest) & ~np.isnan(self._truth), axis=1)
        return missed.mean() + _STANDARD_ERRORS * missed.std() / len(missed) ** 0.5

    def _exactly(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        queries, candidates, exclude = self._given
        return nearest(queries[rows], candidates, self._k, exclude[rows], unit=self._unit)

    def _table(self, vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return the rows as they are scored, and then a panel of NaN, which fails every comparison."""
        table = aligned_zeros(len(rows) + WIDTH, vectors.shape[1])
        table[len(rows) :] = np.nan

        def fill(part: slice) -> None:
            table[part] = directions(vectors[rows[part]]) if self._unit else vectors[rows[part]]

        parallel_map(fill, blocks(len(rows), _BLOCK_ROWS))
        return table
