"""Embeddings that are eigenvectors: Laplacian eigenmaps and AROPE."""

from collections.abc import Sequence

import numpy as np

from nodefold.engines.linalg import Backend, Tall
from nodefold.engines.linalg.eigen import eigenpairs
from nodefold.engines.linalg.sparse import Csr, row_sums, scaled, spectral_radius
from nodefold.fitting.adjacency import FOR_RAW_WEIGHTS, components_of
from nodefold.fitting.estimator import estimator
from nodefold.fitting.factorising import Factorisation
from nodefold.runtime.parameters import order_weights, param, redeclared
from nodefold.runtime.random import stream

_ROUGH_WEIGHT = 0.1


def count_components(adjacency: Csr) -> int:
    """Return the number of components: each has a trivial eigenvalue 1 in the normalised adjacency."""
    return int(components_of(adjacency).max()) + 1


@estimator
class ByEigenpairs(Factorisation):
    _tall_matrices = 4

    dimensions: int = redeclared(Factorisation, "dimensions", low=1)
    iterations: int = param(100, "The most sparse products to spend on the eigenpairs.", low=3, high=100_000)

    def _products(self, nodes: int) -> float:
        return self.iterations


@estimator
class Spectral(ByEigenpairs):
    """Laplacian eigenmaps (Belkin and Niyogi, 2003): D^−½ times the normalised Laplacian's lowest non-trivial
    eigenvectors, scaled so that rows have a length of about 1.

    >>> Spectral(dimensions=2).fit_transform([(node, (node + 1) % 20) for node in range(20)]).shape
    (20, 2)
    """

    name = "spectral"

    def _factorise(self, ops: Backend, adjacency: Csr) -> Tall:
        roots = np.sqrt(row_sums(adjacency))
        step = ops.operator(scaled(adjacency, 1 / roots, 1 / roots))
        values, vectors = eigenpairs(ops, step, self.dimensions + 1, stream(self.seed), self.iterations)
        # Each component has an eigenvalue 1. Only their mix √D is trivial; the others tell them apart.
        ones, rotation = min(count_components(adjacency), len(values)), np.eye(len(values))
        rotation[:ones, :ones] = np.linalg.qr(ops.gram(vectors, ops.tall(roots[:, None]))[:ones], "complete")[
            0
        ]
        # An eigenvector whose value is not positive makes neighbours no more alike than other nodes. Small or
        # dense graphs have many of those, and at full weight they would put all nodes equally far apart.
        rotation *= np.where(values > 1e-4, 1, _ROUGH_WEIGHT)
        vectors = ops.times(vectors, rotation[:, 1:])
        scale = np.linalg.norm(roots) / roots / np.sqrt(len(values) - 1)
        return ops.map_rows(lambda xp, block, factor: block * factor, vectors, scale)


@estimator
class AROPE(ByEigenpairs):
    """AROPE (Zhang, Cui, Wang, Pei, Yao and Zhu, KDD 2018): X√|F| for the eigenpairs (X, l) of A whose
    F = Σ w_i l^i is largest in size. A is first divided by its spectral radius.

    >>> AROPE(dimensions=4).fit_transform([(node, (node + 1) % 20) for node in range(20)]).shape
    (20, 4)
    """

    name = "arope"
    _level_limits = FOR_RAW_WEIGHTS

    order_weights: Sequence[float] = param((1, 1, 1), "The weights w of A, A², A³ and so on.", low=0)

    def _factorise(self, ops: Backend, adjacency: Csr) -> Tall:
        weights = order_weights(self.order_weights)
        step = ops.operator(adjacency / np.float32(spectral_radius(adjacency)))
        # F can favour a positive eigenvalue over a negative one of larger size, so more are needed than kept.
        rank = self.dimensions if len(weights) == 1 else self.dimensions * 3 // 2 + 1
        values, vectors = eigenpairs(ops, step, rank, stream(self.seed), self.iterations, by_size=True)
        sizes = np.abs(np.polynomial.polynomial.polyval(values, [0, *weights]))
        best = np.argsort(-sizes, kind="stable")[: self.dimensions]
        best = best[sizes[best] > 1e-5 * sizes.max()]
        return ops.times(vectors, np.diag(np.sqrt(sizes * adjacency.shape[0] / sizes[best].sum()))[:, best])
