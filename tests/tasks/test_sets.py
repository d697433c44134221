"""Ranking by a set, against dense references and on real classes."""

import json
from itertools import combinations

import numpy as np
import pytest
from graphs import cosines, from_dense, planted, shared_file, unit
from sklearn.linear_model import Ridge
from sklearn.metrics import average_precision_score

import nodefold as nf
from nodefold.cli import main
from nodefold.tasks.sets import ranking

MATRIX, GROUPS = planted(weighted=True, inside=0.2, outside=0.05)
GRAPH = from_dense(MATRIX)
VECTORS = (
    np.random.default_rng(0).normal(size=(160, 12)) * np.linspace(0.3, 2, 12) + 2 * np.eye(12)[GROUPS] + 1
)
EMB = nf.Embedding(range(160), VECTORS)
KNOWN = np.arange(10)


def standardised(scores, known):
    rest = np.delete(scores, known)
    return (scores - rest.mean()) / rest.std()


def dense_scores(known, with_graph):
    rows, marked = unit(EMB.vectors), np.isin(np.arange(160), known) * 1.0
    scores = standardised(Ridge(2 * 160 * rows.var(axis=0).mean()).fit(rows, marked).predict(rows), known)
    if not with_graph:
        return scores
    step, walked = MATRIX / np.sqrt(np.outer(MATRIX.sum(0), MATRIX.sum(0))), marked
    for _ in range(12):
        walked = 0.2 * marked + 0.8 * step @ walked
    return scores + 0.35 * standardised(np.log(walked + np.delete(walked, known).mean() / 2), known)


@pytest.mark.parametrize("graph", [None, GRAPH])
def test_scores_are_a_ridge_regression_and_a_restart_walk(graph):
    found = nf.similar(EMB, to=KNOWN, graph=graph, k=1000)
    expected = dense_scores(KNOWN, graph is not None)
    np.testing.assert_array_equal(found.rows[0], 10 + np.argsort(-expected[10:]))
    np.testing.assert_allclose(found.scores[0], expected[found.rows[0]], atol=1e-4)
    np.testing.assert_allclose(found.cosines[0], cosines(VECTORS)[KNOWN].mean(0)[found.rows[0]], atol=1e-6)
    assert found.to_polars().columns == ["rank", "neighbour", "cosine", "score"]


def test_quality_is_that_of_rankings_that_never_saw_the_hidden_nodes():
    quality = nf.similar(EMB, to=KNOWN, graph=GRAPH).quality
    assert (quality["folds"], quality["candidates"]) == (5, 150)
    scorers = {"ranking": lambda known: dense_scores(known, True), "degree": lambda _: MATRIX.sum(axis=0)}
    for name, scorer in scorers.items():
        precisions, ranks = [], []
        for hidden in KNOWN.reshape(2, 5).T:
            scores = scorer(np.setdiff1d(KNOWN, hidden))
            precisions.append(average_precision_score(np.arange(152) < 2, np.r_[scores[hidden], scores[10:]]))
            ranks += [1 + (scores[10:] > score).sum() for score in scores[hidden]]
        expected = {"average_precision": 100 * np.mean(precisions), "median_rank": np.median(ranks)}
        assert quality[name] == pytest.approx(expected, abs=0.01)


def unlike_neighbours():
    """Return vectors that mark 40 of the nodes, and a graph whose edges lead from those to the others only."""
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(400, 8)) + 2 * np.eye(8)[0] * (np.arange(400) < 40)[:, None]
    edges = [(node, other) for node in range(400) for other in rng.integers(40, 400, 3).tolist()]
    return nf.Embedding(range(400), vectors), edges


def test_a_walk_that_misleads_gets_less_weight_and_one_that_leads_gets_more():
    emb, edges = unlike_neighbours()
    assert nf.similar(emb, to=range(30), graph=edges).walk_weight < 0.35
    assert nf.similar(emb, to=range(9), graph=edges).walk_weight == 0.35
    assert nf.similar(emb, to=range(30)).walk_weight is None
    noise = nf.Embedding(range(160), emb.vectors[40:200])
    assert nf.similar(noise, to=np.flatnonzero(GROUPS == 0)[:30], graph=GRAPH).walk_weight > 0.35


