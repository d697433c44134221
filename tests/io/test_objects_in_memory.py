"""Graphs from matrices, arrays, lists and NetworkX."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from nodefold.errors import InputError
from nodefold.io import as_graph

RING = np.array([[0, 2, 0, 1], [2, 0, 3, 0], [0, 3, 0, 4], [1, 0, 4, 0]])
ROWS = [(0, 1, 2), (1, 2, 3), (2, 3, 4), (3, 0, 1)]


@pytest.mark.parametrize(
    "given",
    [
        RING,
        np.triu(RING),
        sparse.tril(RING),
        sparse.csr_matrix(RING),
        sparse.lil_array(RING),
        RING + 1e-9 * np.tril(RING),
        ROWS,
        np.array(ROWS),
        np.array(ROWS, float),
        nx.from_numpy_array(RING),
        nx.from_numpy_array(RING).edges(data="weight"),
    ],
)
def test_every_form_gives_the_same_graph(given):
    graph = as_graph(given)
    assert (graph.ids.tolist(), graph.directed) == ([0, 1, 2, 3], False)
    np.testing.assert_array_equal(graph.to_scipy().toarray(), RING)


def test_small_arrays_are_told_from_matrices():
    assert as_graph(np.array([[0, 1], [1, 2]])).n_nodes == 3
    assert as_graph(np.array([[5, 6, 7, 8], [6, 7, 8, 9]])).ids.tolist() == [5, 6, 7, 8, 9]
    assert as_graph(1 - np.eye(3)).info()["edges"] == 3
    assert as_graph(np.array([[1, 2, 1], [2, 50, 1], [50, 7, 1]])).ids.tolist() == [1, 2, 7, 50]


def test_an_asymmetric_matrix_is_directed_and_a_rectangular_one_bipartite():
    assert as_graph(RING + np.triu(RING)).directed
    assert as_graph(RING, directed=True).n_edges == 8
    graph = as_graph(sparse.csr_array([[1, 1]]))
    assert graph.ids.tolist() == [("row", 0), ("column", 0), ("column", 1)]
    assert graph.node_sides.tolist() == [0, 1, 1]


def test_the_callers_matrix_is_unchanged():
    matrix = sparse.csr_array(([1.0, 0.0, 2.0], [1, 0, 1], [0, 3, 3]), shape=(2, 2))
    assert as_graph(matrix).info()["total_weight"] == 3
    assert (matrix.data.tolist(), matrix.indices.tolist()) == ([1, 0, 2], [1, 0, 1])


def test_networkx_keeps_its_nodes_and_direction():
    given = nx.DiGraph([(1, "1"), ("1", (0, 1))])
    given.add_node("alone")
    graph = as_graph(given)
    assert (graph.ids.tolist(), graph.directed) == ([1, "1", (0, 1), "alone"], True)
    assert graph.isolated.tolist() == [False, False, False, True]
    assert as_graph(nx.path_graph(3), directed=True).n_edges == 4


def test_a_multigraphs_repeats_are_merged_and_reported():
    graph = as_graph(nx.MultiGraph([("a", "b"), ("a", "b")]))
    assert (graph.n_edges, graph.weights) == (1, None)
    assert "1 repeat merged" in graph.summary()


def test_options_apply_to_a_graph_too():
    graph = as_graph(ROWS)
    assert as_graph(graph) is graph
    assert as_graph(graph, min_weight=3).info()["total_weight"] == 7
    assert as_graph(graph, unweighted=True).info()["total_weight"] == 4


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([], "empty"),
        (nx.Graph(), "0 nodes"),
        ([("a", "b", -2)], "a – b has weight -2"),
        ([("a", "b", "heavy")], "a – b has weight 'heavy'"),
        ([("a", "b"), ("a", "b", 1)], "Edge 1"),
        ([("a", None)], "lacks an end"),
        (sparse.csr_array([[0, np.nan], [np.nan, 0]]), "weight nan"),
        (np.ones((9, 5)), "bipartite=True"),
        ({"ab": "cd"}, "dict"),
        (pd.DataFrame({"ab": [1], "cd": [2]}), "DataFrame"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(InputError, match=message):
        as_graph(given)
