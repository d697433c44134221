"""AROPE (Zhang, Cui, Wang, Pei, Yao and Zhu, KDD 2018)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nodefold.engines.linalg import Operator, Tall
from nodefold.engines.linalg.eigen import eigenpairs
from nodefold.engines.linalg.sparse import spectral_radius
from nodefold.fitting.abilities import FACTORISATION
from nodefold.fitting.adjacency import FOR_RAW_WEIGHTS
from nodefold.fitting.components import without_missed
from nodefold.fitting.configured import declared
from nodefold.fitting.estimator import Estimator
from nodefold.fitting.factorising import begin, factorisation
from nodefold.fitting.problem import Problem
from nodefold.fitting.session import Session
from nodefold.methods.baselines.spectral import Spectral
from nodefold.methods.dividing import order_weights
from nodefold.runtime.parameters import param, redeclared
from nodefold.runtime.random import stream


@declared
class AROPE(Estimator):
    """X√|F| for the eigenpairs (X, l) of A whose F = Σ w_i l^i is largest in size.

    A is first divided by its spectral radius.

    Examples
    --------
    >>> ring = [(node, (node + 1) % 20) for node in range(20)]
    >>> AROPE(dimensions=4).fit_transform(ring).shape
    (20, 4)
    """

    name = "arope"
    abilities = replace(
        FACTORISATION,
        one_dimension=True,
        weight_limits=FOR_RAW_WEIGHTS,
        tuning={"order_weights": [[1], [0, 1], [0, 0, 1], [1, 0.1, 0.01], [1, 1, 1], [1, 1, 1, 1]]},
    )

    order_weights: Sequence[float] = param((1, 1, 1), "The weights w of A, A², A³ and so on.", low=0)
    iterations: int = redeclared(Spectral, "iterations")


@factorisation(AROPE)
def arope(session: Session, problem: Problem, parameters: AROPE) -> Tall:
    """Return the eigenvectors of A, each scaled by the root of a polynomial in its eigenvalue."""
    weights = order_weights(parameters.order_weights)
    kept = parameters.dimensions
    ops = begin(session, problem, matrices=4, products=parameters.iterations)
    step = ops.prepare(Operator(problem.adjacency / np.float32(spectral_radius(problem.adjacency))))
    # F can favour a positive eigenvalue over a negative one of larger size, so more are needed than kept.
    rank = kept if len(weights) == 1 else kept * 3 // 2 + 1
    values, x = eigenpairs(ops, step, rank, stream(parameters.seed), parameters.iterations, by_size=True)
    sizes = np.abs(np.polynomial.polynomial.polyval(values, [0, *weights]))
    best = np.argsort(-sizes, kind="stable")[:kept]
    best = best[sizes[best] > 1e-5 * sizes.max()]
    x = ops.times(x, np.diag(np.sqrt(sizes * problem.size / sizes[best].sum()))[:, best])
    return without_missed(ops, x, problem.components)
