"""Graphs from matrices, arrays, lists and NetworkX."""

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from graphs import edges_of
from scipy import sparse

from nodefold.errors import InputError
from nodefold.io import as_graph

RING = np.array([[0, 2, 0, 1], [2, 0, 3, 0], [0, 3, 0, 4], [1, 0, 4, 0]])
ROWS = [(0, 1, 2), (1, 2, 3), (2, 3, 4), (3, 0, 1)]
FRAME = pd.DataFrame(ROWS, columns=["source", "target", "weight"])


class Tensor:
    """The methods of PyTorch's that are called."""

    __module__ = "torch"

    def __init__(self, values):
        self.detach = self.cpu = lambda: self
        self.numpy = lambda: np.array(values)


class Data:
    __module__ = "torch_geometric.data.data"

    def __init__(self, edge_index, num_nodes, **attributes):
        vars(self).update(attributes, edge_index=Tensor(edge_index), num_nodes=num_nodes)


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
        FRAME,
        FRAME.astype(float),
        FRAME.convert_dtypes(),
        FRAME.astype("category"),
        FRAME.set_index(["source", "target"]),
        FRAME[["weight", "target", "source"]],
        pd.DataFrame(ROWS),
        pd.DataFrame(RING),
        pl.from_pandas(FRAME),
        pl.from_pandas(FRAME).cast(pl.UInt8).lazy(),
        pa.table(FRAME),
        pa.record_batch(FRAME),
        igraph.Graph.Weighted_Adjacency(RING.tolist(), mode="undirected"),
        Tensor(ROWS),
        Data(RING.nonzero(), 4, edge_weight=Tensor(RING[RING > 0])),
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


def test_a_tables_ids_keep_their_types():
    assert as_graph(pl.DataFrame({"from": ["7"], "to": ["8"]})).ids.tolist() == ["7", "8"]
    assert as_graph(pd.DataFrame({"from": [1, "1"], "to": [(0, 1), 1]})).ids.tolist() == [1, (0, 1), "1"]
    two_sided = as_graph(pd.DataFrame({"user": [7], "item": ["7"]}))
    assert two_sided.ids.tolist() == [("user", 7), ("item", "7")]


def test_a_pandas_adjacency_matrix_is_matched_by_name():
    matrix = nx.to_pandas_adjacency(nx.DiGraph([("b", "a"), ("a", "c"), ("c", "b")]))
    assert edges_of(as_graph(matrix[["c", "b", "a"]])) == {("b", "a"): 1, ("a", "c"): 1, ("c", "b"): 1}


def test_igraph_and_pytorch_geometric_keep_isolated_nodes_and_direction():
    named = as_graph(igraph.Graph(3, [(1, 0)], directed=True, vertex_attrs={"name": ["a", "b", "c"]}))
    assert (edges_of(named), named.n_nodes) == ({("b", "a"): 1}, 3)
    cycle = as_graph(Data([[0, 1, 2, 2], [1, 2, 0, 0]], 5))
    assert (edges_of(cycle), cycle.n_nodes) == ({(0, 1): 1, (1, 2): 1, (2, 0): 1}, 5)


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
        (pd.DataFrame({"source": [1, None], "target": [2, 3]}), "row 1: column 'source' is empty"),
        (pd.DataFrame({"source": [1.5], "target": [2]}), "no exact id"),
        (pl.DataFrame({"source": [1], "target": [2], "price": [3]}), "weight="),
        (pl.DataFrame({"source": [[1]], "target": [2]}), "holds lists"),
        (igraph.Graph([(0, 1)], vertex_attrs={"name": ["a", "a"]}), "repeated"),
        (Data([[0], [5]], 2), "from 0 to 1"),
        (Data([[0], [1]], 2, edge_attr=Tensor([[3]])), "weight='edge_attr'"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(InputError, match=message):
        as_graph(given)


def test_an_edge_index_of_three_edges_is_not_two_weighted_ones():
    assert edges_of(as_graph(Tensor([[0, 1, 2], [1, 2, 3]]))) == {(0, 1): 1, (1, 2): 1, (2, 3): 1}


def test_sparse_and_bfloat16_tensors():
    torch = pytest.importorskip("torch")
    matrix = torch.tensor([[0, 2, 0], [0, 0, 3], [4, 0, 0]], dtype=torch.bfloat16)
    for tensor in (matrix, matrix.to_sparse()):
        assert edges_of(as_graph(tensor)) == {(0, 1): 2, (1, 2): 3, (2, 0): 4}


@pytest.mark.parametrize("end", [pd.NA, pd.NaT, np.float32("nan"), {}])
def test_a_missing_or_unhashable_end_is_named(end):
    with pytest.raises(InputError, match="Edge 1 "):
        as_graph([("a", "b"), ("b", end)])


@pytest.mark.parametrize(
    ("given", "notice"),
    [
        (nx.Graph([(0, 1, {"combined_score": 5})]), "weight='combined_score'"),
        (igraph.Graph([(0, 1)], edge_attrs={"Weight": [5]}), "weight='Weight'"),
        ([(0, 1, 1_600_000_000)], "look like timestamps"),
    ],
)
def test_doubtful_weights_get_a_notice(caplog, given, notice):
    as_graph(given)
    assert notice in caplog.text


def test_row_i_of_a_bare_edge_index_is_node_i():
    assert as_graph(Tensor([[0, 4], [4, 2]])).ids.tolist() == [0, 1, 2, 3, 4]
    assert as_graph(Tensor([[0, 2], [1, 1]]), bipartite=True).info()["sides"] == {"source": 3, "target": 2}


def test_a_multigraphs_keys_are_no_weights_and_weight_none_is_unweighted():
    graph = nx.MultiGraph([(0, 1, {"weight": 5}), (0, 1), (1, 2)])
    assert (
        edges_of(as_graph(list(graph.edges)))
        == edges_of(as_graph(graph, weight=None))
        == {(0, 1): 1, (1, 2): 1}
    )
    assert edges_of(as_graph(FRAME, weight=None)) == edges_of(as_graph(FRAME))


def test_bytes_in_a_pandas_frame_come_back_as_bytes():
    frame = pd.DataFrame({"source": [b"a", b"b"], "target": [b"b", b"c"]})
    assert as_graph(frame).ids.tolist() == [b"a", b"b", b"c"]
