"""What every method must do, on every device that it has. A method joins by being in `METHODS`."""

import copy
from functools import partial

import any_method
import networkx as nx
import numpy as np
import pytest
from devices import on_tensors
from graphs import barbell, clique, cosines, from_dense, planted, ring, star, within_and_across
from hypothesis import given, settings
from hypothesis import strategies as st
from sealed import SealedBackend
from sklearn.base import clone

import nodefold as nf
from nodefold.fitting import session
from nodefold.methods import METHODS

FACTORISATIONS = [
    name for name, method in METHODS.items() if method.abilities.gpu and method.abilities.cluster
]
UNDIRECTED = [*(name for name in FACTORISATIONS if name != "hope"), "line", "sepne", "nystrom"]


def on_every_device(names):
    tensors = [case for name in names if METHODS[name].abilities.gpu for case in on_tensors(name)]
    return pytest.mark.parametrize(("method", "device"), [(name, "cpu") for name in names] + tensors)


every_method = on_every_device(METHODS)


@pytest.fixture
def embed(method, device):
    return partial(any_method.embed, method=method, device=device)


def briefly(method):
    """A tiny graph gets hundreds of epochs by default, which only a test of the vectors' quality needs."""
    return {"epochs": 2} if hasattr(METHODS[method], "epochs") else {}


@pytest.fixture
def embed_briefly(embed, method):
    return partial(embed, **briefly(method))


def from_text(tmp_path, text):
    (tmp_path / "edges.csv").write_text(text)
    return tmp_path / "edges.csv"


@every_method
def test_ids_need_not_count_from_zero(embed_briefly):
    embedding = embed_briefly([(1, 2), (2, 50)], dimensions=8)
    assert embedding.ids.tolist() == [1, 2, 50]
    assert (embedding.vectors.shape, embedding.vectors.dtype) == ((3, 8), np.float32)


@every_method
def test_awkward_ids_reach_every_output_unchanged(embed_briefly, tmp_path):
    ids = ["007", "7", "NA", "null", str(2**53), str(2**53 + 1), "1" * 25]
    text = "".join(f"{ids[a]},{ids[b]}\n" for a, b in ring(len(ids)))
    embedding = embed_briefly(from_text(tmp_path, text), dimensions=8)
    assert sorted(embedding.ids) == sorted(ids)
    for extension in ("npz", "parquet", "emb"):
        embedding.save(tmp_path / f"out.{extension}")
        assert nf.load(tmp_path / f"out.{extension}").ids.tolist() == embedding.ids.tolist()


@every_method
def test_networkx_nodes_keep_their_types_and_the_graph_is_untouched(embed_briefly):
    graph = nx.Graph([(1, "1", {"weight": 2.0}), ("1", (0, 1), {"weight": 4.0})])
    before = copy.deepcopy(graph)
    embedding = embed_briefly(graph, dimensions=8)
    np.testing.assert_array_equal([embedding[1], embedding["1"], embedding[0, 1]], embedding.vectors)
    assert nx.utils.graphs_equal(graph, before)


@every_method
def test_a_callers_matrix_and_graph_are_untouched(embed_briefly):
    graph = from_dense(planted(size=8, weighted=True)[0] + np.eye(32))
    matrix = graph.to_scipy()
    before = matrix.toarray()
    for given_graph in (matrix, graph):
        embed_briefly(given_graph, dimensions=8)
    np.testing.assert_array_equal(matrix.toarray(), before)
    np.testing.assert_array_equal(graph.to_scipy().toarray(), before)


@every_method
def test_row_order_depends_only_on_the_input(embed_briefly):
    edges = [(leaf, "hub") for leaf in "dbca"]
    for seed in (0, 1):
        assert embed_briefly(edges, dimensions=8, seed=seed).ids.tolist() == nf.as_graph(edges).ids.tolist()


@every_method
def test_the_separator_does_not_matter(embed_briefly, tmp_path):
    texts = ["a b\nb c\nc a\n".replace(" ", separator) for separator in " \t,;"]
    assert (
        len({embed_briefly(from_text(tmp_path, text), dimensions=8).vectors.tobytes() for text in texts}) == 1
    )


@every_method
@pytest.mark.parametrize(
    "text", ["a,b,1\nb,d,1\nb,c,0\n", "a,b\nb,d\nd,a\nc,c\n"], ids=["zero weight", "only a self-loop"]
)
def test_an_isolated_node_is_zero_and_nobodys_neighbour(embed_briefly, text, tmp_path):
    embedding = embed_briefly(from_text(tmp_path, text), dimensions=8)
    assert np.isfinite(embedding.vectors).all()
    assert embedding.ids[~embedding.vectors.any(axis=1)].tolist() == ["c"]
    assert {node for node, _ in embedding.most_similar("a")} == {"b", "d"}


@every_method
def test_a_graph_with_no_edge_between_two_nodes_is_all_zero(embed):
    assert not embed([(1, 1), (2, 2)], dimensions=8).vectors.any()


@every_method
@pytest.mark.parametrize("weight", ["-2", "nan", "inf"])
def test_a_bad_weight_names_its_line(embed, weight, tmp_path):
    with pytest.raises(nf.InputError, match="line 2"):
        embed(from_text(tmp_path, f"a,b,1\nb,c,{weight}\nc,a,2\n"))


