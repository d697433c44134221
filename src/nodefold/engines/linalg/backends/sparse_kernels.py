"""The compiled sparse product. Rows are float32 or bfloat16, and padded to 16 columns."""

import numpy as np

from nodefold.runtime import kernel
from nodefold.runtime.buffers import LINE
from nodefold.runtime.jit import panels, simd

_AHEAD = 16  # Edges between a row's prefetch and its use: enough to hide memory's latency.
# The widths that one pass over the edges can take. Each is compiled when it is first needed, so there are few.
_PANELS = (144, 128, 64, 16)
# Wide panels overflow AVX2's registers. That shows only when long rows are summed from a matrix that is in cache.
_PANELS_IN_REGISTERS = (80, 64, 16) if simd.REGISTER < LINE else _PANELS
_CACHED_BYTES, _LONG_ROW = 2**24, 12


def panels_of(x: np.ndarray, entries: int) -> list[tuple[int, tuple[int, ...]]]:
    """Cut x into panels for a product. Each is its first column, and a tuple with an item for every 16 columns."""
    is_bound_by_arithmetic = x.itemsize == 2 and x.nbytes < _CACHED_BYTES and entries > _LONG_ROW * len(x)
    widths = _PANELS_IN_REGISTERS if is_bound_by_arithmetic else _PANELS
    width = x.shape[1]
    cut, first = [], 0
    while first < width:
        # 128 columns take two passes as 64 and 64, but four if the first has 80.
        columns = next(each for each in widths if first + each <= width and (each, width) != (80, 128))
        cut.append((first, (0,) * (columns // LINE)))
        first += columns
    return cut


@kernel
def multiply_rows(
    matrix: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    x: np.ndarray,
    z: np.ndarray,
    out: np.ndarray,
    factors: tuple[float, float, float, float, float],
    panel: tuple[int, tuple[int, ...]],
    start: int,
    stop: int,
) -> None:
    """Set a panel of rows `start` to `stop` of `out` to a·S(M + loop·I)x + b·x + c·z + d·out.

    The factors are loop, a, b, c and d. The matrix is M's row pointers, indices and values, and the diagonal of S.
    A single value stands for all of M's, and a single scale for all of S's.
    """
    indptr, indices, values, scales = matrix
    loop, a, b, c, d = factors
    column, model = panel
    width = x.shape[1]
    last = np.uint64(len(indices) - 1)
    value_step, scale_step = np.uint64(len(values) > 1), np.uint64(len(scales) > 1)
    for row in range(np.uint64(start), np.uint64(stop)):
        total = panels.zeros(model)
        for edge in range(np.uint64(indptr[row]), np.uint64(indptr[row + np.uint64(1)])):
            coming = min(edge + np.uint64(_AHEAD), last)
            panels.prefetch(x, indices[coming] * width + column, total)
            total = panels.added(x, indices[edge] * width + column, total, values[edge * value_step])
        at = np.int64(row) * width + column
        scale = a * scales[row * scale_step]
        total = panels.scaled(total, scale)
        # A zero factor must not touch its matrix, which may hold anything.
        if loop != 0 or b != 0:
            total = panels.added(x, at, total, loop * scale + b)
        if c != 0:
            total = panels.added(z, at, total, c)
        if d != 0:
            total = panels.added(out, at, total, d)
        panels.store(out, at, total)
