"""KarateClub. Walklets' and GraRep's `dimensions` are per scale; the defaults here give 128 in all."""

import karateclub
import networkx as nx


def walklets(matrix, seed, workers, dimensions=32, window_size=4, **settings):
    model = karateclub.Walklets(
        dimensions=dimensions, window_size=window_size, workers=workers, seed=seed, **settings
    )
    return _fitter(model, matrix)


def mnmf(matrix, seed, workers, dimensions=128, iterations=200, **settings):
    return _fitter(
        karateclub.MNMF(dimensions=dimensions, iterations=iterations, seed=seed, **settings), matrix
    )


def netmf(matrix, seed, workers, dimensions=128, **settings):
    return _fitter(karateclub.NetMF(dimensions=dimensions, seed=seed, **settings), matrix)


def hope(matrix, seed, workers, dimensions=128):
    return _fitter(karateclub.HOPE(dimensions=dimensions, seed=seed), matrix)


def grarep(matrix, seed, workers, dimensions=32, order=4, **settings):
    return _fitter(karateclub.GraRep(dimensions=dimensions, order=order, seed=seed, **settings), matrix)


def _fitter(model, matrix):
    graph = nx.from_scipy_sparse_matrix(matrix)

    def fit():
        model.fit(graph)
        return model.get_embedding()

    return fit
