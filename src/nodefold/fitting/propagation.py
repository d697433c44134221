"""ProNE's spectral propagation, which improves any embedding."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from nodefold.engines.linalg import Backend, Deferred, Operator, Tall, chebyshev_series, principal_axes
from nodefold.engines.linalg.projection import projection
from nodefold.engines.linalg.sparse import Csr, row_sums
from nodefold.fitting.configured import Configured
from nodefold.runtime.parameters import param

_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Propagation:
    """The parameters of the filter, which ProNE, NetMF and `enhance` share."""

    mu: float = param(
        0.2,
        "The Laplacian eigenvalue at the centre of the band-pass filter (μ in the paper).",
        low=0,
        high=2,
        paper=0.1,
    )
    theta: float = param(0.5, "The sharpness of the filter (θ in the paper).", above=0, high=30)
    order: int = param(
        10, "The number of terms in the filter's Chebyshev series; 1 skips propagation.", low=1, high=1000
    )

    @staticmethod
    def check(parameters: Configured, is_applied: bool, otherwise: str) -> None:
        """Refuse values of the filter's parameters that would be ignored."""
        if not is_applied:
            parameters.refuse_ignored(["mu", "theta", "order"], otherwise)
        if parameters.group(Propagation).order == 1:
            parameters.refuse_ignored(["mu", "theta"], "At order 1 there is no propagation.")

    def series(self) -> list[float]:
        """Return 1 − filter(L) as a short series in I − L.

        At the defaults, degree 4 is within the tolerance of the paper's degree 18.
        """
        bessel = chebyshev_series(lambda x: np.exp(-self.theta * x))[: self.order]
        series = chebyshev_series(
            lambda p: 1 - chebyshev.chebval((1 - p - self.mu) ** 2 / 2 - 1, bessel), _TOLERANCE
        )
        return (series / np.abs(series).max()).tolist()

    def apply(self, ops: Backend, adjacency: Csr, x: Tall) -> Deferred:
        """Return unit(U√Σ) of Â(x − filter(L) x), for Â = A + I."""
        if self.order == 1 or not x.shape[1]:
            return Deferred.of(x)
        walk = Operator(adjacency, rows=1 / (row_sums(adjacency) + 1), loops=True)
        x = ops.filter(ops.prepare(walk), self.series(), x)
        x = ops.product(ops.prepare(Operator(adjacency, loops=True)), x)
        values, axes = principal_axes(ops, x, x.shape[1])
        return projection([x], axes / np.sqrt(values), length=1)
