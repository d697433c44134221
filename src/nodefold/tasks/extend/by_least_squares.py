"""New users and items among the vectors of `cf`, placed by the loss that it minimised."""

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.nodes import Nodes
from nodefold.engines.linalg.sparse import csr
from nodefold.fitting.adjacency import adjacency_matrix, moderated
from nodefold.fitting.unreached import nonzero_rows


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
    adjacency = adjacency_matrix(graph) if graph.weights is None else moderated(adjacency_matrix(graph))
    adjacency = csr(adjacency.data, rows[adjacency.indices].astype(np.int32), adjacency.indptr, len(vectors))
    wanted = ~nonzero_rows(vectors)[rows] & ~graph.isolated
    new = [np.flatnonzero(wanted & (graph.node_sides == side)) for side in (0, 1)]
    for side in (0, 1, 0) if len(new[1]) else (0,):
        if len(new[side]):
            others = np.flatnonzero(nodes.is_of_kind(graph.sides[1 - side]))
            vectors[rows[new[side]]] = fold_in(adjacency[new[side]], vectors, others, loss)
