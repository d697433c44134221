"""Hidden edges ranked against all candidates: the figures, and what may not reach them."""

import gzip
import json
import runpy

import networkx as nx
import numpy as np
import pytest
from graphs import edges_of, from_dense, planted, shared_file
from sklearn.metrics import ndcg_score

import nodefold as nf
from nodefold.cli import main
from nodefold.evaluation.comparison import default_methods
from nodefold.evaluation.held_edges import hide_at_random
from nodefold.evaluation.queries import Queries
from nodefold.evaluation.ranking_baselines import baseline_figures, baseline_picks
from nodefold.tasks.links import missing
from nodefold.tasks.links.fitted import Fitted

KINDS = ["undirected", "directed", "two sides"]
SMALL = {"method": "prone", "dimensions": 8, "repeats": 1}


def grouped_edges(kind, nodes=500):
    """Return distinct edges among ten groups, with uneven degrees so that few scores tie."""
    random = np.random.default_rng(0)
    groups = np.arange(nodes) % 10
    chances = np.outer(*random.lognormal(0, 0.7, (2, nodes))) * np.where(groups[:, None] == groups, 0.2, 0.01)
    linked = (random.random(chances.shape) < chances) & ~np.eye(nodes, dtype=bool)
    return np.argwhere(np.triu(linked) if kind == "undirected" else linked)


def as_kind(edges, kind):
    return nf.as_graph(edges, directed=kind == "directed", bipartite=kind == "two sides")


@pytest.mark.parametrize("kind", KINDS)
def test_recall_agrees_with_the_independent_judge(kind, tmp_path, monkeypatch):
    judge = runpy.run_path(str(shared_file("judge_ranking.py")))
    edges = grouped_edges(kind)
    is_hidden = (np.random.default_rng(1).random(len(edges)) < 0.1) | (edges[:, 1] == 7)  # 7 is a new node.
    is_hidden |= edges[:, 0] == 7
    train, test, picks = (tmp_path / name for name in ("train.tsv.gz", "test.tsv.gz", "picks.tsv"))
    header = "user\titem" if kind == "two sides" else "source\ttarget"
    for path, part in ((train, edges[~is_hidden]), (test, edges[is_hidden])):
        with gzip.open(path, "wt") as file:
            np.savetxt(file, part, "%d", "\t", header=header, comments="")
    graph = nf.read_graph(train, directed=kind == "directed")
    embedding = nf.embed(graph, "prone", dimensions=8)
    side = "user" if graph.sides else None
    rankings = {"vectors": nf.links(embedding, graph, k=20, side=side, score="cosine")}
    links = missing.links
    monkeypatch.setattr(
        missing, "links", lambda *given, **more: rankings.setdefault("ranker", links(*given, **more))
    )
    report = nf.evaluate_links(graph, embedding, test=test, repeats=1)
    assert len(rankings) == 2
    expected = {}
    for name, ranking in rankings.items():
        ranking.save(picks)
        expected |= judge["links"](tmp_path, picks, kind == "directed")
        assert 100 * report[name].recall == pytest.approx(expected.pop("picks"), abs=0.006)
    ours = {name: 100 * report[name].recall for name in expected}
    # The judge lists equally popular nodes in no fixed order. The next test shows that only ties can differ.
    assert ours.pop("popularity") == pytest.approx(expected.pop("popularity"), abs=0.5)
    assert ours == pytest.approx(expected, abs=0.3)


@pytest.mark.parametrize("kind", KINDS)
def test_each_baseline_picks_the_best_of_the_judges_dense_scores(kind):
    judge = runpy.run_path(str(shared_file("judge_ranking.py")))
    queries = Queries.of(hide_at_random(as_kind(grouped_edges(kind, 200), kind), 0.2, 0), 20)
    columns, picks = queries.candidates, baseline_picks(queries)
    matrix = queries.train.to_scipy()[: columns[0] or None][:, columns]
    is_known = (matrix[queries.rows].toarray() > 0) | (queries.rows[:, None] == columns)
    for name, scores_of in judge["baselines"](matrix, kind == "two sides"):
        scores = np.where(is_known, -np.inf, scores_of(queries.rows))
        ours = np.take_along_axis(scores, picks.pop(name) - columns[0], 1)
        np.testing.assert_allclose(ours, -np.sort(-scores)[:, :20], atol=1e-5, err_msg=name)
    assert list(picks) == ["three_steps"] * (kind == "two sides")  # The judge has it only within GF-CF.


