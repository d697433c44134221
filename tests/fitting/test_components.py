"""One rule for graphs of several components, from two to very many."""

import any_method
import networkx as nx
import numpy as np
import pytest
from graphs import cosines, shared_file, unit
from meaning import (
    groups,
    inner_and_outer_cosines,
    matrix_of,
    neighbour_auc,
    share_distinct,
    share_in_own_group,
    side_by_side,
    small_world,
)
from scipy.sparse.csgraph import connected_components

import nodefold as nf
from nodefold.data.nodes import Nodes
from nodefold.fitting.components import in_main_component, node_keys
from nodefold.methods import METHODS

every_method = pytest.mark.parametrize("method", METHODS)


def embed(graph, method, **parameters):
    brief = {"num_walks": 2} if hasattr(METHODS[method], "num_walks") else {}
    return any_method.embed(graph, method, **brief, **parameters)


@pytest.mark.parametrize(
    ("sizes", "main"),
    [
        ([3], [3]),
        ([3, 1, 1], [3]),
        ([3, 3], []),
        ([50, 50], [50, 50]),
        ([50] * 8, [50] * 8),
        ([50] * 9, []),
        ([1000, 500, 100], [1000, 500]),
        ([500] + [2] * 100_000, [500]),
    ],
)
def test_which_components_are_main(sizes, main):
    components = np.repeat(np.arange(len(sizes)), sizes)
    assert [sizes[each] for each in np.unique(components[in_main_component(components, 128)])] == main


@every_method
@pytest.mark.parametrize(
    ("count", "size"),
    [(513, lambda _: 8), (75, lambda _: 40), (60, lambda seed: 40 + seed % 20)],
    ids=["8", "40", "40 to 59"],
)
def test_many_rings_are_unrelated_and_keep_their_structure(method, count, size):
    rings = [
        small_world(size(seed), seed) if size(0) > 8 else matrix_of(nx.cycle_graph(8))
        for seed in range(count)
    ]
    matrix = side_by_side(rings)
    vectors = embed(matrix, method).vectors
    inner, outer = inner_and_outer_cosines(matrix, vectors)
    assert outer < 0.7
    assert inner < (0.6 if size(0) > 8 else 0.97)
    assert neighbour_auc(matrix, vectors) > 0.95
    assert share_distinct(vectors) > 0.99  # The others are twins.


