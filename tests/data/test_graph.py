"""The graph's arrays and counts, against SciPy and dense statements."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from nodefold.data.repeats import merge_repeats
from nodefold.io import as_graph


def test_info_and_summary():
    graph = as_graph([("a", "b", 1), ("b", "c", 2), ("d", "d", 4), ("c", "e", 0)])
    assert graph.info() == {
        "nodes": 5,
        "edges": 3,
        "directed": False,
        "weighted": True,
        "total_weight": 7,
        "self_loops": 1,
        "isolated": 2,
        "components": 3,
    }
    assert graph.summary().startswith("5 nodes, 3 edges, undirected, weights from column 3")
    assert graph.summary().endswith("1 self-loop, 2 isolated")


@pytest.mark.parametrize("seed", range(20))
def test_random_graphs_agree_with_a_dense_statement(seed):
    random = np.random.default_rng(seed)
    dense = random.random((80, 80)) * (random.random((80, 80)) < 0.002 * (seed + 2))
    graph = as_graph(sparse.csr_array(dense), directed=True)
    proper = dense - np.diag(dense.diagonal())
    np.testing.assert_array_equal(graph.isolated, ~(proper + proper.T).any(axis=1))
    np.testing.assert_array_equal(graph.components(), connected_components(dense, directed=False)[1])
    both_ways = graph.undirected()
    np.testing.assert_allclose(both_ways.to_scipy().toarray(), dense + proper.T)
    assert both_ways.to_scipy().has_canonical_format
    assert (both_ways.indptr.dtype, both_ways.indices.dtype) == (np.int64, np.int32)
    assert both_ways.undirected() is both_ways


def test_opposite_edges_that_all_agree_are_taken_once():
    graph = as_graph([(0, 1, 2), (1, 0, 2), (1, 2, 5)], directed=True).undirected()
    assert graph.weights.tolist() == [2, 2, 5, 5]


@pytest.mark.parametrize("last_node", [9, 2**30 - 1, 2**31 - 2])
def test_repeats_keep_their_order_however_many_bits_a_node_needs(last_node):
    sources = np.array([last_node, 0] * 6, np.int32)
    pairs = merge_repeats(sources, np.full(12, 3, np.int32), np.arange(12.0), True, "last")
    assert (pairs.keys.tolist(), pairs.weights.tolist()) == ([3, last_node << 32 | 3], [11, 10])


@pytest.mark.parametrize("directed", [False, True])
def test_a_graph_large_enough_to_be_filled_in_parts_equals_scipys(directed):
    matrix = sparse.random_array((5000, 5000), density=0.05, random_state=np.random.default_rng(0))
    matrix = (matrix if directed else matrix + matrix.T).tocsr()
    matrix.sort_indices()
    graph = as_graph(matrix)
    for ours, theirs in (
        (graph.indptr, matrix.indptr),
        (graph.indices, matrix.indices),
        (graph.weights, matrix.data),
    ):
        np.testing.assert_array_equal(ours, theirs)