@pytest.mark.parametrize("kind", KINDS)
def test_the_metrics_equal_those_of_dense_scores(kind):
    held = hide_at_random(as_kind(grouped_edges(kind, 200), kind), 0.2, 0)
    queries = Queries.of(held, 10)
    graph = held.train
    vectors = np.random.default_rng(0).normal(size=(graph.n_nodes, 6)) * ~graph.isolated[:, None]
    scores = vectors @ vectors.T / np.linalg.norm(vectors, axis=1).clip(1e-9)
    same_side = (
        graph.node_sides[:, None] == graph.node_sides if graph.sides else np.eye(len(scores), dtype=bool)
    )
    scores[(graph.to_scipy().toarray() > 0) | same_side | graph.isolated] = -1e9
    truth = np.zeros(scores.shape, bool)
    truth[tuple(held.hidden.T)] = True
    truth = truth if graph.directed else truth | truth.T
    rows = np.flatnonzero(truth.any(axis=1) & (np.diff(graph.indptr) > 0) & (graph.node_sides == 0))
    hits = np.take_along_axis(truth, np.argsort(-scores)[:, :10], 1)[rows]
    expected = [
        np.mean(hits.sum(axis=1) / truth[rows].sum(axis=1)),
        ndcg_score(truth[rows], scores[rows], k=10),
        np.mean(hits.any(axis=1) / (hits.argmax(axis=1) + 1)),
    ]
    assert queries.by_vectors(nf.Embedding(graph.nodes, vectors)).mean(axis=1) == pytest.approx(expected)


@pytest.mark.parametrize("kind", KINDS)
def test_hiding_removes_exactly_the_hidden_edges(kind):
    graph = as_kind(grouped_edges(kind, 100), kind)
    train, hidden = hide_at_random(graph, 0.25, 0)
    assert edges_of(graph).keys() - edges_of(train).keys() == set(map(tuple, graph.ids[hidden]))
    assert len(hidden) == round(graph.n_edges / 4) == graph.n_edges - train.n_edges
    assert graph.directed or (train.to_scipy() != train.to_scipy().T).nnz == 0


@pytest.mark.parametrize("kind", KINDS)
def test_no_hidden_edge_reaches_a_ranking(kind, monkeypatch):
    """Two test sets for the same nodes give the very same lists."""
    edges = grouped_edges(kind, 200)
    graph = as_kind(edges[::2], kind)
    first, other = edges[1::2], edges[1::2].copy()
    other[:, 1] = np.random.default_rng(0).permutation(other[:, 1])
    lists, figures = [], Queries.figures

    def record(queries, picks):
        ids = np.append(queries.train.ids, None)
        lists[-1].append(dict(zip(ids[queries.rows], ids[picks].tolist(), strict=True)))
        return figures(queries, picks)

    monkeypatch.setattr(Queries, "figures", record)
    for test in (first, other):
        lists.append([])
        report = nf.evaluate_links(graph, test=test, k=5, **SMALL)
    assert len(lists[0]) == len(report.ranking.scores)
    for one, two in zip(*lists, strict=True):
        shared = one.keys() & two.keys()
        assert len(shared) > 100
        assert all(one[node] == two[node] for node in shared)


@pytest.mark.parametrize("kind", KINDS)
def test_a_random_graph_scores_at_chance(kind):
    graph = as_kind(np.random.default_rng(0).integers(800, size=(8000, 2)), kind)
    for name, score in nf.evaluate_links(graph, hidden=0.3, **SMALL).ranking.scores.items():
        assert score.recall == pytest.approx(20 / 790, abs=0.012), name


def test_direction_is_respected():
    edges = [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (6, 5), (7, 5), (7, 4)]
    forward, backward = (
        nf.evaluate_links(nf.as_graph(edges, directed=True), test=[test], k=1, **SMALL | {"dimensions": 2})
        for test in ((0, 2), (2, 0))
    )
    assert (forward["resource_allocation"].recall, backward["resource_allocation"].recall) == (1, 0)
    assert (forward.ranking.queries, forward.operators) == (1, {})
    assert "AUC" not in str(forward)


def test_a_saved_split_ranks_both_of_two_opposite_edges(tmp_path):
    graph = from_dense(planted()[0], directed=True)
    nf.split_edges(graph).save(tmp_path / "split.npz")
    split = nf.load_split(tmp_path / "split.npz")
    assert edges_of(graph).keys() - edges_of(split.train).keys() == set(map(tuple, split.all_hidden_rows))


