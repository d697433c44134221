"""DeepWalk (Perozzi, Al-Rfou and Skiena, KDD 2014) and node2vec (Grover and Leskovec, KDD 2016)."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from nodefold.data.model import Model
from nodefold.fitting.abilities import SKIP_GRAM, WINDOW_SIZES
from nodefold.fitting.configured import declared
from nodefold.fitting.estimator import Estimator, method
from nodefold.fitting.problem import Problem
from nodefold.fitting.sampling import Schedule, Training
from nodefold.fitting.session import Session
from nodefold.fitting.walking import Walking
from nodefold.methods.spectral_start import spectral_start
from nodefold.runtime.parameters import param, redeclared

_RATE = 0.025
_SUBSAMPLE = 1e-3
_BIASES = [0.25, 0.5, 1, 2, 4]


@declared
class DeepWalk(Estimator):
    """Skip-gram with negative sampling on random walks. Weights, direction and self-loops are followed.

    Attributes
    ----------
    loss_ : float
        The last epoch's mean loss for a positive pair with its negatives.
    losses_ : list of float
        That of each epoch.
    pairs_ : int
        The number of positive pairs that it trained on.

    Examples
    --------
    >>> ring = [(node, (node + 1) % 20) for node in range(20)]
    >>> 3 <= DeepWalk(dimensions=8).fit(ring).embedding_.most_similar(5, k=1)[0][0] <= 7
    True
    """

    name = "deepwalk"
    abilities = replace(
        SKIP_GRAM,
        walks=True,
        one_dimension=True,
        tuning={"window_size": WINDOW_SIZES, "negatives": [2, 5, 10]},
    )

    num_walks: int = redeclared(Walking, "num_walks")
    walk_length: int = redeclared(Walking, "walk_length")
    window_size: int = param(
        10,
        "The most steps between a node and its context. Nearer ones weigh more, as in word2vec.",
        low=1,
        high=1000,
    )
    subsample: float | None = param(
        None,
        "Thin out the visits to nodes with more than about this share of them; 0 keeps all. "
        "Default: 0.001, or 0 under 1,000 nodes, where it would thin out every node.",
        low=0,
        high=1,
    )
    start: Literal["spectral", "random"] | None = redeclared(Schedule, "start")
    negatives: int = redeclared(Schedule, "negatives")
    learning_rate: float | None = redeclared(Schedule, "learning_rate")
    epochs: int | None = redeclared(Schedule, "epochs")


@declared
class Node2Vec(Estimator):
    """DeepWalk on walks that remember their last step.

    After t → v, a step to x has weight w_vx × (1/p if x = t; 1 if t → x is an edge; 1/q otherwise).

    Attributes
    ----------
    loss_, losses_, pairs_
        As for `DeepWalk`.

    Examples
    --------
    >>> ring = [(node, (node + 1) % 20) for node in range(20)]
    >>> Node2Vec(p=0.25, q=4, dimensions=8).fit_transform(ring).shape
    (20, 8)
    """

    name = "node2vec"
    abilities = replace(DeepWalk.abilities, tuning={"p": _BIASES, "q": _BIASES, "window_size": [2, 5, 10]})

    p: float = redeclared(Walking, "p")
    q: float = redeclared(Walking, "q")
    extend: bool = redeclared(Walking, "extend")
    gamma: float = redeclared(Walking, "gamma")
    num_walks: int = redeclared(Walking, "num_walks")
    walk_length: int = redeclared(Walking, "walk_length")
    window_size: int = redeclared(DeepWalk, "window_size")
    subsample: float | None = redeclared(DeepWalk, "subsample")
    start: Literal["spectral", "random"] | None = redeclared(Schedule, "start")
    negatives: int = redeclared(Schedule, "negatives")
    learning_rate: float | None = redeclared(Schedule, "learning_rate")
    epochs: int | None = redeclared(Schedule, "epochs")

    def _check(self) -> None:
        Walking.check(self)


@method(DeepWalk)
@method(Node2Vec)
def node2vec(session: Session, problem: Problem, parameters: DeepWalk | Node2Vec) -> Model:
    """Train one table to predict the visits within the window."""
    from nodefold.engines.skipgram import Table

    start = partial(spectral_start, session, problem, parameters.dimensions)
    training = Training(session, problem, start, _RATE, parameters.dimensions)
    if not training.has_pairs:
        return training.model()
    walks = training.walks()
    usual = _SUBSAMPLE if np.count_nonzero(walks.counts) * _SUBSAMPLE >= 1 else 0.0
    subsample = session.chosen["subsample"] = usual if parameters.subsample is None else parameters.subsample
    table = Table(parameters.dimensions, 1, parameters.window_size)
    return training.model(
        training.completed(training.run(walks, [table], parameters.seed, subsample=subsample))
    )
