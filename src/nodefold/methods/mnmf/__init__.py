"""M-NMF (Wang, Cui, Wang, Pei, Zhu and Yang, AAAI 2017)."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from nodefold.data.model import Model
from nodefold.engines.graphs.leiden import merged_in_pairs, partition_into
from nodefold.engines.linalg import Tall, unit_rows
from nodefold.engines.linalg.rows import unit_block
from nodefold.errors import InputError, option_name
from nodefold.fitting.abilities import FACTORISATION
from nodefold.fitting.alone import turned
from nodefold.fitting.components import without_missed
from nodefold.fitting.configured import declared
from nodefold.fitting.cost import fixed_bytes
from nodefold.fitting.estimator import Estimator, method
from nodefold.fitting.factorising import begin, factorise, fill_in
from nodefold.fitting.problem import Problem
from nodefold.fitting.session import Session
from nodefold.methods.mnmf.memberships import Fit, describe
from nodefold.methods.mnmf.start import first_factors, natural_partition, smooth_start, strongest
from nodefold.methods.mnmf.steps import Step, accelerated_step, plain_step
from nodefold.methods.mnmf.updates import Factors, Weights
from nodefold.runtime import log
from nodefold.runtime.limits import require_memory
from nodefold.runtime.parameters import param, redeclared

_HIGHEST_WEIGHT = 1e6
_TUNED_WEIGHTS = [0.1, 0.5, 1, 5, 10]
_PRODUCTS_PER_SWEEP = 7
# With acceleration, the loss comes within 1 % of that of the paper's 200 sweeps. From noise, H needs all 200.
_ACCELERATED_SWEEPS, _PLAIN_SWEEPS = 30, 200
# The first sweeps are never accelerated. They decide what each column stands for, and long steps decide too soon.
_FIRST_SWEEPS = 16
# Nodes. On fewer, the plain sweeps take a second or so, and the closer fit of accelerated ones classifies worse.
_ACCELERATED_FROM = 4000
_PER_ENTRY = 20  # Bytes of the further operators made from an edge.
_TRIAL_SURPLUS = 3  # Trial sweeps have this many times the communities that are wanted.
_START_SHARE = 0.05
# A row of U may lie along one axis, and so nearer to a small component's random direction than to any
# neighbour. From the second number of dimensions, such components get the first number of columns to themselves.
_RESERVED_COLUMNS, _ROOM_TO_RESERVE = 24, 64
# λ over β times the mean degree. Much less, and columns leave sparse communities to crowd around hubs.
_STIFFNESS = 20


@declared
class MNMF(Estimator):
    """Vectors and communities from one non-negative factorisation.

    It minimises ‖S − MU'‖² + α‖H − UC'‖² − β tr(H'BH) + λ‖H'H − I‖², where S is A plus η times the cosines
    of A's rows, and B is the modularity matrix. The vectors are unit(U). Weights are used; self-loops and
    direction are dropped.

    Attributes
    ----------
    communities_ : numpy.ndarray
        Each node's community. A component too small to factorise is one community, numbered after the k
        fitted ones. An isolated node has −1.
    memberships_ : numpy.ndarray
        The n×k rows of H, scaled to sum to 1. They are zero for a node that was not factorised.
    strengths_ : numpy.ndarray
        Each node's share in its own community.
    community_vectors_ : numpy.ndarray
        The k rows of C.
    modularity_, start_modularity_ : float
        The modularity of ``communities_``, and of the communities before the first sweep.
    loss_history_ : numpy.ndarray
        The objective in each sweep, less the constant ‖S‖².
    converged_ : bool
        Whether ``tolerance`` ended the fit.

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 3)]
    >>> MNMF(dimensions=4).fit(triangles).communities_.tolist()
    [0, 0, 0, 1, 1, 1]
    """

    name = "mnmf"
    abilities = replace(FACTORISATION, parts=False, tuning={"alpha": _TUNED_WEIGHTS, "beta": _TUNED_WEIGHTS})

    dimensions: int = redeclared(Estimator, "dimensions", paper=100)
    communities: int | None = param(
        None,
        "The number of communities (k in the paper). Default: as many as Leiden finds.",
        low=1,
        flags=("--clusters",),
    )
    alpha: float = param(
        1.0,
        "How closely the vectors are tied to the communities (α in the paper).",
        low=0,
        high=_HIGHEST_WEIGHT,
    )
    beta: float = param(5.0, "The weight of modularity (β in the paper).", low=0, high=_HIGHEST_WEIGHT)
    eta: float = param(5.0, "The weight of shared neighbours (η in the paper).", low=0, high=_HIGHEST_WEIGHT)
    orthogonality: float | None = param(
        None,
        "How strongly communities are kept apart (λ in the paper); at least alpha / 2. "
        "Default: it follows alpha, beta and the start.",
        low=1e-6,
        high=1e15,
        paper=1e9,
    )
    iterations: int | None = param(
        None,
        "The most sweeps of updates. Default: 30 if they are accelerated from an informed start, else 200.",
        low=1,
        paper=200,
    )
    accelerate: bool | None = param(
        None,
        "From sweep 17 on, extrapolate the updates of the vectors, so that a sweep does the work of four to nine. "
        "Default: on with an informed start, from 4,000 nodes.",
        paper=False,
    )
    tolerance: float = param(
        1e-4,
        "Stop when a sweep changes the loss by less than this share; 0 never stops early.",
        low=0,
        paper=0.0,
    )
    start: Literal["informed", "random"] = param(
        "informed", "Start the memberships from Leiden's communities, or from noise.", paper="random"
    )
    trial_sweeps: int = param(
        60,
        "The sweeps that a random start first takes with extra communities, which are then merged.",
        low=0,
        paper=0,
    )

    def _check(self) -> None:
        if self.orthogonality is not None and self.orthogonality < self.alpha / 2:
            raise InputError(
                f"{option_name('orthogonality')} must be at least alpha / 2 = {self.alpha / 2:g}, or memberships "
                f"would turn negative; it is {self.orthogonality:g}.",
                "Leave it out, and it follows alpha.",
                "orthogonality",
            )
        if self.start == "informed":
            self.refuse_ignored(["trial_sweeps"], "Only a random start has trial sweeps.")


@method(MNMF)
def mnmf(session: Session, problem: Problem, parameters: MNMF) -> Model:
    """Factorise the components that may hold communities, and keep U for the main ones."""
    others = problem.left_out
    dimensions = parameters.dimensions
    reserves = problem.size > 0 and others.any() and dimensions >= _ROOM_TO_RESERVE
    width = dimensions - _RESERVED_COLUMNS * bool(reserves)
    problem = problem.widened(1 / dimensions)
    fit = Fit()
    step, sweeps = _schedule(problem, parameters)
    session.chosen |= {"accelerate": step is accelerated_step, "iterations": sweeps}
    factorise(session, problem, parameters, partial(_sweep, fit, width))
    vectors = session.output
    vectors[others] = 0  # The further components have too few columns of U to keep their nodes apart.
    fill_in(session, problem, lambda alone, usual, noise: turned(alone, dimensions - width or usual, noise))
    if reserves:
        vectors[others, :width] = 0
        vectors[others] = unit_block(np, vectors[others])
    if not problem.size and parameters.communities:
        log.warning("No component is large enough to factorise, so each is one community.")
        session.chosen["communities"] = None
    return session.model(
        problem.graph.nodes, vectors, problem.graph.reading, **describe(fit, problem, dimensions)
    )


def _schedule(problem: Problem, parameters: MNMF) -> tuple[Step, int]:
    """Return the step that updates a factor, and the most sweeps."""
    is_informed = parameters.start == "informed"
    accelerates = parameters.accelerate
    if accelerates is None:
        accelerates = is_informed and problem.size >= _ACCELERATED_FROM
    usual = _ACCELERATED_SWEEPS if accelerates and is_informed else _PLAIN_SWEEPS
    return accelerated_step if accelerates else plain_step, parameters.iterations or usual


def _sweep(fit: Fit, width: int, session: Session, problem: Problem, parameters: MNMF) -> Tall:
    """Update the factors until the loss settles. Return unit(U), and leave the rest in `fit`."""
    factors = _started(fit, min(width, problem.size), session, problem, parameters)
    ops = session.ops
    step, sweeps = _schedule(problem, parameters)
    losses = [factors.sweep()]
    fit.converged = False
    while len(losses) < sweeps and not fit.converged:
        losses.append(factors.sweep(plain_step if len(losses) < _FIRST_SWEEPS else step))
        # The first part of the loss dwarfs the second, so each is watched on its own.
        changes = zip(*losses[-2:], strict=True)
        fit.converged = all(abs(new - old) < parameters.tolerance * max(abs(new), 1) for old, new in changes)
    fit.losses = np.sum(losses, axis=1)
    fit.h = ops.gather(factors.h)
    fit.c = factors.c
    u = factors.u
    del factors
    u = without_missed(ops, u, problem.components)
    if parameters.start == "random":
        return unit_rows(ops, u)

    # Along a chain, many rows of U lie on one axis. A trace of the start keeps them apart and in order.
    def blended(xp: Any, fitted: Any, start: Any) -> Any:
        trace = _START_SHARE * unit_block(xp, start) * xp.any(fitted != 0, axis=1)[:, None]
        return unit_block(xp, unit_block(xp, fitted) + trace)

    return ops.map_rows(blended, u, smooth_start(ops, problem.adjacency, u.shape[1], parameters.seed))


def _started(fit: Fit, width: int, session: Session, problem: Problem, parameters: MNMF) -> Factors:
    """Choose the number of communities and λ, and return the first factors."""
    require_memory(fixed_bytes(problem.graph), "mnmf on this graph")
    n = problem.size
    adjacency = problem.adjacency
    seed = parameters.seed
    is_informed = parameters.start == "informed"
    labels = None if parameters.communities else natural_partition(adjacency, seed)
    count = min(parameters.communities or n, n) if labels is None else int(labels.max()) + 1
    if is_informed and labels is None:
        labels = partition_into(adjacency, count, seed)
    _, sweeps = _schedule(problem, parameters)
    trials = 0 if is_informed else parameters.trial_sweeps
    columns = min(_TRIAL_SURPLUS * count, n) if trials else count
    ops = begin(
        session,
        problem,
        matrices=5,
        columns=4 * columns,
        products=_PRODUCTS_PER_SWEEP * (sweeps + trials),
        # H comes back to memory, and is copied twice to be sorted into the memberships.
        resident=12 * n * count + 64 * columns**2 + _PER_ENTRY * adjacency.nnz,
        resumes=False,
        remedy=f"It has {count:,} communities. Try fewer, or fewer dimensions.",
    )
    stiffness = _STIFFNESS * parameters.beta * adjacency.nnz / n * is_informed
    orthogonality = float(parameters.orthogonality or max(parameters.alpha, stiffness, 1))
    session.chosen |= {"communities": count, "orthogonality": orthogonality}
    weights = Weights(parameters.alpha, parameters.beta, parameters.eta, orthogonality)
    start = partial(first_factors, ops, adjacency, weights, width, seed)
    if labels is not None and is_informed:
        fit.first_labels = labels
        return start(count, labels)
    factors = start(columns)
    fit.first_labels = strongest(ops, factors.h)
    if not trials:
        return factors
    # From noise, some groups get two columns and others none, which no update can mend.
    for _ in range(trials):
        factors.sweep()
    return start(count, merged_in_pairs(adjacency, strongest(ops, factors.h), count), factors)
