import networkx as nx
import numpy as np
import pytest
from graphs import barbell, clique, from_dense, planted, shared_file
from sklearn.metrics import normalized_mutual_info_score

import nodefold as nf
from nodefold.engines.graphs.leiden import leiden, modularity
from nodefold.fitting.adjacency import adjacency_matrix


def test_modularity_and_strengths_are_those_of_the_labels():
    matrix, groups = planted(weighted=True)
    graph = nx.from_numpy_array(matrix)
    found = nf.communities(graph)
    assert found.method == "leiden"
    assert normalized_mutual_info_score(groups, found.labels) > 0.95
    parts = [found.ids[found.labels == label] for label in range(found.count)]
    assert found.modularity == pytest.approx(nx.community.modularity(graph, parts))
    inside = matrix * (found.labels[:, None] == found.labels)
    np.testing.assert_allclose(found.strengths, inside.sum(axis=1) / matrix.sum(axis=1), rtol=1e-5)


@pytest.mark.parametrize("name", ["cora", "polblogs", "wikipedia", "lesmis"])
def test_modularity_is_no_lower_than_leidens(name):
    graph = nf.read_graph(shared_file(f"graphs/{name}/edges.tsv.gz"))
    adjacency = adjacency_matrix(graph)
    assert nf.communities(graph).modularity >= modularity(adjacency, leiden(adjacency, 0)) - 1e-9


@pytest.mark.parametrize("count", [None, 2])
def test_a_tiny_component_is_one_community_and_an_isolated_node_has_none(count):
    found = nf.communities([*barbell(), *clique(range(10, 13)), (13, 13)], communities=count)
    assert found.labels.tolist() == [0] * 5 + [1] * 5 + [2] * 3 + [-1]
    assert found.strengths[10:].tolist() == [1, 1, 1, 0]


@pytest.mark.parametrize("count", [1, 3, 7])
def test_a_given_number_of_communities_is_kept(count):
    assert nf.communities(from_dense(planted()[0]), communities=count).count == count


def test_one_huge_weight_does_not_hide_the_communities():
    matrix, groups = planted()
    matrix[0, 1] = matrix[1, 0] = 1e12
    assert normalized_mutual_info_score(groups, nf.communities(from_dense(matrix)).labels) > 0.9


def test_the_model_is_fitted_when_it_is_asked_for():
    graph = from_dense(planted()[0])
    found = nf.communities(graph, seed=3)
    assert found.model is found.model
    np.testing.assert_array_equal(found.model.embedding_.vectors, nf.MNMF(seed=3).fit_transform(graph))


def test_a_parameter_of_the_factorisation_selects_it():
    found = nf.communities(barbell(), start="informed")
    assert found.method == "mnmf"
    np.testing.assert_array_equal(found.strengths, found.model.memberships_.max(axis=1))


@pytest.mark.parametrize("given", [{}, {"communities": 3, "seed": 2}, {"start": "informed", "dimensions": 8}])
def test_the_recorded_parameters_repeat_the_result(given):
    edges = [*barbell(), *clique(range(10, 13))]
    found = nf.communities(edges, **given)
    np.testing.assert_array_equal(nf.communities(edges, **found.parameters).labels, found.labels)


def test_fewer_communities_than_were_asked_for_get_a_warning(caplog):
    assert nf.communities(barbell(), communities=11).count == 10
    assert "only 10 of the 11" in caplog.text


def test_a_graph_that_cannot_fit_is_refused_before_its_matrix_is_made(monkeypatch):
    graph = nf.as_graph(barbell())
    monkeypatch.setattr("nodefold.fitting.problem.adjacency_matrix", pytest.fail)
    with pytest.raises(nf.InputError, match="Finding communities needs about"):
        nf.communities(graph, memory="50MB")
