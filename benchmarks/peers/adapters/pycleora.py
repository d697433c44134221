"""pycleora, which takes no weights."""

import numpy as np
import pycleora
from adapters import edge_list


def embed(matrix, seed, workers, feature_dim=128, **settings):
    lines = (f"{u} {v}" for u, v, _ in edge_list(matrix))
    graph = pycleora.SparseMatrix.from_iterator(lines, "complex::reflexive::node", num_workers=workers)
    order = np.argsort(np.array(graph.entity_ids, np.int64))
    return lambda: pycleora.embed(graph, feature_dim, seed=seed, num_workers=workers, **settings)[order]