@every_method
@pytest.mark.parametrize("count", [2, 7, 9, 20])
def test_groups_are_found_within_any_number_of_components(method, count):
    parts = [groups(3, 35 + seed, seed) for seed in range(count)]
    matrix = side_by_side([part for part, _ in parts])
    labels = np.concatenate([3 * number + own for number, (_, own) in enumerate(parts)])
    vectors = embed(matrix, method).vectors
    assert share_in_own_group(vectors, labels) > 0.8
    assert share_in_own_group(vectors, labels // 3) > 0.99
    assert neighbour_auc(matrix, vectors) > 0.75


@every_method
def test_a_sparse_component_keeps_its_structure_beside_a_dense_one(method):
    matrix = side_by_side([groups(4, 80, 0, inside=50, outside=20)[0], small_world(300, 0)])
    vectors = embed(matrix, method, dimensions=64).vectors
    assert neighbour_auc(matrix, vectors, nodes=np.arange(320, 620, 3)) > 0.9
    assert share_in_own_group(vectors, connected_components(matrix)[1]) > 0.99


def test_a_hundred_thousand_pairs_stay_apart():
    vectors = unit(nf.embed(np.arange(200_000).reshape(-1, 2), dimensions=64).vectors)
    similar = vectors[:400:2] @ vectors.T
    np.testing.assert_array_equal(np.sort(np.argsort(-similar, axis=1)[:, :2]).ravel(), np.arange(400))


@every_method
def test_a_small_component_keeps_its_directions_whatever_else_changes(method):
    small = [(f"s{a}", f"s{b}") for a, b in [*nx.path_graph(12).edges, (3, 9)]]
    large = [(f"n{a}", f"n{b}") for a, b in nx.barabasi_albert_graph(300, 3, seed=0).edges]
    names = [f"s{node}" for node in range(12)]
    before, after = (
        embed(edges, method)[names] for edges in (large + small, [*small, *large, ("n5", "new")])
    )
    assert np.diag(unit(before) @ unit(after).T).min() > 0.999
    assert cosines(before).min() < 0.9


@every_method
def test_a_graph_of_only_small_components_says_that_the_method_is_not_used(method, caplog):
    embed([(0, 1), (2, 3)], method, dimensions=8)
    assert "all small components" in caplog.text


def test_no_time_goes_into_training_that_would_be_thrown_away():
    assert nf.DeepWalk(dimensions=8).fit([(0, 1), (2, 3)]).pairs_ == 0


def test_mnmf_finds_the_communities_inside_components_that_are_not_main():
    parts = [nx.to_scipy_sparse_array(nx.barbell_graph(10, 0)) for _ in range(10)]
    found = nf.communities(side_by_side(parts), communities=20)
    assert found.count == 20
    assert (found.labels.reshape(20, 10) == found.labels[::10, None]).all()


@pytest.mark.parametrize("dimensions", [64, 65])
def test_hopes_halves_multiply_in_every_component(dimensions):
    matrix = side_by_side([groups(3, 40, 0)[0], *[matrix_of(nx.path_graph(4))] * 5])
    model = nf.HOPE(dimensions=dimensions).fit(matrix)
    alone = nf.HOPE(dimensions=64).fit(matrix[:120, :120])
    scores = model.source_.vectors @ model.target_.vectors.T
    np.testing.assert_allclose(scores[:120, :120], alone.source_.vectors @ alone.target_.vectors.T, atol=1e-4)
    np.testing.assert_array_equal(scores[120:, 120:].argmax(axis=1) // 4, np.arange(20) // 4)


@pytest.mark.parametrize("method", [name for name in METHODS if METHODS[name].abilities.divides_dimensions])
def test_a_large_component_beside_a_larger_one_is_fitted_and_stays_in_place(method):
    own, labels = groups(6, 50, seed=1)
    matrix, rows = side_by_side([small_world(1500, 0), own]), np.arange(1500, 1800)
    vectors = embed(matrix, method).vectors
    # Laplacian eigenmaps weigh all their columns the same, which suits no classifier with so few examples.
    floor = 50 if method == "spectral" else 95
    assert nf.classify(nf.Embedding(rows, vectors[rows]), (rows, labels), train=0.2).micro_f1 > floor
    assert share_in_own_group(vectors, np.arange(1800) >= 1500) == 1
    if not METHODS[method].abilities.nodes:
        later = embed(side_by_side([small_world(1500, 1), own]), method).vectors
        np.testing.assert_allclose(later[rows], vectors[rows], atol=1e-4)


@pytest.mark.parametrize("method", ["auto", "prone"])
def test_cora_beside_a_larger_graph_classifies_nearly_as_well_as_alone(method):
    cora, pubmed = (nf.read_graph(shared_file(f"graphs/{name}/edges.tsv.gz")) for name in ("cora", "pubmed"))
    beside = nf.embed(side_by_side([cora.to_scipy(), pubmed.to_scipy()]), method).vectors[: cora.n_nodes]
    labels = shared_file("graphs/cora/labels.tsv.gz")
    scores = [
        nf.classify(each, labels, train=0.1, scale_free=True).micro_f1
        for each in (nf.Embedding(cora.ids, beside), nf.embed(cora, method))
    ]
    assert scores[0] > scores[1] - 3


def test_hope_keeps_direction_in_a_large_component_that_is_not_main():
    own = matrix_of(nx.gnp_random_graph(300, 0.03, seed=0, directed=True))
    model = nf.HOPE().fit(side_by_side([small_world(1500, 0), own]))
    alone = nf.HOPE(dimensions=2 * np.count_nonzero(model.source_.vectors[-1])).fit(own)
    products = [each.source_.vectors[-300:] @ each.target_.vectors[-300:].T for each in (model, alone)]
    np.testing.assert_allclose(*products, atol=1e-4)


def test_a_component_that_is_fitted_alone_takes_any_parameters_that_the_graph_does():
    matrix = side_by_side([small_world(900, 0), small_world(260, 1)])
    assert nf.GraRep(order=30, dimensions=32).fit_transform(matrix).any(axis=1).all()
    large = side_by_side([matrix_of(nx.path_graph(size)) for size in (22_000, 7000)])
    assert nf.embed(large, "netmf", dimensions=8, rank=8, memory="900MB").vectors.any(axis=1).all()


def test_small_components_are_keyed_by_what_their_ids_print():
    pairs = [(node, node + 1) for node in range(0, 40, 2)]
    as_text = [(str(a), np.int64(b)) for a, b in pairs]
    np.testing.assert_array_equal(
        nf.embed(pairs, dimensions=8).vectors, nf.embed(as_text, dimensions=8).vectors
    )
    nested = np.fromiter(
        [("a", frozenset("xy")), ("a", frozenset("z")), ("a", 1), ("a", np.int64(1))], object
    )
    first, second = node_keys(Nodes(nested)), node_keys(Nodes(nested[[1, 0, 3, 2]]))
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(
    ("method", "dimensions"), [("spectral", 1), ("deepwalk", 1), ("hope", 2), ("hope", 3)]
)
def test_small_components_stay_distinct_in_a_single_column(method, dimensions):
    vectors = embed(side_by_side([matrix_of(nx.path_graph(5))] * 20), method, dimensions=dimensions).vectors
    assert len(np.unique(vectors, axis=0)) > 95


def test_a_small_component_goes_on_from_its_earlier_vectors():
    matrix = side_by_side([groups(3, 60, 0)[0], matrix_of(nx.karate_club_graph())])
    earlier = nf.DeepWalk(dimensions=32, seed=3).fit(matrix).embedding_
    later = nf.DeepWalk(dimensions=32).fit(matrix, init=earlier).embedding_
    assert np.vecdot(unit(earlier.vectors), unit(later.vectors))[180:].mean() > 0.5