def test_a_split_of_the_first_release_still_opens(tmp_path):
    split = nf.split_edges(from_dense(planted()[0]))
    split.save(tmp_path / "split.npz")
    with np.load(tmp_path / "split.npz") as archive:
        first = {name: archive[name] for name in ("split", "ids", "indptr", "indices", "hidden", "non_edges")}
    assert json.loads(first["split"].item())["format"] == 1
    np.savez(tmp_path / "first.npz", **first)
    opened = nf.load_split(tmp_path / "first.npz")
    assert nf.evaluate_links(opened, ranker=False, **SMALL) == nf.evaluate_links(split, ranker=False, **SMALL)


def test_queries_are_sampled_from_the_chosen_side():
    held = hide_at_random(as_kind(grouped_edges("two sides", 200), "two sides"), 0.2, 0)
    some, everyone = (Queries.of(held, 20, limit, side="target") for limit in (30, 0))
    assert (len(some.rows), some.eligible) == (30, len(everyone.rows))
    assert held.train.node_sides[everyone.rows].all()
    places = np.searchsorted(everyone.rows, some.rows)
    np.testing.assert_array_equal(
        *(baseline_figures(some)["three_steps"], baseline_figures(everyone)["three_steps"][:, places])
    )
    with pytest.raises(nf.InputError, match="source or target"):
        Queries.of(held, 20, side="user")


def test_the_ranker_is_fitted_only_for_the_side_that_asks(monkeypatch):
    held = hide_at_random(as_kind(grouped_edges("two sides", 40), "two sides"), 0.2, 0)
    fit, sides = Fitted.of, []
    monkeypatch.setattr(Fitted, "of", lambda *given: sides.append(given[3:]) or fit(*given))
    for side in held.train.sides:
        Queries.of(held, 5, side=side).by_ranker(0)
    assert sides == [([0],), ([1],)]


def test_the_ranking_is_repeated_only_until_enough_nodes_are_scored():
    graph = nf.as_graph(np.random.default_rng(0).integers(2000, size=(6000, 2)))
    settings = {"method": "fastrp", "dimensions": 2, "hidden": 0.4, "ranker": False}
    report = nf.evaluate_links(graph, **settings)
    assert 1500 < report.ranking.queries < 3000
    assert report.ranking == nf.evaluate_links(graph, repeats=2, queries=0, **settings).ranking
    assert "nodes, 2 repeats" in str(report)
    assert "scored, 3 repeats" in str(report)
    assert nf.evaluate_links(graph, queries=0, **settings).ranking.repeats == 3


def test_hidden_edges_of_new_users_are_counted(caplog):
    graph = as_kind([(0, 0), (0, 1), (1, 1), (1, 2)], "two sides")
    nf.compare(
        graph, test=[(0, 2), (8, 0), (9, 1)], methods=[], vectors=nf.embed(graph, dimensions=2), ranker=False
    )
    assert "Not ranked: 2 of 3 hidden edges" in caplog.text


def test_a_side_without_queries_and_a_missing_vector_are_named():
    graph = nf.as_graph([(0, 0), (0, 1), (1, 1), (1, 2)], bipartite=True, directed=True)
    with pytest.raises(nf.InputError, match="No target node has both"):
        nf.evaluate_links(graph, test=[(0, 2)], side="target", dimensions=2)
    with pytest.raises(nf.InputError, match=r"A vector is missing.*Give zeros"):
        nf.evaluate_links(graph, nf.Embedding(graph.ids[1:], np.eye(4)), test=[(0, 2)])


def test_a_ranker_that_is_refused_can_be_left_out(monkeypatch):
    def refuse(*_):
        raise nf.InputError("It needs 9 GB.", "Allow more.", "memory")

    monkeypatch.setattr(Fitted, "of", refuse)
    with pytest.raises(nf.InputError, match=r"9 GB\. Allow more\. .* ranker=False"):
        nf.compare(from_dense(planted()[0]))


