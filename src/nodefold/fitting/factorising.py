"""The steps around a factorisation: placing its matrices, and giving vectors to the nodes that it leaves out."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from nodefold.data.model import Model
from nodefold.engines.linalg import Backend, Deferred, Tall, sketch_width
from nodefold.engines.linalg.precision import PrecisionLostError
from nodefold.fitting.adjacency import adjacency_matrix
from nodefold.fitting.alone import fit_alone, node_noise, turned
from nodefold.fitting.components import columns_apart, large_components, node_keys
from nodefold.fitting.cost import Cost
from nodefold.fitting.estimator import Estimator, method
from nodefold.fitting.problem import Problem
from nodefold.fitting.session import Session
from nodefold.fitting.unreached import complete, nonzero_rows
from nodefold.runtime import log
from nodefold.runtime.parameters import param

Parameters = TypeVar("Parameters", bound=Estimator)
Formula = Callable[[Session, Problem, Parameters], Tall | Deferred]

_MATRICES_TO_FILL = 3.5  # Those of `component_vectors`, and their operators.
# Below this many values a matrix stays in cache, so that 16-bit storage gains nothing.
_FEWEST_16_BIT_VALUES = 2**20
_FEWEST_ROWS_PER_COLUMN = 16  # With fewer, much of the rounding would fall within the basis's own span.
_SIGNIFICANT_BITS = 8


def factorisation(estimator: type[Parameters]) -> Callable[[Formula[Parameters]], Formula[Parameters]]:
    """Make a formula the method of an estimator. It calls `begin`, and returns a row for each fitted node."""

    def register(formula: Formula[Parameters]) -> Formula[Parameters]:
        @method(estimator)
        def run(session: Session, problem: Problem, parameters: Parameters) -> Model:
            factorise(session, problem, parameters, formula)
            fill_in(session, problem)
            return session.model(problem.graph.nodes, session.output, problem.graph.reading)

        return formula

    return register


def power_iterations() -> Any:
    """Declare the `iterations` of a method that takes a randomized SVD."""
    return param(5, "The number of power iterations in the randomized SVD.", low=0, high=1000)


def begin(
    session: Session,
    problem: Problem,
    *,
    matrices: float,
    products: float,
    resident: float = 0,
    quick: bool = False,
    **cost: Any,
) -> Backend:
    """Return the backend for a formula that holds so many tall `matrices`, each about as wide as the output.

    The other arguments are those of `Cost`. `columns`, if given, are held on top of the matrices.

    A `quick` formula lets the problem's rows be put in another order, so it draws by `problem.keys`. It gives its
    matrices `problem.itemsize`, and is run again in float32 if it raises `PrecisionLostError`.
    """
    graph = problem.graph
    dimensions = session.dimensions
    width = sketch_width(dimensions, graph.n_nodes)
    left_out = float(np.mean(problem.left_out))
    is_quick = quick and not session.device  # A GPU would wait longer for the order than it could gain.
    allows_16_bits = is_quick and not problem.needs_float32
    problem.itemsize = 2 if allows_16_bits and _suits_16_bits(problem.size, width, dimensions) else 4
    held = matrices * problem.itemsize / 4
    if problem.itemsize == 2:  # The output is float32, and so is a result that `without_missed` has to make.
        held = max(held, 2.5 if problem.component_count > 1 else 1.5)
    factorising = (1 - left_out) * (held * width + cost.pop("columns", 0)) + left_out * dimensions
    filling = (1 + _MATRICES_TO_FILL * left_out) * dimensions
    needs = Cost(
        math.ceil(max(factorising, filling)),
        resident + 64 * width**2,
        products,
        itemsize=problem.itemsize,
        **cost,
    )
    # Where nothing is factorised, a checkpoint holds noise that was drawn from the ids.
    keys = [] if problem.size else [node_keys(graph.nodes)]
    ops = session.place(graph, needs, (graph.n_nodes, dimensions), *keys)
    if is_quick:
        problem.localise()
    return ops


def _suits_16_bits(rows: int, width: int, dimensions: int) -> bool:
    """Tell whether matrices are large enough to gain from 16 bits, and rounding would give no two rows one vector."""
    directions_in_bits = _SIGNIFICANT_BITS * (dimensions - 1)
    is_large = rows >= max(_FEWEST_16_BIT_VALUES / width, _FEWEST_ROWS_PER_COLUMN * width)
    return is_large and directions_in_bits >= math.log2(rows**2)


def factorise(
    session: Session, problem: Problem, parameters: Parameters, formula: Formula[Parameters]
) -> int:
    """Write the formula's rows into the session's output, and return how many columns they have."""
    if not problem.size:
        begin(session, problem, matrices=0, products=1)
        return 0
    try:
        vectors = formula(session, problem, parameters)
    except PrecisionLostError:
        log.info("Starting again in float32, since 16-bit storage is too coarse for this graph.")
        problem.needs_float32 = True
        vectors = None
    # Out of the handler, whose traceback holds the first attempt's matrices.
    vectors = formula(session, problem, parameters) if vectors is None else vectors
    if vectors.shape[1]:
        session.ops.write(vectors, session.output, problem.rows)
    return vectors.shape[1]


def fill_in(session: Session, problem: Problem, place: Callable[..., np.ndarray] = turned) -> np.ndarray:
    """Give vectors to the nodes that have an edge and none yet. Return those that got smoothed noise.

    A large component is fitted on its own. `place` takes the arguments of `turned`, and returns its last columns.
    """
    graph = problem.graph
    vectors = session.output
    ops = session.ops
    seed = session.parameters.seed
    if (nonzero_rows(vectors) | graph.isolated).all():
        return np.zeros(0, np.int64)
    components = graph.components()
    if large := large_components(components):
        empty = (np.bincount(components, nonzero_rows(vectors)) == 0)[components] & ~graph.isolated
        for rows in (rows for rows in large if empty[rows[0]] and len(rows) < graph.n_nodes):
            columns = columns_apart(vectors.shape[1], int(empty.sum()), empty.sum() / np.sum(~graph.isolated))
            noise = partial(node_noise, node_keys(graph.nodes.take(rows)), seed=seed)
            block = place(partial(fit_alone, session, problem, rows), columns, noise)
            ops.write(ops.tall(block), vectors, rows, vectors.shape[1] - block.shape[1])
    adjacency = adjacency_matrix(graph.undirected()) if graph.directed else problem.whole_adjacency
    return complete(ops, adjacency, components, vectors, seed, graph.nodes)
