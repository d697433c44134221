"""ProNE (Zhang, Dong, Wang, Tang and Ding, IJCAI 2019)."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nodefold.engines.linalg import Backend, Deferred, Operator, sketch_width
from nodefold.engines.linalg.decompose import factored_svd
from nodefold.engines.linalg.operator import Portable
from nodefold.engines.linalg.sparse import Csr, weighted_sums
from nodefold.fitting.abilities import FACTORISATION
from nodefold.fitting.components import unit_factor
from nodefold.fitting.configured import declared
from nodefold.fitting.estimator import Estimator
from nodefold.fitting.factorising import begin, factorisation, power_iterations
from nodefold.fitting.problem import Problem
from nodefold.fitting.propagation import Propagation
from nodefold.fitting.session import Session
from nodefold.runtime.parameters import param, redeclared
from nodefold.runtime.random import stream

_MOST_16_BIT_TERMS = 8  # A sharper filter is a small difference of large terms.


@declared
class ProNE(Estimator):
    """A sparse factorisation, then spectral propagation. It is the quickest method, and needs the least memory.

    The first stage is R = unit(U√Σ) from the randomized SVD of F, where on each edge
    F_ij = ln P_ij − ln(λ q_j), P = D⁻¹A and q_j ∝ (Σ_i P_ij)^α. The second filters R over the graph.
    Weights are used; self-loops and direction are dropped.

    Examples
    --------
    >>> ring = [(node, (node + 1) % 20) for node in range(20)]
    >>> ProNE(dimensions=4).fit_transform(ring).shape
    (20, 4)
    """

    name = "prone"
    abilities = replace(
        FACTORISATION, tuning={"mu": [0, 0.1, 0.2, 0.4, 0.8], "theta": [0.1, 0.25, 0.5, 1, 2]}
    )

    negative_exponent: float = param(
        0.75,
        "The power to which a node's share of the negative samples is raised (α in the paper).",
        low=-1.5,
        high=1.5,
    )
    negative_ratio: float = param(
        1.0, "The number of negative samples for each edge (λ in the paper).", above=0
    )
    iterations: int = power_iterations()
    propagate: bool = param(True, "Run the second stage. Without it the output is the factorisation.")
    mu: float = redeclared(Propagation, "mu")
    theta: float = redeclared(Propagation, "theta")
    order: int = redeclared(Propagation, "order")

    def _check(self) -> None:
        Propagation.check(self, self.propagate, "The filter is applied only with propagate.")


@factorisation(ProNE)
def prone(session: Session, problem: Problem, parameters: ProNE) -> Deferred:
    """Return unit(U√Σ) of F, filtered over the graph."""
    propagation = parameters.group(Propagation)
    propagates = parameters.propagate and parameters.order > 1
    terms = propagates * len(propagation.series())
    problem.needs_float32 |= terms > _MOST_16_BIT_TERMS
    ops = begin(session, problem, matrices=3, products=2 * parameters.iterations + 2 + terms, quick=True)
    if not propagates:
        return _factorised(ops, problem, parameters)
    return propagation.apply(
        ops, problem.adjacency, _factorised(ops, problem, parameters).made(ops, problem.itemsize)
    )


def _factorised(ops: Backend, problem: Problem, parameters: ProNE) -> Deferred:
    """Return unit(U√Σ) of F."""
    rank = parameters.dimensions
    both = shifted_log(
        problem.adjacency, problem.degrees, parameters.negative_exponent, parameters.negative_ratio
    )
    f, f_transposed = (partial(ops.product, ops.prepare(each)) for each in both)
    draw = partial(ops.random, problem.keys, sketch_width(rank, problem.size), stream(parameters.seed))
    basis, small, _ = factored_svd(
        ops, f, f_transposed, draw(itemsize=problem.itemsize), rank, parameters.iterations
    )
    return unit_factor(ops, basis, small, problem.components)


def shifted_log(
    adjacency: Csr, degrees: np.ndarray, exponent: float, ratio: float
) -> tuple[Operator, Operator]:
    """Return F and F'. A is symmetric, so F' has the same entries with the two ends' terms swapped."""
    shares = weighted_sums(adjacency, 1 / degrees) ** exponent
    of_source, of_target = 1 / degrees, shares.sum() / shares

    shift = float(np.log(ratio))

    def logarithm(xp: Any, values: Any) -> Any:
        return xp.log(xp.clip(values, 1e-37, 1e37)) - shift

    f = Operator(adjacency, of_source, of_target, Portable(logarithm))
    return f, replace(f, rows=of_target, columns=of_source)
