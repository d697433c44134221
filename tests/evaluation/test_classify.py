import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from nodefold.data.embedding import Embedding
from nodefold.engines.labels import one_vs_rest
from nodefold.errors import InputError
from nodefold.evaluation import classification, classify


def planted(nodes=600, classes=6, noise=1.5):
    """Return an embedding and its nodes × classes truth. Some nodes have several labels."""
    random = np.random.default_rng(0)
    truth = random.random((nodes, classes)) < 0.5 / classes
    truth[np.arange(nodes), random.integers(classes, size=nodes)] = True
    vectors = truth @ random.normal(size=(classes, 8)) + noise * random.normal(size=(nodes, 8))
    return Embedding(np.arange(nodes), vectors), truth


EMBEDDING, TRUTH = planted()
PAIRS = np.nonzero(TRUTH)
MAPPING = {node: np.flatnonzero(row).tolist() for node, row in enumerate(TRUTH)}


def reference_f1(vectors, share, repeat, c=1.0):
    order = np.random.default_rng(repeat).permutation(len(TRUTH))
    size = int(share * len(order))
    train, test = order[:size], order[size:]
    models = [LogisticRegression(solver="liblinear", C=c).fit(vectors[train], y) for y in TRUTH[train].T]
    scores = np.column_stack([model.decision_function(vectors[test]) for model in models])
    predicted = [row >= np.sort(row)[-count] for row, count in zip(scores, TRUTH[test].sum(1), strict=True)]
    return [100 * f1_score(TRUTH[test], np.array(predicted), average=kind) for kind in ("micro", "macro")]


def test_each_share_agrees_with_scikit_learn_on_the_same_splits():
    report = classify(EMBEDDING, PAIRS, train=[0.2, 0.7], repeats=3)
    assert [score.train for score in report.scores] == [0.2, 0.7]
    for score in report.scores:
        expected = np.array([reference_f1(EMBEDDING.vectors, score.train, repeat) for repeat in range(3)])
        np.testing.assert_allclose([score.micro_f1, score.macro_f1], expected.mean(axis=0), atol=0.15)
        np.testing.assert_allclose([score.micro_f1_std, score.macro_f1_std], expected.std(axis=0), atol=0.15)


def test_scale_free_rescues_short_vectors_and_names_the_setting():
    short = Embedding(EMBEDDING.ids, EMBEDDING.vectors * 1e-4)
    unit = EMBEDDING.vectors / np.linalg.norm(EMBEDDING.vectors, axis=1, keepdims=True)
    expected = {c: reference_f1(unit, 0.5, 0, c)[0] for c in (1.0, 10.0)}
    (score,) = classify(short, PAIRS, repeats=1, scale_free=True).scores
    assert (score.rows, score.c) == ("unit", max(expected, key=expected.get))
    assert score.micro_f1 == pytest.approx(max(expected.values()), abs=0.3)
    assert score.micro_f1 > classify(short, PAIRS, repeats=1).micro_f1 + 20


def test_random_vectors_score_at_chance():
    noise = Embedding(np.arange(2000), np.random.default_rng(0).normal(size=(2000, 32)))
    assert classify(noise, {node: node % 4 for node in range(2000)}).micro_f1 == pytest.approx(25, abs=2)


@pytest.mark.parametrize(
    "labels",
    [
        MAPPING,
        pd.Series(PAIRS[1], index=PAIRS[0]),
        {str(node): set(names) for node, names in MAPPING.items()},
        [np.tile(column, 2).tolist() for column in PAIRS],
        ([*PAIRS[0], 0, 1], [*PAIRS[1], None, np.nan]),
    ],
    ids=["mapping", "series", "printed ids", "repeated pairs", "absent values"],
)
def test_every_form_of_labels_gives_the_same_report(labels):
    assert classify(EMBEDDING, labels) == classify(EMBEDDING, PAIRS)


def test_files_give_the_same_report(tmp_path):
    EMBEDDING.save(tmp_path / "vectors.npz")
    np.savetxt(tmp_path / "labels.tsv", np.column_stack(PAIRS), fmt="%d", delimiter="\t")
    assert classify(tmp_path / "vectors.npz", str(tmp_path / "labels.tsv")) == classify(EMBEDDING, PAIRS)


