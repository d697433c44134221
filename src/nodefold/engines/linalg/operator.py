"""A sparse matrix described by how it is made from a graph's own, so that a backend decides when to form it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nodefold.engines.linalg.sparse import Csr, plus_identity, reciprocal, row_sums, scaled


@dataclass(frozen=True)
class Portable:
    """A function of an operator's entries that takes an array namespace first, so that a GPU can run it."""

    on_any: Callable[[Any, Any], Any]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self.on_any(np, values)


@dataclass(frozen=True, eq=False)
class Operator:
    """The matrix that has function(rows[i] · pattern[i, j] · columns[j]) wherever `pattern` has an entry.

    The operators of one fit share the pattern's indices. `function` takes float32 values, and may overwrite them.
    With `loops`, I is first added to the pattern. Without `columns` and `function`, an operator needs no values
    of its own.

    >>> from scipy.sparse import csr_array
    >>> Operator.walk(csr_array([[0, 1, 3], [1, 0, 0], [3, 0, 0]], dtype="f4")).formed().toarray()[0].tolist()
    [0.0, 0.25, 0.75]
    """

    pattern: Csr
    rows: np.ndarray | None = None
    columns: np.ndarray | None = None
    function: Callable[[np.ndarray], np.ndarray] | None = None
    loops: bool = False

    @classmethod
    def walk(cls, adjacency: Csr) -> "Operator":
        """Return P = D⁻¹A, the transition matrix of a random walk."""
        return cls(adjacency, rows=reciprocal(row_sums(adjacency)))

    @property
    def changes_entries(self) -> bool:
        """Whether it takes more than scaling the rows of a product with the pattern."""
        return self.columns is not None or self.function is not None

    def formed(self) -> Csr:
        """Return the matrix, with values of its own unless they are the pattern's."""
        pattern = plus_identity(self.pattern) if self.loops else self.pattern
        if self.rows is None and not self.changes_entries:
            return pattern
        return scaled(pattern, self.rows, self.columns, self.function)
