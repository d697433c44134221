import numpy as np
import pytest
from devices import every_device
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sealed import SealedBackend

from nodefold.engines.linalg import chebyshev_series, open_backend, unit_rows
from nodefold.runtime.device import open_device

quick = settings(max_examples=30, deadline=None, derandomize=True, database=None)


def backend_on(device):
    if device == "cpu":
        return open_backend()
    from nodefold.engines.linalg.backends.torch_backend import TensorBackend

    return TensorBackend(open_device(device))


@every_device
@quick
@given(rows=st.integers(1, 90), inner=st.integers(1, 90), width=st.integers(1, 150), seed=st.integers(0, 99))
def test_product_matches_scipy_at_any_shape(device, rows, inner, width, seed):
    rng, ops = np.random.default_rng(seed), backend_on(device)
    matrix = sparse.csr_array(rng.normal(size=(rows, inner)) * (rng.random((rows, inner)) < 0.1))
    x = rng.normal(size=(inner, width))
    np.testing.assert_allclose(
        ops.gather(ops.product(ops.operator(matrix), ops.tall(x))), matrix @ x, atol=1e-4
    )


@every_device
@pytest.mark.parametrize("terms", range(1, 9))
def test_filter_matches_the_forward_recurrence(device, terms):
    rng = np.random.default_rng(terms)
    matrix, x, series = (
        sparse.csr_array(rng.random((30, 30)) / 30),
        rng.normal(size=(30, 70)),
        rng.normal(size=terms),
    )
    ours, reference = (
        ops.gather(ops.filter(ops.operator(matrix), series, ops.tall(x)))
        for ops in (backend_on(device), SealedBackend())
    )
    np.testing.assert_allclose(ours, reference, atol=1e-4)


@every_device
def test_reused_memory_does_not_leak_into_results(device):
    ops, identity = backend_on(device), sparse.eye_array(40, format="csr")
    poisoned = [ops.tall(np.full((40, 32), np.nan)) for _ in range(4)]
    del poisoned
    x = np.arange(40.0 * 20).reshape(40, 20)
    np.testing.assert_allclose(
        ops.gather(ops.filter(ops.operator(identity), [1, 1, 1, 1], ops.tall(x))), 4 * x
    )


@every_device
def test_dense_operations_across_blocks(device):
    rng, ops = np.random.default_rng(0), backend_on(device)
    x, y, small = rng.normal(size=(5000, 9)), rng.normal(size=(5000, 20)), rng.normal(size=(9, 3))
    np.testing.assert_allclose(ops.gram(ops.tall(x), ops.tall(y)), x.T @ y, atol=1e-3)
    np.testing.assert_allclose(ops.gram(ops.tall(x), precise=True), x.T @ x, atol=1e-4)
    np.testing.assert_allclose(ops.gather(ops.times(ops.tall(x), small)), x @ small, atol=1e-5)
    scaled = ops.map_rows(lambda xp, block, factor: block * factor, ops.tall(x), y[:, 0])
    np.testing.assert_allclose(ops.gather(scaled, np.array([4999, 3])), (x * y[:, :1])[[4999, 3]], atol=1e-5)


@every_device
@quick
@given(rows=st.integers(1, 1200), width=st.integers(1, 270))
def test_gram_matches_numpy_at_any_shape(device, rows, width):
    ops, x = backend_on(device), np.random.default_rng(rows).normal(size=(rows, width))
    ops.tall(np.full((rows, -(-width // 16) * 16), np.inf))  # Its memory becomes the padding.
    np.testing.assert_allclose(ops.gram(ops.tall(x)), x.T @ x, atol=1e-3)


@every_device
def test_random_depends_only_on_seed_row_and_column(device):
    ops = backend_on(device)
    whole = ops.gather(ops.random(4000, 40, 7))
    np.testing.assert_array_equal(ops.gather(ops.random(np.array([3999, 5]), 9, 7)), whole[[3999, 5], :9])
    np.testing.assert_allclose(whole.T @ whole / 4000, np.eye(40), atol=0.08)
    assert not np.array_equal(whole, ops.gather(ops.random(4000, 40, 8)))


@every_device
def test_unit_rows_keep_zero_rows(device):
    ops = backend_on(device)
    rows = ops.gather(unit_rows(ops, ops.tall(np.array([[3, 4], [0, 0], [3e-12, 4e-12]]))))
    np.testing.assert_allclose(rows, [[0.6, 0.8], [0, 0], [0.6, 0.8]], atol=1e-6)


def test_series_is_cut_within_its_tolerance():
    series, points = chebyshev_series(np.exp, 1e-3), np.linspace(-1, 1, 99)
    assert len(series) == 5
    np.testing.assert_allclose(np.polynomial.chebyshev.chebval(points, series), np.exp(points), atol=3e-3)


@every_device
def test_an_update_returns_the_new_rows_and_their_sums(device):
    rng, ops = np.random.default_rng(0), backend_on(device)
    x, scale, small = rng.random((2500, 5)), rng.random(2500), rng.random((5, 5))

    def update(xp, block, scale, small):
        new = scale * block @ small
        return new, new.T @ new, xp.sum(block)

    new, sums = ops.update_rows(update, ops.tall(x), scale, small)
    for found, expected in zip([ops.gather(new), *sums], update(np, x, scale[:, None], small), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-5)
