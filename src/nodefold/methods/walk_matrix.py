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
    sketch_width,
)
from nodefold.engines.linalg.decompose import Factored, factored_svd
from nodefold.engines.linalg.operator import Portable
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
    basis, small, _ = factored_edges(ops, problem, negatives, rank, iterations, seed)
    return ops.times(basis, small)


def factored_edges(
    ops: Backend, problem: Problem, negatives: float, rank: int, iterations: int, seed: int
) -> Factored:
    """Return what `factorise_edges` does, with the last product left undone."""
    degrees = problem.degrees
    logs = Operator(
        problem.adjacency, degrees.sum() / negatives / degrees, 1 / degrees, Portable(log_above_one)
    )
    apply = partial(ops.product, ops.prepare(logs))
    draw = partial(ops.random, problem.keys, sketch_width(rank, problem.size), stream(seed))
    return factored_svd(ops, apply, apply, draw(itemsize=problem.itemsize), rank, iterations)
