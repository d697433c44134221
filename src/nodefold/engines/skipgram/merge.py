"""Adding the tasks' changes to the matrix, in a fixed order, with hubs damped.

Tasks that all start from one copy of a hub each correct the same error, so their sum overshoots. A row's
exposure in a task is the weight of the pairs that it is in. Let s be the exposure times the learning rate and
the loss's curvature. One task removes the share 1 − e^−s of the error, and the tasks in turn would have removed
1 − e^−Σs. So the sum of a row's changes is scaled by (1 − e^−Σs) / Σ(1 − e^−s): 1 for a rare row, 1/tasks for a hub.
"""

import math

import numpy as np

from nodefold.engines.skipgram.task import Copies
from nodefold.runtime import kernel
from nodefold.runtime.buffers import LINE
from nodefold.runtime.jit import simd

NONE = -1
_AHEAD = 12


@kernel
def merge_part(
    matrix: np.ndarray, copies: Copies, tasks: int, stiffness: float, heads: np.ndarray, part: int
) -> None:
    """Merge one part of the matrix's rows. `heads` has an entry for each row, NONE before and after."""
    width = matrix.shape[1]
    capacity = copies.rows.shape[1]
    total = 0
    for task in range(tasks):
        total += copies.part_starts[task, part + 1] - copies.part_starts[task, part]
    # Each row's copies are chained: `heads` has its last, and `earlier` the one before each.
    earlier = np.empty(total, np.int32)
    offsets = np.empty(total, np.int64)
    exposure = np.empty(total, np.float32)
    rows = np.empty(total, np.int64)
    distinct = 0
    link = 0
    for task in range(tasks):
        end = copies.part_starts[task, part + 1]
        for at in range(copies.part_starts[task, part], end):
            simd.prefetch(heads, copies.rows[task, copies.by_part[task, min(at + _AHEAD, end - 1)]])
            slot = copies.by_part[task, at]
            row = rows[distinct] = copies.rows[task, slot]
            distinct += heads[row] == NONE
            earlier[link], heads[row] = heads[row], link
            offsets[link] = (task * capacity + slot) * width
            exposure[link] = copies.exposure[task, slot]
            link += 1
    for at in range(distinct):
        coming = rows[min(at + _AHEAD, distinct - 1)]
        simd.prefetch(heads, rows[min(at + 4 * _AHEAD, distinct - 1)])
        link = heads[coming]
        while link != NONE:
            for column in range(0, width, LINE):
                simd.prefetch(copies.values, offsets[link] + column)
            link = earlier[link]
        for column in range(0, width, LINE):
            simd.prefetch(matrix, coming * width + column)
        head = heads[rows[at]]
        start = rows[at] * width
        damping = 1.0
        if earlier[head] != NONE:
            apart = 0.0
            together = 1.0
            link = head
            while link != NONE:
                left = math.exp(-stiffness * exposure[link])
                apart = apart + 1 - left
                together = together * left
                link = earlier[link]
            damping = (1 - together) / apart if apart > 1e-9 else 1.0
        for column in range(0, width, LINE):
            before = simd.load(matrix, start + column, LINE)
            change = simd.full(0, LINE)
            link = head
            while link != NONE:
                change += simd.load(copies.values, offsets[link] + column, LINE) - before
                link = earlier[link]
            simd.store(matrix, start + column, before + damping * change)
        heads[rows[at]] = NONE
