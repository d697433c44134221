import networkx as nx
import numpy as np
import pytest
from graphs import clique, edges_of, from_dense, planted, star
from sklearn.metrics import average_precision_score, roc_auc_score

import nodefold as nf
from nodefold.evaluation.link_metrics import ranking_metrics
from nodefold.evaluation.link_pairs import halves

WEIGHTED = planted(weighted=True)[0]
KINDS = {
    "weighted": lambda: from_dense(WEIGHTED),
    "directed": lambda: from_dense(WEIGHTED * (np.random.default_rng(0).random((160, 160)) < 0.8)),
    "bipartite": lambda: from_dense(WEIGHTED[::2, 1:100:2]),
    "dense": lambda: nf.as_graph(clique(range(30))[7:]),
    "ragged": lambda: nf.as_graph(nx.Graph([*clique("abcde"), (1, "1"), ("z", "z"), ("a", "a")])),
}


def unordered(pairs):
    return {frozenset(pair) for pair in pairs}


@pytest.mark.parametrize("kind", KINDS)
def test_a_split_leaks_nothing_cuts_nothing_and_survives_its_file(kind, tmp_path):
    graph = KINDS[kind]()
    nf.split_edges(graph).save(tmp_path / "split.npz")
    split = nf.load_split(tmp_path / "split.npz")
    whole, train = edges_of(graph), edges_of(split.train)
    hidden, absent = unordered(split.hidden), unordered(split.non_edges)
    assert split.train.ids.tolist() == graph.ids.tolist()
    assert train.items() <= whole.items()
    assert unordered(whole) - unordered(train) == hidden
    assert len(absent) == len(hidden) == len(split.hidden) > 0
    assert not absent & unordered(whole)
    assert {len(pair) for pair in absent} == {2}
    assert not graph.isolated[split.non_edge_rows].any()
    assert (split.train.components() == graph.components()).all()
    assert (graph.node_sides[split.non_edge_rows].sum(axis=1) == bool(graph.sides)).all()


@pytest.mark.parametrize("seed", range(8))
def test_a_pendant_edge_stays_in_training(seed):
    split = nf.split_edges([*clique("abc"), ("c", "d")], seed=seed)
    assert ("c", "d") in edges_of(split.train)
    assert split.train.n_edges == 3
    assert not unordered(split.hidden) & unordered(edges_of(split.train))


@pytest.mark.parametrize(("edges", "message"), [(clique(range(6)), "complete"), (star(5), "no cycle")])
def test_graphs_that_cannot_be_split_are_refused(edges, message):
    with pytest.raises(nf.InputError, match=message):
        nf.split_edges(edges)


def test_heuristics_equal_networkx_with_a_hub_and_a_loop():
    whole = nx.powerlaw_cluster_graph(300, 3, 0.5, seed=0)
    whole.add_edges_from([*((0, node) for node in range(300)), (5, 5)])
    split = nf.split_edges(whole)
    train = nx.Graph([edge for edge in edges_of(split.train) if edge[0] != edge[1]])
    pairs = split.train.ids[np.concatenate(halves(split, 0)[1])].tolist()
    report = nf.evaluate_links(split, "prone", repeats=1, dimensions=8, ranker=False)
    expected = {
        "common_neighbours": [(0, 0, len(nx.common_neighbors(train, *pair))) for pair in pairs],
        "jaccard": nx.jaccard_coefficient(train, pairs),
        "adamic_adar": nx.adamic_adar_index(train, pairs),
        "preferential_attachment": nx.preferential_attachment(train, pairs),
    }
    truth = np.repeat([1, 0], len(pairs) // 2)
    for name, triples in expected.items():
        scores = np.round([score for *_, score in triples], 10)
        assert report[name].auc == pytest.approx(roc_auc_score(truth, scores), abs=1e-12)
        assert report[name].average_precision == pytest.approx(average_precision_score(truth, scores))


def test_hits_count_edges_above_the_kth_non_edge():
    assert ranking_metrics(np.array([9, 5, 3, 1, 8, 3, 2, 0]), 2)[2] == 0.5


def test_fitted_and_scored_pairs_are_disjoint():
    fitted, scored = halves(nf.split_edges(from_dense(WEIGHTED)), 0)
    assert not unordered(np.concatenate(fitted)) & unordered(np.concatenate(scored))


def test_structure_is_found_whatever_the_workers():
    graph = from_dense(planted()[0])
    one, three = (
        nf.evaluate_links(graph, "prone", dimensions=4, ranker=False, workers=count) for count in (1, 3)
    )
    assert one == three
    assert one["hadamard"].auc > 0.7
    assert one["hadamard"].auc_std > 0


def test_random_vectors_score_at_chance():
    split = nf.split_edges(nx.random_regular_graph(20, 1000, seed=0))
    noise = nf.Embedding(split.train.ids, np.random.default_rng(0).normal(size=(1000, 16)))
    for score in nf.evaluate_links(split, noise, ranker=False).operators.values():
        assert (score.auc, score.average_precision) == pytest.approx((0.5, 0.5), abs=0.03)
    with pytest.raises(nf.InputError, match="have seen the edges"):
        nf.evaluate_links(split.train, noise)


def test_edge_features():
    embedding = nf.Embedding(["a", "b"], [[1, 2], [3, -1]])
    expected = {"average": [2, 0.5], "hadamard": [3, -2], "l1": [2, 3], "l2": [4, 9]}
    assert {
        name: nf.edge_features(embedding, [("a", "b")], name)[0].tolist() for name in expected
    } == expected
    with pytest.raises(nf.InputError, match="pairs of ids"):
        nf.edge_features(embedding, ["a", "b"])


def test_one_repeat_claims_no_spread():
    edges = np.random.default_rng(0).integers(60, size=(400, 2))
    once, twice = (
        str(nf.evaluate_links(edges, "prone", repeats=each, ranker=False, dimensions=4)) for each in (1, 2)
    )
    assert "±" in twice
    assert "±" not in once
