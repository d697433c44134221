import json

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from graphs import from_dense, planted, shared_file
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

import nodefold as nf
from nodefold.cli import main
from nodefold.engines.labels.smoothing import smoothed, walk_matrix

MATRIX, GROUPS = planted(size=100, inside=0.1, outside=0.01)
NOISY = nf.Embedding(range(400), np.eye(4)[GROUPS] + np.random.default_rng(0).normal(0, 0.8, (400, 4)))
EVEN = {node: int(GROUPS[node]) for node in range(0, 400, 2)}


def test_probabilities_are_those_of_the_model_that_made_the_labels():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(6000, 5))
    chances = softmax(vectors @ random.normal(size=(5, 3)), axis=1)
    truth = (chances.cumsum(axis=1) < random.random((6000, 1))).sum(axis=1)
    found = nf.predict(nf.Embedding(range(6000), vectors), (np.arange(3000), truth[:3000]))
    assert found.ids.tolist() == list(range(3000, 6000))
    assert np.abs(found.probabilities - chances[3000:]).mean() < 0.03
    accuracy = 100 * np.mean(list(found.labels.values()) == truth[3000:])
    peer = 100 * LogisticRegression().fit(vectors[:3000], truth[:3000]).score(vectors[3000:], truth[3000:])
    assert accuracy > peer - 1
    assert found.estimate.micro_f1 == pytest.approx(accuracy, abs=3)
    assert found.estimate.baseline_micro_f1 == pytest.approx(np.bincount(truth[:3000]).max() / 30)


def test_a_node_may_get_several_labels():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(2000, 4))
    truth = random.random((2000, 4)) < expit(4 * vectors)
    truth[np.arange(2000), vectors.argmax(axis=1)] = True
    found = nf.predict(nf.Embedding(range(2000), vectors), np.nonzero(truth[:1000]))
    given = [np.isin(range(4), labels) for labels in found.labels.values()]
    score = 100 * f1_score(truth[1000:], given, average="micro")
    assert score > 85 > 70 > found.estimate.baseline_micro_f1
    assert found.estimate.micro_f1 == pytest.approx(score, abs=2)
    assert len(found.to_polars()) == np.sum(given)


def test_the_graph_is_used_only_where_it_helps():
    plain = nf.predict(NOISY, EVEN)
    helped = nf.predict(NOISY, EVEN, graph=from_dense(MATRIX))
    assert helped.smoothed
    assert helped.estimate.unsmoothed_micro_f1 == plain.estimate.micro_f1 < 70
    assert np.mean(list(helped.labels.values()) == GROUPS[1::2]) > 0.9
    unhelped = nf.predict(NOISY, EVEN, graph=nx.random_regular_graph(6, 400, seed=0))
    assert not unhelped.smoothed
    np.testing.assert_array_equal(unhelped.probabilities, plain.probabilities)


def test_no_held_out_label_reaches_its_own_estimate():
    random = np.random.default_rng(1)
    noise = nf.Embedding(range(1200), random.normal(size=(1200, 64)))
    pairs_with_loops = [(node, node ^ flip) for node in range(1200) for flip in (0, 1)]
    found = nf.predict(noise, (np.arange(1000), random.integers(4, size=1000)), graph=pairs_with_loops)
    assert max(found.estimate.smoothed_micro_f1, found.estimate.micro_f1) < 30
    assert found.probabilities.max(axis=1).mean() < 0.32


def test_smoothing_is_the_mean_over_a_walk_with_restarts():
    start = np.random.default_rng(0).random((400, 20), np.float32)
    step = MATRIX / MATRIX.sum(axis=1, keepdims=True)
    expected = 0.3 * step @ np.linalg.solve(np.eye(400) - 0.7 * step, start)
    ours = smoothed(walk_matrix(from_dense(MATRIX).to_scipy()), start, np.arange(400))
    np.testing.assert_allclose(ours, expected, atol=1e-3)


def test_the_result_ignores_workers_and_the_order_and_scale_of_the_input():
    one = nf.predict(NOISY, EVEN, graph=from_dense(MATRIX), workers=1)
    scaled = nf.Embedding(NOISY.ids, NOISY.vectors * 2.0**40)
    other = nf.predict(scaled, dict(reversed(EVEN.items())), graph=from_dense(MATRIX * 2.0**200), workers=3)
    np.testing.assert_array_equal(one.probabilities, other.probabilities)


