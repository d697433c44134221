"""L2-regularised logistic regression for many labels at once.

Each label minimises LIBLINEAR's objective, ½‖w‖² + C Σ log(1 + exp(−yᵢ w·[xᵢ, 1])), in which the intercept
is penalised like any weight. The labels take their Newton steps together, so that nearly all the work
is float32 matrix products, which threads share by blocks of nodes. Arrays hold one row per label.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np

from nodefold.runtime import blocks, parallel_map

_MAX_NEWTON_STEPS = 100
_MAX_CG_STEPS = 50
_MAX_BACKTRACKS = 30
# A label is done after a step that promised to lower its objective by less than about this.
_DECREMENT_TOLERANCE = 1e-2
_CG_TOLERANCE = 0.2
# Beyond these, float32 products turn denormal, which is slow and changes nothing.
_MAX_MARGIN = 30.0
_MIN_PENALTY = 1e-18
_BLOCK_NODES = 4096
_BLOCKS_AT_ONCE = 64


class LogisticSolver:
    """Training features, prepared once for any number of labels and values of C.

    A rotation leaves the penalty as it is, so the features are turned onto their principal axes, where the
    Hessian's diagonal is a good preconditioner. Each axis is then shrunk to at most unit length, with its
    penalty to match, which keeps float32 accurate whatever the scale of the vectors.
    """

    def __init__(self, features: np.ndarray) -> None:
        self._blocks = blocks(len(features), _BLOCK_NODES)
        width = features.shape[1] + 1
        axes = np.linalg.eigh(self._summed(lambda part: _gram(_with_ones(features[part]))))[1]
        self._features = np.empty((len(features), width), np.float32)

        def rotate(part: slice) -> np.ndarray:
            rotated = _with_ones(features[part]) @ (axes / width)  # Divided, so that float32 cannot overflow.
            self._features[part] = rotated
            return np.einsum("ij,ij->j", rotated, rotated)

        shrink = 1 / np.sqrt(1 + width**2 * self._summed(rotate))
        self._features *= (width * shrink).astype(np.float32)
        self._penalty = np.maximum(shrink**2, _MIN_PENALTY).astype(np.float32)
        self._basis = axes * shrink
        self._unit_intercept = (axes[-1] / shrink).astype(np.float32)

    def fit(self, targets: np.ndarray, c: float) -> np.ndarray:
        """Return weights, the intercept last, for each boolean row of `targets` (labels × nodes)."""
        signs = np.where(targets, np.float32(1), np.float32(-1))
        penalty = self._penalty / np.float32(c)
        weights = self._start(targets)
        margins = signs * self._scores(weights)
        errors = _error_probabilities(margins)
        active = np.arange(len(targets))
        for _ in range(_MAX_NEWTON_STEPS):
            gradient = penalty * weights[active] - self._weighted_sum(signs * errors)
            step = self._newton_step(gradient, errors * (1 - errors), penalty)
            decrement = -_row_dots(gradient, step)
            shift = signs * self._scores(step)
            length, margins, errors = _search_line(weights[active], step, margins, shift, penalty, decrement)
            weights[active] += length * step
            going = c * decrement[:, 0] > _DECREMENT_TOLERANCE
            if not going.any():
                break
            if not going.all():
                active, signs, margins, errors = active[going], signs[going], margins[going], errors[going]
        return weights @ self._basis.T

    def _start(self, targets: np.ndarray) -> np.ndarray:
        """Return weights that predict each label's frequency, which saves rare labels several steps."""
        positives = targets.sum(axis=1, keepdims=True)
        log_odds = np.log((positives + 1) / (targets.shape[1] - positives + 1))
        return log_odds.astype(np.float32) * self._unit_intercept

    def _newton_step(self, gradient: np.ndarray, curvature: np.ndarray, penalty: np.ndarray) -> np.ndarray:
        """Solve Hessian · step = −gradient roughly, by preconditioned conjugate gradients."""
        diagonal = penalty + self._summed(lambda part: curvature[:, part] @ np.square(self._features[part]))
        step = np.zeros_like(gradient)
        residual = -gradient
        direction = residual / diagonal
        size = _row_dots(residual, direction)
        goal = _CG_TOLERANCE**2 * size
        active = np.arange(len(gradient))
        for _ in range(_MAX_CG_STEPS):
            going = (size > goal)[:, 0]
            if not going.any():
                break
            if not going.all():
                active, residual, direction, size, goal, diagonal, curvature = (
                    rows[going] for rows in (active, residual, direction, size, goal, diagonal, curvature)
                )
            product = penalty * direction + self._hessian_product(direction, curvature)
            length = size / np.maximum(_row_dots(direction, product), np.finfo(np.float32).tiny)
            step[active] += length * direction
            residual = residual - length * product
            previous = size
            size = _row_dots(residual, residual / diagonal)
            direction = residual / diagonal + size / previous * direction
        return step

    def _hessian_product(self, direction: np.ndarray, curvature: np.ndarray) -> np.ndarray:
        """Return the loss's Hessian times `direction`, reading each block of features from memory once."""

        def of_block(part: slice) -> np.ndarray:
            along = direction @ self._features[part].T
            along *= curvature[:, part]
            return along @ self._features[part]

        return self._summed(of_block)

    def _scores(self, weights: np.ndarray) -> np.ndarray:
        return np.hstack(parallel_map(lambda part: weights @ self._features[part].T, self._blocks))

    def _weighted_sum(self, factors: np.ndarray) -> np.ndarray:
        return self._summed(lambda part: factors[:, part] @ self._features[part])

    def _summed(self, of_block: Callable[[slice], np.ndarray]) -> np.ndarray:
        """Add in order, a few at a time: there may be thousands of blocks, each with a Gram matrix."""
        groups = (self._blocks[some] for some in blocks(len(self._blocks), _BLOCKS_AT_ONCE))
        return reduce(np.add, (term for group in groups for term in parallel_map(of_block, group)))


