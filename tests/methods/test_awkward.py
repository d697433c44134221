"""Graphs and arguments at the edges of what the methods meet."""

import networkx as nx
import numpy as np
import pytest
from any_method import embed, suited
from graphs import barbell, cosines, from_dense, planted, ring, star

import nodefold as nf
from nodefold.methods import METHODS


def nearest_agree(vectors, groups):
    return (groups[(cosines(vectors) - 2 * np.eye(len(vectors))).argmax(axis=1)] == groups).mean()


def test_walks_that_stop_at_once_still_train_enough():
    users = np.repeat(np.arange(2000), 8)
    items = 2000 + users % 4 * 50 + np.random.default_rng(0).integers(0, 50, len(users))
    vectors = nf.DeepWalk().fit_transform(nf.as_graph(np.column_stack([users, items]), directed=True))
    assert nearest_agree(vectors[:2000], np.arange(2000) % 4) > 0.95


@pytest.mark.parametrize("method", ["auto", "netmf", "grarep", "hope", "arope", "fastrp"])
def test_twins_get_one_direction(method):
    graph = nx.Graph([*nx.karate_club_graph().edges, (5, 100), (5, 101)])
    assert cosines(nf.embed(graph, method, dimensions=8)[[100, 101]])[0, 1] > 0.999


def test_the_default_fills_only_a_stars_rank():
    vectors = nf.embed(star(300)).vectors
    assert not vectors[:, 2:].any()
    assert cosines(vectors[:300]).min() > 0.999


def test_one_huge_weight_does_not_starve_line():
    matrix, groups = planted(size=250, inside=0.04, outside=0.002)
    matrix[0, 1] = matrix[1, 0] = 1e9
    assert nearest_agree(nf.LINE(dimensions=32).fit_transform(from_dense(matrix)), groups) > 0.95


@pytest.mark.parametrize("method", METHODS)
def test_weights_over_twenty_orders_leave_no_node_at_zero(method):
    graph, rng = nx.barabasi_albert_graph(600, 2, seed=1), np.random.default_rng(0)
    nx.set_edge_attributes(graph, {edge: 10 ** rng.uniform(-10, 10) for edge in graph.edges}, "weight")
    vectors = embed(graph, method, dimensions=16).vectors
    assert np.isfinite(vectors).all()
    assert vectors.any(axis=1).all()


def test_netmf_does_not_return_rounding_error():
    assert np.linalg.norm(nf.embed(nx.complete_bipartite_graph(9, 11), "netmf").vectors, axis=1).min() > 0.5


@pytest.mark.parametrize("method", METHODS)
def test_small_equal_components_stay_apart(method):
    vectors = embed(nx.disjoint_union_all([nx.complete_graph(9)] * 20), method).vectors
    assert nearest_agree(vectors, np.arange(180) // 9) == 1


@pytest.mark.parametrize("method", METHODS)
def test_small_numpy_integers_mean_what_plain_ones_do(method):
    model = METHODS[method](dimensions=np.uint8(100), seed=np.uint64(3))
    graph = suited(barbell(), method)
    np.testing.assert_array_equal(
        model.fit_transform(graph), nf.embed(graph, method, dimensions=100, seed=3).vectors
    )
    assert type(model.dimensions) is np.uint8
    assert len(nf.random_walks(ring(2000), num_walks=np.int16(40))) == 80_000


def test_changing_the_preset_keeps_the_users_values_and_can_be_undone():
    assert nf.MNMF(dimensions=16).set_params(preset="paper").dimensions == 16
    assert nf.MNMF(preset="paper").set_params(preset=None).get_params() == nf.MNMF().get_params()


def test_later_nodes_use_the_parameters_of_the_fit():
    model = nf.SepNE(dimensions=4, landmarks=6).fit(ring(30), nodes=[1]).set_params(dimensions=16)
    assert model.transform(range(30)).shape == (30, 4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nf.random_walks([("a", "b"), ("ab", "a")], "ab"), "list of ids"),
        (lambda: nf.SepNE().fit(ring(9), nodes=3), "list of ids"),
        (lambda: nf.enhance(np.eye(9), ring(9)), "Embedding"),
        (lambda: nf.NetMF(mu=0.5).fit(ring(9)), "only with propagate"),
    ],
)
def test_arguments_that_would_be_misread_are_refused(call, message):
    with pytest.raises(nf.InputError, match=message):
        call()
