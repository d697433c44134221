"""The harness, run on nodefold alone so that no peer is installed."""

import json
import sys

import networkx as nx
import numpy as np
import pytest

from benchmarks.common.generate import HeavyTailed
from benchmarks.common.quality import micro_f1_on_shared_nodes
from benchmarks.peers import rows, run


def test_a_generated_graph_is_exact_connected_heavy_tailed_and_shuffled():
    edges = np.loadtxt(HeavyTailed(5000, 25_000).file(), dtype=int)
    graph, degrees = nx.Graph(edges.tolist()), np.bincount(edges.ravel())
    assert (len(graph), graph.size(), len(edges), nx.number_of_selfloops(graph)) == (5000, 25_000, 25_000, 0)
    assert nx.is_connected(graph)
    assert degrees.max() > 50 * np.median(degrees)
    assert degrees[:500].mean() < 1.5 * degrees.mean()
    assert np.array_equal(edges, HeavyTailed(5000, 25_000).edge_array())
    assert not np.array_equal(edges, HeavyTailed(5000, 25_000, seed=1).edge_array())


def test_a_node_that_one_side_lacks_is_scored_on_neither(tmp_path):
    ids, right = np.arange(100), np.tile(np.eye(2), (50, 1))
    np.savetxt(tmp_path / "labels.tsv", np.column_stack([ids, ids % 2]), fmt="%d", delimiter="\t")
    np.savez(tmp_path / "wrong.npz", vectors=np.vstack([right[1:21], right[20:]]))
    np.savez(tmp_path / "partial.npz", ids=ids[:19:-1], vectors=right[:19:-1])
    outputs = [[tmp_path / "wrong.npz"], [tmp_path / "partial.npz"]]
    scores = micro_f1_on_shared_nodes(outputs, ids, tmp_path / "labels.tsv", 0.5)
    assert scores == [[100], [100]]


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")
def test_a_run_reports_each_childs_own_memory_and_survives_a_failed_row(monkeypatch, tmp_path, capsys):
    fit = rows.Fit("nodefold", "embed", {"method": "prone", "dimensions": 8})
    command = rows.Command("nodefold", "python -c bytes({seed})")
    graph = HeavyTailed(200, 800)
    suite = rows.Suite("Trial", [rows.Row("absent", fit, [fit]), rows.Row(graph, fit, [command])])
    monkeypatch.setattr(run, "SUITES", {"trial": suite})
    monkeypatch.setattr(sys, "argv", ["peers", "--seeds", "2", "--json", str(tmp_path / "raw.json")])
    ballast = np.ones(500_000_000, np.uint8)

    assert run.main() == 1
    failed, measured = json.loads((tmp_path / "raw.json").read_text())["rows"]
    assert "--graphs" in failed["error"]
    for result in measured["results"]:
        assert len(result["seconds"]) == 2
        assert 1 < result["peak_mb"] < ballast.nbytes / 1e6
    assert "| `heavy_200_800` | nodefold |" in capsys.readouterr().out
