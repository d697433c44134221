"""FastRP (Chen, Sultan, Tian, Chen and Skiena, CIKM 2019)."""

from collections.abc import Sequence

from nodefold.engines.linalg import Backend, Tall, unit_rows
from nodefold.engines.linalg.filters import power_series
from nodefold.engines.linalg.sparse import Csr, row_normalised, row_sums
from nodefold.fitting.estimator import estimator
from nodefold.fitting.factorising import Factorisation
from nodefold.runtime.parameters import order_weights, param
from nodefold.runtime.random import stream


@estimator
class FastRP(Factorisation):
    """unit(Σ w_i P^i D^β R) for a random matrix R.

    >>> FastRP(dimensions=4).fit_transform([(node, (node + 1) % 20) for node in range(20)]).shape
    (20, 4)
    """

    name = "fastrp"

    order_weights: Sequence[float] = param((1, 1, 7.8, 45), "The weights w of P, P², P³ and so on.", low=0)
    degree_exponent: float = param(
        -0.6, "β, the power of its degree that scales a node's row of R.", low=-2, high=2
    )

    def _factorise(self, ops: Backend, adjacency: Csr) -> Tall:
        n, scale = adjacency.shape[0], row_sums(adjacency) ** self.degree_exponent
        x = ops.random(n, min(n, self.dimensions), stream(self.seed))
        x = ops.map_rows(lambda xp, block, factor: block * factor, x, scale / scale.mean())
        series = power_series([0, *order_weights(self.order_weights)])
        x = ops.filter(ops.operator(row_normalised(adjacency)), series, x)
        return unit_rows(ops, x)

    def _products(self, nodes: int) -> float:
        return len(order_weights(self.order_weights))
