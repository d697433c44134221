"""From scores of nodes and classes to probabilities that match how often they come true."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_MAX_STEPS = 50
_TOLERANCE = 1e-4
# The strength of the pull towards the first kind of score alone. It matters only with few labelled nodes.
_PENALTY = 2.0


@dataclass(frozen=True)
class Calibration:
    """A weight for each kind of score, shared by all classes.

    The weighted sum goes through a softmax if the classes are `exclusive` (temperature scaling), and otherwise
    through a sigmoid (Platt scaling). `scores` are always kinds × nodes × classes.
    """

    weights: np.ndarray
    exclusive: bool

    @classmethod
    def fit(cls, scores: np.ndarray, truth: np.ndarray, exclusive: bool) -> "Calibration":
        """Minimise the log loss. The scores must not have seen the boolean table `truth`.

        The first kind never counts against a class. That would fit the luck of the folds, and reverse the answers.
        """
        fitted = cls._least_loss(scores, truth, exclusive, np.eye(len(scores))[0])
        if fitted.weights[0] >= 0:
            return fitted
        others = cls._least_loss(scores[1:], truth, exclusive, np.zeros(len(scores) - 1))
        return cls(np.append(0.0, others.weights), exclusive)

    @classmethod
    def _least_loss(
        cls, scores: np.ndarray, truth: np.ndarray, exclusive: bool, start: np.ndarray
    ) -> "Calibration":
        """Take Newton's steps from the weights `start`, towards which the penalty pulls."""

        def objective(weights: np.ndarray) -> float:
            loss = cls(weights, exclusive).losses(scores, truth).sum()
            return loss + _PENALTY / 2 * np.square(weights - start).sum()

        weights, value = start, objective(start)
        for _ in range(_MAX_STEPS):
            gradient, hessian = cls(weights, exclusive)._derivatives(scores, truth)
            gradient += _PENALTY * (weights - start)
            step = np.linalg.solve(hessian + _PENALTY * np.eye(len(start)), gradient)
            while step @ gradient > _TOLERANCE and (lower := objective(weights - step)) >= value:
                step /= 2
            if step @ gradient <= _TOLERANCE:
                break
            weights, value = weights - step, lower
        return cls(weights, exclusive)

    def probabilities(self, scores: Sequence[np.ndarray]) -> np.ndarray:
        """Return the probability of each node and class, in the type of the scores."""
        from scipy.special import expit, softmax

        summed = np.zeros(scores[0].shape, scores[0].dtype)
        for weight, each in zip(self.weights.tolist(), scores, strict=True):
            summed += weight * each
        return softmax(summed, axis=1) if self.exclusive else expit(summed)

    def losses(self, scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """Return each node's log loss."""
        summed = np.tensordot(self.weights, scores, 1)
        if self.exclusive:
            summed -= summed.max(axis=1, keepdims=True)
            return np.log(np.exp(summed).sum(axis=1)) - summed[truth]
        return (np.maximum(summed, 0) + np.log1p(np.exp(-np.abs(summed))) - summed * truth).sum(axis=1)

    def _derivatives(self, scores: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = self.probabilities(list(scores))
        flat = scores.reshape(len(scores), -1)
        gradient = flat @ (chances - truth).ravel()
        if not self.exclusive:
            return gradient, (flat * (chances * (1 - chances)).ravel()) @ flat.T
        means = np.vecdot(scores, chances)
        return gradient, (flat * chances.ravel()) @ flat.T - means @ means.T