def solver_bytes(nodes: int, dimensions: int) -> float:
    """Return the memory of a solver's blocks and square matrices, beside its copy of the features."""
    squares = 6 + min(nodes / _BLOCK_NODES, _BLOCKS_AT_ONCE)
    return 8 * dimensions * (2 * min(nodes, _BLOCK_NODES) + squares * dimensions)


def _with_ones(features: np.ndarray) -> np.ndarray:
    padded = np.ones((len(features), features.shape[1] + 1))
    padded[:, :-1] = features
    return padded


def _gram(matrix: np.ndarray) -> np.ndarray:
    return matrix.T @ matrix


def _search_line(
    weights: np.ndarray,
    step: np.ndarray,
    margins: np.ndarray,
    shift: np.ndarray,
    penalty: np.ndarray,
    decrement: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Shorten the steps that overshoot. Return their lengths, and the margins and errors that they lead to.

    The test is on the objective's slope, because differences of its value are lost in float32 rounding.
    """
    length = np.ones_like(decrement)
    moved = margins + shift
    errors = _error_probabilities(moved)
    for _ in range(_MAX_BACKTRACKS):
        slope = _row_dots(penalty * (weights + length * step), step) - _row_dots(errors, shift)
        over = np.flatnonzero((slope > 0.1 * decrement) & (decrement > 0))
        if not len(over):
            break
        length[over] *= np.maximum(decrement[over] / (decrement[over] + slope[over]), 0.25)
        moved[over] = margins[over] + length[over] * shift[over]
        errors[over] = _error_probabilities(moved[over])
    return length, moved, errors


def _error_probabilities(margins: np.ndarray) -> np.ndarray:
    """Return 1 / (1 + exp(margin)), the probability that the model gives to the wrong answer."""
    result = np.clip(margins, -_MAX_MARGIN, _MAX_MARGIN)
    np.exp(result, out=result)
    result += 1
    return np.reciprocal(result, out=result)


def _row_dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.vecdot(left, right)[:, None]
