"""A sparse matrix described by how it is made from a graph's own, so that a backend decides when to form it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nodefold.engines.linalg.sparse import Csr, reciprocal, row_sums, scaled, with_values


@dataclass(frozen=True, eq=False)
class Operator:
    """The matrix that has function(rows[i] · pattern[i, j] · columns[j]) wherever `pattern` has an entry.

    The operators of one fit share the pattern's indices. `function` takes float32 values, and may overwrite them.

    >>> from scipy.sparse import csr_array
    >>> Operator.walk(csr_array([[0, 1, 3], [1, 0, 0], [3, 0, 0]], dtype="f4")).formed().toarray()[0].tolist()
    [0.0, 0.25, 0.75]
    """

    pattern: Csr
    rows: np.ndarray | None = None
    columns: np.ndarray | None = None
    function: Callable[[np.ndarray], np.ndarray] | None = None

    @classmethod
    def walk(cls, adjacency: Csr) -> "Operator":
        """Return P = D⁻¹A, the transition matrix of a random walk."""
        return cls(adjacency, rows=reciprocal(row_sums(adjacency)))

    def formed(self) -> Csr:
        """Return the matrix, with values of its own unless they are the pattern's."""
        if self.rows is None and self.columns is None and self.function is None:
            return self.pattern
        matrix = scaled(self.pattern, self.rows, self.columns)
        return with_values(matrix, self.function(matrix.data)) if self.function else matrix
