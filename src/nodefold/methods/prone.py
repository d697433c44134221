"""ProNE (Zhang, Dong, Wang, Tang and Ding, IJCAI 2019)."""

from dataclasses import replace
from functools import partial

import numpy as np

from nodefold.engines.linalg import Operator, Tall, randomized_svd, sketch_width, unit_rows
from nodefold.engines.linalg.sparse import Csr
from nodefold.fitting.abilities import FACTORISATION
from nodefold.fitting.components import without_missed
from nodefold.fitting.configured import declared
from nodefold.fitting.estimator import Estimator
from nodefold.fitting.factorising import begin, factorisation, power_iterations
from nodefold.fitting.problem import Problem
from nodefold.fitting.propagation import Propagation
from nodefold.fitting.session import Session
from nodefold.runtime import parallel_map
from nodefold.runtime.parameters import param, redeclared
from nodefold.runtime.random import stream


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
def prone(session: Session, problem: Problem, parameters: ProNE) -> Tall:
    """Return unit(U√Σ) of F, filtered over the graph."""
    n = problem.size
    rank = parameters.dimensions
    propagation = parameters.group(Propagation)
    products = 2 * parameters.iterations + 2 + parameters.propagate * len(propagation.series())
    ops = begin(session, problem, matrices=3, products=products)
    both = shifted_log(
        problem.adjacency, problem.degrees, parameters.negative_exponent, parameters.negative_ratio
    )
    f, f_transposed = (
        partial(ops.product, ops.prepare(Operator(each))) for each in parallel_map(Operator.formed, both)
    )
    iterations = parameters.iterations
    seed = stream(parameters.seed)
    x = randomized_svd(ops, f, f_transposed, ops.random(n, sketch_width(rank, n), seed), rank, iterations)[0]
    del f, f_transposed
    x = unit_rows(ops, without_missed(ops, x, problem.components))
    return propagation.apply(ops, problem.adjacency, x) if parameters.propagate else x


def shifted_log(
    adjacency: Csr, degrees: np.ndarray, exponent: float, ratio: float
) -> tuple[Operator, Operator]:
    """Return F and F'. A is symmetric, so F' has the same entries with the two ends' terms swapped."""
    shares = (adjacency @ (1 / degrees).astype(np.float32)).astype(np.float64) ** exponent
    of_source, of_target = 1 / degrees, shares.sum() / shares

    def logarithm(values: np.ndarray) -> np.ndarray:
        np.log(np.clip(values, 1e-37, 1e37, out=values), out=values)
        values -= np.float32(np.log(ratio))
        return values

    f = Operator(adjacency, of_source, of_target, logarithm)
    return f, replace(f, rows=of_target, columns=of_source)
