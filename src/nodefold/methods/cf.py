"""Collaborative filtering by alternating least squares (Hu, Koren and Volinsky, ICDM 2008)."""

from collections.abc import Callable

import numpy as np

from nodefold.data.model import Model
from nodefold.engines.linalg.sparse import Csr, row_sums, with_values
from nodefold.errors import option
from nodefold.fitting.abilities import Abilities
from nodefold.fitting.alone import nearest_turn
from nodefold.fitting.components import without_missed
from nodefold.fitting.configured import declared
from nodefold.fitting.estimator import Estimator, method
from nodefold.fitting.factorising import begin, fill_in
from nodefold.fitting.problem import Problem
from nodefold.fitting.session import Session
from nodefold.runtime import log
from nodefold.runtime.parameters import param
from nodefold.runtime.random import stream

_SHARE_OF_NOISE = 0.45
_SHARE_OF_LARGEST = 0.5
_WIDEST_SPREAD = 0.4  # The standard deviation of the logarithms of ratings from 1 to 5 is about this.
_LEAST_SCORE = 1e-3  # An edge's mean score. Below it, the penalty has left nothing but a fading start.
_TABLES = 1.25  # The vectors, and the Gram matrices of their blocks.


@declared
class CF(Estimator):
    """Vectors of users and items whose dot product ranks a user's items, by alternating least squares.

    It minimises Σ_edges w (1 − x·y)² + Σ_pairs (x·y)² / `alpha` + `regularisation` Σ_nodes (degree + 48) |x|².
    The graph must have two sides. The metric is 'dot', and `extend` solves for new users and items.

    Examples
    --------
    >>> import nodefold as nf
    >>> bought = [("ann", "tea"), ("ann", "milk"), ("bo", "tea"), ("cy", "nails"), ("cy", "milk")]
    >>> emb = CF(dimensions=2).fit(nf.as_graph(bought, bipartite=True)).embedding_
    >>> emb.metric, emb.vectors.shape
    ('dot', (6, 2))
    """

    name = "cf"
    abilities = Abilities(
        two_sides=True,
        tuning={"regularisation": [0.03, 0.05, 0.08, 0.12], "alpha": [3, 10, 30, 100], "iterations": [6, 15]},
    )

    alpha: float | None = param(
        None,
        "How many times more an edge counts than a pair without one. Default: 1/√density.",
        low=1e-3,
        high=1e6,
    )
    regularisation: float | None = param(
        None,
        "The L2 penalty on a node's vector, for each of its edges. Default: it follows the graph's noise.",
        low=1e-6,
        high=1,
    )
    weight_power: float | None = param(
        None,
        "The power of its weight that an edge counts with. Default: 1, or less if the weights vary widely.",
        low=0.01,
        high=1,
    )
    iterations: int = param(6, "The number of sweeps over both sides.", low=1, high=1000)


@method(CF)
def cf(session: Session, problem: Problem, parameters: CF) -> Model:
    """Fit the main components, and give the others vectors that keep their own dot products."""
    tables = _TABLES * 4 * problem.size * parameters.dimensions
    shared = problem.size and problem.component_count > 1
    begin(
        session,
        problem,
        matrices=3 if shared else 1,
        products=2 * parameters.iterations + 1,
        resident=tables,
        resumes=False,
    )
    reading = problem.graph.reading
    if problem.size and (unit := _fit_main(session, problem, parameters)):
        reading = reading | {"sides": list(problem.graph.sides or ()), "weight_unit": unit}
    if shared:
        _drop_missed(session, problem)
    fill_in(session, problem, _turned)
    model = session.model(problem.graph.nodes, session.output, reading)
    model.embedding.metric = "dot"
    return model


def _fit_main(session: Session, problem: Problem, parameters: CF) -> float | None:
    """Write the main components' vectors. Return the weight that counts as 1, by which later edges are read."""
    from nodefold.engines.linalg.als import Loss, alternate

    sides = [np.flatnonzero(problem.graph.node_sides[problem.rows] == side) for side in (0, 1)]
    edges = problem.adjacency[sides[0]][:, sides[1]]
    unit = None
    if problem.graph.weights is not None:
        edges, unit = _tempered(session, problem, edges, parameters.weight_power)
    loss = Loss(
        parameters.alpha or _rounded(np.sqrt(edges.shape[0] * edges.shape[1] / edges.nnz)),
        parameters.regularisation or _rounded(_usual_regularisation(edges)),
    )
    session.chosen |= loss._asdict()
    rank = min(parameters.dimensions, *edges.shape)
    tables = alternate(edges, rank, loss, parameters.iterations, stream(parameters.seed))
    if parameters.regularisation and _mean_score(edges, *tables) < _LEAST_SCORE:
        log.warning(
            f"{option('regularisation', loss.regularisation)} shrinks the vectors to nothing. "
            f"The default for this graph is {_rounded(_usual_regularisation(edges))}."
        )
    for side, table in zip(sides, tables, strict=True):
        session.output[problem.rows[side], :rank] = table
    return unit


def _tempered(session: Session, problem: Problem, edges: Csr, power: float | None) -> tuple[Csr, float]:
    """Return a power of the weights, with a mean of 1, and which of the graph's weights then counts as 1.

    Counts such as plays of a song span several orders. In proportion, most of the edges would count for nothing.
    """
    spread = float(np.log(edges.data).std(dtype=np.float64))
    power = power or _rounded(_WIDEST_SPREAD / max(spread, _WIDEST_SPREAD))
    weights = edges.data**power
    weights /= weights.mean(dtype=np.float64)
    graph = problem.graph
    assert graph.weights is not None
    given = graph.weights[np.repeat(~problem.left_out, np.diff(graph.indptr))]
    # Moderating rescales the extremes, so the two scales are matched at their medians.
    unit = np.median(given, overwrite_input=True) / float(np.median(weights)) ** (1 / power)
    session.chosen |= {"weight_power": power}
    return with_values(edges, weights), float(unit)


def _mean_score(edges: Csr, rows: np.ndarray, columns: np.ndarray) -> float:
    """Return the edges' weighted mean score on the strongest axis."""
    return float(rows[:, 0] @ (edges @ columns[:, 0]) / edges.sum())


def _drop_missed(session: Session, problem: Problem) -> None:
    ops = session.ops
    kept = without_missed(ops, ops.tall(session.output[problem.rows]), problem.components)
    ops.write(kept, session.output, problem.rows)


def _usual_regularisation(edges: Csr) -> float:
    """Return a share of the largest singular value that a random graph with these degrees would have.

    The penalty drops the singular values below it, of the edges divided by the roots of their ends' shifted
    degrees. In a tiny or very sparse graph none may stand out, so it is also kept well below the largest.
    """
    from nodefold.engines.linalg.als import DEGREE_SHIFT

    rows, columns = (row_sums(each) + DEGREE_SHIFT for each in (edges, edges.T.tocsr()))
    noise = np.sqrt((1 / rows) @ (edges.power(2) @ (1 / columns))) * (
        len(rows) ** -0.5 + len(columns) ** -0.5
    )
    largest = row_sums(edges).sum() / np.sqrt(rows.sum() * columns.sum())  # This is a lower bound.
    return float(min(_SHARE_OF_NOISE * noise, _SHARE_OF_LARGEST * largest))


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _turned(fit: Callable[[int], Model], columns: int, noise: Callable[[int], np.ndarray]) -> np.ndarray:
    """Fit a component alone and only turn it, which keeps its dot products."""
    vectors = fit(columns).embedding.vectors
    return vectors @ nearest_turn(vectors, noise(vectors.shape[1]))
