"""What a caller gives is used or refused, and recorded truly."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from any_method import suited
from graphs import barbell, ring
from scipy.sparse import eye_array
from sklearn.base import clone

import nodefold as nf
from nodefold.methods import METHODS

MASK = np.arange(10) % 3 == 2
PICKED = [2, 5, 8]


@pytest.fixture(scope="module")
def embedding():
    return nf.embed(barbell(), dimensions=4)


@pytest.mark.parametrize("form", [np.array, list, np.ndarray.tolist, pd.Series, pl.Series])
def test_a_mask_picks_its_nodes_everywhere(embedding, form):
    mask, model = form(MASK), nf.SepNE(dimensions=4)
    np.testing.assert_array_equal(embedding[mask], embedding.vectors[MASK])
    assert model.fit(barbell(), nodes=mask).embedding_.ids.tolist() == PICKED
    np.testing.assert_array_equal(model.transform(mask), model.embedding_.vectors)
    assert [walk[0] for walk in nf.random_walks(barbell(), mask, num_walks=1)] == PICKED
    for keyword in ("node", "to", "among"):
        by_mask, by_ids = (nf.similar(embedding, **{keyword: nodes}).to_polars() for nodes in (mask, PICKED))
        assert by_mask.equals(by_ids)
    by_mask, by_ids = (nf.links(embedding, barbell(), nodes=nodes).to_polars() for nodes in (mask, PICKED))
    assert by_mask.equals(by_ids)


def test_true_is_not_the_id_one(embedding):
    assert True not in embedding
    with pytest.raises(nf.InputError, match="each of the 10 nodes, not 2"):
        embedding[[True, False]]
    with pytest.raises(nf.InputError, match="by position"):
        embedding[:3]
    assert nf.Embedding([False, True], [[1], [2]])[[True, True]].tolist() == [[2], [2]]


def test_an_embedding_is_its_matrix_to_numpy(embedding):
    assert np.asarray(embedding) is embedding.vectors
    assert np.array(embedding, np.float64).tolist() == embedding.vectors.tolist()


@pytest.mark.parametrize("method", METHODS)
def test_a_second_argument_of_fit_must_be_labels(method):
    model = METHODS[method](dimensions=4)
    graph = suited(ring(5) if model.abilities.two_sides else barbell(), method)
    for meant in (
        np.ones((10, 3)),
        np.ones((10, 1)),
        eye_array(10),
        pd.DataFrame(np.eye(10)),
        "features.csv",
        [1, 2],
    ):
        for fit in (model.fit, model.fit_transform):
            with pytest.raises(nf.InputError, match="would be ignored"):
                fit(graph, meant)
    assert model.fit_transform(graph, list("aaaaabbbbb")).shape == (10, 4)


@pytest.mark.parametrize(
    "model",
    [
        nf.ProNE(propagate=False, mu=1.5),
        nf.ProNE(propagate=False, theta=2, preset="paper"),
        nf.ProNE(order=1, mu=1.5),
        nf.NetMF(exact=True, rank=64),
        nf.MNMF(trial_sweeps=5),
        nf.SepNE(high_order="arope", proximity="I+P"),
    ],
    ids=repr,
)
def test_a_parameter_without_effect_is_refused(model):
    with pytest.raises(nf.InputError, match="would be ignored"):
        model.fit(ring(20))


def test_recorded_parameters_give_the_same_fit():
    for method in METHODS:
        graph = suited(ring(30), method)
        first = nf.embed(graph, method, dimensions=6, preset="paper" if method != "walklets" else None)
        np.testing.assert_array_equal(nf.embed(graph, method, **first.parameters).vectors, first.vectors)


@pytest.mark.parametrize(
    ("method", "given"),
    [("sepne", {"high_order": "arope"}), ("netmf", {"rank": 8}), ("netmf", {"rank": 8, "window_size": 1})],
)
def test_a_value_that_was_not_used_is_not_recorded(method, given):
    first = nf.embed(ring(30), method, dimensions=6, **given)
    np.testing.assert_array_equal(nf.embed(ring(30), method, **first.parameters).vectors, first.vectors)


def test_a_presets_rate_is_lowered_like_a_default():
    fitted = nf.LINE(preset="paper", negatives=200, dimensions=4).fit(ring(4)).embedding_
    assert fitted.parameters["learning_rate"] < 0.025


def test_what_a_method_cannot_do_is_refused_with_those_that_can():
    with pytest.raises(nf.InputError, match="sepne and nystrom can"):
        nf.ProNE().fit(ring(9), nodes=[1])
    with pytest.raises(nf.InputError, match="walklets can"):
        nf.LINE().fit_walks([[1, 2]])


def test_a_chosen_value_survives_a_preset_even_if_it_is_the_default():
    for copied in (lambda model: model, clone, lambda model: pickle.loads(pickle.dumps(model))):
        assert copied(nf.MNMF(dimensions=128)).set_params(preset="paper").dimensions == 128
        assert copied(nf.MNMF().set_params(dimensions=128)).set_params(preset="paper").dimensions == 128
        assert copied(nf.MNMF()).set_params(preset="paper").dimensions == 100
    model = nf.MNMF()
    model.preset = "paper"
    assert model.get_params() == nf.MNMF(preset="paper").get_params()


def test_netmf_budgets_the_form_that_it_runs():
    graph = nx.path_graph(11_000)
    graph.add_nodes_from(range(11_000, 13_000))
    with pytest.raises(nf.InputError, match="needs about"):
        nf.embed(graph, "netmf", memory="1.2GB")
    assert nf.embed(ring(30), "netmf").parameters["exact"] is True


@pytest.mark.parametrize("method", [nf.SepNE, nf.Nystrom])
def test_requests_from_several_threads_get_the_serial_results(method):
    graph = nf.as_graph(nx.barabasi_albert_graph(4000, 6, seed=0))
    requests = np.array_split(np.arange(4000), 80)
    serial, shared = (method(dimensions=16).fit(graph, nodes=[0]) for _ in range(2))
    with ThreadPoolExecutor(4) as pool:
        found = np.vstack(list(pool.map(shared.transform, requests)))
    np.testing.assert_array_equal(found, np.vstack([serial.transform(nodes) for nodes in requests]))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(shared)).transform(range(4000)), found)
