"""The nodes whose hidden edges are to be found, and how well a ranking finds them."""

from dataclasses import dataclass

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.metric import Metric
from nodefold.engines.linalg.sparse import Csr
from nodefold.errors import InputError, counted, option, option_name
from nodefold.evaluation.held_edges import HeldEdges
from nodefold.runtime import log
from nodefold.runtime.limits import require_room

PROTOCOL = "hidden edges ranked against all candidates"
USUAL_K = 20
USUAL_QUERIES = 3000
_NOTABLE_SHARE = 0.1
_PER_PICK = 48  # Bytes of a place in a ranking, and of scoring it.


@dataclass(frozen=True)
class Queries:
    """Ascending `rows` of `train`, out of `eligible` ones, and a boolean row of each one's hidden `answers`."""

    train: Graph
    rows: np.ndarray
    answers: Csr
    eligible: int
    k: int

    @classmethod
    def of(
        cls, held: HeldEdges, k: int, limit: int = USUAL_QUERIES, seed: int = 0, side: str | None = None
    ) -> "Queries":
        """Draw at most `limit`, or all if it is 0, of the nodes that have a training edge and a hidden one.

        Both edges must lead out of the node. Of two sides only one asks: `side`, or else the first.
        """
        from scipy.sparse import csr_array

        train, pairs = held.train, held.arcs
        answers = csr_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(train.n_nodes, train.n_nodes))
        degrees = np.diff(train.indptr)
        degrees[train.indices[train.loop_positions]] -= 1
        number = _side_number(train, side)
        asks = train.node_sides == number
        eligible = np.flatnonzero(asks & (degrees > 0) & (np.diff(answers.indptr) > 0))
        if not len(eligible):
            node = f"{train.sides[number]} node" if train.sides else "node"
            raise InputError(
                f"No {node} has both an edge to train on and a hidden one{' leading out of it' * train.directed}, "
                "so there is nothing to rank.",
                "Use a larger graph, or other edges to predict.",
                "hidden",
            )
        _note_unranked(held, asks & (degrees > 0))
        rows = np.sort(np.random.default_rng([seed, 6]).permutation(eligible)[: limit or None])
        require_room(_PER_PICK * len(rows) * min(k, train.n_nodes), "Ranking the candidates")
        return cls(train, rows, answers[rows], len(eligible), min(k, train.n_nodes))

    @property
    def candidates(self) -> np.ndarray:
        """The ascending rows that may be picked: all, or those of the other side."""
        sides = self.train.node_sides
        return np.flatnonzero(sides != sides[self.rows[0]]) if self.train.sides else np.arange(len(sides))

    def by_vectors(self, embedding: Embedding, metric: Metric | None = None) -> np.ndarray:
        """Return the `figures` of an embedding whose rows are the graph's, by its own metric or another."""
        from nodefold.tasks.by_metric import with_metric
        from nodefold.tasks.links.by_vectors import unlinked_neighbours

        return self.figures(
            unlinked_neighbours(with_metric(embedding, metric), self.train, self.rows, self.k)[0]
        )

    def by_ranker(self, seed: int) -> np.ndarray:
        """Return the `figures` of a `LinkRanker` that is fitted to the training graph, for the queries' side alone."""
        from nodefold.tasks.links.missing import links

        try:
            ranking = links(self.train, k=self.k, nodes=self.train.nodes.take(self.rows), seed=seed)
        except InputError as error:
            remedy = f"{error.remedy} To score without the ranker, give {option('ranker', False)}."
            raise InputError(error.problem, remedy.lstrip(), error.option) from None
        return self.figures(ranking.rows)

    def figures(self, picks: np.ndarray) -> np.ndarray:
        """Return recall, NDCG and reciprocal rank × queries, from each query's best `k` rows, padded with −1."""
        query, place = np.nonzero(picks >= 0)
        hits = np.zeros((len(self.rows), self.k), bool)
        if len(query):
            hits[query, place] = self.answers[query, picks[query, place]]
        counts = np.diff(self.answers.indptr)
        ranks = np.arange(1, self.k + 1)
        gains = 1 / np.log2(ranks + 1)
        ideal = np.cumsum(gains)[np.minimum(counts, self.k) - 1]
        return np.array(
            [hits.sum(axis=1) / counts, (hits * gains).sum(axis=1) / ideal, (hits / ranks).max(axis=1)]
        )


def metrics_to_try(embedding: Embedding) -> list[Metric]:
    """Return the embedding's metric. Another tool's file does not say whether it means the dot product instead."""
    return (
        ["cosine", "dot"] if embedding.method is None and embedding.metric == "cosine" else [embedding.metric]
    )


def _note_unranked(held: HeldEdges, can_ask: np.ndarray) -> None:
    """Say if many hidden edges are no query's answer, as when the latest rows are those of new users."""
    ends = held.hidden[:, :1] if held.train.directed else held.hidden
    if (count := int((~can_ask[ends].any(axis=1)).sum())) > _NOTABLE_SHARE * len(ends):
        log.warning(
            f"Not ranked: {count:,} of {counted(len(ends), 'hidden edge')}, since the node that would be ranked "
            f"for has no training edge{' leading out of it' * held.train.directed}."
        )


def _side_number(graph: Graph, side: str | None) -> int:
    if side is None:
        return 0
    if graph.sides is None:
        raise InputError(f"{option_name('side')} needs a bipartite graph.", option="side")
    if side not in graph.sides:
        raise InputError(f"{option_name('side')} is {' or '.join(graph.sides)}, not {side!r}.", option="side")
    return graph.sides.index(side)
