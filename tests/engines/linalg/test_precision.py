"""16-bit storage: what it rounds, that the backends agree on it, and when it gives way to float32."""

from functools import partial

import numpy as np
import pytest
from scipy import sparse

from nodefold.engines.linalg import Operator, open_backend, randomized_svd
from nodefold.engines.linalg.precision import PrecisionLostError
from nodefold.engines.linalg.projection import projection

ROUNDING = 2.0**-8


def test_values_of_any_size_are_rounded_to_eight_bits():
    ops, rng = open_backend(), np.random.default_rng(0)
    values = (rng.normal(size=(50, 21)) * 10.0 ** rng.integers(-35, 36, (50, 21))).astype(np.float32)
    x = ops.tall(values, itemsize=2)
    np.testing.assert_allclose(ops.gather(x), values, rtol=ROUNDING)
    assert x.storage.nbytes == ops.tall(values).storage.nbytes // 2
    # A product rounds its float32 sums exactly as copying them in does.
    operator = ops.prepare(Operator(sparse.random_array((50, 50), density=0.2, rng=rng, format="csr")))
    exact = ops.gather(ops.product(operator, ops.tall(ops.gather(x))))
    np.testing.assert_array_equal(
        ops.gather(ops.product(operator, x)), ops.gather(ops.tall(exact, itemsize=2))
    )


@pytest.mark.parametrize("rows", [1, 7, 1030])
@pytest.mark.parametrize("columns", [1, 40])
def test_the_fused_projection_is_the_stated_one(rows, columns):
    ops, rng = open_backend(), np.random.default_rng(0)
    parts = [ops.tall(rng.normal(size=(rows, width)) ** 5, itemsize=2) for width in (33, 0, 1, 16)]
    small, shift = rng.normal(size=(50, columns)), rng.normal(size=columns)
    expected = np.log1p(np.abs(np.hstack([*map(ops.gather, parts)]))) @ small - shift
    found = projection(parts, small, shift=shift, takes_logs=True).made(ops)
    np.testing.assert_allclose(ops.gather(found), expected, atol=1e-4)
    lengths = np.linalg.norm(expected, axis=1, keepdims=True)
    shortest = 0.999 * np.median(lengths)
    found = projection(parts, small, shift=shift, takes_logs=True, length=2, shortest=shortest).made(ops)
    np.testing.assert_allclose(ops.gather(found), 2 * expected / lengths * (lengths > shortest), atol=1e-4)


def singular_values(values, itemsize):
    """Return the first ten of a matrix that has these, and vectors that are spread over its rows."""
    rng = np.random.default_rng(0)
    turns = sparse.block_diag([np.linalg.qr(rng.normal(size=(20, 20)))[0] for _ in range(100)])
    diagonal = rng.permutation(np.pad(values, (0, 2000 - len(values))))
    ops = open_backend()
    apply = partial(ops.product, ops.prepare(Operator((turns @ sparse.diags(diagonal) @ turns.T).tocsr())))
    return randomized_svd(ops, apply, apply, ops.random(2000, 32, 0, itemsize=itemsize), 10, 5)[1]


@pytest.mark.parametrize("scale", [1e-3, 1, 1e5])
@pytest.mark.parametrize("hub", [1, 10])
def test_sixteen_bits_find_singular_values_at_any_scale(hub, scale):
    values = scale * np.array([2.0 * hub, *np.linspace(2, 1, 9), *[0.5] * 1500])
    np.testing.assert_allclose(singular_values(values, 2), values[:10], rtol=5e-3)


@pytest.mark.parametrize(
    "values", [[2e3, *np.linspace(2, 1, 9), *[0.5] * 100], [5.0, 3, 1]], ids=["huge", "few"]
)
def test_an_ill_conditioned_matrix_is_left_to_float32(values):
    with pytest.raises(PrecisionLostError):
        singular_values(values, 2)
    np.testing.assert_allclose(singular_values(values, 4), values[:10], rtol=5e-3)
