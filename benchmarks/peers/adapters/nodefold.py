"""nodefold itself."""

import nodefold as nf


def embed(matrix, seed, workers, **settings):
    graph = nf.as_graph(matrix)
    return lambda: nf.embed(graph, seed=seed, workers=workers, **settings).vectors


def walks(matrix, seed, workers, **settings):
    graph = nf.as_graph(matrix)

    def walk():
        batches = nf.random_walks(graph, seed=seed, workers=workers, **settings).batches()
        return [graph.ids[batch] for batch in batches]

    return walk
