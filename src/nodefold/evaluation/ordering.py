"""An embedding's vectors in the order of a graph's rows."""

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.runtime.limits import require_room
from nodefold.tasks.checks import require_finite


def in_graph_order(embedding: Embedding, graph: Graph) -> np.ndarray:
    """Return checked vectors. Another tool or a subclass may have reordered them, or left isolated nodes out."""
    vectors = np.asarray(embedding.vectors)
    if embedding.nodes is not graph.nodes:
        require_room(12 * graph.n_nodes * embedding.dimensions, "Ordering the vectors", inputs=vectors.nbytes)
        vectors = np.zeros((graph.n_nodes, embedding.dimensions), np.float32)
        vectors[~graph.isolated] = embedding.vectors[
            embedding.nodes.require(graph.nodes.take(~graph.isolated))
        ]
    require_finite(vectors, graph.nodes)
    return vectors
