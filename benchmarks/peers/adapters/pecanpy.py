"""PecanPy. It compiles its walker again in every call, so no warm-up can take that out of its time.

It counts a walk's length in steps. These jobs count nodes, like the other tools, and pass it one less.
"""

import tempfile
from pathlib import Path

import numpy as np
from adapters import is_weighted
from pecanpy import pecanpy


def node2vec(matrix, seed, workers, p=1, q=1, mode="SparseOTF", walk_length=80, **settings):
    graph = _graph(matrix, mode, p=p, q=q, workers=workers, random_state=seed)
    return lambda: graph.embed(walk_length=walk_length - 1, **settings)


def walks(matrix, seed, workers, p=1, q=1, mode="SparseOTF", walk_length=80, num_walks=10):
    graph = _graph(matrix, mode, p=p, q=q, workers=workers, random_state=seed)

    def walk():
        graph.simulate_walks(num_walks, walk_length - 1)

    return walk


def _graph(matrix, mode, **parameters):
    graph = getattr(pecanpy, mode)(**parameters)
    ids = np.arange(matrix.shape[0]).astype(str)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "graph.npz"
        np.savez(path, IDs=ids, data=matrix.data, indptr=matrix.indptr, indices=matrix.indices)
        graph.read_npz(str(path), weighted=is_weighted(matrix))
    return graph
