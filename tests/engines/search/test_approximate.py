"""The approximate search against float64 brute force, on data small enough that it would not be chosen."""

import numpy as np
import pytest

import nodefold as nf
from nodefold.engines.search import approximate
from nodefold.engines.search.approximate import roughly_nearest
from nodefold.engines.search.clusters import ranked_clusters
from nodefold.engines.search.exact import nearest
from nodefold.engines.search.probing import _coded, _promising
from nodefold.engines.search.scores import LANES
from nodefold.runtime import threads

ROWS = np.arange(2500)


@pytest.fixture(autouse=True)
def _approximate_however_small(monkeypatch, caplog):
    monkeypatch.setattr(approximate, "_LEAST_SAVING", 0)
    monkeypatch.setattr(approximate, "_PROBES_PER_JOIN", 2)
    caplog.set_level("INFO", "nodefold")


def clustered(seed, dimensions=17, spread=0.8):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(40, dimensions))
    return np.float32(rng.choice(centres, len(ROWS)) + spread * rng.normal(size=(len(ROWS), dimensions)))


def recall(queries, candidates, rows, unit):
    if unit:
        queries, candidates = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (queries, candidates))
    scores = queries.astype(float) @ candidates.T
    np.fill_diagonal(scores, -np.inf)
    lowest = np.partition(scores, -rows.shape[1])[:, [-rows.shape[1]]]
    return np.mean(np.take_along_axis(scores, rows, 1) >= lowest - 1e-6 * np.abs(lowest))


@pytest.mark.parametrize("unit", [True, False])
@pytest.mark.parametrize(("mirrored", "k"), [(True, 1), (True, 10), (True, 40), (False, 10)])
def test_nearly_all_are_found_and_the_same_on_any_threads(unit, mirrored, k, caplog):
    candidates = clustered(k)
    queries = candidates if mirrored else candidates[::-1] + np.float32(0.3)
    with threads(1):
        rows, scores = roughly_nearest(queries, candidates, k, ROWS, unit=unit)
    with threads(5):
        again = roughly_nearest(queries, candidates, k, ROWS, unit=unit)
    assert "too little structure" not in caplog.text
    assert (rows.tobytes(), scores.tobytes()) == (again[0].tobytes(), again[1].tobytes())
    assert recall(queries, candidates, rows, unit) >= 0.95
    assert (rows != ROWS[:, None]).all()
    assert (np.diff(np.sort(rows)) > 0).all()
    assert (np.diff(scores) <= 0).all()
    exact_rows, exact_scores = nearest(queries, candidates, k, ROWS, unit=unit)
    np.testing.assert_array_equal(scores[rows == exact_rows], exact_scores[rows == exact_rows])


@pytest.mark.parametrize(
    "vectors",
    [
        pytest.param(clustered(0, 200, 50), id="noise"),
        pytest.param(clustered(0, spread=0), id="copies"),
        pytest.param(clustered(0, spread=0.01) + 3, id="tight"),
        pytest.param(np.sign(clustered(0, 64)), id="signs"),
        pytest.param(clustered(0, 1), id="one column"),
        pytest.param(np.ones((len(ROWS), 3), np.float32), id="all equal"),
    ],
)
def test_the_recall_holds_on_awkward_vectors(vectors):
    assert recall(vectors, vectors, roughly_nearest(vectors, vectors, 10, ROWS)[0], True) >= 0.95


def test_a_zero_row_has_no_neighbours_and_is_nobodys():
    vectors = clustered(0)
    vectors[::7] = 0
    rows, scores = roughly_nearest(vectors, vectors, 5, ROWS)
    assert (rows[::7] == -1).all()
    assert np.isnan(scores[::7]).all()
    assert (rows[ROWS % 7 > 0] % 7 > 0).all()
    assert (rows[ROWS % 7 > 0] >= 0).all()


@pytest.mark.parametrize("depth", [1, 7, 60])
def test_clusters_are_ranked_by_score_even_among_ties(depth):
    rng = np.random.default_rng(depth)
    centres = np.float32(rng.integers(-2, 3, (60, 8)) / 8)
    ranked = ranked_clusters(np.eye(8, dtype=np.float32), np.arange(8), centres, depth)
    np.testing.assert_array_equal(ranked, np.argsort(-centres.T, kind="stable")[:, :depth])


@pytest.mark.parametrize("dimensions", [2, 33, 300])
def test_rough_scores_pass_what_reaches_the_floor_and_little_else(dimensions):
    rng = np.random.default_rng(dimensions)
    members, queries = (np.float32(rng.normal(1, 1, (count, dimensions))) for count in (128, 101))
    best = (queries @ members.T).reshape(101, -1, LANES).max(axis=2).T
    centre = members.mean(axis=0)
    coded = (*_coded(members, centre), centre, np.full(128, np.inf, np.float32))
    error = np.linalg.norm(queries, axis=1) * np.linalg.norm(members - centre, axis=1).max()
    rows = np.arange(101, dtype=np.int32)
    assert _promising(best[0], queries, rows, coded)[0].mean() > 0.98
    assert not _promising(best[0] + 0.03 * error, queries, rows, coded)[0].any()


def test_a_map_can_list_approximate_neighbours():
    vectors = clustered(0)
    found = nf.explore(nf.Embedding(ROWS, vectors), layout="pca", sample=100, approximate=True)
    assert recall(vectors, vectors, found.neighbours[0], True) >= 0.95
    assert "approximate" in found.to_html()
