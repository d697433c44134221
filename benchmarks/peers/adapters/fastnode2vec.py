"""fastnode2vec. Its `epochs` are walks per node, and its walk length counts nodes."""

import fastnode2vec
from adapters import edge_list, is_weighted


def node2vec(matrix, seed, workers, dim=128, walk_length=80, window=10, epochs=10, **settings):
    graph = _graph(matrix)

    def fit():
        model = fastnode2vec.Node2Vec(
            graph, dim, walk_length, window, workers=workers, use_skipgram=True, seed=seed, **settings
        )
        model.train(epochs=epochs, verbose=False)
        return model.wv[[str(node) for node in range(matrix.shape[0])]]

    return fit


def _graph(matrix):
    weighted = is_weighted(matrix)
    # Names are text, because gensim would take an integer for a position in its vocabulary.
    edges = [(str(u), str(v), weight)[: 2 + weighted] for u, v, weight in edge_list(matrix)]
    return fastnode2vec.Graph(edges, directed=False, weighted=weighted, verbose=False)
