"""New users and items among the vectors of `cf`, placed by the loss that it minimised."""

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.nodes import Nodes
from nodefold.engines.linalg.sparse import csr
from nodefold.fitting.adjacency import unit_weights
from nodefold.fitting.unreached import nonzero_rows

_FARTHEST = 1e3  # The factor by which an edge may count more or less than a usual one.


def can_solve(embedding: Embedding, graph: Graph) -> bool:
    """Tell whether the vectors are those of `cf`, with a record of their loss."""
    is_cf = embedding.method == "cf" and embedding.metric == "dot"
    return is_cf and bool(graph.sides and embedding.parameters.get("alpha"))


def solve_new(old: Embedding, graph: Graph, nodes: Nodes, vectors: np.ndarray, rows: np.ndarray) -> None:
    """Fill in the zero `vectors` of the graph's nodes, which have these `rows` among all `nodes`.

    The first side is solved again after the second, so that edges between new nodes count for both.
    """
    from nodefold.engines.linalg.als import Loss, fold_in

    assert graph.sides
    loss = Loss(old.parameters["alpha"], old.parameters["regularisation"])
    adjacency = csr(
        _confidences(old, graph), rows[graph.indices].astype(np.int32), graph.indptr, len(vectors)
    )
    wanted = ~nonzero_rows(vectors)[rows] & ~graph.isolated
    new = [np.flatnonzero(wanted & (graph.node_sides == side)) for side in (0, 1)]
    for side in (0, 1, 0) if len(new[1]) else (0,):
        if len(new[side]):
            others = np.flatnonzero(nodes.is_of_kind(graph.sides[1 - side]))
            vectors[rows[new[side]]] = fold_in(adjacency[new[side]], vectors, others, loss)


def _confidences(old: Embedding, graph: Graph) -> np.ndarray:
    """Return the weights on the scale of the fit, so that a node's vector does not depend on who else is new."""
    if graph.weights is None or "weight_unit" not in old.reading:
        weights = unit_weights(graph)
    else:
        weights = (graph.weights / old.reading["weight_unit"]) ** old.parameters["weight_power"]
    return weights.clip(1 / _FARTHEST, _FARTHEST).astype(np.float32)
