"""From M-NMF's factors to each node's community."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nodefold.engines.graphs.leiden import by_falling_size, modularity
from nodefold.fitting.problem import Problem


@dataclass
class Fit:
    """What the sweeps leave, apart from U. The defaults stand if no component is large enough to factorise."""

    h: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    c: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    first_labels: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    losses: np.ndarray = field(default_factory=lambda: np.zeros(0))
    converged: bool = True


def labels_of_all(problem: Problem, fitted: np.ndarray, count: int) -> np.ndarray:
    """Extend the labels of the fitted nodes: each other component gets one from `count` on, and an isolated node −1."""
    labels = np.full(problem.graph.n_nodes, -1)
    apart = problem.left_out
    labels[apart] = count + by_falling_size(problem.graph.components()[apart])
    labels[problem.rows] = fitted
    return labels


def describe(fit: Fit, problem: Problem, dimensions: int) -> dict[str, Any]:
    """Return the attributes that `MNMF` lists, for all of the graph's nodes."""
    graph = problem.graph
    rows = problem.rows
    apart = problem.left_out
    count = len(fit.c)
    labels = labels_of_all(problem, fit.first_labels, count)
    start_modularity = modularity(problem.whole_adjacency, labels)
    memberships = np.zeros((graph.n_nodes, count), np.float32)
    community_vectors = np.zeros((count, dimensions), np.float32)
    strengths = apart.astype(np.float32)
    if count:
        fit.h /= fit.h.sum(axis=1, keepdims=True)
        own = fit.h.argmax(axis=1)
        largest_first = np.argsort(-np.bincount(own, minlength=count), kind="stable")
        labels[rows] = np.argsort(largest_first)[own]
        strengths[rows] = fit.h.max(axis=1)
        memberships[rows] = fit.h[:, largest_first]
        community_vectors[:, : fit.c.shape[1]] = fit.c[largest_first]
    return {
        "communities": labels,
        "memberships": memberships,
        "strengths": strengths,
        "community_vectors": community_vectors,
        "modularity": modularity(problem.whole_adjacency, labels),
        "start_modularity": start_modularity,
        "loss_history": fit.losses,
        "converged": fit.converged,
    }
