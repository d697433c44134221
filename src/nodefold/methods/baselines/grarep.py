"""GraRep (Cao, Lu and Xu, CIKM 2015)."""

from dataclasses import replace

import numpy as np

from nodefold.engines.linalg import Operator, Tall, principal_axes
from nodefold.engines.linalg.decompose import dense_svd
from nodefold.engines.linalg.rows import log_above_one, side_by_side, unit_part
from nodefold.engines.linalg.sparse import reciprocal
from nodefold.errors import InputError, option
from nodefold.fitting.abilities import FACTORISATION
from nodefold.fitting.components import without_missed
from nodefold.fitting.configured import declared
from nodefold.fitting.estimator import Estimator
from nodefold.fitting.factorising import begin, factorisation, power_iterations
from nodefold.fitting.problem import Problem
from nodefold.fitting.session import Session
from nodefold.methods.dividing import shares
from nodefold.runtime.parameters import param
from nodefold.runtime.random import stream

_REMEDY = "Its matrices are n×n. Use netmf or walklets, which take the same powers without them."


@declared
class GraRep(Estimator):
    """For each s up to `order`, unit(U√Σ) of max(0, ln(n (P^s)_ij / Σ_l (P^s)_lj)), side by side.

    The powers are dense, so it needs 12n² bytes.

    Examples
    --------
    >>> ring = [(node, (node + 1) % 20) for node in range(20)]
    >>> GraRep(dimensions=8).fit_transform(ring).shape
    (20, 8)
    """

    name = "grarep"
    abilities = replace(FACTORISATION, tuning={"order": [1, 2, 3, 4, 6]})

    order: int = param(4, "The highest power of P. The powers share the dimensions.", low=1, high=100)
    iterations: int = power_iterations()

    def _check(self) -> None:
        if self.dimensions < self.order:
            raise InputError(
                f"{option('order', self.order)} needs at least as many dimensions.", option="order"
            )


@factorisation(GraRep)
def grarep(session: Session, problem: Problem, parameters: GraRep) -> Tall:
    """Return the factors of each power's logarithm, side by side."""
    n = problem.size
    order = parameters.order
    ops = begin(
        session, problem, matrices=3, products=order, resident=12 * n**2, resumes=False, remedy=_REMEDY
    )
    step = problem.walk.formed()
    # The transposes are held, so that the sums to divide by belong to rows.
    backward = ops.prepare(Operator(step.T.tocsr()))
    power = ops.tall(np.eye(n, dtype=np.float32))
    arrivals = np.ones(n)
    parts = []
    for rank in shares(parameters.dimensions, order):
        power = ops.product(backward, power)
        arrivals = arrivals @ step
        logs = ops.map_rows(
            lambda xp, block, by: log_above_one(xp, block * by), power, n * reciprocal(arrivals)
        )
        part = dense_svd(ops, logs, rank, parameters.iterations, stream(parameters.seed))
        parts.append(ops.tall(unit_part(ops.gather(part))) if part.shape[1] else part)
        del logs
    x = side_by_side(ops, parts)
    x = ops.times(x, principal_axes(ops, x, n)[1]) if x.shape[1] > n else x
    return without_missed(ops, x, problem.components)
