"""The k×k system that each block solves: one matrix that all share, less a part of the block's own."""

from functools import cached_property
from typing import Any

import numpy as np

from nodefold.engines.linalg.sparse import Csr, without_empty_columns
from nodefold.methods.sepne.proximity import gram_of, is_dense

_LOCAL_SHARE = 0.8  # Of the landmarks. If a block is next to more, solving afresh is quicker.
_HIGHEST_CONDITION = 1e7  # An update of the inverse may square it, and must stay accurate in float64.


class System:
    """(shared + ηI − λN'N) E = right, for any N of a block, where shared − λN'N is positive semi-definite."""

    def __init__(self, shared: np.ndarray, right: np.ndarray, weight: float, ridge: float) -> None:
        self._matrix = shared + ridge * np.eye(len(shared))
        self._right = right
        self._weight = weight
        self._stable = np.linalg.norm(self._matrix, 1) < _HIGHEST_CONDITION * ridge

    def solve(self, own: Any) -> np.ndarray:
        """Return E for N = `own`. In a large graph a block is next to few landmarks, and pays only for those."""
        if self._stable and not isinstance(own, np.ndarray) and not is_dense(own):
            own_columns, used = without_empty_columns(own.tocsr())
            if len(used) <= _LOCAL_SHARE * len(self._matrix):
                return self._updated(self._weight * (own_columns.T @ own_columns).tocsr(), used)
        return np.linalg.solve(self._matrix - self._weight * gram_of(own), self._right)

    def _updated(self, change: Csr, used: np.ndarray) -> np.ndarray:
        """Apply Woodbury's identity, for a `change` to the rows and columns that are `used`."""
        inverse, solution = self._unchanged
        rows = inverse.take(used, axis=0)
        change = change.toarray() if is_dense(change) else change
        matrix = -change @ rows.take(used, axis=1)
        matrix.flat[:: len(used) + 1] += 1
        return solution + rows.T @ np.linalg.solve(matrix, change @ solution[used])

    @cached_property
    def _unchanged(self) -> tuple[np.ndarray, np.ndarray]:
        inverse = np.linalg.inv(self._matrix)
        return inverse, inverse @ self._right
