"""Fitting a large component that is not a main one on its own, and placing it beside the others."""

from collections.abc import Callable

import numpy as np

from nodefold.data.graph import Graph
from nodefold.data.model import Model
from nodefold.data.nodes import Nodes
from nodefold.engines.linalg.rows import unit_block
from nodefold.engines.linalg.sparse import restricted
from nodefold.fitting.problem import Problem
from nodefold.fitting.session import Session
from nodefold.runtime.limits import FEWER_DIMENSIONS, require_room
from nodefold.runtime.random import fill_random

_OWN_DIRECTION = (
    0.4  # Beside rows of length 1. It keeps a component's nodes nearer to each other than to others.
)


def fit_alone(session: Session, problem: Problem, rows: np.ndarray, dimensions: int) -> Model:
    """Run the session's method on one component, as though it were the whole graph."""
    parameters = session.parameters.checked_copy().set_params(dimensions=dimensions, client=None)
    edges = restricted(problem.whole_adjacency, rows)
    weights = None if problem.graph.weights is None else edges.data.astype(np.float64)
    graph = Graph(
        Nodes(np.arange(len(rows))),
        edges.indptr.astype(np.int64),
        edges.indices,
        weights,
        problem.graph.directed,
    )
    with Session(parameters) as own:
        alone = Problem(graph, np.arange(len(rows)), problem.weight_limits)
        model: Model = type(parameters).run(own, alone, parameters)  # type: ignore[attr-defined]
    require_room(4 * model.embedding.vectors.nbytes, "Placing a large component", FEWER_DIMENSIONS)
    return model


def turned(fit: Callable[[int], Model], columns: int, key: int) -> np.ndarray:
    """Fit a component at this width, turn it at random, and add a direction of its own.

    Rows keep their lengths. The turn makes them unrelated to those of any other component.
    """
    vectors = fit(columns).embedding.vectors
    if columns == 1:
        return vectors
    own = random_turn(columns, key ^ 1)[0]
    rows = unit_block(np, unit_block(np, vectors) @ random_turn(columns, key) + _OWN_DIRECTION * own)
    return rows * np.linalg.norm(vectors, axis=1, keepdims=True)


def random_turn(columns: int, key: int) -> np.ndarray:
    """Return a random orthogonal matrix. Its first rows and last columns change little with its size."""
    values = np.empty((columns, columns), np.float32)
    fill_random(values, np.arange(columns), key, 1.0)
    q, r = np.linalg.qr(values.astype(np.float64))
    return (q * np.sign(np.diag(r))).T[:, ::-1].astype(np.float32)
