"""Walker's alias tables, which draw from any discrete distribution in constant time."""

import numpy as np

from nodefold.runtime.jit.kernel import inline, kernel
from nodefold.runtime.pool import blocks, parallel_map
from nodefold.runtime.random import below

_CERTAIN = 2**32 - 1


def alias_tables(weights: np.ndarray, indptr: np.ndarray | None = None) -> np.ndarray:
    """Return a (threshold, alias) pair for each weight: one table, or one for each row of `indptr`."""
    bounds = np.array([0, len(weights)]) if indptr is None else indptr
    weights = weights.astype(np.float32, copy=False)
    tables = np.empty((len(weights), 2), np.uint32)
    tasks = [bounds[rows.start : rows.stop + 1] for rows in blocks(len(bounds) - 1, 2**12)]
    parallel_map(lambda task: _fill_tables(weights, task, tables), tasks)
    return tables


@inline
def draw(tables: np.ndarray, start: int, size: int, bits: np.uint64) -> int:
    """Return a position in the table that runs from `start`. With no tables, all are equally likely."""
    position = start + below(bits, size)
    if len(tables) and np.uint32(bits) > tables[position, 0]:
        position = start + tables[position, 1]
    return position


@kernel
def _fill_tables(weights: np.ndarray, bounds: np.ndarray, tables: np.ndarray) -> None:
    for row in range(len(bounds) - 1):
        start = bounds[row]
        size = bounds[row + 1] - bounds[row]
        total = 0.0
        for item in range(size):
            total += weights[start + item]
        # `stacks` holds two stacks: items under the mean from its front, and the others from its back.
        heights = np.empty(size)
        stacks = np.empty(size, np.int64)
        light = 0
        heavy = size
        for item in range(size):
            heights[item] = np.float64(weights[start + item]) * size / total
            tables[start + item, 0], tables[start + item, 1] = _CERTAIN, item
            if heights[item] < 1:
                stacks[light] = item
                light += 1
            else:
                heavy -= 1
                stacks[heavy] = item
        while light > 0 and heavy < size:
            short, tall = stacks[light - 1], stacks[heavy]
            tables[start + short, 0], tables[start + short, 1] = heights[short] * _CERTAIN, tall
            heights[tall] -= 1 - heights[short]
            if heights[tall] < 1:
                stacks[light - 1] = tall
                heavy += 1
            else:
                light -= 1
