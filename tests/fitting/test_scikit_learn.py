"""The estimators inside scikit-learn's pipelines, searches and checks."""

import pickle
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from any_method import suited
from meaning import groups
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks, get_tags
from sklearn.utils.validation import check_is_fitted

import nodefold as nf
from nodefold.methods import METHODS

MATRIX, LABELS = groups(3, 40, seed=0)

# The other checks feed an estimator a table of samples and features, where ours take a graph or node ids.
CHECKS = [
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_estimator_cloneable",
    "check_estimator_repr",
    "check_estimator_tags_renamed",
    "check_get_params_invariance",
    "check_mixin_order",
    "check_no_attributes_set_in_init",
    "check_parameters_default_constructible",
    "check_set_params",
    "check_valid_tag_types",
]


@pytest.mark.parametrize("check", CHECKS)
def test_scikit_learns_own_checks_pass(check):
    for method in METHODS.values():
        assert getattr(estimator_checks, check)(method.__name__, method()) is None


@pytest.mark.parametrize("method", METHODS)
def test_a_pipeline_clusters_a_graph(method):
    pipeline = make_pipeline(
        METHODS[method](dimensions=2 if method == "spectral" else 8), KMeans(3, n_init=3, random_state=0)
    )
    graph = suited(MATRIX, method)
    found = pipeline.fit_predict(graph)
    assert adjusted_rand_score(LABELS, found[: len(LABELS)]) > 0.5
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(pipeline)).predict(graph), found)


def test_transform_takes_nodes_or_the_fitted_graph_and_refuses_another():
    edges = [("a", "b"), ("b", "c"), ("c", "d")]
    model = nf.ProNE(dimensions=2).fit(edges)
    for same in (edges, nx.Graph(edges), nf.as_graph(edges), iter("abcd"), np.array(list("abcd"))):
        np.testing.assert_array_equal(model.transform(same), model.embedding_.vectors)
    with pytest.raises(nf.InputError, match="not the graph that prone was fitted to"):
        model.transform([*edges, ("a", "d")])


@pytest.mark.parametrize(
    "edges",
    [
        nx.karate_club_graph().edges,
        nx.karate_club_graph().edges(data=True),
        list(nx.karate_club_graph().edges(data=True)),
        nx.MultiGraph(nx.karate_club_graph()).edges,
        set(nx.karate_club_graph().edges),
        list(np.array(nx.karate_club_graph().edges)),
    ],
    ids=lambda edges: type(edges).__name__,
)
def test_transform_takes_edges_in_any_form_that_fit_does(edges):
    model = nf.ProNE(dimensions=2).fit(edges)
    np.testing.assert_array_equal(model.transform(edges), model.embedding_.vectors)


def test_transform_refuses_the_same_edges_among_other_nodes():
    graph = nx.karate_club_graph()
    with pytest.raises(nf.InputError, match="not the graph"):
        nf.ProNE(dimensions=2).fit(graph).transform(nx.relabel_nodes(graph, lambda node: 33 - node))


def test_a_fit_to_walks_forgets_the_earlier_graph():
    model = nf.DeepWalk(dimensions=2).fit([(0, 1), (1, 2)]).fit_walks([[1, 0, 2]])
    with pytest.raises(nf.InputError, match="not the graph"):
        model.transform([(0, 1), (1, 2)])


def test_transform_names_an_unknown_id_even_if_it_comes_first():
    model = nf.ProNE(dimensions=2).fit(pd.DataFrame({"user": [1, 2], "item": [1, 1]}))
    with pytest.raises(nf.UnknownNodeError):
        model.transform([("user", 9), ("item", 1)])
    assert nf.ProNE(dimensions=2).fit(MATRIX).transform(np.array([[3], [5]])).shape == (2, 2)


def test_fitted_state_and_tags():
    model = nf.ProNE(dimensions=4)
    with pytest.raises(NotFittedError):
        check_is_fitted(model)
    with pytest.raises(nf.InputError, match="Call fit first"):
        model.transform([0])
    check_is_fitted(model.fit(MATRIX))
    assert get_tags(model).input_tags.sparse
    assert not hasattr(clone(model), "embedding_")


@pytest.mark.parametrize(("container", "kind"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
def test_the_output_can_be_a_data_frame(container, kind):
    expected = nf.ProNE(dimensions=3).fit_transform(MATRIX)
    with sklearn.config_context(transform_output=container):
        by_setting = nf.ProNE(dimensions=3).fit_transform(MATRIX)
    by_choice = clone(make_pipeline(nf.ProNE(dimensions=3)).set_output(transform=container)).fit_transform(
        MATRIX
    )
    by_ids = clone(
        nf.NodeVectors(MATRIX, "prone", dimensions=3).set_output(transform=container)
    ).fit_transform(np.arange(120))
    for frame in (by_setting, by_choice, by_ids):
        assert isinstance(frame, kind)
        assert list(frame.columns) == ["prone0", "prone1", "prone2"]
        np.testing.assert_array_equal(frame.to_numpy(), expected)


def test_a_grid_search_over_node_ids_embeds_once_for_each_setting(monkeypatch):
    fits, fit = [], nf.Estimator.fit
    monkeypatch.setattr(nf.Estimator, "fit", lambda self, graph: fits.append(self.name) or fit(self, graph))
    grid = {"nodevectors__method": ["prone", "fastrp"], "nodevectors__dimensions": [4, 8]}
    search = GridSearchCV(
        make_pipeline(nf.NodeVectors(MATRIX), LogisticRegression()), grid, cv=3, refit=False
    )
    assert search.fit(np.arange(120), LABELS).best_score_ > 0.9
    assert sorted(fits) == ["fastrp", "fastrp", "prone", "prone"]


def test_node_vectors_take_a_column_of_a_table_or_pairs():
    edges = pd.DataFrame({"user": [1, 1, 2, 3], "item": [1, 2, 2, 2]})
    vectors = nf.NodeVectors(edges, dimensions=2).fit()
    expected = vectors.embedding_[[("user", 2), ("item", 2)]]
    np.testing.assert_array_equal(vectors.transform([("user", 2), ("item", 2)]), expected)
    np.testing.assert_array_equal(
        vectors.transform(pd.DataFrame({"side": ["user", "item"], "id": [2, 2]})), expected
    )
    table = pd.DataFrame({"node": [5, 7], "age": [30, 40]})
    both = make_column_transformer((nf.NodeVectors(MATRIX, dimensions=2), ["node"]), remainder="passthrough")
    assert both.fit_transform(table).shape == (2, 3)
    with pytest.raises(nf.InputError, match="Did you mean dimensions"):
        nf.NodeVectors(MATRIX, dimension=2).fit()


def test_a_fit_does_not_import_scikit_learn():
    script = "import sys, nodefold\nnodefold.ProNE().fit_transform([(0, 1)])\nprint('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
