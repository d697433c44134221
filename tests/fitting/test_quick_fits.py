"""16-bit storage and the locality order change a fit's speed, and hardly its vectors."""

import networkx as nx
import numpy as np
import pytest
from graphs import cosines, from_dense, planted
from scipy import sparse

import nodefold as nf
from nodefold.engines.graphs import locality
from nodefold.engines.linalg.sparse import reordered
from nodefold.fitting import factorising, session

both_methods = pytest.mark.parametrize("method", ["prone", "auto"])


@pytest.fixture
def fit(monkeypatch):
    """Return a function that fits a small graph as a large one is, and lists the storage of each attempt."""
    place = session.Session.place

    def fit(graph, method, short=True, ordered=True, **given):
        attempts = []

        def watched(self, graph, cost, *rest):
            attempts.append(cost.itemsize)
            return place(self, graph, cost, *rest)

        monkeypatch.setattr(session.Session, "place", watched)
        monkeypatch.setattr(factorising, "_FEWEST_16_BIT_VALUES", 0 if short else np.inf)
        monkeypatch.setattr(locality, "_FEWEST_NODES", 0 if ordered else np.inf)
        monkeypatch.setattr(locality, "_NEAR", 2)
        monkeypatch.setattr("nodefold.methods.auto.views.SAMPLE_ROWS", 500)
        return nf.embed(graph, method, **{"dimensions": 6} | given).vectors, attempts

    return fit


def groups(kind="plain"):
    matrix = planted(groups=6, size=120, inside=0.12, outside=0.002)[0]
    rng = np.random.default_rng(0)
    if kind == "heavy weights":
        weights = np.triu(np.exp(4 * rng.normal(size=matrix.shape)))
        matrix = 1e30 * matrix * (weights + weights.T)
    elif kind == "hub":
        matrix[0, 1:] = matrix[1:, 0] = 1
    elif kind == "tail":  # Its rows of the singular vectors are far too small for float16.
        matrix = np.pad(matrix, (0, 30))
        for node in range(719, 749):
            matrix[node, node + 1] = matrix[node + 1, node] = 1
    elif kind == "components":
        matrix = sparse.block_diag([matrix, matrix[:480, :480], np.ones((3, 3))]).toarray()
    order = rng.permutation(len(matrix))
    return from_dense(matrix[order][:, order])


@both_methods
@pytest.mark.parametrize("kind", ["plain", "heavy weights", "hub", "tail", "components"])
def test_sixteen_bits_give_nearly_the_vectors_of_float32(fit, method, kind):
    graph = groups(kind)
    (found, attempts), (expected, _) = (fit(graph, method, short) for short in (True, False))
    assert attempts == [2]
    # Vectors whose singular values nearly tie, and the far end of a tail, are hardly determined at any precision.
    gaps = cosines(found) - cosines(expected)
    assert np.median(np.abs(gaps)) < (0.03 if kind == "heavy weights" else 0.01)
    assert abs(gaps[graph.entry_rows(), graph.indices].mean()) < 0.01
    np.testing.assert_allclose(*(np.linalg.norm(each, axis=1) for each in (found, expected)), rtol=1e-5)


@both_methods
@pytest.mark.parametrize("sizes", [(3, 400), (150, 150, 150)], ids=str)
def test_an_ill_conditioned_graph_is_fitted_again_in_float32(fit, method, sizes, caplog):
    caplog.set_level("INFO", "nodefold")
    graph = nf.as_graph(nx.complete_multipartite_graph(*sizes))
    (found, attempts), (expected, _) = (fit(graph, method, short) for short in (True, False))
    assert attempts == [2, 4]
    assert caplog.text.count("again in float32") == 1
    np.testing.assert_array_equal(found, expected)


def test_a_sharp_filter_keeps_float32(fit):
    assert fit(groups(), "prone", theta=20)[1] == [4]


def test_so_few_dimensions_that_rounding_would_merge_nodes_keep_float32(fit):
    vectors, attempts = fit(groups(), "prone", dimensions=2)
    assert attempts == [4]
    assert len(np.unique(vectors, axis=0)) == len(vectors)


def test_a_classifier_can_tell_small_components_from_the_main_one():
    pairs = sparse.block_diag([[[0, 1], [1, 0]]] * 300)
    graph = nf.as_graph(sparse.block_diag([groups().to_scipy(), pairs]))
    vectors = nf.embed(graph, "prone").vectors
    apart = vectors[720::2]
    assert cosines(apart)[np.triu_indices(300, 1)].mean() == pytest.approx(0.08, abs=0.01)
    assert np.mean(apart[:, -1] > np.quantile(vectors[:720, -1], 0.9)) > 0.9
    crowded = nf.embed(graph, "prone", dimensions=32).vectors[720::2]
    assert abs(cosines(crowded)[np.triu_indices(300, 1)].mean()) < 0.01


@both_methods
@pytest.mark.parametrize("kind", ["heavy weights", "components"])
def test_the_order_changes_only_rounding(fit, method, kind):
    found, expected = (fit(groups(kind), method, False, ordered)[0] for ordered in (True, False))
    assert found.tobytes() != expected.tobytes()
    np.testing.assert_allclose(cosines(found), cosines(expected), atol=2e-3)


def test_isolated_nodes_stay_zero_when_the_rows_are_reordered(fit):
    matrix = groups("components").to_scipy()
    kept = np.arange(matrix.shape[0]) % 7 != 0
    graph = nf.as_graph(sparse.csr_array(matrix.toarray() * kept * kept[:, None]))
    np.testing.assert_array_equal(fit(graph, "prone")[0].any(axis=1), ~graph.isolated)


@both_methods
def test_the_bytes_depend_on_neither_workers_nor_the_disk(fit, method, monkeypatch, tmp_path):
    expected = fit(groups("components"), method, workers=1)[0], fit(groups(), method, workers=1)[0]
    monkeypatch.setattr(session, "strip_width", lambda *arguments: 16)
    for kind, vectors in zip(["components", "plain"], expected, strict=True):
        assert fit(groups(kind), method, workers=3, scratch=tmp_path)[0].tobytes() == vectors.tobytes()


def share_near(matrix):
    rows, columns = matrix.nonzero()
    return np.mean(np.abs(rows - columns) < 200)


def test_communities_come_together_and_other_graphs_are_left_alone(monkeypatch):
    monkeypatch.setattr(locality, "_FEWEST_NODES", 0)
    monkeypatch.setattr(locality, "_NEAR", 200)
    rng, n = np.random.default_rng(0), 20_000
    sources = np.repeat(np.arange(n), 4)
    targets = sources // 25 * 25 + rng.integers(25, size=len(sources))

    def matrix_of(*ends):
        half = sparse.csr_array((rng.random(len(sources), np.float32), ends), (n, n))
        return half + half.T

    names = rng.permutation(n)
    shuffled = matrix_of(names[sources], names[targets])
    order = locality.locality_order(shuffled)
    assert (reordered(shuffled, order) != shuffled[order][:, order]).nnz == 0
    assert share_near(shuffled) < 0.1 < 0.9 < share_near(reordered(shuffled, order))
    assert locality.locality_order(matrix_of(sources, targets)) is None
    assert locality.locality_order(matrix_of(sources, rng.permutation(sources))) is None
    with_hubs = matrix_of(sources, names[(n * rng.random(len(sources)) ** 3).astype(int)])
    assert (np.diff(np.diff(with_hubs.indptr)[locality.locality_order(with_hubs)][10:]) <= 0).all()
