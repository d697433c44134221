"""HOPE (Ou, Cui, Pei, Zhang and Zhu, KDD 2016)."""

import math
from functools import partial
from typing import Any

import numpy as np

from nodefold.embedding import Embedding
from nodefold.graph import Graph
from nodefold.linalg import Backend, Tall, chebyshev_series, randomized_svd, sketch_width
from nodefold.linalg.filters import power_series
from nodefold.linalg.rows import unit_block
from nodefold.linalg.sparse import Csr, spectral_radius
from nodefold.methods.adjacency import FOR_RAW_WEIGHTS
from nodefold.methods.estimator import estimator
from nodefold.methods.factorisation import Factorisation
from nodefold.methods.parameters import param
from nodefold.runtime import blocks
from nodefold.runtime.random import stream

_BLOCK = 2**12
_TOLERANCE = 1e-4


@estimator
class HOPE(Factorisation):
    """The SVD of the Katz matrix (I − βA)⁻¹βA ≈ UΣV', which follows direction.

    The output is U√Σ beside V√Σ. After `fit`, `source_` and `target_` are the two halves, and
    `source_[i] @ target_[j]` is proportional to the proximity from i to j. At an odd width the last column is zero.

    >>> HOPE(dimensions=4).fit([(node, (node + 1) % 20) for node in range(20)]).source_.vectors.shape
    (20, 2)
    """

    name = "hope"
    _follows_direction = True
    _tall_matrices = 2
    _level_limits = FOR_RAW_WEIGHTS

    decay: float = param(0.5, "β times the spectral radius of A.", above=0, high=0.85)
    iterations: int = param(5, "Power iterations of the randomized SVD.", low=0, high=1000)

    def _embed(self, graph: Graph) -> np.ndarray:
        self._split = self.dimensions // 2  # The width of each half, which is less if the rank is.
        return super()._embed(graph)

    def _factorise(self, ops: Backend, adjacency: Csr) -> Tall:
        n, rank = adjacency.shape[0], self.dimensions // 2
        # Without cycles the radius is 0, and the longest paths would drown all others.
        step = adjacency / np.float32(max(spectral_radius(adjacency), adjacency.sum() / n))
        katz, transposed = (
            partial(ops.filter, ops.operator(m), self._series()) for m in (step, step.T.tocsr())
        )
        start = ops.random(n, sketch_width(rank, n), stream(self.seed))
        source, values = randomized_svd(ops, katz, transposed, start, rank, self.iterations)
        scale = math.sqrt(n / values.sum() / 2)
        target = ops.times(transposed(source), np.diag(scale / values))
        self._split = len(values)
        return ops.map_rows(lambda xp, left, right: xp.concat([scale * left, right], axis=1), source, target)

    def _series(self) -> list[float]:
        if self._directed:  # The eigenvalues are complex, where a Chebyshev series may not be cut short.
            terms = math.ceil(math.log(_TOLERANCE, self.decay))
            return power_series([0, *self.decay ** np.arange(terms)])
        return chebyshev_series(lambda x: x / (1 - self.decay * x), _TOLERANCE).tolist()

    def _products(self, nodes: int) -> float:
        return (2 * self.iterations + 3) * (len(self._series()) - 1)

    def _complete(self, ops: Backend, graph: Graph, adjacency: Csr, vectors: np.ndarray) -> np.ndarray:
        """Give a component that was not factorised the same vector in both halves, so that they multiply."""
        apart = super()._complete(ops, graph, adjacency, vectors)
        if len(apart):
            half, rank, parts = self.dimensions // 2, self._split, blocks(len(apart), _BLOCK)
            is_last_used = any(vectors[apart[part], -half:].any() for part in parts)
            both = np.empty((len(apart), half), np.float32)
            for part in parts:
                rows = vectors[apart[part]]
                units = unit_block(np, rows[:, -half:] if is_last_used else rows[:, :half])
                both[part] = units * np.linalg.norm(rows, axis=1)[:, None] / 2**0.5
            # The factorised halves move apart, to make room.
            vectors[:, half : half + rank] = vectors[:, rank : 2 * rank]
            vectors[:, rank:half] = 0
            vectors[apart] = 0
            vectors[apart, :half] = vectors[apart, half : 2 * half] = both
            self._split = half
        return apart

    def _store(self, ids: np.ndarray, vectors: np.ndarray, reading: dict[str, Any], **chosen: Any) -> None:
        super()._store(ids, vectors, reading, **chosen)
        split = self.__dict__.pop("_split")
        self.source_, self.target_ = (
            Embedding(ids, half, self.name, self.embedding_.parameters, reading=reading)
            for half in (vectors[:, :split], vectors[:, split : 2 * split])
        )
