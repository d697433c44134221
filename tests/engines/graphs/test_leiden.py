import networkx as nx
import numpy as np
import pytest
from graphs import planted
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components

from nodefold.engines.graphs.leiden import leiden, merged_down, modularity


def test_weights_alone_can_make_the_communities():
    groups = np.array([1] * 4 + [0] * 6)
    matrix = np.where(groups[:, None] == groups, 1, 0.01) - np.eye(10)
    np.testing.assert_array_equal(leiden(csr_array(matrix), 0), groups)


def test_isolated_nodes_are_alone():
    assert leiden(csr_array([[0, 0, 0], [0, 0, 1], [0, 1, 0]]), 0).tolist() == [1, 0, 0]
    assert leiden(csr_array((2, 2)), 0).tolist() == [0, 1]


def test_modularity_equals_networkxs():
    matrix, groups = planted(weighted=True)
    parts = [np.flatnonzero(groups == group) for group in range(4)]
    expected = nx.community.modularity(nx.from_numpy_array(matrix), parts)
    assert modularity(csr_array(matrix), groups) == pytest.approx(expected)


def test_merging_returns_a_fragment_to_its_own_community():
    matrix, groups = planted()
    split = np.where(np.arange(160) % 4 == 0, groups + 4, groups)
    np.testing.assert_array_equal(merged_down(csr_array(matrix), split, 4), groups)


@pytest.mark.parametrize("seed", range(4))
def test_communities_are_connected_and_as_good_as_louvains(seed):
    graph = nx.powerlaw_cluster_graph(400, 1 + seed, 0.3, seed=seed)
    matrix = nx.to_scipy_sparse_array(graph)
    found = [leiden(matrix, seed, iterations=count) for count in (1, 2, 4)]
    scores = [modularity(matrix, labels) for labels in found]
    assert scores == sorted(scores)
    louvain = nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=seed))
    assert scores[-1] > louvain - 0.005
    for labels in found:
        inside = matrix.toarray() * (labels[:, None] == labels)
        assert connected_components(inside)[0] == labels.max() + 1


def test_the_unit_of_the_weights_and_stored_zeros_change_nothing():
    matrix = csr_array(planted(weighted=True)[0])
    full = csr_array(matrix.toarray() + 1)
    full.data[:] = 1024 * matrix.toarray().ravel()
    np.testing.assert_array_equal(leiden(full, 0), leiden(matrix, 0))


def test_a_chain_of_rising_weights_is_divided_although_its_moves_would_hardly_end():
    weights = np.arange(1.0, 50_000)
    matrix = diags_array([weights, weights], offsets=[1, -1]).tocsr()
    labels = leiden(matrix, 0)
    assert modularity(matrix, labels) > 0.98
    assert np.count_nonzero(np.diff(labels)) == labels.max()
