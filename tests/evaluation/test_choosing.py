import json

import networkx as nx
import numpy as np
import pytest
from graphs import from_dense, planted

import nodefold as nf
from nodefold.cli import main
from nodefold.evaluation.objectives import LabelObjective
from nodefold.evaluation.peak_memory import added_memory
from nodefold.evaluation.search_space import search_space
from nodefold.methods import METHODS

MATRIX, GROUPS = planted()
LABELS = dict(enumerate(GROUPS.tolist()))


def test_random_vectors_cluster_and_classify_at_chance():
    noise = nf.Embedding(np.arange(4000), np.random.default_rng(0).normal(size=(4000, 8)))
    labels = (noise.ids, noise.ids % 4)
    clusters = nf.evaluate_clusters(noise, labels, repeats=3)
    assert (clusters.accuracy, clusters.nmi) == pytest.approx((25, 0), abs=3)
    assert clusters == nf.evaluate_clusters(noise, labels, repeats=3, workers=1)
    for known in (True, False):
        assert nf.classify(noise, labels, known_counts=known).micro_f1 == pytest.approx(25, abs=3)


def test_clustering_counts_what_it_leaves_out():
    vectors = np.eye(4)[GROUPS] * (np.arange(160) > 0)[:, None]
    report = nf.evaluate_clusters(nf.Embedding(range(160), vectors), LABELS | {1: [0, 1], 999: 0}, repeats=2)
    assert (report.accuracy, report.isolated, report.missing, report.multi_label) == (100, 1, 1, 1)


def test_unknown_counts_still_give_a_node_several_labels():
    truth = np.random.default_rng(0).random((600, 5)) < 0.4
    assert nf.classify(nf.Embedding(range(600), truth), np.nonzero(truth), known_counts=False).micro_f1 > 95


def test_a_passing_peak_of_memory_is_seen():
    with added_memory() as memory:
        np.sort(np.ones(5_000_000))
    assert 70e6 < memory.peak < 100e6


def test_compare_ranks_methods_and_explains_a_refusal():
    methods = [nf.Walklets(walk_length=2), "prone", nf.ProNE(mu="<b>")]
    report = nf.compare(from_dense(MATRIX), LABELS, methods, dimensions=8)
    best, refused, _ = report.rows
    direct = nf.classify(
        nf.embed(from_dense(MATRIX), "prone", dimensions=8), LABELS, repeats=3, scale_free=True
    )
    assert best.score == direct.micro_f1
    assert 0 <= best.peak_bytes < 20e6  # The interpreter and Numba alone are over 100 MB.
    assert "walk_length" in refused.refusal
    assert refused.refusal in str(report)
    assert "&lt;b&gt;" in report._repr_html_()


@pytest.mark.parametrize("name", METHODS)
def test_every_method_has_a_search_that_starts_from_its_defaults(name):
    start = METHODS[name]()
    assert all(values[0] == start.resolved_params()[key] for key, values in search_space(start, ()).items())


@pytest.mark.parametrize("labels", [LABELS, None])
def test_tune_beats_a_poor_start_on_held_out_data(labels):
    report = nf.tune(from_dense(MATRIX), "spectral", labels, space={"dimensions": [4]}, dimensions=1)
    assert report.best_parameters["dimensions"] == 4
    assert report.best.score > report.defaults.score


def test_compare_scores_a_fit_by_its_metric_and_checks_its_parameters_once(monkeypatch):
    checks = []
    monkeypatch.setattr(nf.HOPE, "_check_resources", lambda self: checks.append(self))
    split = nf.split_edges(from_dense(np.triu(MATRIX), directed=True), 0.2)
    (row,) = nf.compare(split, methods=[nf.HOPE(dimensions=8)], ranker=False).rows
    assert (len(checks), row.setting) == (1, {"metric": "source_target"})
    assert row.score == pytest.approx(
        nf.evaluate_links(split, "hope", dimensions=8, repeats=1, ranker=False)["vectors"].recall
    )


def test_a_spent_budget_leaves_the_defaults():
    report = nf.tune(from_dense(MATRIX), "prone", budget=1e-9, dimensions=4, mu=0.3)
    assert [trial.values for trial in report.trials] == [{"theta": 0.5}]
    assert report.best == report.defaults


def test_the_search_score_ignores_held_out_nodes():
    objective = LabelObjective(from_dense(MATRIX), LABELS, 0.5, 2, 0, hold_out=True)
    vectors = np.eye(4, dtype=np.float32)[GROUPS]
    vectors[np.concatenate(objective._folds)] *= -1
    embedding = nf.Embedding(range(160), vectors)
    score = objective.score(embedding)
    assert (score.mean, objective.held_out_score(embedding, score.setting).mean) == (100, 0)


def test_the_commands(tmp_path, monkeypatch, capsys):
    def report(line):
        assert main([*line.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    monkeypatch.chdir(tmp_path)
    np.savetxt("g.txt", np.argwhere(MATRIX), "%d")
    np.savetxt("l.txt", list(LABELS.items()), "%d", header="a b", comments="")
    report("embed g.txt -o v.npz --method prone --dimensions 4")
    assert report("evaluate cluster v.npz l.txt --header --repeats 2")["accuracy"] > 80
    assert "unknown" in report("evaluate classify v.npz l.txt --header --no-known-counts")["protocol"]
    links = "evaluate links --method prone --dimensions 4 --repeats 2 --no-ranker"
    assert report(f"{links} g.txt --repeats max --save-split s.npz") == report(f"{links} --split s.npz")
    tuned = report("tune g.txt --no-header --method prone --search mu=0.1 --labels l.txt --labels-header")
    assert [trial["values"] for trial in tuned["trials"]] == [{"mu": 0.2}, {"mu": 0.1}]
    # By chance, 20 picks of about 150 candidates would find 0.13 of the hidden edges.
    assert report("compare g.txt --methods prone --dimensions 4 --no-ranker")["rows"][0]["score"] > 0.45
    assert main(["evaluate", "links", "--split=s.npz", "--vectors=v.npz", "--method=hope"]) == 2
    assert main(["tune", "g.txt", "--budget", "0"]) == 2


def test_every_protocol_keeps_to_the_memory_given():
    graph = from_dense(MATRIX)
    for protocol in (nf.tune, nf.evaluate_links):
        with pytest.raises(nf.InputError, match=r"may use 100 MB"):
            protocol(graph, "prone", memory="100MB")
    methods = ["prone", nf.ProNE(memory="100MB"), nf.ProNE(client=object())]
    by_all, by_one, on_cluster = nf.compare(graph, LABELS, methods, memory="600MB").rows
    assert "of memory" in by_all.refusal  # It fits in 600 MB, but not beside this process.
    assert "may use 100 MB" in by_one.refusal
    assert "Leave out client" in on_cluster.refusal


def test_tune_passes_on_where_to_run_and_does_not_search_it():
    graph = from_dense(MATRIX)
    with pytest.raises(nf.InputError, match=r"client must be|needs Dask"):
        nf.tune(graph, "prone", client=object())
    with pytest.raises(nf.InputError, match="checkpoint cannot be searched"):
        nf.tune(graph, "prone", space={"checkpoint": [1]})
    assert "memory" not in nf.tune(graph, "prone", trials=1, dimensions=4, memory="2GB").best_parameters


def test_compare_takes_one_dimension_from_a_method_that_allows_it():
    table = str(nf.compare(nx.karate_club_graph(), methods=["spectral", "prone"], dimensions=1))
    assert "spectral" in table
    assert "prone needs at least 2 dimensions" in " ".join(table.split())
