"""The rankings that need no learning: popularity, and sums over short paths. They ignore weights and self-loops."""

from collections.abc import Callable

import numpy as np

from nodefold.engines.linalg.sparse import Csr, csr, scaled
from nodefold.evaluation.queries import Queries
from nodefold.runtime import blocks, current_workers, inline, kernel, parallel_map, phase
from nodefold.runtime.limits import load_library, require_room
from nodefold.runtime.pool import interruptibly

_BLOCK_QUERIES = 32
_PER_ENTRY = 32  # Bytes of the edges in both directions, while they are made.
_PER_NODE = 26  # Bytes of one thread's sums.
_SCIKIT_LEARN = 1.3e8  # Bytes that importing it adds.
# GF-CF's published settings (Shen et al. 2021), and the most nodes for which its SVD is taken.
_RANK = 256
_OVERSAMPLES = 48
_LOW_PASS_WEIGHT = 0.3
_MAX_SVD_NODES = 200_000


def baseline_figures(queries: Queries) -> dict[str, np.ndarray]:
    """Return the `Queries.figures` of each baseline that suits the graph."""
    return {name: queries.figures(rows) for name, rows in baseline_picks(queries).items()}


def baseline_picks(queries: Queries) -> dict[str, np.ndarray]:
    """Return each query's best rows by each baseline, padded with −1."""
    graph = queries.train
    needed = _PER_ENTRY * len(graph.indices) + (64 + _PER_NODE * current_workers()) * graph.n_nodes
    require_room(needed, "Ranking by the baselines")
    paths = _Paths(queries)
    out, into, one = paths.out, paths.into, np.ones(graph.n_nodes)
    picks = {"popularity": paths.best([])}
    if graph.sides is None:
        picks["resource_allocation"] = paths.best([1 / out, one])
        picks["three_steps"] = paths.best([into**-0.5, out**-0.5, one])
    else:
        three_steps = [into**-0.5, 1 / out, into**-0.5]
        picks["three_steps"] = paths.best(three_steps)
        if graph.n_nodes <= _MAX_SVD_NODES:
            picks["gf_cf"] = paths.best(three_steps, _low_pass(paths))
    return picks


class _Paths:
    """The edges from the queries' side, each node's degrees of at least 1, and the candidates by popularity."""

    def __init__(self, queries: Queries) -> None:
        graph = queries.train
        rows = graph.entry_rows()
        kept = (rows != graph.indices) & (graph.node_sides == graph.node_sides[queries.rows[0]])[rows]
        self.queries = queries
        self.forward = csr(kept.astype(np.float32), graph.indices.copy(), graph.indptr.copy())
        self.forward.eliminate_zeros()
        backward = self.forward.T.tocsr() if graph.directed or graph.sides else self.forward
        self.edges = tuple(
            (each.indptr.astype(np.int64), each.indices.astype(np.int32, copy=False))
            for each in (self.forward, backward)
        )
        self.out, self.into = (np.maximum(np.diff(indptr), 1.0) for indptr, _ in self.edges)
        candidates = queries.candidates
        self.popular = candidates[np.argsort(-np.diff(backward.indptr)[candidates], kind="stable")]
        self.places = np.full(graph.n_nodes, -1)
        self.places[self.popular] = np.arange(len(self.popular))

    def best(
        self, scales: list[np.ndarray], added: Callable[[np.ndarray], np.ndarray] | None = None
    ) -> np.ndarray:
        """Return each query's best candidates by their sums over paths. Of equal sums the more popular wins.

        A path has a step for each of `scales`, which weighs the node that the step reaches. Of three steps the
        second goes backward. `added` gives further scores for some queries, in the order of `popular`.
        """
        rows = self.queries.rows
        picks = np.full((len(rows), self.queries.k), -1)
        weights = np.reshape(scales, (len(scales), len(self.places)))

        def fill(block: slice) -> None:
            extra = np.empty((0, 0), np.float32) if added is None else added(rows[block])
            _best_by_paths(self.edges, weights, extra, self.popular, self.places, rows[block], picks[block])
            advance(block.stop - block.start)

        with phase("Ranking by a baseline", len(rows)) as advance:
            parallel_map(fill, blocks(len(rows), _BLOCK_QUERIES))
        return picks


