"""Fitting a large component that is not a main one on its own, and placing it beside the others."""

import numpy as np

from nodefold.data.graph import Graph
from nodefold.data.model import Model
from nodefold.engines.linalg import open_backend, principal_axes
from nodefold.engines.linalg.rows import unit_block
from nodefold.engines.linalg.sparse import restricted
from nodefold.fitting.problem import Problem
from nodefold.fitting.session import Session
from nodefold.runtime.limits import FEWER_DIMENSIONS, require_room

_OWN_DIRECTION = (
    0.4  # Beside rows of length 1. It keeps a component's nodes nearer to each other than to others.
)


def fit_alone(session: Session, problem: Problem, rows: np.ndarray) -> Model:
    """Run the session's method on one component, as though it were the whole graph."""
    parameters = session.parameters.checked_copy().set_params(client=None)
    edges = restricted(problem.whole_adjacency, rows)
    weights = None if problem.graph.weights is None else edges.data.astype(np.float64)
    graph = Graph(
        np.arange(len(rows)), edges.indptr.astype(np.int64), edges.indices, weights, problem.graph.directed
    )
    with Session(parameters) as own:
        alone = Problem(graph, np.arange(len(rows)), problem.weight_limits)
        model: Model = type(parameters).run(own, alone, parameters)  # type: ignore[attr-defined]
    require_room(4 * model.embedding.vectors.nbytes, "Placing a large component", FEWER_DIMENSIONS)
    return model


def turned(model: Model, columns: int, key: int) -> np.ndarray:
    """Return a component's leading principal components and a direction of its own, turned at random.

    Rows keep their lengths. The turn makes them unrelated to those of any other component.
    """
    ops, vectors = open_backend(), model.embedding.vectors
    if columns == 1:
        return vectors
    tall = ops.tall(vectors)
    leading = ops.gather(ops.times(tall, principal_axes(ops, tall, columns - 1)[1]))
    rows = np.column_stack([np.full(len(leading), _OWN_DIRECTION, np.float32), unit_block(np, leading)])
    rows = unit_block(np, rows) * np.linalg.norm(vectors, axis=1, keepdims=True)
    return rows @ random_turn(columns, vectors.shape[1], key)[: rows.shape[1]]


def random_turn(columns: int, most: int, key: int) -> np.ndarray:
    """Return a random orthogonal matrix. Its first rows and last columns are much the same at any size up to `most`."""
    q, r = np.linalg.qr(np.random.default_rng(key).normal(size=(most, most))[:columns, :columns])
    return (q * np.sign(np.diag(r))).T[:, ::-1].astype(np.float32)
