"""ProNE (Zhang, Dong, Wang, Tang and Ding, IJCAI 2019)."""

from functools import partial

import numpy as np

from nodefold.engines.linalg import Backend, Tall, randomized_svd, sketch_width, unit_rows
from nodefold.engines.linalg.sparse import Csr, row_sums, scaled
from nodefold.fitting.estimator import estimator
from nodefold.fitting.factorising import Streaming
from nodefold.fitting.propagation import Propagating
from nodefold.runtime import parallel_map
from nodefold.runtime.parameters import param
from nodefold.runtime.random import stream


@estimator
class ProNE(Propagating, Streaming):
    """A sparse factorisation, then spectral propagation.

    The first stage is R = unit(U√Σ) from the randomized SVD of F, where on each edge
    F_ij = ln P_ij − ln(λ q_j), P = D⁻¹A and q_j ∝ (Σ_i P_ij)^α. The second filters R over the graph.
    Weights are used; self-loops and direction are dropped.

    >>> ring = [(node, (node + 1) % 20) for node in range(20)]
    >>> ProNE(dimensions=4).fit_transform(ring).shape
    (20, 4)
    """

    name = "prone"

    negative_exponent: float = param(
        0.75, "α, the power of a node's share as a negative.", low=-1.5, high=1.5
    )
    negative_ratio: float = param(1.0, "λ, negatives per edge.", above=0)
    iterations: int = param(5, "Power iterations of the randomized SVD.", low=0, high=1000)
    propagate: bool = param(True, "Run the second stage. Without it the output is the factorisation.")

    def _factorise(self, ops: Backend, adjacency: Csr) -> Tall:
        f, f_transposed = map(
            ops.operator, shifted_log(adjacency, self.negative_exponent, self.negative_ratio)
        )
        n = adjacency.shape[0]
        return randomized_svd(
            ops,
            partial(ops.product, f),
            partial(ops.product, f_transposed),
            ops.random(n, sketch_width(self.dimensions, n), stream(self.seed)),
            self.dimensions,
            self.iterations,
        )[0]

    def _finish(self, ops: Backend, adjacency: Csr, factor: list[Tall]) -> Tall:
        if not self.propagate:
            return unit_rows(ops, factor.pop())
        return self._propagate(ops, adjacency, unit_rows(ops, factor.pop()))

    def _products(self, nodes: int) -> float:
        return 2 * self.iterations + 2 + self.propagate * len(self._series())


def shifted_log(adjacency: Csr, exponent: float, ratio: float) -> tuple[Csr, Csr]:
    """Return F and F'. A is symmetric, so F' has the same entries with the two ends' terms swapped."""
    degrees = row_sums(adjacency)
    shares = (adjacency @ (1 / degrees).astype(np.float32)).astype(np.float64) ** exponent
    of_source, of_target = 1 / degrees, shares.sum() / shares

    def logarithm(terms: tuple[np.ndarray, np.ndarray]) -> Csr:
        matrix = scaled(adjacency, *terms)
        np.log(np.clip(matrix.data, 1e-37, 1e37, out=matrix.data), out=matrix.data)
        matrix.data -= np.float32(np.log(ratio))
        return matrix

    f, transposed = parallel_map(logarithm, [(of_source, of_target), (of_target, of_source)])
    return f, transposed