@every_method
def test_bare_repeats_are_one_edge(embed_briefly):
    edges = [("a", "b"), ("b", "c"), ("a", "b")]
    multi, plain = (embed_briefly(kind(edges), dimensions=8).vectors for kind in (nx.MultiGraph, nx.Graph))
    np.testing.assert_array_equal(multi, plain)


@every_method
def test_users_and_items_stay_apart(embed_briefly, tmp_path):
    embedding = embed_briefly(from_text(tmp_path, "user_id,item_id\n1,1\n2,1\n"), dimensions=8)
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
def test_nodes_are_closest_to_their_own_component(embed, edges):
    graph = nf.as_graph(edges)
    vectors, components = embed(graph).vectors, graph.components()
    assert np.isfinite(vectors).all()
    assert vectors.any(axis=1).all()
    nearest = (cosines(vectors) - 2 * np.eye(len(vectors))).argmax(axis=1)
    sizes = np.bincount(components)[components]
    np.testing.assert_array_equal(components[nearest][sizes < 100], components[sizes < 100])
    within, across = within_and_across(vectors, components)
    assert (within > across)[sizes < 8].all()
    assert (within - across + 0.01)[sizes >= 8].sum() >= 0  # Laplacian eigenmaps have mean zero.


@on_every_device(FACTORISATIONS)
def test_columns_past_the_rank_are_zero_with_one_notice(embed, caplog):
    vectors = embed(star(4), dimensions=8).vectors
    assert vectors.shape == (5, 8)
    assert np.isfinite(vectors).all()
    assert vectors.any(axis=1).all()
    assert not vectors[:, 5:].any()
    assert len(caplog.messages) == 1


@on_every_device(UNDIRECTED)
def test_dropping_direction_is_noticed(embed, caplog):
    vectors = embed(nx.DiGraph([("a", "b"), ("b", "c")]), dimensions=4).vectors
    assert np.isfinite(vectors).all()
    assert vectors.any(axis=1).all()
    assert "direction was dropped" in caplog.text


@every_method
def test_defaults_separate_two_cliques(embed):
    within, across = within_and_across(embed(barbell()).vectors, np.arange(10) // 5)
    assert within.mean() > across.mean() + 0.2


@every_method
def test_weights_are_used_but_their_unit_is_not(embed):
    groups = np.arange(40) // 20
    matrix = np.where(groups[:, None] == groups, 1, 1 / 64) - np.eye(40)
    matrix *= np.add.outer(*[np.random.default_rng(0).integers(4, 8, 40)] * 2)
    vectors = embed(from_dense(matrix), dimensions=8).vectors
    within, across = within_and_across(vectors, groups)
    assert (within > across).all()
    for factor in (2.0**-900, 2.0**900):
        np.testing.assert_array_equal(embed(from_dense(matrix * factor), dimensions=8).vectors, vectors)


@every_method
def test_one_seed_gives_the_same_bytes_on_any_workers(embed, method):
    graph = nf.as_graph(nx.barabasi_albert_graph(3000, 8, seed=0))
    brief = {"num_walks": 1, "walk_length": 20, "samples": 30_000, "epochs": 1}
    embed = partial(embed, **{name: value for name, value in brief.items() if hasattr(METHODS[method], name)})
    runs = [embed(graph, dimensions=24, workers=workers).vectors.tobytes() for workers in (1, 2, 5)]
    assert len(set(runs)) == 1
    assert embed(graph, dimensions=24, seed=1).vectors.tobytes() != runs[0]


@every_method
@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    edges=st.lists(
        st.tuples(st.integers(0, 14), st.integers(0, 14), st.floats(1e-6, 1e6)), min_size=1, max_size=40
    ),
    directed=st.booleans(),
    dimensions=st.integers(4, 20),
)
def test_exactly_the_nodes_with_an_edge_get_vectors(method, device, edges, directed, dimensions):
    graph = (nx.DiGraph if directed else nx.Graph)()
    graph.add_weighted_edges_from(edges)
    graph = nf.as_graph(graph)
    vectors = any_method.embed(graph, method, dimensions=dimensions, device=device, **briefly(method)).vectors
    assert vectors.shape == (graph.n_nodes, dimensions)
    assert np.isfinite(vectors).all()
    np.testing.assert_array_equal(vectors.any(axis=1), ~graph.isolated)


@pytest.mark.parametrize("method", FACTORISATIONS)
def test_factorisations_never_look_inside_a_tall_matrix(method, monkeypatch):
    graph = nf.as_graph([*nx.from_numpy_array(planted()[0]).edges, (500, 501)])
    expected = nf.embed(graph, method, dimensions=16).vectors
    monkeypatch.setattr(session, "open_backend", SealedBackend)
    np.testing.assert_allclose(
        cosines(nf.embed(graph, method, dimensions=16).vectors), cosines(expected), atol=2e-3
    )


@every_method
def test_estimator_conventions(method, device):
    estimator = METHODS[method](dimensions=np.int64(8), seed=2, device=device)
    twin = clone(estimator)
    assert twin.get_params() == estimator.get_params()
    graph = any_method.suited(barbell(), method)
    assert estimator.fit(graph) is estimator
    np.testing.assert_array_equal(twin.fit_transform(graph), estimator.embedding_.vectors)
    assert estimator.set_params(seed=3).get_params()["seed"] == 3
    assert (estimator.embedding_.method, estimator.embedding_.parameters["seed"]) == (method, 2)
    assert getattr(nf, type(estimator).__name__) is METHODS[method]
