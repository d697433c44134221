"""Adding the tasks' changes to the rows that they shared, in a fixed order, with hubs damped.

Tasks that all start from one copy of a hub each correct the same error, so their sum overshoots. A row's
exposure in a task is the weight of the pairs that it is in. Let s be the exposure times the learning rate and
the loss's curvature. One task removes the share s / (1 + s) of the error, and the tasks in turn would have removed
that share for Σs. So the sum of a row's changes is scaled by the second over the sum of the first: 1 for a rare
row, and 1/tasks for a hub.
"""

from typing import NamedTuple

import numpy as np

from nodefold.runtime import inline
from nodefold.runtime.buffers import LINE
from nodefold.runtime.jit import simd

# The loss's curvature for each unit of a pair's weight, where all of a row's pairs pull one way, as at a star's centre.
CURVATURE = 0.15
_AHEAD = 4  # A row is prefetched this many rows before it is used.


class Merges(NamedTuple):
    """The rows that several tasks touch. The first axis of each array is the round's."""

    counts: np.ndarray
    rows: np.ndarray
    bounds: np.ndarray  # The copies of row i are the matrix's rows from bounds[i] up to bounds[i + 1].
    factors: np.ndarray

    @classmethod
    def empty(cls, rounds: int, most: int) -> "Merges":
        shape = (rounds, most + 1)
        rows, bounds = np.zeros(shape, np.uint32), np.zeros(shape, np.uint32)
        return cls(np.zeros(rounds, np.int64), rows, bounds, np.zeros(shape, np.float32))


@inline
def removed_share(exposure: float, rate: float) -> np.float32:
    """Return the share of a row's error that steps of this total weight remove, over rate × curvature."""
    return np.float32(exposure) / (np.float32(1) + np.float32(CURVATURE * rate) * np.float32(exposure))


@inline
def damping(exposure: float, removed_apart: float, rate: float) -> np.float32:
    """Return the factor for a row's summed changes, from the sums of its exposures and of their `removed_share`."""
    return removed_share(exposure, rate) / np.float32(removed_apart)


@inline
def merge_part(matrix: np.ndarray, merges: Merges, number: int, part: int, parts: int) -> None:
    """Merge one of the equal parts of a round's shared rows."""
    width = matrix.shape[1]
    rows, bounds = merges.rows[number], merges.bounds[number]
    stop = merges.counts[number] * (part + 1) // parts
    for at in range(merges.counts[number] * part // parts, stop):
        row, coming = rows[at] * width, rows[min(at + _AHEAD, stop - 1)] * width
        first, end = bounds[at] * width, bounds[at + 1] * width
        factor = merges.factors[number, at]
        for column in range(0, width, LINE):
            simd.prefetch_to_write(matrix, coming + column)
            before = simd.load(matrix, row + column, LINE)
            change = simd.full(0, LINE)
            copy = first + column
            while copy < end:
                simd.prefetch(matrix, copy + 2 * _AHEAD * width)
                change += simd.load(matrix, copy, LINE) - before
                copy += width
            simd.store(matrix, row + column, before + factor * change)
