import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from nodefold.engines.graphs.hops import search_from


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("density", [0.002, 0.01])
def test_hops_are_the_lengths_of_shortest_paths(density, symmetric):
    half = sparse.random_array((600, 600), density=density, rng=np.random.default_rng(0), format="csr")
    matrix = half + half.T if symmetric else half
    hops, order = search_from(matrix, np.arange(600) < 3, symmetric=symmetric)
    expected = dijkstra(matrix, indices=range(3), unweighted=True, min_only=True)
    np.testing.assert_array_equal(hops, np.where(np.isinf(expected), -1, expected))
    np.testing.assert_array_equal(np.sort(order), np.flatnonzero(hops > 0))
    assert (np.diff(hops[order]) >= 0).all()
