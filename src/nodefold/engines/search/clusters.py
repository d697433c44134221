"""Clusters of the candidates, by spherical k-means, and the order in which each query probes them."""

import math

import numpy as np

from nodefold.engines.linalg.sparse import csr
from nodefold.engines.search.exact import directions
from nodefold.runtime import blocks, inline, kernel, parallel_map, phase

_SAMPLED, _ITERATIONS = 24, 4  # Of k-means: the rows sampled for each cluster, and the passes over them.
_BLOCK_ROWS = 2**9
_TIE = 1e-6  # Bisection does not try to part scores that are closer than this.
_LARGEST_PIECE = 2  # Times the mean size of a cluster.


def cluster_count(candidates: int) -> int:
    """Return a number of clusters at which choosing among them costs about as much as probing a few."""
    return min(2 * math.isqrt(candidates), np.iinfo(np.int16).max)


def training_rows(clusters: int) -> int:
    """Return the most rows that k-means scores against the centres, over all of its passes."""
    return _ITERATIONS * _SAMPLED * clusters


def centres_of(vectors: np.ndarray, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return the unit centres of clusters of these rows, which are not zero. An empty cluster's is zero."""
    count = cluster_count(len(rows))
    sample = directions(vectors[random.choice(rows, min(len(rows), _SAMPLED * count), replace=False)])
    centres = sample[:count]
    for _ in range(_ITERATIONS):
        labels = ranked_clusters(sample, np.arange(len(sample)), centres, 1)[:, 0].astype(np.int32)
        members = csr(np.ones(len(sample), np.float32), labels, np.arange(len(sample) + 1), len(centres))
        centres = np.nan_to_num(directions(members.T @ sample))
    return centres


def ranked_clusters(vectors: np.ndarray, rows: np.ndarray, centres: np.ndarray, depth: int) -> np.ndarray:
    """Return the `depth` centres with which each row has the highest dot product, the highest first."""
    ranked = np.empty((len(rows), min(depth, len(centres))), np.int16)

    def rank(part: slice) -> None:
        _rank(directions(vectors[rows[part]]) @ centres.T, ranked[part])
        advance(part.stop - part.start)

    with phase("clustering", len(rows)) as advance:
        parallel_map(rank, blocks(len(rows), _BLOCK_ROWS))
    return ranked


@kernel
def _rank(scores: np.ndarray, ranked: np.ndarray) -> None:
    """Put in each row of `ranked` the columns of the highest scores, which lie between −1 and 1.

    A heap would take longer than the scores did. Counting has no branches, so bisection finds a bar that only
    a few more than are wanted pass, and each of those is placed by counting the ones that beat it.
    """
    depth = ranked.shape[1]
    room = depth + depth // 2
    columns, values = np.empty(room + 1, np.int32), np.empty(room + 1, np.float32)
    for row in range(len(scores)):
        low, high = np.float32(-2), np.float32(2)
        passing = scores.shape[1]
        while passing > room and high - low > _TIE:
            middle = (low + high) * np.float32(0.5)
            count = np.int32(0)
            for column in range(scores.shape[1]):
                count = np.int32(count + (scores[row, column] >= middle))
            if count >= depth:
                low, passing = middle, count
            else:
                high = middle
        size = 0
        if passing > room:  # There are more ties than fit, so the scores above them go in first.
            size = _gather(scores, row, high, np.float32(np.inf), columns, size)
        size = _gather(scores, row, low, high if passing > room else np.float32(np.inf), columns, size)
        for place in range(size):
            values[place] = scores[row, columns[place]]
        for place in range(size):
            ahead = np.int32(0)
            for other in range(size):
                wins = (values[other] > values[place]) | ((values[other] == values[place]) & (other < place))
                ahead = np.int32(ahead + wins)
            if ahead < depth:
                ranked[row, ahead] = columns[place]


@inline
def _gather(scores: np.ndarray, row: int, low: float, high: float, columns: np.ndarray, size: int) -> int:
    """Add the columns whose scores are from `low` up to `high` to a list, until it is full. Return its length."""
    for column in range(scores.shape[1]):
        columns[np.uint64(size)] = column
        size += (scores[row, column] >= low) & (scores[row, column] < high)
        if size == len(columns) - 1:
            break
    return size


class Pieces:
    """Candidates that are sorted by cluster, cut so that a probe has a bounded cost however crowded a cluster is.

    Piece i has the candidates from `starts[i]` up to `starts[i + 1]`.
    """

    def __init__(self, sizes: np.ndarray) -> None:
        counts = -(-sizes // math.ceil(_LARGEST_PIECE * sizes.mean()))
        self._firsts = np.append(0, np.cumsum(counts))  # Each cluster's first piece.
        owners = np.repeat(np.arange(len(sizes)), counts)
        within = np.arange(len(owners)) - self._firsts[owners]
        starts = (np.cumsum(sizes) - sizes)[owners] + within * sizes[owners] // counts[owners]
        self.starts = np.append(starts, sizes.sum())

    def visitors(self, ranked: np.ndarray, probes: range) -> list[np.ndarray]:
        """Return the queries that probe each piece, if each goes through its `ranked` clusters piece by piece."""
        chosen = np.full((len(ranked), len(probes)), -1, np.int32)
        _choose(ranked, self._firsts, self.starts, probes.start, chosen)
        queries, ends = _by_piece(chosen, len(self.starts) - 1)
        return np.split(queries, ends)[:-1]


@kernel
def _choose(
    ranked: np.ndarray, firsts: np.ndarray, starts: np.ndarray, skipped: int, chosen: np.ndarray
) -> None:
    """Fill in each query's pieces after the first `skipped`.

    In a cluster of several pieces, a query starts at the one that has the candidate of its own number, if any.
    """
    for query in range(len(ranked)):
        place = -skipped
        for rank in range(ranked.shape[1]):
            cluster = ranked[query, rank]
            if place >= chosen.shape[1]:
                break
            first, last = firsts[cluster], firsts[cluster + 1]
            count = last - first
            own = (
                ((query - starts[first] + 1) * count - 1) // (starts[last] - starts[first])
                if count > 1
                else 0
            )
            for step in range(max(0, -place), min(count, chosen.shape[1] - place)):
                chosen[query, place + step] = first + (own + step) % count
            place += count


@kernel
def _by_piece(chosen: np.ndarray, pieces: int) -> tuple[np.ndarray, np.ndarray]:
    """Sort the queries by the pieces that they chose. Return them, and where each piece's end."""
    ends = np.zeros(pieces + 1, np.int64)
    for piece in chosen.ravel():
        if piece >= 0:
            ends[piece + 1] += 1
    for piece in range(pieces):
        ends[piece + 1] += ends[piece]
    queries = np.empty(ends[pieces], np.int32)
    for query in range(len(chosen)):
        for place in range(chosen.shape[1]):
            piece = chosen[query, place]
            if piece >= 0:
                queries[ends[piece]] = query
                ends[piece] += 1
    return queries, ends[:pieces]
