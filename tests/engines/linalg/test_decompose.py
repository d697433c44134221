from functools import partial

import numpy as np
import pytest
from scipy import sparse

from nodefold.engines.linalg import Operator, open_backend, orthonormalise, randomized_svd
from nodefold.engines.linalg.eigen import eigenpairs


def with_spectrum(values, rows=300, seed=0):
    rng = np.random.default_rng(seed)
    left, right = (np.linalg.qr(rng.normal(size=(size, len(values))))[0] for size in (rows, rows))
    return left * values @ right.T


def svd_of(matrix, rank):
    ops = open_backend()
    products = (partial(ops.product, ops.prepare(Operator(sparse.csr_array(m)))) for m in (matrix, matrix.T))
    factor, values = randomized_svd(ops, *products, ops.random(len(matrix), rank + 10, 0), rank, 5)
    return ops.gather(factor), values


@pytest.mark.parametrize("spread", [1, 1e2, 1e4])
def test_orthonormalise_keeps_the_span_when_ill_conditioned(spread):
    ops, x = open_backend(), with_spectrum(np.geomspace(spread, 1, 20))[:, :20]
    q = ops.gather(orthonormalise(ops, ops.tall(x))).astype(float)
    live = q.any(axis=0)
    np.testing.assert_allclose(q.T @ q, np.diag(live), atol=2e-3)
    np.testing.assert_allclose(q @ (q.T @ x), x, atol=1e-4 * spread)


@pytest.mark.parametrize("scale", [1e-4, 1, 1e5])
@pytest.mark.parametrize("hub", [1, 30, 1000])
def test_small_singular_values_survive_a_huge_one(hub, scale):
    values = scale * np.array([2.0 * hub, *np.linspace(2, 1, 9), *[0.1] * 100])
    np.testing.assert_allclose(svd_of(with_spectrum(values), 10)[1], values[:10], rtol=2e-3)


def test_orthonormalise_a_wide_and_tall_matrix():
    ops = open_backend()
    x = ops.random(5000, 83, 0)
    q, r = np.linalg.qr(ops.gather(x).astype(float))
    np.testing.assert_allclose(ops.gather(orthonormalise(ops, x)), q * np.sign(np.diag(r)), atol=1e-6)


def test_eigenvalues_of_both_signs_are_found_in_few_products():
    sizes = 0.3 * np.linspace(1, 0, 1000) ** 8
    diagonal = np.array([1, *sizes, *-sizes])
    ops = open_backend()
    operator = ops.prepare(Operator(sparse.diags_array(diagonal, format="csr")))
    values = eigenpairs(ops, operator, 41, 0, 70, by_size=True)[0]
    np.testing.assert_allclose(np.sort(values), np.sort([1, *sizes[:20], *-sizes[:20]]), atol=2e-3)


def test_columns_past_the_rank_are_left_out():
    factor, values = svd_of(with_spectrum(np.array([5.0, 3, 1])), 8)
    np.testing.assert_allclose(values, [5, 3, 1], rtol=1e-4)
    np.testing.assert_allclose(factor.T @ factor, np.diag(values), atol=1e-3)
