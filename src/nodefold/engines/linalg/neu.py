"""NEU (Yang, Sun, Liu and Tu, IJCAI 2017), which adds higher-order proximity to any embedding."""

import numpy as np
from numpy.polynomial import polynomial

from nodefold.engines.linalg import Backend, Operator, Tall
from nodefold.engines.linalg.filters import power_series
from nodefold.engines.linalg.sparse import Csr, reciprocal

SERIES = power_series(polynomial.polypow([1, 0.5, 0.25], 3).tolist())


def neu(ops: Backend, adjacency: Csr, x: Tall) -> Tall:
    """Apply x ← x + ½Px + ¼P²x three times, and then scale the columns to length 1."""
    x = ops.filter(ops.prepare(Operator.walk(adjacency)), SERIES, x)
    return ops.times(x, np.diag(reciprocal(np.sqrt(np.diag(ops.gram(x))))))
