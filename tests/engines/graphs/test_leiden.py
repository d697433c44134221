import networkx as nx
import numpy as np
import pytest
from graphs import planted
from scipy.sparse import csr_array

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
