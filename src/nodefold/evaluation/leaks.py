"""A check of whether given vectors were made from a graph that still had the hidden edges."""

import numpy as np

from nodefold.engines.search.pairs import products_and_cosines
from nodefold.evaluation.held_edges import HeldEdges

SEEN_WARNING = (
    "These vectors fit the hidden edges as well as the training edges. "
    "If they were made from the whole graph, their scores are too high."
)
_MIN_PAIRS = 100
_MAX_PAIRS = 20_000
# Shares of the comparisons: the least that counts as more than half, and as vectors that know the graph at all.
_MORE_THAN_HALF = 0.52
_INFORMED = 0.6


def may_have_seen(vectors: np.ndarray, held: HeldEdges) -> bool:
    """Tell whether nodes are no nearer to their training neighbours than to their hidden ones.

    A fit favours the edges that it saw, so vectors of the training graph are nearer in well over half of such
    comparisons. Vectors of the whole graph cannot tell the two kinds apart. This is evidence, not proof.
    """
    train, pairs = held.train, held.arcs
    random = np.random.default_rng(0)
    degrees = np.diff(train.indptr)
    pairs = pairs[(degrees[pairs[:, 0]] > 0) & ~train.isolated[pairs[:, 1]]]
    nodes, unseen = random.permutation(pairs)[:_MAX_PAIRS].T
    seen = train.indices[train.indptr[nodes] + random.integers(degrees[nodes])]
    # A hidden neighbour has another edge, so a training neighbour must too.
    is_fair = (np.bincount(train.indices, minlength=train.n_nodes)[seen] > 1) & (seen != nodes)
    nodes, unseen, seen = nodes[is_fair], unseen[is_fair], seen[is_fair]
    if len(nodes) < _MIN_PAIRS:
        return False
    to_seen, to_unseen, to_any = (
        products_and_cosines(vectors, nodes, rows, vectors.shape[1])[1]
        for rows in (seen, unseen, np.roll(unseen, 1))
    )
    by_chance = max(_MORE_THAN_HALF, 0.5 + 1.5 / np.sqrt(len(nodes)))  # Three standard errors.
    return bool(np.mean(to_seen > to_unseen) < by_chance and np.mean(to_unseen > to_any) > _INFORMED)
