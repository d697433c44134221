"""A list of nodes for each of some queries."""

from typing import NamedTuple

import numpy as np

from nodefold.engines.linalg.sparse import Csr


class Lists(NamedTuple):
    """The list of query i is ``nodes[starts[i]:starts[i + 1]]``."""

    starts: np.ndarray
    nodes: np.ndarray

    @classmethod
    def empty(cls, n_queries: int) -> "Lists":
        return cls(np.zeros(n_queries + 1, np.int64), np.empty(0, np.int32))

    @classmethod
    def of(cls, matrix: Csr) -> "Lists":
        """Return the columns that each row of a matrix has."""
        return cls(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False))

    @classmethod
    def from_keys(cls, keys: np.ndarray, n_nodes: int, n_queries: int) -> "Lists":
        """Return the lists whose `keys` these are. They must be ascending."""
        return cls(
            np.searchsorted(keys, n_nodes * np.arange(n_queries + 1)), (keys % n_nodes).astype(np.int32)
        )

    @property
    def sizes(self) -> np.ndarray:
        return self.starts[1:] - self.starts[:-1]

    def owners(self) -> np.ndarray:
        """Return the query of each entry."""
        return np.arange(len(self.starts) - 1).repeat(self.sizes)

    def keys(self, n_nodes: int) -> np.ndarray:
        """Return an integer for each pair of a query and a node."""
        return self.owners() * n_nodes + self.nodes

    def part(self, queries: slice) -> "Lists":
        starts = self.starts[queries.start : queries.stop + 1]
        return Lists(starts - starts[0], self.nodes[starts[0] : starts[-1]])
