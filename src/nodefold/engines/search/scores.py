"""The dot products of a block of rows with many others. Importing this loads Numba."""

import numpy as np

from nodefold.runtime import kernel
from nodefold.runtime.buffers import aligned_zeros
from nodefold.runtime.jit.simd import REGISTER, full, load, store

LANES = 64 if REGISTER == 16 else 16  # Rows that are scored together, in registers.


def panels_of(rows: np.ndarray) -> np.ndarray:
    """Return a multiple of `LANES` rows as (panel, dimension, lane)."""
    turned = rows.reshape(len(rows) // LANES, LANES, rows.shape[1]).transpose(0, 2, 1)
    panels = aligned_zeros(*rows.shape).reshape(turned.shape)
    panels[:] = turned
    return panels


@kernel
def multiply(block: np.ndarray, panels: np.ndarray, scores: np.ndarray) -> None:
    """Score every pair with its sum in the same order. BLAS rounds by position, so equal vectors would not tie."""
    dimensions = block.shape[1]
    width = scores.shape[1]
    for panel in range(len(panels)):
        for row in range(0, len(block), 4):
            first = second = third = fourth = full(0, LANES)
            for column in range(dimensions):
                lanes = load(panels, (panel * dimensions + column) * LANES, LANES)
                first += lanes * block[row, column]
                second += lanes * block[row + 1, column]
                third += lanes * block[row + 2, column]
                fourth += lanes * block[row + 3, column]
            place = row * width + panel * LANES
            store(scores, place, first)
            store(scores, place + width, second)
            store(scores, place + 2 * width, third)
            store(scores, place + 3 * width, fourth)
