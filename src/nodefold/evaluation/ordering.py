"""An embedding in the order of a graph's rows."""

from copy import copy

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.errors import InputError
from nodefold.runtime.limits import require_room
from nodefold.tasks.checks import require_finite


def in_graph_order(embedding: Embedding, graph: Graph, needed: np.ndarray | None = None) -> Embedding:
    """Return checked vectors. Another tool or a subclass may have reordered them, or left isolated nodes out.

    The rows `needed` must have a vector: by default, all that are not isolated. The others get zeros.
    """
    ordered = copy(embedding)
    ordered.vectors, ordered.nodes, ordered.state = np.asarray(embedding.vectors), graph.nodes, {}
    if embedding.nodes is not graph.nodes:
        require_room(
            12 * graph.n_nodes * embedding.dimensions, "Ordering the vectors", inputs=embedding.vectors.nbytes
        )
        rows = ~graph.isolated if needed is None else needed
        ordered.vectors = np.zeros((graph.n_nodes, embedding.dimensions), np.float32)
        try:
            found = embedding.nodes.require(graph.nodes.take(rows))
        except InputError as error:
            remedy = (
                f"{error.remedy} Every node that is scored needs a vector. Give zeros to one that has none."
            )
            raise InputError(f"A vector is missing: {error.problem}", remedy.lstrip(), "vectors") from None
        ordered.vectors[rows] = embedding.vectors[found]
    require_finite(ordered.vectors, graph.nodes)
    return ordered
