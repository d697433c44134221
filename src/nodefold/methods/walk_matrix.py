"""The matrix that DeepWalk factorises implicitly, in the forms that NetMF and the default method need."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebval

from nodefold.engines.linalg import (
    Backend,
    Operator,
    Prepared,
    Tall,
    chebyshev_series,
    randomized_svd,
    sketch_width,
)
from nodefold.engines.linalg.rows import log_above_one
from nodefold.fitting.problem import Problem
from nodefold.runtime import blocks
from nodefold.runtime.random import stream

SLAB = 128  # Columns that are diffused at a time, which keeps their rows in cache.


def window_series(window: int, tolerance: float = 1e-12) -> list[float]:
    """Return the Chebyshev series of the mean of x, x² and so on to the power `window`."""
    series = chebyshev_series(np.polynomial.Polynomial([0] + [1 / window] * window), tolerance)
    series[0] -= chebval(0, series)  # A cut series has a constant term, which would set twin nodes apart.
    return series.tolist()


def pooled_columns(
    ops: Backend,
    walk: Prepared,
    series: list[float],
    pools: np.ndarray,
    lifts: np.ndarray,
    finish: Callable[[Any, Any], Any],
) -> list[Tall]:
    """Return, in slabs, finish(series(walk) · X), where row i of X has only `lifts[i]`, in column `pools[i]`."""
    slabs = []
    for slab in blocks(int(pools.max()) + 1, SLAB):
        numbers = np.arange(slab.start, slab.stop, dtype=np.float32)
        x = ops.map_rows(lambda xp, pool, lift, own=numbers: (pool == xp.asarray(own)) * lift, pools, lifts)
        x = ops.filter(walk, series, x)
        slabs.append(ops.map_rows(finish, x))
        del x
    return slabs


def factorise_edges(
    ops: Backend, problem: Problem, negatives: float, rank: int, iterations: int, seed: int
) -> Tall:
    """Return U√Σ of the matrix for window 1, which is non-zero only on edges."""
    n = problem.size
    degrees = problem.degrees
    logs = Operator(
        problem.adjacency, degrees.sum() / negatives / degrees, 1 / degrees, partial(log_above_one, np)
    )
    apply = partial(ops.product, ops.prepare(logs))
    return randomized_svd(
        ops, apply, apply, ops.random(n, sketch_width(rank, n), stream(seed)), rank, iterations
    )[0]