def test_a_fold_chooses_the_weight_of_the_walk_without_its_hidden_nodes(monkeypatch):
    emb, edges = unlike_neighbours()
    seen, choose = [], ranking._Scorer._weight

    def spy(self, sets, *scores):
        seen.append(np.flatnonzero(sets.any(axis=1)).tolist())
        return choose(self, sets, *scores)

    monkeypatch.setattr(ranking._Scorer, "_weight", spy)
    nf.similar(emb, to=range(30), graph=edges)
    assert seen == [[node for node in range(30) if node % 5 != fold] for fold in range(6)]


def two_sides(metric):
    ids = [(side, key) for side in ("item", "user") for key in range(160)]
    return nf.Embedding(ids, np.vstack([VECTORS, -VECTORS]), metric=metric)


def test_a_random_set_of_one_side_is_reported_at_chance():
    rng, emb = np.random.default_rng(1), two_sides("cosine")
    found = [nf.similar(emb, to=emb.ids[rng.permutation(160)[:20]]).quality for _ in range(20)]
    shares = [each["ranking"]["median_rank"] / each["candidates"] for each in found]
    assert np.mean(shares) == pytest.approx(0.5, abs=0.08)


def test_items_that_are_scored_by_dot_product_find_items():
    emb = two_sides("dot")
    assert nf.similar(emb, to=emb.ids[:10], k=1000).rows.max() == 159
    assert nf.similar(emb, to=emb.ids[:10], k=1000, metric="dot").rows.max() == 319


def test_a_random_set_is_reported_at_chance():
    rng = np.random.default_rng(1)
    found = [nf.similar(EMB, to=rng.permutation(160)[:20], graph=GRAPH).quality for _ in range(20)]
    assert np.mean([each["ranking"]["median_rank"] for each in found]) == pytest.approx(70, abs=12)


def test_quality_needs_two_nodes_and_degree_needs_a_graph():
    assert nf.similar(EMB, to=[3], graph=GRAPH).quality is None
    quality = nf.similar(EMB, to=[3, 4]).quality
    assert (quality["folds"], quality["degree"]) == (2, None)


def test_among_changes_no_score():
    whole, some = (nf.similar(EMB, to=KNOWN, among=among, k=1000) for among in (None, range(50)))
    np.testing.assert_array_equal(some.scores[0], whole.scores[whole.rows < 50])
    assert len(nf.similar(EMB, to=KNOWN, among=KNOWN).to_polars()) == 0


def test_the_rest_is_the_side_that_is_ranked():
    both = two_sides("dot")
    ids = both.ids
    found = nf.similar(both, to=ids[:10], side="item")
    np.testing.assert_allclose(found.scores, nf.similar(EMB, to=KNOWN).scores, atol=1e-6)
    assert nf.similar(both, to=ids[:10], side="user").quality is None


@pytest.mark.parametrize("metric", ["dot", "source_target"])
def test_a_metric_gives_its_mean_score(metric):
    products = VECTORS @ VECTORS.T if metric == "dot" else VECTORS[:, :6] @ VECTORS[:, 6:].T
    found = nf.similar(EMB, to=KNOWN, metric=metric)
    np.testing.assert_allclose(found.scores[0], np.sort(products[KNOWN].mean(0)[10:])[:-11:-1], rtol=1e-5)


