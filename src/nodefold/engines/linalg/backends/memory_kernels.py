"""The compiled loops of the in-memory backend. Rows are padded to whole cache lines."""

from typing import Any

import numpy as np

from nodefold.runtime import inline, kernel
from nodefold.runtime.buffers import LINE
from nodefold.runtime.jit import simd

_WIDE = 4 * LINE  # What AVX2's registers hold with room to spare.
_PAIR = 2 * LINE
_CACHED_ROWS = 64
_HAS_MANY_REGISTERS = simd.REGISTER == LINE
_AHEAD = 16  # Edges between a row's prefetch and its use: enough to hide memory's latency.


@kernel
def multiply_rows(
    matrix: tuple[np.ndarray, np.ndarray, np.ndarray],
    x: np.ndarray,
    z: np.ndarray,
    out: np.ndarray,
    factors: tuple[float, float, float],
    start: int,
    stop: int,
) -> None:
    """Set rows `start` to `stop` of `out` to a·matrix·x + b·z + c·out, for the factors a, b and c."""
    indptr, indices, values = matrix
    a, b, c = factors
    width = x.shape[1]
    last = len(indices) - 1
    wide_end = width - width % _WIDE
    for row in range(start, stop):
        for column in range(0, wide_end, _WIDE):
            wide = simd.full(0, _WIDE)
            for edge in range(indptr[row], indptr[row + 1]):
                coming = indices[min(edge + _AHEAD, last)] * width + column
                for line in range(0, _WIDE, LINE):
                    simd.prefetch(x, coming + line)
                wide += values[edge] * simd.load(x, indices[edge] * width + column, _WIDE)
            simd.store(out, row * width + column, _blend(a * wide, b, z, c, out, row * width + column))
        for column in range(wide_end, width, LINE):
            narrow = simd.full(0, LINE)
            for edge in range(indptr[row], indptr[row + 1]):
                simd.prefetch(x, indices[min(edge + _AHEAD, last)] * width + column)
                narrow += values[edge] * simd.load(x, indices[edge] * width + column, LINE)
            simd.store(out, row * width + column, _blend(a * narrow, b, z, c, out, row * width + column))


@inline
def _blend(total: Any, b: float, z: np.ndarray, c: float, out: np.ndarray, offset: int) -> Any:
    # A zero factor must not touch its matrix, which may hold anything.
    if b != 0:
        total += b * simd.load_like(z, offset, total)
    if c != 0:
        total += c * simd.load_like(out, offset, total)
    return total


@kernel
def upper_gram(x: np.ndarray, count: int, stride: int, out: np.ndarray) -> None:
    """Add X'X to `out`, on and above its diagonal. X has `count` rows from x, `stride` apart and as wide as `out`.

    On a few hundred columns this is quicker than BLAS, which first packs its input.
    """
    width = len(out)
    for first in range(0, count, _CACHED_ROWS):
        rows = (first * stride, min(first + _CACHED_ROWS, count) * stride, stride)
        for i in range(0, width, 4):
            j = i - i % LINE
            while _HAS_MANY_REGISTERS and j + _WIDE <= width:
                _add_products(x, rows, i, j, out, simd.full(0, _WIDE))
                j += _WIDE
            while _HAS_MANY_REGISTERS and j + 2 * LINE <= width:
                _add_products(x, rows, i, j, out, simd.full(0, _PAIR))
                j += 2 * LINE
            while j < width:
                _add_products(x, rows, i, j, out, simd.full(0, LINE))
                j += LINE


@inline
def _add_products(
    x: np.ndarray, rows: tuple[int, int, int], i: int, j: int, out: np.ndarray, zero: Any
) -> None:
    """Add the products of four columns from i with as many columns from j as `zero` has."""
    a = b = c = d = zero
    for row in range(rows[0], rows[1], rows[2]):
        right = simd.load_like(x, row + j, zero)
        a, b = a + simd.item(x, row + i) * right, b + simd.item(x, row + i + 1) * right
        c, d = c + simd.item(x, row + i + 2) * right, d + simd.item(x, row + i + 3) * right
    at = i * len(out) + j
    width = len(out)
    simd.store(out, at, a + simd.load_like(out, at, zero))
    simd.store(out, at + width, b + simd.load_like(out, at + width, zero))
    simd.store(out, at + 2 * width, c + simd.load_like(out, at + 2 * width, zero))
    simd.store(out, at + 3 * width, d + simd.load_like(out, at + 3 * width, zero))
