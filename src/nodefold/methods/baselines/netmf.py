"""NetMF (Qiu, Dong, Ma, Li, Wang and Tang, WSDM 2018), sketched as in SketchNE (Xie et al., 2023) when large."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebval

from nodefold.engines.linalg import Deferred, Operator, Tall, orthonormalise, unit_rows
from nodefold.engines.linalg.decompose import dense_svd, symmetric_eigen
from nodefold.engines.linalg.eigen import eigenpairs
from nodefold.engines.linalg.rows import log_above_one, side_by_side
from nodefold.errors import option, option_name
from nodefold.fitting.abilities import FACTORISATION, WINDOW_SIZES
from nodefold.fitting.components import without_missed
from nodefold.fitting.configured import declared
from nodefold.fitting.estimator import Estimator
from nodefold.fitting.factorising import begin, factorisation, power_iterations
from nodefold.fitting.problem import Problem
from nodefold.fitting.propagation import Propagation
from nodefold.fitting.session import Session
from nodefold.methods.walk_matrix import SLAB, factorise_edges, pooled_columns, window_series
from nodefold.runtime import blocks, log, parallel_map
from nodefold.runtime.parameters import param, redeclared
from nodefold.runtime.random import stream

_EXACT_NODES = 12_000
_EIGEN_PRODUCTS = 40
_SKETCH_EXTRA = 100  # Columns of the sketch beyond the dimensions.
_SKETCH_ENTRIES = 8  # Columns of the matrix that are added into each of the sketch's.
_CORE_NODES = 6000  # Sampled to fit the small matrix at the sketch's core.


@declared
class NetMF(Estimator):
    """U√Σ of ln max(1, vol/(bT) Σ_{r=1..T} P^r D⁻¹), the matrix that DeepWalk factorises implicitly.

    Examples
    --------
    >>> ring = [(node, (node + 1) % 20) for node in range(20)]
    >>> NetMF(dimensions=4).fit_transform(ring).shape
    (20, 4)
    """

    name = "netmf"
    abilities = replace(
        FACTORISATION,
        one_dimension=True,
        tuning={"window_size": WINDOW_SIZES, "negatives": [0.5, 1, 5], "propagate": [False, True]},
    )

    window_size: int = param(
        10,
        "The longest walk (T in the paper). At 1 the matrix is sparse, and exact at any size.",
        low=1,
        high=96,
    )
    negatives: float = param(1.0, "The number of negative samples for each pair (b in the paper).", above=0)
    exact: bool | None = param(
        None, "Form the n×n matrix instead of sketching it. Default: up to 12,000 nodes."
    )
    rank: int = param(256, "The number of eigenpairs that the sketch starts from.", low=1, high=8192)
    iterations: int = power_iterations()
    propagate: bool = param(False, "Finish with ProNE's propagation, as SketchNE does.")
    mu: float = redeclared(Propagation, "mu")
    theta: float = redeclared(Propagation, "theta")
    order: int = redeclared(Propagation, "order")

    def _check(self) -> None:
        Propagation.check(self, self.propagate, "The filter is applied only with propagate.")
        if self.exact:
            self.refuse_ignored(
                ["rank"], "Only the sketch has a rank, and this matrix is factorised exactly."
            )


@factorisation(NetMF)
def netmf(session: Session, problem: Problem, parameters: NetMF) -> Tall | Deferred:
    """Return U√Σ of the matrix, from its edges, from all of it, or from a sketch."""
    is_small = problem.size <= _EXACT_NODES
    is_exact = parameters.window_size == 1 or (is_small if parameters.exact is None else parameters.exact)
    parameters.exact = is_exact  # It is recorded, and a component that is fitted alone takes the same form.
    if is_exact and parameters.changed(["rank"]):
        log.warning(
            f"{option_name('rank')} has no effect, since this matrix is factorised exactly and not sketched."
        )
        parameters.rank = NetMF.rank
    form = _from_edges if parameters.window_size == 1 else _from_whole if is_exact else _from_sketch
    x = form(session, problem, parameters)
    x = without_missed(session.ops, x, problem.components)
    if not parameters.propagate:
        return x
    x = unit_rows(session.ops, x)
    return parameters.group(Propagation).apply(session.ops, problem.adjacency, x)


def _from_edges(session: Session, problem: Problem, parameters: NetMF) -> Tall:
    ops = begin(session, problem, matrices=3, products=2 * parameters.iterations + 2)
    return factorise_edges(
        ops, problem, parameters.negatives, parameters.dimensions, parameters.iterations, parameters.seed
    )


def _from_whole(session: Session, problem: Problem, parameters: NetMF) -> Tall:
    n = problem.size
    degrees = problem.degrees
    window = parameters.window_size
    remedy = f"The exact matrix is n×n. Sketch it, with {option('exact', False)}."
    products = window * math.ceil(n / SLAB)
    ops = begin(
        session, problem, matrices=3, products=products, resident=12 * n**2, resumes=False, remedy=remedy
    )
    walk = ops.prepare(problem.walk)
    lifts = degrees.sum() / parameters.negatives / degrees
    x = side_by_side(
        ops, pooled_columns(ops, walk, window_series(window), np.arange(n), lifts, log_above_one)
    )
    return dense_svd(
        ops, x, parameters.dimensions, parameters.iterations, stream(parameters.seed), symmetric=True
    )


def _from_sketch(session: Session, problem: Problem, parameters: NetMF) -> Tall:
    """With the matrix as ln max(1, L diag(w) L'), a few of its columns give a basis and a sample the core."""
    wider = 3 * max(0, 1.25 * parameters.rank - parameters.dimensions)
    sampled = 16 * _CORE_NODES * (parameters.rank + parameters.dimensions)
    ops = begin(session, problem, matrices=3, products=_EIGEN_PRODUCTS, columns=wider, resident=sampled)
    n = problem.size
    degrees = problem.degrees
    scale = problem.degrees.sum() / parameters.negatives
    rng = np.random.default_rng(stream(parameters.seed, 30))
    step = ops.prepare(Operator(problem.adjacency, degrees**-0.5, degrees**-0.5))
    values, left = eigenpairs(
        ops, step, parameters.rank + problem.component_count, stream(parameters.seed), _EIGEN_PRODUCTS
    )
    left = ops.map_rows(lambda xp, block, factor: block * factor, left, np.sqrt(scale / degrees))
    weights = chebval(values, window_series(parameters.window_size)).astype(np.float32)
    width = min(n, parameters.dimensions + _SKETCH_EXTRA)
    sample = rng.permutation(n)[: max(_CORE_NODES, 2 * _SKETCH_ENTRIES * width)]
    rows = ops.gather(left, sample)
    touched = min(_SKETCH_ENTRIES, n // width) * width
    columns = np.ascontiguousarray((rows[:touched] * weights).T)
    signs = rng.choice([-1, 1], touched).astype(np.float32)

    def sketched(xp: Any, block: Any) -> Any:
        logs = log_above_one(xp, block @ xp.asarray(columns)) * xp.asarray(signs)
        return xp.sum(xp.reshape(logs, (len(block), -1, width)), axis=1)

    basis = orthonormalise(ops, ops.map_rows(sketched, left))
    solver = np.linalg.pinv(ops.gather(basis, sample).astype(np.float64), 1e-4).T.astype(np.float32)
    parts = parallel_map(
        lambda some: log_above_one(np, rows[some] * weights @ rows.T) @ solver, blocks(len(rows), 256)
    )
    values, axes = symmetric_eigen(solver.T.astype(np.float64) @ np.vstack(parts))
    best = np.argsort(-np.abs(values), kind="stable")[: parameters.dimensions]
    best = best[np.abs(values[best]) > 1e-5 * np.abs(values).max()]
    return ops.times(basis, axes[:, best] * np.sqrt(np.abs(values[best])))
