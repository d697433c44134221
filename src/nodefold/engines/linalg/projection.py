"""A product with a small matrix, fused with the steps on each row that usually surround it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nodefold.engines.linalg.backend import Deferred, Tall
from nodefold.engines.linalg.rows import unit_block


@dataclass(frozen=True, eq=False)
class Projection:
    """The block function [parts] · small − shift, which needs no matrix as wide as all the parts.

    It states the arithmetic for any backend. Those on the processor run it as one kernel if the parts are 16-bit.
    """

    pieces: list[np.ndarray]  # The rows of the small matrix that belong to each part.
    shift: np.ndarray
    takes_logs: bool  # Whether each value x of the parts first becomes ln(1 + |x|).
    length: float  # The length that rows are scaled to at the end, or 0 to leave them.
    shortest: float  # A row no longer than this becomes zero instead.

    def __call__(self, xp: Any, *blocks: Any) -> Any:
        terms = (
            (log_of_one_plus(xp, block) if self.takes_logs else block) @ xp.asarray(piece)
            for block, piece in zip(blocks, self.pieces, strict=True)
        )
        total = next(terms)
        for term in terms:
            total += term
        if self.shift.any():
            total -= xp.asarray(self.shift)
        return unit_block(xp, total, self.shortest, self.length) if self.length else total


def projection(
    parts: list[Tall],
    small: np.ndarray,
    *,
    shift: np.ndarray | None = None,
    takes_logs: bool = False,
    length: float = 0.0,
    shortest: float = 0.0,
) -> Deferred:
    """Return a `Projection` of these parts."""
    cuts = np.cumsum([part.shape[1] for part in parts])[:-1]
    pieces = np.split(np.ascontiguousarray(small, np.float32), cuts)
    shift = (np.zeros(small.shape[1]) if shift is None else shift).astype(np.float32)
    return Deferred(Projection(pieces, shift, takes_logs, length, shortest), tuple(parts), small.shape[1])


def log_of_one_plus(xp: Any, block: Any) -> Any:
    """Return ln(1 + |x|) of each value of an ordinary array."""
    values = xp.abs(block)
    values += 1
    return xp.log(values, out=values)
