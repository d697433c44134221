"""Adding the tasks' changes to the table, in a fixed order, with hubs damped.

Tasks that all start from one copy of a hub each correct the same error, so their sum overshoots. If a task
with exposure s removes the share 1 − e^−s of that error, the tasks in turn would have removed 1 − e^−Σs.
The sum of a row's changes is scaled by the ratio of the two: 1 for a rare row, 1/tasks for a hub.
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
    table: np.ndarray, copies: Copies, tasks: int, stiffness: float, heads: np.ndarray, part: int
) -> None:
    """Merge one part of the table's rows. `heads` has an entry for each row, NONE before and after."""
    width, capacity, total = table.shape[1], copies.rows.shape[1], 0
    for task in range(tasks):
        total += copies.part_starts[task, part + 1] - copies.part_starts[task, part]
    # Each row's copies are chained: `heads` has its last, and `earlier` the one before each.
    earlier, offsets = np.empty(total, np.int32), np.empty(total, np.int64)
    exposure = np.empty(total, np.float32)
    rows, distinct, link = np.empty(total, np.int64), 0, 0
    for task in range(tasks):
        end = copies.part_starts[task, part + 1]
        for at in range(copies.part_starts[task, part], end):
            simd.prefetch(heads, copies.rows[task, copies.by_part[task, min(at + _AHEAD, end - 1)]])
            slot = copies.by_part[task, at]
            row = rows[distinct] = copies.rows[task, slot]
            distinct += heads[row] == NONE
            earlier[link], heads[row] = heads[row], link
            offsets[link], exposure[link] = (task * capacity + slot) * width, copies.exposure[task, slot]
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
            simd.prefetch(table, coming * width + column)
        head, start, damping = heads[rows[at]], rows[at] * width, 1.0
        if earlier[head] != NONE:
            apart, together, link = 0.0, 1.0, head
            while link != NONE:
                left = math.exp(-stiffness * exposure[link])
                apart, together, link = apart + 1 - left, together * left, earlier[link]
            damping = (1 - together) / apart if apart > 1e-9 else 1.0
        for column in range(0, width, LINE):
            before, change, link = simd.load(table, start + column, LINE), simd.full(0, LINE), head
            while link != NONE:
                change += simd.load(copies.values, offsets[link] + column, LINE) - before
                link = earlier[link]
            simd.store(table, start + column, before + damping * change)
        heads[rows[at]] = NONE
