"""GraRep (Cao, Lu and Xu, CIKM 2015)."""

from typing import Any

import numpy as np

from nodefold.data.graph import Graph
from nodefold.engines.linalg import Backend, Tall, principal_axes
from nodefold.engines.linalg.decompose import dense_svd
from nodefold.engines.linalg.rows import log_above_one, side_by_side, unit_part
from nodefold.engines.linalg.sparse import Csr, reciprocal, row_normalised
from nodefold.errors import InputError
from nodefold.fitting.estimator import estimator
from nodefold.fitting.factorising import Factorisation
from nodefold.runtime.parameters import param, shares
from nodefold.runtime.random import stream


@estimator
class GraRep(Factorisation):
    """For each s up to `order`, unit(U√Σ) of max(0, ln(n (P^s)_ij / Σ_l (P^s)_lj)), side by side.

    The powers are dense, so it needs 12n² bytes.

    >>> GraRep(dimensions=8).fit_transform([(node, (node + 1) % 20) for node in range(20)]).shape
    (20, 8)
    """

    name = "grarep"
    _remedy = "Its matrices are n×n. Use netmf or walklets, which take the same powers without them."

    order: int = param(4, "The highest power of P. The powers share the dimensions.", low=1, high=100)
    iterations: int = param(5, "Power iterations of the randomized SVD.", low=0, high=1000)

    def resolved_params(self) -> dict[str, Any]:
        parameters = super().resolved_params()
        if self.dimensions < self.order:
            raise InputError(f"order {self.order} needs at least as many dimensions.")
        return parameters

    def _factorise(self, ops: Backend, adjacency: Csr) -> Tall:
        n, step = adjacency.shape[0], row_normalised(adjacency)
        # The transposes are held, so that the sums to divide by belong to rows.
        backward, power = ops.operator(step.T.tocsr()), ops.tall(np.eye(n, dtype=np.float32))
        arrivals, parts = np.ones(n), []
        for rank in shares(self.dimensions, self.order):
            power, arrivals = ops.product(backward, power), arrivals @ step
            logs = ops.map_rows(
                lambda xp, block, by: log_above_one(xp, block * by), power, n * reciprocal(arrivals)
            )
            part = dense_svd(ops, logs, rank, self.iterations, stream(self.seed))
            parts.append(ops.tall(unit_part(ops.gather(part))) if part.shape[1] else part)
            del logs
        joined = side_by_side(ops, parts)
        return ops.times(joined, principal_axes(ops, joined, n)[1]) if joined.shape[1] > n else joined

    def _products(self, nodes: int) -> float:
        return self.order

    def _small_bytes(self, graph: Graph) -> float:
        return super()._small_bytes(graph) + 12 * int(self._factorised(graph.components()).sum()) ** 2
