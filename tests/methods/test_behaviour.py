"""What every method must do. A method joins by being in `METHODS`."""

import copy

import networkx as nx
import numpy as np
import pytest
from graphs import barbell, clique, cosines, from_dense, planted, ring, star, within_and_across
from hypothesis import given, settings
from hypothesis import strategies as st
from sealed import SealedBackend
from sklearn.base import clone

import nodefold as nf
from nodefold.methods import METHODS, factorisation, placement

FACTORISATIONS = [name for name, method in METHODS.items() if issubclass(method, factorisation.Factorisation)]
UNDIRECTED = [*(name for name in FACTORISATIONS if name != "hope"), "line", "sepne", "nystrom"]

every_method = pytest.mark.parametrize("method", METHODS)


def from_text(tmp_path, text):
    (tmp_path / "edges.csv").write_text(text)
    return tmp_path / "edges.csv"


@every_method
def test_ids_need_not_count_from_zero(method):
    embedding = nf.embed([(1, 2), (2, 50)], method, dimensions=8)
    assert embedding.ids.tolist() == [1, 2, 50]
    assert (embedding.vectors.shape, embedding.vectors.dtype) == ((3, 8), np.float32)


@every_method
def test_awkward_ids_reach_every_output_unchanged(method, tmp_path):
    ids = ["007", "7", "NA", "null", str(2**53), str(2**53 + 1), "1" * 25]
    text = "".join(f"{ids[a]},{ids[b]}\n" for a, b in ring(len(ids)))
    embedding = nf.embed(from_text(tmp_path, text), method, dimensions=8)
    assert sorted(embedding.ids) == sorted(ids)
    for extension in ("npz", "parquet", "emb"):
        embedding.save(tmp_path / f"out.{extension}")
        assert nf.load(tmp_path / f"out.{extension}").ids.tolist() == embedding.ids.tolist()


@every_method
def test_networkx_nodes_keep_their_types_and_the_graph_is_untouched(method):
    graph = nx.Graph([(1, "1", {"weight": 2.0}), ("1", (0, 1), {"weight": 4.0})])
    before = copy.deepcopy(graph)
    embedding = nf.embed(graph, method, dimensions=8)
    np.testing.assert_array_equal([embedding[1], embedding["1"], embedding[0, 1]], embedding.vectors)
    assert nx.utils.graphs_equal(graph, before)


@every_method
def test_a_callers_matrix_and_graph_are_untouched(method):
    graph = from_dense(planted(size=8, weighted=True)[0] + np.eye(32))
    matrix = graph.to_scipy()
    before = matrix.toarray()
    for given_graph in (matrix, graph):
        nf.embed(given_graph, method, dimensions=8)
    np.testing.assert_array_equal(matrix.toarray(), before)
    np.testing.assert_array_equal(graph.to_scipy().toarray(), before)


@every_method
def test_row_order_depends_only_on_the_input(method):
    edges = [(leaf, "hub") for leaf in "dbca"]
    for seed in (0, 1):
        assert (
            nf.embed(edges, method, dimensions=8, seed=seed).ids.tolist() == nf.as_graph(edges).ids.tolist()
        )


@every_method
def test_the_separator_does_not_matter(method, tmp_path):
    texts = ["a b\nb c\nc a\n".replace(" ", separator) for separator in " \t,;"]
    assert (
        len({nf.embed(from_text(tmp_path, text), method, dimensions=8).vectors.tobytes() for text in texts})
        == 1
    )


@every_method
@pytest.mark.parametrize(
    "text", ["a,b,1\nb,d,1\nb,c,0\n", "a,b\nb,d\nd,a\nc,c\n"], ids=["zero weight", "only a self-loop"]
)
def test_an_isolated_node_is_zero_and_nobodys_neighbour(method, text, tmp_path):
    embedding = nf.embed(from_text(tmp_path, text), method, dimensions=8)
    assert np.isfinite(embedding.vectors).all()
    assert embedding.ids[~embedding.vectors.any(axis=1)].tolist() == ["c"]
    assert {node for node, _ in embedding.most_similar("a")} == {"b", "d"}


@every_method
def test_a_graph_with_no_edge_between_two_nodes_is_all_zero(method):
    assert not nf.embed([(1, 1), (2, 2)], method, dimensions=8).vectors.any()


@every_method
@pytest.mark.parametrize("weight", ["-2", "nan", "inf"])
def test_a_bad_weight_names_its_line(method, weight, tmp_path):
    with pytest.raises(nf.InputError, match="line 2"):
        nf.embed(from_text(tmp_path, f"a,b,1\nb,c,{weight}\nc,a,2\n"), method)


@every_method
def test_bare_repeats_are_one_edge(method):
    edges = [("a", "b"), ("b", "c"), ("a", "b")]
    multi, plain = (nf.embed(kind(edges), method, dimensions=8).vectors for kind in (nx.MultiGraph, nx.Graph))
    np.testing.assert_array_equal(multi, plain)


@every_method
def test_users_and_items_stay_apart(method, tmp_path):
    embedding = nf.embed(from_text(tmp_path, "user_id,item_id\n1,1\n2,1\n"), method, dimensions=8)
    assert set(embedding) == {("user", 1), ("user", 2), ("item", 1)}
    assert embedding.vectors.any(axis=1).all()


