"""The sweep, on its smallest graphs and without peers."""

import sys

import pytest

from benchmarks.sweep import run as sweep
from nodefold.cli import COMMANDS
from nodefold.methods import METHODS

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="its time limit is an alarm signal")


def test_every_method_and_command_has_a_job():
    assert {name.split()[0] for name in sweep.JOBS} == {*METHODS, *COMMANDS} - {"embed"}


def test_each_kind_of_graph_is_read_as_that_kind():
    graphs = {kind: sweep.Sample(kind, 1000).graph for kind in sweep.KINDS}
    traits = {
        "dense": lambda graph: graph.n_edges > 20_000,
        "weighted": lambda graph: graph.weights is not None,
        "directed": lambda graph: graph.directed,
        "bipartite": lambda graph: graph.sides,
        "hubs": lambda graph: max(graph.indptr[1:] - graph.indptr[:-1]) >= 500,
        "components": lambda graph: graph.components().max() > 20,
        "text": lambda graph: isinstance(graph.ids[0], str),
    }
    assert {graph.n_nodes for graph in graphs.values()} == {1000}
    for kind, has_trait in traits.items():
        assert [name for name, graph in graphs.items() if has_trait(graph)] == [kind]


def test_a_second_run_keeps_the_results_of_the_first(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["sweep", "--jobs", "drift", "--sizes", "100", "--kinds", "text"])
    outputs = []
    for _ in range(2):
        sweep.main()
        outputs.append(capsys.readouterr())
    assert "| drift | text | 0." in outputs[0].out
    assert "failed" not in outputs[0].out
    assert outputs[1] == (outputs[0].out, "")
