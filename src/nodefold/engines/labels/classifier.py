"""The scores from which nodes' labels are predicted: a logistic regression's, and those smoothed over a graph."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nodefold.engines.labels.logistic import LogisticSolver
from nodefold.engines.labels.one_vs_rest import bounded_blocks, class_scores, fit_classes
from nodefold.engines.labels.smoothing import smoothed
from nodefold.engines.linalg.sparse import Csr
from nodefold.runtime import parallel_map
from nodefold.runtime.progress import advancer

_MAX_LOG_ODDS = 15.0
# This share of a smoothed probability is the class's frequency, so that a class that no walk reaches stays possible.
_FLOOR = 0.02


@dataclass(frozen=True)
class Labelled:
    """The nodes whose labels are known: their `rows`, and a boolean table of those nodes × classes."""

    rows: np.ndarray
    membership: Csr

    def take(self, places: np.ndarray) -> "Labelled":
        return Labelled(self.rows[places], self.membership[places])

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of nodes in each class."""
        return np.bincount(self.membership.indices, minlength=self.membership.shape[1])

    @cached_property
    def frequencies(self) -> np.ndarray:
        """The share of the nodes that each class has, kept away from 0 and 1."""
        return ((self.sizes + 0.5) / (len(self.rows) + 1)).astype(np.float32)

    @property
    def is_exclusive(self) -> bool:
        """Whether every node has exactly one class."""
        return self.membership.nnz == len(self.rows)


def fit_weights(features: np.ndarray, known: Labelled, c_values: list[float]) -> list[np.ndarray]:
    """Return each class's weights for each value of C. A class that no node has, or all, gets its frequency."""
    solver = LogisticSolver(features[known.rows])
    targets = known.membership.T.tocsr()
    fits = [fit_classes(solver, targets, c, advancer()) for c in c_values]
    is_constant = known.sizes % len(known.rows) == 0
    for weights in fits:
        weights[is_constant] = 0
        weights[is_constant, -1] = log_odds(known.frequencies[is_constant])
    return fits


def regression_scores(weights: np.ndarray, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the log odds of `rows` × classes, in float32."""
    scores = np.empty((len(rows), len(weights)), np.float32)

    def fill(block: slice) -> None:
        scores[block] = class_scores(weights, features[rows[block]]).clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)

    parallel_map(fill, bounded_blocks(len(rows), max(weights.shape)))
    return scores


def graph_scores(
    walk: Csr, known: Labelled, guessed: np.ndarray, guesses: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """Return the log odds of `rows` × classes among the nodes around each.

    The `known` nodes count with their labels, the rows `guessed` with the probabilities `guesses`, and any other
    with the classes' frequencies.
    """
    start = np.tile(known.frequencies, (walk.shape[0], 1))
    start[guessed] = guesses
    start[known.rows] = known.membership.toarray()
    around = smoothed(walk, start, rows)
    around *= 1 - _FLOOR
    around += _FLOOR * known.frequencies
    return log_odds(around)


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    from scipy.special import logit

    return logit(probabilities.clip(1e-7, 1 - 1e-6))
