"""Fitting a large component that is not a main one on its own, and placing it beside the others."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from nodefold.data.model import Model
from nodefold.engines.linalg.rows import unit_block
from nodefold.engines.linalg.sparse import restricted
from nodefold.errors import InputError
from nodefold.fitting.adjacency import graph_of
from nodefold.fitting.problem import Problem
from nodefold.fitting.session import Session
from nodefold.runtime.limits import FEWER_DIMENSIONS, require_room
from nodefold.runtime.random import fill_random, stream

# Beside rows of length 1. It keeps a component's nodes nearer to each other than to other components'.
_OWN_DIRECTION = 0.4


def fit_alone(session: Session, problem: Problem, rows: np.ndarray, dimensions: int) -> Model:
    """Run the session's method on one component, at this width if its other parameters allow that."""
    parameters = session.parameters.checked_copy().set_params(client=None)
    with suppress(InputError):
        parameters = parameters.checked_copy().set_params(dimensions=dimensions).checked_copy()
    graph = graph_of(restricted(problem.whole_adjacency, rows), problem.graph)
    if parameters.abilities.two_sides:
        graph = replace(graph, nodes=problem.graph.nodes.take(rows), sides=problem.graph.sides)
    with Session(parameters) as own:
        alone = Problem(graph, np.arange(len(rows)), problem.weight_limits)
        model: Model = type(parameters).run(own, alone, parameters)  # type: ignore[attr-defined]
    require_room(5 * model.embedding.vectors.nbytes, "Placing a large component", FEWER_DIMENSIONS)
    return model


def node_noise(keys: np.ndarray, columns: int, seed: int) -> np.ndarray:
    """Return a random row for each of the `node_keys`. The last columns are the same at any width."""
    noise = np.empty((len(keys), columns), np.float32)
    fill_random(noise, keys, stream(seed, 2), 1.0)
    return noise[:, ::-1]


def nearest_turn(vectors: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Return the orthogonal matrix that brings the vectors' directions nearest to their nodes' noise.

    It is random, so components come out unrelated. It also undoes whichever axes a fit happened to choose,
    so a component that changes little between two graphs comes out much the same in both.
    """
    left, _, right = np.linalg.svd(unit_block(np, vectors).T.astype(np.float64) @ noise, full_matrices=False)
    return (left @ right).astype(np.float32)


def turned(fit: Callable[[int], Model], columns: int, noise: Callable[[int], np.ndarray]) -> np.ndarray:
    """Fit a component at this width, turn it at random, and add a direction of its own. Rows keep their lengths."""
    vectors = fit(columns).embedding.vectors
    if vectors.shape[1] == 1:
        return vectors
    target = noise(vectors.shape[1])
    own = unit_block(np, target.mean(axis=0, keepdims=True))
    rows = unit_block(np, unit_block(np, vectors) @ nearest_turn(vectors, target) + _OWN_DIRECTION * own)
    return rows * np.linalg.norm(vectors, axis=1, keepdims=True)
