"""One step of gradient descent on a mini-batch: four neighbouring visits against their contexts and negatives.

The four share every row that is loaded, and their own rows stay in registers. Rows are named by their flat
offsets in `matrix`. A pair's weight and gradient are at [4 × its context's place + its centre's place].
"""

from typing import Any

import numpy as np

from nodefold.runtime import inline
from nodefold.runtime.jit import simd

BATCH = 4
_REGISTER = simd.REGISTER
SPAN = 32 if _REGISTER == 16 else 8  # The columns updated at a time: what the registers can hold.

Centres = tuple[int, int, int, int]


@inline
def _products(matrix: np.ndarray, centres: Centres, first: int, second: int, width: int) -> tuple[Any, ...]:
    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = simd.full(0, _REGISTER)
    for column in range(0, width, _REGISTER):
        a, b = simd.load(matrix, first + column, _REGISTER), simd.load(matrix, second + column, _REGISTER)
        centre = simd.load(matrix, centres[0] + column, _REGISTER)
        a0, b0 = a0 + a * centre, b0 + b * centre
        centre = simd.load(matrix, centres[1] + column, _REGISTER)
        a1, b1 = a1 + a * centre, b1 + b * centre
        centre = simd.load(matrix, centres[2] + column, _REGISTER)
        a2, b2 = a2 + a * centre, b2 + b * centre
        centre = simd.load(matrix, centres[3] + column, _REGISTER)
        a3, b3 = a3 + a * centre, b3 + b * centre
    return a0, a1, a2, a3, b0, b1, b2, b3


@inline
def score(
    matrix: np.ndarray, centres: Centres, others: np.ndarray, count: int, width: int, out: np.ndarray
) -> None:
    """Write the dot products of the centres with `count` others, a multiple of four."""
    for at in range(0, count, 4):
        first = _products(matrix, centres, others[at], others[at + 1], width)
        second = _products(matrix, centres, others[at + 2], others[at + 3], width)
        simd.store(out, BATCH * at, simd.totals(first + second))


@inline
def to_gradients(
    scores: np.ndarray, weights: np.ndarray, positives: int, count: int, rate: float, shift: float
) -> Any:
    """Replace the scores by the steps to take, and return 16 parts of the weighted loss."""
    loss = simd.full(0, 16)
    for at in range(0, BATCH * count, 16):
        sign = np.float32(1 if at < BATCH * positives else -1)
        margin = sign * (simd.load(scores, at, 16) - shift)
        weight = simd.load(weights, at, 16)
        wrong_by = simd.if_positive(margin, 0, 0 - margin)
        small = _exp_of_minus(margin + 2 * wrong_by)
        miss = simd.if_positive(margin, small, 1) / (1 + small)  # σ(−margin)
        simd.store(scores, at, sign * np.float32(rate) * weight * miss)
        loss += weight * (wrong_by + _log_one_plus(small))
    return loss


@inline
def _exp_of_minus(x: Any) -> Any:
    """e^−x for x ≥ 0, within 1e-5: a Taylor series at −x/32, squared five times."""
    y = simd.if_positive(x - 24, 24, x) * (-1 / 32)
    y = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24))))
    for _ in range(5):
        y = y * y
    return y


@inline
def _log_one_plus(x: Any) -> Any:
    """ln(1 + x) for x in [0, 1], within 2e-5, as 2 artanh(x / (2 + x))."""
    z = x / (2 + x)
    return z * (2 + z * z * (2 / 3 + z * z * (2 / 5 + z * z * (2 / 7))))


@inline
def descend(
    matrix: np.ndarray, centres: Centres, others: np.ndarray, count: int, width: int, steps: np.ndarray
) -> None:
    """Move the centres and the others towards or away from one another. A row may occur many times."""
    for column in range(0, width, SPAN):
        w0, w1 = simd.load(matrix, centres[0] + column, SPAN), simd.load(matrix, centres[1] + column, SPAN)
        w2, w3 = simd.load(matrix, centres[2] + column, SPAN), simd.load(matrix, centres[3] + column, SPAN)
        d0 = d1 = d2 = d3 = simd.full(0, SPAN)
        for at in range(count):
            pair = BATCH * at
            g0, g1, g2, g3 = steps[pair], steps[pair + 1], steps[pair + 2], steps[pair + 3]
            other = simd.load(matrix, others[at] + column, SPAN)
            d0, d1, d2, d3 = d0 + g0 * other, d1 + g1 * other, d2 + g2 * other, d3 + g3 * other
            simd.store(matrix, others[at] + column, other + g0 * w0 + g1 * w1 + g2 * w2 + g3 * w3)
        _add(matrix, centres[0] + column, d0)
        _add(matrix, centres[1] + column, d1)
        _add(matrix, centres[2] + column, d2)
        _add(matrix, centres[3] + column, d3)


@inline
def _add(matrix: np.ndarray, offset: int, change: Any) -> None:
    simd.store(matrix, offset, simd.load(matrix, offset, SPAN) + change)
