"""A skip-gram method uses what it is given or refuses it, and records what it used."""

import re

import networkx as nx
import pytest
from devices import every_device
from graphs import ring

import nodefold as nf
from nodefold.cli import main

METHODS = ["deepwalk", "node2vec", "walklets", "line"]
WALKS = [list("abcde"), list("edcba")]


@pytest.mark.parametrize("method", METHODS)
@every_device
def test_a_rate_that_would_overshoot_is_refused_with_one_that_works(device, method):
    given = {"dimensions": 6, "epochs": 1, "device": device}
    with pytest.raises(nf.InputError, match=r"learning_rate=0\.5 would overshoot") as refusal:
        nf.embed(ring(30), method, learning_rate=0.5, **given)
    largest = float(re.search(r"at most (\S+),", str(refusal.value))[1])
    assert nf.embed(ring(30), method, learning_rate=largest, **given).parameters["learning_rate"] == largest


@pytest.mark.parametrize("method", METHODS)
@every_device
def test_a_default_rate_that_was_lowered_is_recorded_and_repeats_the_fit(device, method):
    graph = nx.DiGraph([(1, 0), (2, 0), (3, 0), (4, 0)])
    first = nf.embed(graph, method, dimensions=6, epochs=2, negatives=50, device=device)
    assert first.parameters["learning_rate"] < 0.025
    assert nf.embed(graph, method, **first.parameters).vectors.tobytes() == first.vectors.tobytes()


@pytest.mark.parametrize(("method", "rate"), [("deepwalk", 0.005), ("walklets", 0.01), ("line", 0.05)])
def test_the_usual_rate_is_recorded(method, rate):
    assert nf.embed(ring(100), method, dimensions=12, epochs=1).parameters["learning_rate"] == rate


@pytest.mark.parametrize("job", [nf.Node2Vec, nf.Walklets, lambda **given: nf.random_walks(ring(9), **given)])
def test_gamma_needs_extend(job):
    with pytest.raises(nf.InputError, match=r"gamma .* extend"):
        job(gamma=1, q=2).fit(ring(9))


@pytest.mark.parametrize(
    "given", [{"num_walks": 2}, {"walk_length": 5}, {"p": 2}, {"q": 2}, {"extend": True}]
)
def test_walk_parameters_are_refused_on_given_walks(given):
    with pytest.raises(nf.InputError, match=f"{next(iter(given))} would be ignored"):
        nf.Node2Vec(**given).fit_walks(WALKS)


def test_walk_parameters_are_not_recorded_for_given_walks():
    model = nf.Walklets(preset="paper", dimensions=3, epochs=1).fit_walks(WALKS)
    for embedding in (model.embedding_, model.scales_[1]):
        assert "scales" in embedding.parameters
        assert not {"num_walks", "walk_length", "p", "q"} & set(embedding.parameters)


def test_reading_flags_are_refused_on_given_walks(tmp_path, capsys):
    line = ["embed", "w.txt", "--from-walks", "--method", "deepwalk", "-o", str(tmp_path / "v.npz")]
    assert main([*line, "--undirected"]) == 2
    assert "--undirected has no effect" in capsys.readouterr().err
