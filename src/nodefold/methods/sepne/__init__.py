"""SepNE (Li, Zhang and Song, AAAI 2019 and TKDE 2020), and the Nyström method that it improves on."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from nodefold.data.model import Model
from nodefold.engines.linalg.neu import neu
from nodefold.errors import option
from nodefold.fitting.abilities import LANDMARKS
from nodefold.fitting.configured import declared
from nodefold.fitting.estimator import Estimator, method
from nodefold.fitting.problem import Problem
from nodefold.fitting.session import Session
from nodefold.methods.sepne.landmarks import LandmarkChoice, choose_landmarks
from nodefold.methods.sepne.proximity import by_eigenpairs
from nodefold.methods.sepne.requests import LandmarkModel, Requests
from nodefold.methods.sepne.separated import Landmarks
from nodefold.methods.sepne.solvers import BlockSettings, BlockSolver, Projector
from nodefold.runtime.parameters import param, redeclared

_TUNED_LANDMARKS = [200, 500, 1000, 2000]


@declared
class SepNE(Estimator):
    """Factorise the proximities among some landmark nodes, then solve for each block of other nodes on its own.

    ``fit(graph, nodes=wanted)`` embeds only those nodes, and `embed` gives further ones in the same space.

    Attributes
    ----------
    landmarks_ : numpy.ndarray
        The landmarks' ids.
    unreached_ : float
        The share of the nodes last asked for that no landmark reaches.

    Examples
    --------
    >>> ring = [(node, (node + 1) % 40) for node in range(40)]
    >>> model = SepNE(dimensions=4).fit(ring, nodes=[3, 7])
    >>> model.embedding_.ids.tolist(), model.embed([7, 21]).vectors.shape
    ([3, 7], (2, 4))
    """

    name = "sepne"
    abilities = replace(
        LANDMARKS,
        tuning={
            "landmarks": _TUNED_LANDMARKS,
            "global_weight": [0.4, 0.8, 3, 10],
            "regularisation": [0.1, 0.3, 1],
        },
    )

    proximity: Literal["P+P2", "I+P"] | None = redeclared(LandmarkChoice, "proximity")
    landmarks: int | None = redeclared(LandmarkChoice, "landmarks")
    landmark_rule: Literal["degree", "dominating"] | None = redeclared(LandmarkChoice, "landmark_rule")
    partition: Literal["louvain", "random", "requested"] | None = param(
        None,
        "How the nodes asked for are cut into blocks: by community, at random, or in the graph's order. "
        "Default: louvain for the whole graph, else random.",
    )
    block_size: int = param(2000, "The most nodes in a block.", low=1, high=50_000)
    global_weight: float = param(
        0.8, "The weight of proximities to nodes outside the block (λ in the paper).", low=0, paper=0.4
    )
    regularisation: float = param(
        0.1, "The strength of the L2 penalty in each block's solve (η in the paper).", low=1e-9
    )
    iterations: int = param(5, "The number of alternating sweeps in each block.", low=1, high=100_000)
    smooth: bool = param(
        True, "Add to each vector those of its neighbours in its block or among the landmarks.", paper=False
    )
    high_order: Literal["neu", "arope"] | None = param(
        None, "Add longer paths, by NEU afterwards or by eigenpairs before. Each passes over the whole graph."
    )

    def _check(self) -> None:
        if self.high_order == "arope":
            self.refuse_ignored(
                ["proximity"], f"With {option('high_order', 'arope')}, the matrix is P + … + P⁵."
            )


@method(SepNE)
def sepne(session: Session, problem: Problem, parameters: SepNE) -> Model:
    """Factorise the landmarks, and solve for the blocks of the nodes that are wanted."""
    choice, adjacency, landmarks = choose_landmarks(session, problem)
    if parameters.high_order == "arope":
        session.chosen["proximity"] = None
        radius = problem.graph.n_nodes
        proximities = partial(
            by_eigenpairs, adjacency, problem.graph.components(), parameters.dimensions, parameters.seed
        )
    else:
        radius = choice.hops * (2 if parameters.global_weight else 1)
        proximities = partial(choice.proximities, adjacency)
    first = Landmarks(landmarks, *proximities(landmarks), parameters.dimensions) if len(landmarks) else None
    settings = parameters.group(BlockSettings)
    solver = BlockSolver(first, adjacency, settings) if first else None
    requests = Requests(session, problem.graph, adjacency, solver, radius, choice.hops)
    is_whole = problem.wanted is None or len(np.unique(problem.wanted)) == problem.graph.n_nodes
    session.chosen["partition"] = settings.partition_for(is_whole or parameters.high_order == "neu")
    if parameters.high_order == "neu":
        requests.replace_all(lambda ops, x: neu(ops, adjacency, x), session.cluster)
    return LandmarkModel.of(session, problem, requests)


@declared
class Nystrom(Estimator):
    """Project each node's proximities to the landmarks: M[:, 0] V Σ^−½, for M₀₀ ≈ UΣV'.

    Like `SepNE`, it can embed only some nodes, and more later.

    Attributes
    ----------
    landmarks_, unreached_
        As for `SepNE`.

    Examples
    --------
    >>> ring = [(node, (node + 1) % 40) for node in range(40)]
    >>> Nystrom(dimensions=4).fit(ring, nodes=[3, 7]).embedding_.vectors.shape
    (2, 4)
    """

    name = "nystrom"
    abilities = replace(LANDMARKS, tuning={"landmarks": _TUNED_LANDMARKS})

    proximity: Literal["P+P2", "I+P"] | None = redeclared(LandmarkChoice, "proximity")
    landmarks: int | None = redeclared(LandmarkChoice, "landmarks")
    landmark_rule: Literal["degree", "dominating"] | None = redeclared(LandmarkChoice, "landmark_rule")


@method(Nystrom)
def nystrom(session: Session, problem: Problem, parameters: Nystrom) -> Model:
    """Factorise the landmarks, and project the nodes that are wanted."""
    choice, adjacency, landmarks = choose_landmarks(session, problem)
    rank = parameters.dimensions
    first = Landmarks(landmarks, *choice.proximities(adjacency, landmarks), rank) if len(landmarks) else None
    solver = Projector(first, parameters.seed) if first else None
    requests = Requests(session, problem.graph, adjacency, solver, choice.hops, choice.hops)
    return LandmarkModel.of(session, problem, requests)
