"""What surrounds every method: its declaration, its model, and a fit that leaves the estimator alone."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from any_method import suited
from graphs import barbell, ring
from meaning import groups

import nodefold as nf
from nodefold.methods import METHODS


@pytest.mark.parametrize("method", METHODS.values())
def test_an_estimator_extends_only_the_base(method):
    assert method.__bases__ == (nf.Estimator,)


def test_a_fit_never_changes_the_parameters_even_for_a_moment():
    seen = []

    class Watched(nf.ProNE):
        @staticmethod
        def run(session, problem, parameters):
            seen.append((type(model.dimensions), type(parameters.dimensions), parameters is model))
            return nf.ProNE.run(session, problem, parameters)

    model = Watched(dimensions=np.uint8(4))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(model.fit, [ring(20), ring(30)]))
    assert seen == [(np.uint8, int, False)] * 2


@pytest.mark.parametrize("method", METHODS.values())
def test_a_graph_without_edges_leaves_every_learned_attribute(method):
    matrices = (nf.as_graph(barbell()).to_scipy(), np.zeros((5, 5)))
    graphs = [nf.as_graph(matrix, bipartite=method.abilities.two_sides) for matrix in matrices]
    learned = [method(dimensions=4).fit(graph).model_.learned for graph in graphs]
    assert list(learned[0]) == list(learned[1])


def test_a_model_saves_what_it_learned(tmp_path):
    fitted = nf.MNMF(dimensions=4).fit(barbell())
    fitted.model_.save(tmp_path / "model.nodefold")
    stored = nf.load(tmp_path / "model.nodefold")
    np.testing.assert_array_equal(stored.vectors, fitted.embedding_.vectors)
    np.testing.assert_array_equal(stored.state["memberships"], fitted.memberships_)
    assert stored.state["modularity"] == fitted.modularity_
    with pytest.raises(nf.InputError, match=r"Use \.nodefold"):
        fitted.model_.save(tmp_path / "model.parquet")


@pytest.mark.parametrize("method", METHODS)
def test_every_model_can_be_saved(method, tmp_path):
    fitted = METHODS[method](dimensions=4).fit(suited([(f"n{a}", f"n{b}") for a, b in barbell()], method))
    fitted.model_.save(tmp_path / "model.nodefold")
    stored = nf.load(tmp_path / "model.nodefold")
    assert stored.parameters == fitted.embedding_.parameters
    assert set(stored.state) <= set(fitted.model_.learned)


def test_tune_searches_the_values_that_a_method_declares(monkeypatch):
    monkeypatch.setattr(nf.ProNE, "abilities", replace(nf.ProNE.abilities, tuning={"iterations": [1]}))
    assert nf.tune(groups(3, 30, 0)[0], "prone", dimensions=4).best_parameters["iterations"] in (1, 5)


def test_embed_takes_no_checksum_of_the_graph(monkeypatch):
    expected = nf.FastRP(dimensions=4).fit_transform(barbell())
    monkeypatch.delattr("nodefold.fitting.estimator._checksum")
    np.testing.assert_array_equal(nf.embed(barbell(), "fastrp", dimensions=4).vectors, expected)
