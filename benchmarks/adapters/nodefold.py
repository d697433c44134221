"""nodefold itself."""

import nodefold as nf


def embed(matrix, seed, workers, **settings):
    graph = nf.as_graph(matrix)
    return lambda: nf.embed(graph, seed=seed, workers=workers, **settings).vectors
