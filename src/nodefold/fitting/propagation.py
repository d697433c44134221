"""ProNE's spectral propagation, which improves any embedding."""

from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from nodefold.engines.linalg import Backend, Tall, chebyshev_series, principal_axes, unit_rows
from nodefold.engines.linalg.sparse import Csr, plus_identity, row_normalised
from nodefold.fitting.estimator import Configured, estimator
from nodefold.runtime.parameters import param

FILTER_PARAMETERS = ("mu", "theta", "order")
_TOLERANCE = 1e-3


@estimator
class Propagating(Configured):
    """The filter's parameters, and the propagation that they define."""

    mu: float = param(0.2, "The centre of the band-pass filter on the Laplacian.", low=0, high=2, paper=0.1)
    theta: float = param(0.5, "The sharpness of the filter.", above=0, high=30)
    order: int = param(10, "Terms of the filter's Chebyshev series; 1 skips propagation.", low=1, high=1000)

    def resolved_params(self) -> dict[str, Any]:
        parameters = super().resolved_params()
        if not parameters.get("propagate", True):
            self._refuse_ignored(FILTER_PARAMETERS, "The filter is applied only with propagate.")
        if self.order == 1:
            self._refuse_ignored(["mu", "theta"], "At order 1 there is no propagation.")
        return parameters

    def _series(self) -> list[float]:
        """Return 1 − filter(L) as a short series in I − L.

        At the defaults, degree 4 is within the tolerance of the paper's degree 18.
        """
        bessel = chebyshev_series(lambda x: np.exp(-self.theta * x))[: self.order]
        series = chebyshev_series(
            lambda p: 1 - chebyshev.chebval((1 - p - self.mu) ** 2 / 2 - 1, bessel), _TOLERANCE
        )
        return (series / np.abs(series).max()).tolist()

    def _propagate(self, ops: Backend, adjacency: Csr, x: Tall) -> Tall:
        """Return unit(U√Σ) of Â(x − filter(L) x), for Â = A + I."""
        if self.order == 1:
            return x
        looped = plus_identity(adjacency)
        x = ops.filter(ops.operator(row_normalised(looped)), self._series(), x)
        x = ops.product(ops.operator(looped), x)
        values, axes = principal_axes(ops, x, x.shape[1])
        x = ops.times(x, axes / np.sqrt(values))
        return unit_rows(ops, x)
