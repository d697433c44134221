"""One step of gradient descent on a mini-batch: four visits, the centres, against contexts or negatives.

The step is three small matrix products: the scores, the centres' changes and the other rows' changes. Each holds
eight vectors in registers and makes eight multiply-adds for six loads, so it is bound by arithmetic.

Rows are named by their flat offsets in `matrix`, and a row may occur many times. A pair's weight and gradient are
at [4 × its other row's place + its centre's place].
"""

from typing import Any, NamedTuple

import numpy as np

from nodefold.runtime import inline, kernel
from nodefold.runtime.buffers import LINE
from nodefold.runtime.jit import simd

BATCH = 4
_REGISTER = simd.REGISTER
SPAN = 2 * _REGISTER  # A table's width is a multiple of this.
SEEN = 256


class Batch(NamedTuple):
    """One thread's working space."""

    centres: np.ndarray
    others: np.ndarray  # The contexts or the negatives, an even number.
    coming: np.ndarray  # For each of them, a row of a later mini-batch to bring into the cache.
    weights: np.ndarray
    steps: np.ndarray
    seen: np.ndarray  # A hash table of the places in `others`, which finds most rows that are listed already.
    packed: np.ndarray  # The centres' values before the step, interleaved a register at a time.


@kernel
def new_batch(most_others: int, width: int) -> Batch:
    room = most_others + 2 * BATCH
    packed = np.zeros(BATCH * width + LINE, np.float32)
    return Batch(
        np.zeros(BATCH, np.int64),
        np.zeros(room, np.int64),
        np.zeros(room, np.int64),
        np.zeros(BATCH * room, np.float32),
        np.zeros(BATCH * room, np.float32),
        np.zeros(SEEN, np.uint16),
        packed[-np.int64(packed.ctypes.data) // 4 % LINE :],
    )


@inline
def descend(
    matrix: np.ndarray, batch: Batch, count: int, width: int, sign: int, rate: float, shift: float
) -> Any:
    """Move the centres and `count` others together, or apart if `sign` is −1. Return 16 parts of the loss before."""
    for column in range(0, width, _REGISTER):
        for centre in range(BATCH):
            values = simd.load(matrix, batch.centres[centre] + column, _REGISTER)
            simd.store(batch.packed, BATCH * column + centre * _REGISTER, values)
    _score(matrix, batch, count, width)
    loss = _to_steps(batch, count, np.float32(sign), np.float32(rate), np.float32(shift))
    _move_centres(matrix, batch, count, width)
    _move_others(matrix, batch, count, width)
    return loss


@inline
def _packed_centres(batch: Batch, column: int) -> tuple[Any, Any, Any, Any]:
    first = BATCH * column
    return (
        simd.load(batch.packed, first, _REGISTER),
        simd.load(batch.packed, first + _REGISTER, _REGISTER),
        simd.load(batch.packed, first + 2 * _REGISTER, _REGISTER),
        simd.load(batch.packed, first + 3 * _REGISTER, _REGISTER),
    )


@inline
def _steps_of(batch: Batch, at: int) -> tuple[Any, Any, Any, Any]:
    first = BATCH * at
    return (
        simd.item(batch.steps, first),
        simd.item(batch.steps, first + 1),
        simd.item(batch.steps, first + 2),
        simd.item(batch.steps, first + 3),
    )


@inline
def _score(matrix: np.ndarray, batch: Batch, count: int, width: int) -> None:
    for at in range(0, count, 2):
        first, second, coming = batch.others[at], batch.others[at + 1], batch.coming[at]
        a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = simd.full(0, _REGISTER)
        for column in range(0, width, _REGISTER):
            simd.prefetch_to_write(matrix, coming + column)
            a, b = simd.load(matrix, first + column, _REGISTER), simd.load(matrix, second + column, _REGISTER)
            w0, w1, w2, w3 = _packed_centres(batch, column)
            a0, a1, a2, a3 = a0 + a * w0, a1 + a * w1, a2 + a * w2, a3 + a * w3
            b0, b1, b2, b3 = b0 + b * w0, b1 + b * w1, b2 + b * w2, b3 + b * w3
        simd.store(batch.steps, BATCH * at, simd.totals((a0, a1, a2, a3, b0, b1, b2, b3)))


@inline
def _to_steps(batch: Batch, count: int, sign: np.float32, rate: np.float32, shift: np.float32) -> Any:
    """Replace the scores by the steps to take."""
    loss = simd.full(0, 16)
    simd.store(batch.weights, BATCH * count, simd.full(0, 8))
    for at in range(0, BATCH * count, 16):
        margin = sign * simd.load(batch.steps, at, 16) - sign * shift
        weight = simd.load(batch.weights, at, 16)
        small = _exp_of_minus(simd.if_positive(margin, margin, 0 - margin))
        miss = simd.if_positive(margin, small, 1) / (1 + small)  # σ(−margin)
        simd.store(batch.steps, at, sign * rate * weight * miss)
        loss += weight * (_log_one_plus(small) - simd.if_positive(margin, 0, margin))
    return loss


@inline
def _exp_of_minus(x: Any) -> Any:
    """e^−x for x ≥ 0, within 1e-5: a Taylor series at −x/16, squared four times."""
    y = simd.if_positive(x - 16, 16, x) * (-1 / 16)
    y = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24))))
    for _ in range(4):
        y = y * y
    return y


@inline
def _log_one_plus(x: Any) -> Any:
    """ln(1 + x) for x in [0, 1], within 3e-5, by a least-squares polynomial."""
    return x * (0.999397 + x * (-0.491216 + x * (0.287932 + x * (-0.134741 + x * 0.031795))))


@inline
def _move_centres(matrix: np.ndarray, batch: Batch, count: int, width: int) -> None:
    for column in range(0, width, SPAN):
        d0 = d1 = d2 = d3 = simd.full(0, SPAN)
        for at in range(count):
            other = simd.load(matrix, batch.others[at] + column, SPAN)
            g0, g1, g2, g3 = _steps_of(batch, at)
            d0, d1, d2, d3 = d0 + g0 * other, d1 + g1 * other, d2 + g2 * other, d3 + g3 * other
        _add(matrix, batch.centres[0] + column, d0)
        _add(matrix, batch.centres[1] + column, d1)
        _add(matrix, batch.centres[2] + column, d2)
        _add(matrix, batch.centres[3] + column, d3)


@inline
def _move_others(matrix: np.ndarray, batch: Batch, count: int, width: int) -> None:
    for at in range(0, count, 2):
        first, second, coming = batch.others[at], batch.others[at + 1], batch.coming[at + 1]
        a0, a1, a2, a3 = _steps_of(batch, at)
        b0, b1, b2, b3 = _steps_of(batch, at + 1)
        for column in range(0, width, _REGISTER):
            simd.prefetch_to_write(matrix, coming + column)
            w0, w1, w2, w3 = _packed_centres(batch, column)
            a = simd.load(matrix, first + column, _REGISTER)
            simd.store(matrix, first + column, a + a0 * w0 + a1 * w1 + a2 * w2 + a3 * w3)
            b = simd.load(matrix, second + column, _REGISTER)
            simd.store(matrix, second + column, b + b0 * w0 + b1 * w1 + b2 * w2 + b3 * w3)


@inline
def _add(matrix: np.ndarray, offset: int, change: Any) -> None:
    simd.store(matrix, offset, simd.load(matrix, offset, SPAN) + change)
