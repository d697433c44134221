from functools import partial

import numpy as np
import pytest
from devices import every_device
from scipy.sparse import csr_array

from nodefold import InputError
from nodefold.engines.search import exact as neighbours
from nodefold.runtime import threads
from nodefold.runtime.device import open_device

pytestmark = every_device


@pytest.fixture
def nearest(device):
    return partial(neighbours.nearest, device=open_device(device))


def points(count, seed=0, columns=12):
    return np.random.default_rng(seed).standard_normal((count, columns)).astype(np.float32)


def dense_cosines(queries, candidates):
    first, second = (x / np.linalg.norm(x.astype(float), axis=1)[:, None] for x in (queries, candidates))
    return first @ second.T


@pytest.mark.parametrize("count", [1, 3, 600, None])
def test_matches_a_dense_search_with_exclusions(nearest, count):
    candidates = points(1100)
    queries = candidates if count is None else points(count, 1)
    banned = np.random.default_rng(2).random((len(queries), 1100)) < 0.3
    sparse = csr_array(banned)
    rows, cosines = nearest(queries, candidates, 7, (sparse.indptr, sparse.indices))
    expected = np.where(banned, -2, dense_cosines(queries, candidates))
    np.testing.assert_allclose(cosines, -np.sort(-expected)[:, :7], atol=1e-6)
    np.testing.assert_allclose(cosines, np.take_along_axis(expected, rows, 1), atol=1e-6)


@pytest.mark.parametrize("count", [1, 5, None])
def test_the_earlier_of_equal_vectors_wins_on_any_workers(nearest, count):
    candidates = np.tile(points(7, columns=100), (161, 1))
    queries = candidates if count is None else candidates[:count]
    expected = np.arange(len(queries))[:, None] % 7 + 7 * np.arange(161)
    for workers in (1, 4):
        with threads(workers):
            assert np.array_equal(nearest(queries, candidates, 161)[0], expected)


def test_zero_rows_are_left_out_and_any_length_will_do(nearest):
    vectors = np.array([[1e-40, 0], [0, 0], [-3e38, -3e38], [0, 1]], np.float32)
    rows, cosines = nearest(vectors, vectors, 9, np.arange(4))
    assert rows.tolist() == [[3, 2, -1, -1], [-1] * 4, [0, 3, -1, -1], [0, 2, -1, -1]]
    assert np.array_equal(np.isnan(cosines), rows < 0)
    np.testing.assert_allclose(cosines[0, :2], [0, -(0.5**0.5)], atol=1e-6)


def test_no_queries_or_no_candidates(nearest):
    assert nearest(points(0), points(4), 2)[0].shape == (0, 2)
    assert nearest(points(4), points(0), 2)[0].shape == (4, 0)


@pytest.mark.parametrize("k", [0, 2.5, True])
def test_k_is_a_positive_whole_number(nearest, k):
    with pytest.raises(InputError, match=r"k must be (a whole number|at least 1), not"):
        nearest(points(2), points(2), k)
