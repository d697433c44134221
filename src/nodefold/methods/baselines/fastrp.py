"""FastRP (Chen, Sultan, Tian, Chen and Skiena, CIKM 2019)."""

from collections.abc import Sequence
from dataclasses import replace

from nodefold.engines.linalg import Tall, unit_rows
from nodefold.engines.linalg.filters import power_series
from nodefold.fitting.abilities import FACTORISATION
from nodefold.fitting.components import without_missed
from nodefold.fitting.configured import declared
from nodefold.fitting.estimator import Estimator
from nodefold.fitting.factorising import begin, factorisation
from nodefold.fitting.problem import Problem
from nodefold.fitting.session import Session
from nodefold.methods.dividing import order_weights
from nodefold.runtime.parameters import param
from nodefold.runtime.random import stream


@declared
class FastRP(Estimator):
    """unit(Σ w_i P^i D^β R) for a random matrix R.

    Examples
    --------
    >>> ring = [(node, (node + 1) % 20) for node in range(20)]
    >>> FastRP(dimensions=4).fit_transform(ring).shape
    (20, 4)
    """

    name = "fastrp"
    abilities = replace(
        FACTORISATION,
        tuning={
            "degree_exponent": [-1, -0.8, -0.6, -0.3, 0],
            "order_weights": [[1, 1], [1, 1, 1, 1], [0, 0, 1, 4], [1, 1, 7.8, 45]],
        },
    )

    order_weights: Sequence[float] = param((1, 1, 7.8, 45), "The weights w of P, P², P³ and so on.", low=0)
    degree_exponent: float = param(
        -0.6, "The power of its degree that scales a node's random row (β in the paper).", low=-2, high=2
    )


@factorisation(FastRP)
def fastrp(session: Session, problem: Problem, parameters: FastRP) -> Tall:
    """Return a random matrix, scaled by degree and multiplied by a polynomial in P."""
    weights = order_weights(parameters.order_weights)
    ops = begin(session, problem, matrices=3, products=len(weights))
    scale = problem.degrees**parameters.degree_exponent
    x = ops.random(problem.size, min(problem.size, parameters.dimensions), stream(parameters.seed))
    x = ops.map_rows(lambda xp, block, factor: block * factor, x, scale / scale.mean())
    x = ops.filter(ops.prepare(problem.walk), power_series([0, *weights]), x)
    return without_missed(ops, unit_rows(ops, x), problem.components)
