"""The compiled dense passes. They convert a few rows at a time, and fetch the next while they multiply.

Rows are padded to 16 columns, and are float32 or bfloat16.
"""

from typing import Any

import numpy as np

from nodefold.runtime import inline, kernel
from nodefold.runtime.buffers import LINE
from nodefold.runtime.jit import panels, simd

_WIDE = 4 * LINE
_PAIR = 2 * LINE
_CACHED_ROWS = 128
_HAS_MANY_REGISTERS = simd.REGISTER == LINE
_ROOT_OF_HALF = 0x3F3504F3  # The bits of √½.

TILE_ROWS, TILE_COLUMNS = 6, 2 * simd.REGISTER  # Twelve registers of sums.


@kernel
def _aligned(count: int) -> np.ndarray:
    """Return at least `count` zeros that start on a cache line."""
    raw = np.zeros(count + LINE, np.float32)
    return raw[-np.int64(raw.ctypes.data) // 4 % LINE :]


@inline
def _load(stored: np.ndarray, first: int, count: int, values: np.ndarray) -> None:
    """Convert `count` values from `first`."""
    for place in range(0, count, LINE):
        simd.store(values, place, panels.load_vector(stored, first + place))


@inline
def _fetch(stored: np.ndarray, first: int, count: int, turn: int, turns: int) -> None:
    """Prefetch one of `turns` shares of `count` values from `first`."""
    step = panels.CACHE_LINE // stored.itemsize
    for place in range(turn * step, count, turns * step):
        simd.prefetch(stored, first + place)


@kernel
def upper_gram(x: np.ndarray, y: np.ndarray, out: np.ndarray) -> None:
    """Add X'Y to the float64 `out`, on and above its diagonal. X and Y are flat, and an empty Y stands for X.

    On a few hundred columns this is quicker than BLAS, which first packs its input.
    """
    width = len(out)
    sums = np.zeros((width, width), np.float32)
    size = _CACHED_ROWS * width
    left = _aligned(2 * size)
    right = left[size:] if len(y) else left
    for first in range(0, len(x), size):
        count = min(size, len(x) - first)
        _load(x, first, count, left)
        _load(y, first, count if len(y) else 0, right)
        rows = (0, count, width)
        for i in range(0, width, 4):
            _fetch(x, first + size, size, i // 4, width // 4)
            _fetch(y, first + size, size if len(y) else 0, i // 4, width // 4)
            j = i - i % simd.REGISTER
            while _HAS_MANY_REGISTERS and j + _WIDE <= width:
                _add_products(left, right, rows, i, j, sums, simd.full(0, _WIDE))
                j += _WIDE
            while _HAS_MANY_REGISTERS and j + _PAIR <= width:
                _add_products(left, right, rows, i, j, sums, simd.full(0, _PAIR))
                j += _PAIR
            while not _HAS_MANY_REGISTERS and j + 24 <= width and width - j != 32:
                _add_three(left, right, rows, i, j, sums)
                j += 24
            while j + LINE <= width:
                _add_products(left, right, rows, i, j, sums, simd.full(0, LINE))
                j += LINE
            if j < width:
                _add_products(left, right, rows, i, j, sums, simd.full(0, 8))
    for i in range(width):
        for j in range(width):
            out[i, j] += sums[i, j]


@inline
def _add_products(
    x: np.ndarray, y: np.ndarray, rows: tuple[int, int, int], i: int, j: int, out: np.ndarray, zero: Any
) -> None:
    """Add the products of four columns of x from i with as many columns of y from j as `zero` has."""
    a = b = c = d = zero
    for row in range(rows[0], rows[1], rows[2]):
        right = simd.load_like(y, row + j, zero)
        a, b = a + simd.item(x, row + i) * right, b + simd.item(x, row + i + 1) * right
        c, d = c + simd.item(x, row + i + 2) * right, d + simd.item(x, row + i + 3) * right
    _add_to(out, i, j, (a, b, c, d))


@inline
def _add_three(
    x: np.ndarray, y: np.ndarray, rows: tuple[int, int, int], i: int, j: int, out: np.ndarray
) -> None:
    """Do as `_add_products` does for 24 columns, which fill AVX2's registers. A vector's length is a power of two."""
    a = b = c = d = simd.full(0, LINE)
    e = f = g = h = simd.full(0, 8)
    for row in range(rows[0], rows[1], rows[2]):
        right, rest = simd.load(y, row + j, LINE), simd.load(y, row + j + LINE, 8)
        left = simd.item(x, row + i)
        a, e = a + left * right, e + left * rest
        left = simd.item(x, row + i + 1)
        b, f = b + left * right, f + left * rest
        left = simd.item(x, row + i + 2)
        c, g = c + left * right, g + left * rest
        left = simd.item(x, row + i + 3)
        d, h = d + left * right, h + left * rest
    _add_to(out, i, j, (a, b, c, d))
    _add_to(out, i, j + LINE, (e, f, g, h))


@inline
def _add_to(out: np.ndarray, i: int, j: int, rows: Any) -> None:
    for row in range(4):
        at = (i + row) * len(out) + j
        simd.store(out, at, rows[row] + simd.load_like(out, at, rows[row]))


@kernel
def project_rows(
    x: np.ndarray,
    small: tuple[np.ndarray, np.ndarray],
    earlier: np.ndarray,
    steps: tuple[bool, float, float],
    out: np.ndarray,
    rows: int,
) -> None:
    """Set `out` to `earlier` + X · small, with the `steps` of a `Projection`: `takes_logs`, `length` and `shortest`.

    The small matrix is strips of `TILE_COLUMNS` columns, and how many rows of each to read, so a triangular one
    takes half the work. X, `earlier` and `out` are flat. `earlier` has one row for all, or as many as X and may
    then be `out` itself.
    """
    strips, depths = small
    takes_logs, length, shortest = steps
    width, columns, stride = len(x) // rows, len(out) // rows, len(depths) * TILE_COLUMNS
    values, sums, lanes = _aligned(TILE_ROWS * width), _aligned(TILE_ROWS * stride), _aligned(LINE)
    for first in range(0, rows, TILE_ROWS):
        count = min(TILE_ROWS, rows - first)
        _load(x, first * width, count * width, values)
        if takes_logs:
            _log_of_one_plus(values, count * width)
        for strip in range(len(depths)):
            _fetch(x, (first + TILE_ROWS) * width, TILE_ROWS * width, strip, len(depths))
            _fetch(out, first * columns, TILE_ROWS * columns, strip, len(depths))
            _multiply_tile(values, width, strips, strip, depths[strip], sums, stride)
        for row in range(count):
            at, own = (first + row) * columns, row * stride
            before = at if len(earlier) > columns else 0
            squares = simd.full(0, LINE)
            for column in range(0, columns, LINE):
                total = simd.load(sums, own + column, LINE) + simd.load(earlier, before + column, LINE)
                simd.store(sums, own + column, total)
                squares += total * total
            scale = np.float32(1)
            if length:
                simd.store(lanes, 0, squares)
                size = np.float32(0)
                for lane in range(LINE):
                    size += lanes[lane]
                scale = np.float32(length / np.sqrt(size) if size > shortest**2 else 0)
            for column in range(0, columns, LINE):
                panels.store_vector(out, at + column, simd.load(sums, own + column, LINE) * scale)


@inline
def _multiply_tile(
    x: np.ndarray, width: int, strips: np.ndarray, strip: int, depth: int, out: np.ndarray, stride: int
) -> None:
    a = b = c = d = e = f = simd.full(0, TILE_COLUMNS)
    for k in range(depth):
        right = simd.load(strips, (strip * strips.shape[1] + k) * TILE_COLUMNS, TILE_COLUMNS)
        a, b = a + simd.item(x, k) * right, b + simd.item(x, k + width) * right
        c, d = c + simd.item(x, k + 2 * width) * right, d + simd.item(x, k + 3 * width) * right
        e, f = e + simd.item(x, k + 4 * width) * right, f + simd.item(x, k + 5 * width) * right
    at = strip * TILE_COLUMNS
    simd.store(out, at, a)
    simd.store(out, at + stride, b)
    simd.store(out, at + 2 * stride, c)
    simd.store(out, at + 3 * stride, d)
    simd.store(out, at + 4 * stride, e)
    simd.store(out, at + 5 * stride, f)


@inline
def _log_of_one_plus(values: np.ndarray, count: int) -> None:
    """Write 1 + |x| as 2^e·m with m near 1, and take ln m = 2 artanh((m − 1)/(m + 1)) to six digits.

    Unlike a call to the C library, this runs on whole vectors.
    """
    one = np.float32(1)
    for place in range(np.uint64(count)):
        bits = np.float32(one + abs(values[place])).view(np.int32)
        exponent = np.int32(bits - np.int32(_ROOT_OF_HALF)) >> np.int32(23)
        near_one = np.int32(bits - (exponent << np.int32(23))).view(np.float32)
        ratio = (near_one - one) / (near_one + one)
        square = ratio * ratio
        series = np.float32(2) + square * (np.float32(2 / 3) + square * np.float32(0.41))
        values[place] = np.float32(np.int32(exponent)) * np.float32(np.log(2)) + ratio * series
