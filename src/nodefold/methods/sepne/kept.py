"""The vectors that a landmark method has given out, so that a node asked for again keeps its own."""

import numpy as np

from nodefold.engines.linalg.rows import unit_block
from nodefold.engines.linalg.sparse import Csr, csr
from nodefold.runtime import blocks, parallel_map

_LENGTH = 3.0  # Of every row. At 1, a classifier's usual regularisation costs it two or three points.
_BLOCK_ROWS = 2**11


class Kept:
    """A table that grows with the nodes embedded, not with the graph. Any other node reads as zeros."""

    def __init__(self, nodes: int, dimensions: int) -> None:
        self._slots = np.zeros(nodes, np.int32)  # Where the table has each node. Slot 0 is zeros.
        self._table = np.zeros((1, dimensions), np.float32)
        self._count = 1

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return self._table.take(self._slots[rows], axis=0)

    def lacking(self, rows: np.ndarray) -> np.ndarray:
        """Return those of `rows` that have no vector yet."""
        return rows[self._slots[rows] == 0]

    def sums(self, edges: Csr) -> np.ndarray:
        """Return the weighted sum of each row's neighbours."""
        return csr(edges.data, self._slots[edges.indices], edges.indptr, len(self._table)) @ self._table

    def reserve(self, more: int) -> None:
        """Make room for `more` nodes at once, which saves copying the table as they come."""
        if (end := self._count + more) > len(self._table):
            grown = np.zeros((min(2 * end, len(self._slots) + 1), self._table.shape[1]), np.float32)
            grown[: self._count] = self._table[: self._count]
            self._table = grown

    def add(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        """Keep the directions of new nodes' `vectors`, which may lack the last columns."""
        self.reserve(len(rows))
        start = self._count
        self._count += len(rows)
        out = self._table[start:, : vectors.shape[1]]
        parallel_map(
            lambda part: np.multiply(unit_block(np, vectors[part]), _LENGTH, out=out[part]),
            blocks(len(rows), _BLOCK_ROWS),
        )
        # Last, so that an interrupt leaves no node at zero.
        self._slots[rows] = np.arange(start, self._count)
