"""Operations on each row of a tall matrix."""

from typing import Any

import numpy as np

from nodefold.engines.linalg.backend import Backend, Tall

SHORTEST = 1e-17  # A shorter row's squares underflow in float32.


def unit_rows(ops: Backend, x: Tall) -> Tall:
    """Scale each row to length 1. A zero row stays zero."""
    return ops.map_rows(unit_block, x, itemsize=x.itemsize)


def unit_block(xp: Any, block: Any, shortest: float = 0.0, length: float = 1.0) -> Any:
    """Scale each row of an ordinary array to `length`, or to zero if it is no longer than `shortest`."""
    lengths = _lengths(xp, block)
    return block * ((lengths > max(shortest, SHORTEST)) / (lengths / length + SHORTEST / 1e8))


def unit_part(part: np.ndarray) -> np.ndarray:
    """Scale one of the parts that make up a method's vectors, so that each part weighs the same.

    Rows get length 1. A single column would keep only its signs, so it gets a mean square of 1 instead.
    """
    if part.shape[1] > 1:
        return unit_block(np, part)
    return part / np.float32(max(np.sqrt(np.mean(np.square(part, dtype=np.float64))), SHORTEST))


def row_lengths(ops: Backend, x: Tall) -> np.ndarray:
    """Return the length of each row."""
    return ops.gather(ops.map_rows(_lengths, x))[:, 0]


def _lengths(xp: Any, block: Any) -> Any:
    return xp.sqrt(xp.linalg.vecdot(block, block))[:, None]


def side_by_side(ops: Backend, parts: list[Tall]) -> Tall:
    """Join the columns of several matrices."""
    return ops.map_rows(lambda xp, *blocks: xp.concat(blocks, axis=1), *parts)


def log_above_one(xp: Any, block: Any) -> Any:
    """Return ln max(1, x) of each value of an ordinary array. What is 1 but for rounding gives 0."""
    return xp.log(xp.clip(block, 1, None)) * (block > 1 + 1e-5)