def test_only_the_seed_changes_the_splits():
    report = classify(EMBEDDING, PAIRS, workers=1)
    assert classify(EMBEDDING, PAIRS, workers=5) == report
    assert classify(Embedding(EMBEDDING.ids[::-1], EMBEDDING.vectors[::-1]), PAIRS) == report
    assert classify(EMBEDDING, PAIRS, seed=1).scores != report.scores


def test_isolated_and_missing_nodes_are_left_out_and_counted():
    padded = Embedding(np.arange(603), np.vstack([EMBEDDING.vectors, np.zeros((3, 8))]))
    report = classify(padded, {600: "only here", 601: 0, 900: [0, 1], **MAPPING})
    assert (report.nodes, report.classes, report.isolated, report.missing) == (600, 6, 2, 1)
    assert report.scores == classify(EMBEDDING, MAPPING).scores
    assert "2 isolated, 1 without a vector" in str(report)


def test_a_label_that_every_node_has_is_predicted_and_an_unseen_one_is_not():
    embedding = Embedding(np.arange(40), np.tile(np.eye(2), (20, 1)))
    labels = {node: ["all", node % 2] for node in range(40)}
    assert classify(embedding, labels).macro_f1 == 100
    assert classify(embedding, {node: f"own {node}" for node in range(40)}).micro_f1 == 0


def test_small_blocks_change_nothing(monkeypatch):
    embedding, truth = planted(classes=40, noise=0.5)
    whole = classify(embedding, np.nonzero(truth))
    monkeypatch.setattr(one_vs_rest, "_BLOCK_CELLS", 1)
    monkeypatch.setattr(classification, "_LARGE_SPLIT_CELLS", 1)
    assert classify(embedding, np.nonzero(truth)).micro_f1 == pytest.approx(whole.micro_f1, abs=0.1)


def test_thousands_of_classes_need_no_dense_table():
    nodes, classes = 12_000, 2000
    embedding = Embedding(np.arange(nodes), np.random.default_rng(0).normal(size=(nodes, 4)))
    tracemalloc.start()
    report = classify(embedding, (embedding.ids, embedding.ids % classes), repeats=1, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert report.classes == classes
    assert peak < nodes // 2 * classes * 4


def test_the_report_is_json_and_a_table():
    report = classify(EMBEDDING, PAIRS, train=np.array([0.25, 0.5]), repeats=np.int64(2))
    data = report.to_dict()
    assert json.loads(json.dumps(data)) == data
    assert data["parameters"] == {
        "train": [0.25, 0.5],
        "repeats": 2,
        "seed": 0,
        "scale_free": False,
        "known_counts": True,
    }
    assert data["version"][0].isdigit()
    assert data["protocol"] in str(report)
    assert str(report).splitlines()[-2].split()[:2] == ["25%", f"{data['micro_f1']:.2f}"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *[
            ({"train": share}, "^train (must be|needs)")
            for share in (0, 1, 50, np.nan, "0.5", [], [0.5, 2], None)
        ],
        ({"train": 0.001}, "0 of the 600 labelled nodes"),
        ({"repeats": 0}, "repeats"),
        ({"seed": -1}, "seed"),
        ({"workers": 1.5}, "workers"),
        ({"labels": {"alice": 0, "bob": 1}}, "No labelled node has a vector.*'alice'.*'0'"),
        ({"labels": dict.fromkeys(range(600), "same")}, "at least two classes"),
        ({"labels": {}}, "empty"),
        ({"labels": ([0, 1, 2], [0, 1])}, "3 nodes but 2 labels"),
        ({"labels": PAIRS[1]}, "a path, a mapping"),
        ({"embedding": EMBEDDING.vectors}, "a path or an Embedding"),
        ({"embedding": Embedding([0, 1], np.zeros((2, 3)))}, "zero vector"),
        ({"embedding": Embedding([0, 1], [[1.0], [np.nan]])}, "of 1 is not finite"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        classify(**{"embedding": EMBEDDING, "labels": PAIRS} | arguments)


def test_importing_loads_no_heavy_library():
    code = (
        "import sys, nodefold.evaluation; print({'numba', 'scipy', 'polars', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
