"""HOPE (Ou, Cui, Pei, Zhang and Zhu, KDD 2016)."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from nodefold.data.model import Model
from nodefold.engines.linalg import (
    Operator,
    Tall,
    chebyshev_series,
    randomized_svd,
    sketch_width,
)
from nodefold.engines.linalg.filters import power_series
from nodefold.engines.linalg.rows import unit_block
from nodefold.engines.linalg.sparse import spectral_radius
from nodefold.fitting.abilities import FACTORISATION
from nodefold.fitting.adjacency import FOR_RAW_WEIGHTS
from nodefold.fitting.alone import nearest_turn
from nodefold.fitting.components import without_missed
from nodefold.fitting.configured import declared
from nodefold.fitting.estimator import Estimator, method
from nodefold.fitting.factorising import begin, factorise, fill_in, power_iterations
from nodefold.fitting.problem import Problem
from nodefold.fitting.session import Session
from nodefold.runtime import blocks
from nodefold.runtime.parameters import param
from nodefold.runtime.random import stream

_TOLERANCE = 1e-4
_BLOCK_ROWS = 2**12


@declared
class HOPE(Estimator):
    """The SVD of the Katz matrix (I − βA)⁻¹βA ≈ UΣV', which follows direction.

    The output is U√Σ beside V√Σ. At an odd width the last column is zero. Its metric is 'source_target'.

    Attributes
    ----------
    source_, target_ : Embedding
        The two halves. ``source_[i] @ target_[j]`` is proportional to the proximity from i to j.

    Examples
    --------
    >>> ring = [(node, (node + 1) % 20) for node in range(20)]
    >>> HOPE(dimensions=4).fit(ring).source_.vectors.shape
    (20, 2)
    """

    name = "hope"
    abilities = replace(
        FACTORISATION,
        follows_direction=True,
        parts=False,
        weight_limits=FOR_RAW_WEIGHTS,
        tuning={"decay": [0.1, 0.3, 0.5, 0.7, 0.85]},
    )

    decay: float = param(
        0.5,
        "How much a path counts for each further step: β times the spectral radius of A.",
        above=0,
        high=0.85,
    )
    iterations: int = power_iterations()


@method(HOPE)
def hope(session: Session, problem: Problem, parameters: HOPE) -> Model:
    """Factorise the Katz matrix, and record where the source half ends."""
    half = parameters.dimensions // 2
    rank = factorise(session, problem, parameters, _source_and_target) // 2 or half
    if rank < half and np.count_nonzero(np.bincount(problem.graph.components()) > 1) > 1:
        _widen_halves(session.output, rank, half)  # The other components need the room.
        rank = half
    apart = fill_in(session, problem, partial(_turned_halves, parameters.dimensions))
    _share_halves(session.output, apart, half)
    model = session.model(problem.graph.nodes, session.output, problem.graph.reading, rank=rank)
    model.embedding.metric = "source_target"
    model.embedding.source_width = rank
    model.learned["source"] = model.with_vectors(session.output[:, :rank])
    model.learned["target"] = model.with_vectors(session.output[:, rank : 2 * rank])
    return model


def _source_and_target(session: Session, problem: Problem, parameters: HOPE) -> Tall:
    n = problem.size
    rank = parameters.dimensions // 2
    adjacency = problem.adjacency
    series = _katz_series(parameters.decay, problem.graph.directed)
    ops = begin(session, problem, matrices=2, products=(2 * parameters.iterations + 3) * (len(series) - 1))
    # Without cycles the radius is 0, and the longest paths would drown all others.
    step = adjacency / np.float32(max(spectral_radius(adjacency), adjacency.sum() / n))
    katz, transposed = (partial(ops.filter, ops.prepare(Operator(m)), series) for m in (step, step.T.tocsr()))
    start = ops.random(n, sketch_width(rank, n), stream(parameters.seed))
    source, values = randomized_svd(ops, katz, transposed, start, rank, parameters.iterations)
    scale = math.sqrt(n / values.sum() / 2)
    target = ops.times(transposed(source), np.diag(scale / values))
    x = ops.map_rows(lambda xp, left, right: xp.concat([scale * left, right], axis=1), source, target)
    del start, source, target
    return without_missed(ops, x, problem.components)


def _katz_series(decay: float, directed: bool) -> list[float]:
    if directed:  # The eigenvalues are complex, where a Chebyshev series may not be cut short.
        return power_series([0, *decay ** np.arange(math.ceil(math.log(_TOLERANCE, decay)))])
    return chebyshev_series(lambda x: x / (1 - decay * x), _TOLERANCE).tolist()


def _widen_halves(vectors: np.ndarray, rank: int, half: int) -> None:
    for part in blocks(len(vectors), _BLOCK_ROWS):
        vectors[part, half : half + rank] = vectors[part, rank : 2 * rank]
        vectors[part, rank:half] = 0


def _turned_halves(
    width: int, fit: Callable[[int], Model], columns: int, noise: Callable[[int], np.ndarray]
) -> np.ndarray:
    """Turn both halves of a component that is fitted alone in the same way, which keeps their products.

    It gets the last columns of each half.
    """
    half = width // 2
    own = max(1, min(columns, half - 1))
    learned = fit(2 * own).learned
    source, target = learned["source"].vectors, learned["target"].vectors
    turn = nearest_turn(source + target, noise(own))
    rows = np.zeros((len(source), width), np.float32)
    rows[:, half - own : half] = source @ turn
    rows[:, 2 * half - own : 2 * half] = target @ turn
    return rows


def _share_halves(vectors: np.ndarray, apart: np.ndarray, half: int) -> None:
    """Give the nodes `apart`, which have smoothed noise, the same vector in both halves, so that they multiply."""
    for part in blocks(len(apart), _BLOCK_ROWS):
        rows = vectors[apart[part]]
        both = rows[:, -half:] if rows[:, -half:].any() else rows[:, :half]
        both = unit_block(np, both) * np.linalg.norm(rows, axis=1)[:, None] / 2**0.5 if half > 1 else both
        vectors[apart[part]] = np.pad(np.tile(both, 2), [(0, 0), (0, rows.shape[1] % 2)])