def test_the_graph_and_the_vectors_may_differ_in_their_nodes(caplog):
    emb = nf.Embedding(
        [*range(150, 4, -1), 500, 501], np.vstack([VECTORS[150:4:-1], VECTORS[0], np.zeros(12)])
    )
    found = nf.similar(emb, to=KNOWN, graph=GRAPH, k=1000)
    assert set(found.ids[found.rows[0]]) == {*range(10, 151), 500}
    assert (GROUPS[np.setdiff1d(found.ids[found.rows[0, :10]], [500])] == 0).mean() > 0.8
    assert found.unmatched == [0, 1, 2, 3, 4]
    assert "The graph has no edge of 500," in caplog.text


def test_a_walk_that_reaches_no_other_node_adds_nothing():
    alone, walked = (nf.similar(EMB, to=[0, 1], graph=graph) for graph in (None, [(0, 1), (2, 3)]))
    np.testing.assert_allclose(walked.scores, alone.scores, atol=1e-6)


def test_workers_change_no_byte_and_equal_vectors_tie():
    vectors = np.tile(np.random.default_rng(0).normal(size=(20_001, 9)), (2, 1))
    emb = nf.Embedding(range(len(vectors)), vectors)
    one, three = (nf.similar(emb, to=KNOWN, k=100, workers=workers) for workers in (1, 3))
    assert one.scores.tobytes() == three.scores.tobytes()
    best = one.rows[one.rows % 20_001 >= 10][:40]
    np.testing.assert_array_equal(best[1::2], best[::2] + 20_001)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nf.similar(EMB, 3, graph=GRAPH), "only for ranking by a set"),
        (lambda: nf.similar(EMB, to=KNOWN, directed=True), "there is no graph="),
        (lambda: nf.similar(EMB, to=KNOWN, amongst=[1]), "amongst"),
        (lambda: nf.similar(EMB, to=KNOWN, graph=[("a", "b")]), "share no id"),
        (lambda: nf.similar(nf.Embedding(range(9), np.ones((9, 3))), to=[1, 2]), "nothing sets them apart"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(nf.InputError, match=message):
        call()


def test_the_command_takes_a_graph_and_reports_quality(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    EMB.save("v.npz")
    np.savetxt("known.txt", KNOWN, "%d")
    np.savetxt("edges.txt", np.c_[np.argwhere(MATRIX), MATRIX[MATRIX > 0]], ["%d", "%d", "%.3f"])
    assert (
        main(["similar", "v.npz", "--to", "known.txt", "--graph", "edges.txt", "--unweighted", "--json"]) == 0
    )
    out, err = capsys.readouterr()
    expected = nf.similar(EMB, to=KNOWN, graph=from_dense(MATRIX > 0))
    assert json.loads(out)["quality"] == expected.quality
    assert json.loads(out)["walk_weight"] == expected.walk_weight
    assert [row["neighbour"] for row in json.loads(out)["results"]] == expected.rows[0].tolist()
    assert "Degree alone gives a median rank" in err


def labelled(name):
    graph = nf.read_graph(shared_file(f"graphs/{name}/edges.tsv.gz"))
    return graph, nf.embed(graph), *nf.read_labels(shared_file(f"graphs/{name}/labels.tsv.gz"))


@pytest.mark.parametrize(("name", "floor"), [("cora", 78), ("ppi", 10.5)])
def test_some_of_a_class_finds_the_rest(name, floor):
    graph, emb, nodes, labels = labelled(name)
    precisions = []
    for label in np.unique(labels):
        group = np.random.default_rng(0).permutation(nodes[labels == label])
        found = nf.similar(emb, to=group[: min(50, len(group) // 2)], graph=graph, k=len(emb))
        precisions.append(average_precision_score(np.isin(found.ids[found.rows[0]], group), found.scores[0]))
    assert 100 * np.mean(precisions) > floor


def test_three_diseases_get_different_genes():
    graph, emb, genes, diseases = labelled("human_ppi")
    for given in (None, graph):
        best = [
            set(nf.similar(emb, to=genes[diseases == disease], graph=given, k=30).rows[0])
            for disease in ("asthma", "schizophrenia", "Breast cancer")
        ]
        assert sum(len(first & second) for first, second in combinations(best, 2)) <= 3