def test_one_label_for_each_class_gives_answers_but_no_estimate(caplog):
    found = nf.predict(nf.Embedding(range(400), np.eye(4)[GROUPS]), {0: 10, 100: 2, 200: 3, 300: 4})
    assert found.estimate is None
    assert "no estimate" in caplog.text
    assert found.classes.tolist() == [2, 3, 4, 10]
    assert (found.labels[1], found.labels[399]) == (10, 4)


@pytest.mark.parametrize(
    "form",
    [
        lambda cells: dict(enumerate(cells)),
        pd.Series,
        lambda cells: pd.Series(cells).astype("Int64"),
        lambda cells: {node: EVEN.get(node, "") for node in range(400)},
        lambda cells: dict(enumerate(cells.astype(np.float32))) | {0: 0},
    ],
)
def test_gaps_are_no_labels_and_leave_integers_as_they_were(form):
    found = nf.predict(NOISY, form(np.where(np.arange(400) % 2, np.nan, GROUPS)))
    assert found.to_polars().equals(nf.predict(NOISY, EVEN).to_polars())


def test_a_class_that_looks_like_a_gap_gets_a_notice(caplog):
    assert "NA" in nf.predict(NOISY, EVEN | {0: "NA"}).classes
    assert "'NA' is taken as a class" in caplog.text


def test_unlucky_folds_do_not_reverse_the_answers():
    """On noise the folds often score below chance, which the opposite answers would turn into a high estimate."""
    for seed in range(8):
        vectors = np.random.default_rng(seed).normal(size=(22, 32))
        vectors[20:] = vectors[0:20:2].mean(axis=0), vectors[1:20:2].mean(axis=0)
        found = nf.predict(nf.Embedding(range(22), vectors), {node: node % 2 for node in range(20)})
        assert found.probabilities[0, 0] >= found.probabilities[1, 0]


def test_only_the_labelled_side_is_predicted_and_the_other_carries_labels():
    edges = [(user, item) for user in range(40) for item in range(60) if user % 2 == item % 2]
    graph = nf.as_graph(edges, bipartite=True)
    vectors = np.random.default_rng(0).normal(size=(100, 3)) * (np.arange(100) < 99)[:, None]
    labels = {("target", item): item % 2 for item in range(40)} | {("target", 777): 0}
    for kept in (slice(None), slice(40, None)):
        found = nf.predict(nf.Embedding(graph.ids[kept], vectors[kept]), labels, graph=graph)
        assert found.labels == {("target", item): item % 2 for item in range(40, 59)}
        assert (found.isolated, found.missing) == (1, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": dict(enumerate(GROUPS))}, "has one already"),
        ({"labels": {0: "a", 1: "a"}}, "at least two classes"),
        ({"labels": EVEN, "graph": [("a", "b")]}, "share no id"),
        ({"labels": EVEN, "directed": True}, "is for reading a graph"),
        ({"labels": EVEN, "nodes": [0, 2]}, "have a label already"),
    ],
)
def test_mistakes_are_explained(arguments, message):
    with pytest.raises(nf.InputError, match=message):
        nf.predict(NOISY, **arguments)


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    NOISY.save("v.npz")
    np.savetxt("g.txt", np.argwhere(MATRIX), "%d")
    cells = [f"=class{EVEN[node]}" if node in EVEN else None for node in range(400)]
    pl.DataFrame({"node": range(400), "label": cells}).write_csv("labels.csv")
    assert main(["predict", "v.npz", "labels.csv", "--graph", "g.txt", "-o", "out.csv", "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["estimate"]["micro_f1"] > 90
    assert "for the commonest label" in printed.err
    table = pl.read_csv("out.csv")
    assert table.columns == ["node", "rank", "label", "probability"]
    assert table["node", "label"].row(0) == (1, "'=class0")
    assert main(["predict", "v.npz", "labels.csv", "-k", "3", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["results"]) == 600
    assert main(["predict", "v.npz", "labels.csv", "-o", "labels.csv"]) == 2


def test_quality_on_cora():
    graph = nf.read_graph(shared_file("graphs/cora/edges.tsv.gz"))
    truth = dict(
        zip(*map(np.ndarray.tolist, nf.read_labels(shared_file("graphs/cora/labels.tsv.gz"))), strict=True)
    )
    found = nf.predict(nf.embed(graph), dict(list(truth.items())[::2]), graph=graph)
    assert found.smoothed
    assert np.mean([truth[node] == label for node, label in found.labels.items()]) > 0.83