def test_vectors_that_saw_the_hidden_edges_are_refused_or_flagged(caplog):
    graph = as_kind(grouped_edges("undirected"), "undirected")
    split = nf.split_edges(graph, 0.2)
    vectors = {"honest": nf.embed(split.train, dimensions=32), "leaky": nf.embed(graph, dimensions=32)}
    with pytest.raises(nf.InputError, match="have seen the edges"):
        nf.compare(graph, vectors=vectors)
    report = nf.compare(split, methods=[], vectors=vectors, ranker=False)
    assert {row.method: row.may_have_seen for row in report.rows} == {"honest": False, "leaky": True}
    assert "leaky: These vectors fit the hidden edges" in str(report)
    assert "leaky: These vectors fit the hidden edges" in caplog.text
    for row in report.rows:
        alone = nf.evaluate_links(split, vectors[row.method], repeats=1, ranker=False)
        assert (alone["vectors"].recall, alone.may_have_seen) == (pytest.approx(row.score), row.may_have_seen)
    assert report.baseline.mean == pytest.approx(alone[report.baseline.setting["heuristic"]].recall)


def test_vectors_are_ranked_by_their_metric_or_by_both_if_none_is_recorded():
    split = nf.split_edges(nx.barabasi_albert_graph(400, 6, seed=0), 0.2)
    degrees = nf.Embedding(split.train.ids, np.diff(split.train.indptr)[:, None])
    report = nf.evaluate_links(split, degrees, repeats=1, ranker=False)
    assert report["vectors_dot"] == report["popularity"] != report["vectors"]
    assert nf.compare(split, methods=[], vectors=degrees, ranker=False).rows[0].setting == {"metric": "dot"}
    degrees.metric = "dot"
    assert nf.evaluate_links(split, degrees, repeats=1, ranker=False)["vectors"] == report["popularity"]


def test_a_comparison_on_two_sides_includes_the_method_for_them():
    graph = as_kind(grouped_edges("two sides", 200), "two sides")
    assert "cf" in default_methods(graph)
    assert "cf" not in default_methods(nf.as_graph([(0, 1)]))
    report = nf.compare(graph, methods="cf", dimensions=16, ranker=False)
    assert report.rows[0].setting == {"metric": "dot"}
    assert report.rows[0].score > 0.4  # By chance it would be 0.1.


def test_given_vectors_need_only_cover_the_labelled_nodes():
    matrix, groups = planted()
    labels = {node: groups[node] for node in range(0, 160, 2)}
    given = nf.Embedding([str(node) for node in labels], np.eye(4)[groups[::2]])
    (row,) = nf.compare(from_dense(matrix), labels, [], vectors=given).rows
    assert (row.method, row.score, row.seconds) == ("vectors 1", 100, None)
    with pytest.raises(
        nf.InputError, match=r"vectors 1 cannot be compared\. A vector is missing: 1 is not among"
    ):
        nf.compare(from_dense(matrix), labels | {1: 0}, [], vectors=given)


def test_the_commands_take_test_edges_and_other_tools_vectors(tmp_path, monkeypatch, capsys):
    def report(line):
        assert main([*line.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    monkeypatch.chdir(tmp_path)
    edges = np.random.default_rng(0).permutation(list(nx.ring_of_cliques(12, 10).edges))
    np.savetxt("train.txt", edges[60:], "%d")
    np.savetxt("test.txt", edges[:60], "%d")
    report("embed train.txt -o v.emb --method prone --dimensions 16")
    scored = report("evaluate links train.txt --test test.txt --vectors v.emb --repeats 1 --save-split s.npz")
    again = report("evaluate links --split s.npz --vectors v.emb --repeats 1 --no-ranker")
    assert again["operators"] == scored["operators"]
    assert again["ranking"]["scores"].items() < scored["ranking"]["scores"].items()
    assert scored["ranking"]["scores"]["vectors"]["recall"] > 0.9
    compared = report("compare train.txt --test test.txt --vectors v.emb --methods none")
    assert compared["ranker"]["mean"] == pytest.approx(scored["ranking"]["scores"]["ranker"]["recall"])
    (row,) = compared["rows"]
    assert row["score"] == pytest.approx(scored["ranking"]["scores"]["vectors"]["recall"])
    assert report("tune train.txt --test test.txt --method prone --trials 1")["metric"] == "Recall@20"
    for line, message in {
        "compare train.txt --vectors v.emb": "have seen the edges",
        "evaluate links train.txt --time 3 --vectors v.emb": "have seen the edges",
        "evaluate links train.txt --test train.txt": "in the training graph already",
        "evaluate links train.txt --test test.txt --hidden 0.2": "Leave out --hidden",
        "evaluate links train.txt --per-source": "--per-source needs --time",
        "tune train.txt --test test.txt --labels test.txt": "no edges are hidden",
    }.items():
        assert main(line.split()) == 2
        assert message in capsys.readouterr().err
