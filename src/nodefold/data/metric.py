"""How two nodes' vectors give the score of an edge between them."""

from typing import Literal

import numpy as np

from nodefold.runtime import blocks

Metric = Literal["cosine", "dot", "source_target"]

METRIC_NAMES = {
    "cosine": "cosine",
    "dot": "dot product",
    "source_target": "the product of a source half and a target half",
}
_BLOCK_ROWS = 2**14


def infer_source_width(vectors: np.ndarray) -> int:
    """Return where the source half ends, in vectors that do not record it.

    The halves share the columns that are in use, which at a low rank are not all. In HOPE files of version 0.1.0,
    the rows of tiny components fill every column even so. The other rows then end earlier, and their two halves
    have the same sums of squares, column by column.
    """
    parts = blocks(len(vectors), _BLOCK_ROWS)
    columns = np.arange(1, vectors.shape[1] + 1, dtype=np.int32)
    ends = np.concatenate([[0], *(((vectors[part] != 0) * columns).max(axis=1, initial=0) for part in parts)])
    used = int(ends.max())
    shorter = int(ends[ends < used].max(initial=0))
    if shorter and shorter % 2 == 0:
        squares = sum(
            np.square(vectors[part, :shorter][ends[1:][part] <= shorter]).sum(axis=0) for part in parts
        )
        source, target = np.reshape(squares, (2, -1))
        if np.allclose(source, target, rtol=1e-2, atol=0):
            used = shorter
    return max(1, (used + 1) // 2)