@every_method
@pytest.mark.parametrize(
    "edges",
    [
        clique(range(3)) + clique(range(3, 6)),
        [*nx.barabasi_albert_graph(300, 3, seed=0).edges, *((n, n + 1) for n in range(300, 1300, 2))],
        [*nx.planted_partition_graph(8, 50, 0.8, 0.1, seed=0).edges, *ring(60, first=400)],
    ],
    ids=["two triangles", "500 pairs", "a faint ring"],
)
def test_nodes_are_closest_to_their_own_component(method, edges):
    graph = nf.as_graph(edges)
    vectors, components = nf.embed(graph, method).vectors, graph.components()
    assert np.isfinite(vectors).all()
    assert vectors.any(axis=1).all()
    nearest = (cosines(vectors) - 2 * np.eye(len(vectors))).argmax(axis=1)
    sizes = np.bincount(components)[components]
    np.testing.assert_array_equal(components[nearest][sizes < 100], components[sizes < 100])
    within, across = within_and_across(vectors, components)
    assert (within > across)[sizes < 8].all()
    assert (within - across + 0.01)[sizes >= 8].sum() >= 0  # Laplacian eigenmaps have mean zero.


@pytest.mark.parametrize("method", FACTORISATIONS)
def test_columns_past_the_rank_are_zero_with_one_notice(method, caplog):
    vectors = nf.embed(star(4), method, dimensions=8).vectors
    assert vectors.shape == (5, 8)
    assert np.isfinite(vectors).all()
    assert vectors.any(axis=1).all()
    assert not vectors[:, 5:].any()
    assert len(caplog.messages) == 1


@pytest.mark.parametrize("method", UNDIRECTED)
def test_dropping_direction_is_noticed(method, caplog):
    vectors = nf.embed(nx.DiGraph([("a", "b"), ("b", "c")]), method, dimensions=4).vectors
    assert np.isfinite(vectors).all()
    assert vectors.any(axis=1).all()
    assert "direction was dropped" in caplog.text


@every_method
def test_defaults_separate_two_cliques(method):
    within, across = within_and_across(nf.embed(barbell(), method).vectors, np.arange(10) // 5)
    assert within.mean() > across.mean() + 0.2


@every_method
def test_weights_are_used_but_their_unit_is_not(method):
    groups = np.arange(40) // 20
    matrix = np.where(groups[:, None] == groups, 1, 1 / 64) - np.eye(40)
    matrix *= np.add.outer(*[np.random.default_rng(0).integers(4, 8, 40)] * 2)
    vectors = nf.embed(from_dense(matrix), method, dimensions=8).vectors
    within, across = within_and_across(vectors, groups)
    assert (within > across).all()
    for factor in (2.0**-900, 2.0**900):
        np.testing.assert_array_equal(
            nf.embed(from_dense(matrix * factor), method, dimensions=8).vectors, vectors
        )


@every_method
def test_one_seed_gives_the_same_bytes_on_any_workers(method):
    graph = nf.as_graph(nx.barabasi_albert_graph(3000, 8, seed=0))
    runs = [
        nf.embed(graph, method, dimensions=24, workers=workers).vectors.tobytes() for workers in (1, 2, 5)
    ]
    assert len(set(runs)) == 1
    assert nf.embed(graph, method, dimensions=24, seed=1).vectors.tobytes() != runs[0]


@every_method
@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    edges=st.lists(
        st.tuples(st.integers(0, 14), st.integers(0, 14), st.floats(1e-6, 1e6)), min_size=1, max_size=40
    ),
    directed=st.booleans(),
    dimensions=st.integers(4, 20),
)
def test_exactly_the_nodes_with_an_edge_get_vectors(method, edges, directed, dimensions):
    graph = (nx.DiGraph if directed else nx.Graph)()
    graph.add_weighted_edges_from(edges)
    graph = nf.as_graph(graph)
    vectors = nf.embed(graph, method, dimensions=dimensions).vectors
    assert vectors.shape == (graph.n_nodes, dimensions)
    assert np.isfinite(vectors).all()
    np.testing.assert_array_equal(vectors.any(axis=1), ~graph.isolated)


@pytest.mark.parametrize("method", FACTORISATIONS)
def test_factorisations_never_look_inside_a_tall_matrix(method, monkeypatch):
    graph = nf.as_graph([*nx.from_numpy_array(planted()[0]).edges, (500, 501)])
    expected = nf.embed(graph, method, dimensions=16).vectors
    for module in (factorisation, placement):
        monkeypatch.setattr(module, "open_backend", SealedBackend)
    np.testing.assert_allclose(
        cosines(nf.embed(graph, method, dimensions=16).vectors), cosines(expected), atol=2e-3
    )


@every_method
def test_estimator_conventions(method):
    estimator = METHODS[method](dimensions=np.int64(8), seed=2)
    twin = clone(estimator)
    assert twin.get_params() == estimator.get_params()
    assert estimator.fit(barbell()) is estimator
    np.testing.assert_array_equal(twin.fit_transform(barbell()), estimator.embedding_.vectors)
    assert estimator.set_params(seed=3).get_params()["seed"] == 3
    assert (estimator.embedding_.method, estimator.embedding_.parameters["seed"]) == (method, 2)
    assert getattr(nf, type(estimator).__name__) is METHODS[method]