def _low_pass(paths: _Paths) -> Callable[[np.ndarray], np.ndarray]:
    """Return GF-CF's second term, 0.3 R D^−½ VV' D^½, as a function of some queries."""
    load_library("sklearn.utils.extmath", _SCIKIT_LEARN)
    from sklearn.utils.extmath import randomized_svd

    asking = np.flatnonzero(np.diff(paths.forward.indptr))
    nodes = len(asking) + len(paths.popular)
    require_room(20 * (_RANK + _OVERSAMPLES) * nodes + _PER_ENTRY * paths.forward.nnz, "GF-CF")
    damped: Csr = scaled(paths.forward, columns=paths.into**-0.5)[:, paths.popular]
    normalised = scaled(damped, rows=paths.out**-0.5)[asking]
    rank = min(_RANK, *normalised.shape)
    basis = interruptibly(
        lambda: randomized_svd(normalised, rank, n_oversamples=_OVERSAMPLES, n_iter=6, random_state=0)[2]
    )
    columns = np.ascontiguousarray(basis.T)
    factors = (_LOW_PASS_WEIGHT * np.sqrt(paths.into[paths.popular])).astype(np.float32)
    return lambda rows: (damped[rows] @ columns) @ columns.T * factors


@kernel
def _best_by_paths(
    edges: tuple,
    scales: np.ndarray,
    added: np.ndarray,
    popular: np.ndarray,
    places: np.ndarray,
    queries: np.ndarray,
    picks: np.ndarray,
) -> None:
    """Fill `picks`. Without `added`, a query's work follows the edges that its paths use, not the graph's size."""
    sums, next_sums = np.zeros(len(places)), np.zeros(len(places))
    reached, next_reached = np.empty(len(places), np.int32), np.empty(len(places), np.int32)
    is_closed = np.zeros(len(places), np.bool_)
    scores = np.empty(picks.shape[1], np.float32)
    for at in range(len(queries)):
        query, best = queries[at], picks[at]
        sums[query], reached[0], count = 1, query, 1
        for step in range(len(scales)):
            indptr, indices = edges[1 if len(scales) == 3 and step == 1 else 0]
            found = 0
            for node in reached[:count]:
                for other in indices[indptr[node] : indptr[node + 1]]:
                    if next_sums[other] == 0:
                        next_reached[found] = other
                        found += 1
                    next_sums[other] += sums[node] * scales[step, other]
                sums[node] = 0
            sums, next_sums, reached, next_reached, count = next_sums, sums, next_reached, reached, found
        neighbours = edges[0][1][edges[0][0][query] : edges[0][0][query + 1]]
        _mark(is_closed, query, neighbours, True)
        scores[:] = -np.inf
        if len(added):
            for place in range(len(popular)):
                if not is_closed[popular[place]]:
                    _offer(scores, best, np.float32(sums[popular[place]] + added[at, place]), place)
        else:
            for node in reached[:count]:
                if places[node] >= 0 and not is_closed[node]:
                    _offer(scores, best, np.float32(sums[node]), places[node])
            for place in range(len(popular)):  # The popular fill the places that no path does.
                if best[-1] >= 0:
                    break
                if sums[popular[place]] == 0 and not is_closed[popular[place]]:
                    _offer(scores, best, np.float32(0), place)
        _mark(is_closed, query, neighbours, False)
        for node in reached[:count]:
            sums[node] = 0
        for rank in range(len(best)):
            best[rank] = popular[best[rank]] if best[rank] >= 0 else -1


@inline
def _mark(marks: np.ndarray, query: int, neighbours: np.ndarray, value: bool) -> None:
    marks[query] = value
    for node in neighbours:
        marks[node] = value


@inline
def _offer(scores: np.ndarray, places: np.ndarray, score: float, place: int) -> None:
    """Insert a candidate into a list that is sorted by falling score, and then by rising place."""
    at = len(scores)
    while at > 0 and (score > scores[at - 1] or (score == scores[at - 1] and place < places[at - 1])):
        at -= 1
        if at + 1 < len(scores):
            scores[at + 1], places[at + 1] = scores[at], places[at]
    if at < len(scores):
        scores[at], places[at] = score, place
