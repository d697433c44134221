"""Telling the rows that a method fitted from those that `extend` added after them.

CSV and word2vec files lose an embedding's parameters but keep every bit of its numbers. So added rows are
rounded, by at most a part in a million, to numbers whose last bits are zero, and carry the record themselves.
"""

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.runtime import blocks

_LAST_BITS = np.uint32(0b1111)


def mark_as_added(vectors: np.ndarray) -> None:
    bits = vectors.view(np.uint32)
    bits += _LAST_BITS // 2
    bits &= ~_LAST_BITS


def fitted_rows(embedding: Embedding) -> int:
    """Return the number of rows before the added ones. If all are round, that says nothing, and all count."""
    if "fitted_rows" in embedding.parameters:
        return int(embedding.parameters["fitted_rows"])
    for part in reversed(blocks(len(embedding), 2**12)):
        if len(exact := np.flatnonzero((embedding.vectors[part].view(np.uint32) & _LAST_BITS).any(axis=1))):
            return part.start + int(exact[-1]) + 1
    return len(embedding)
