"""L2-regularised logistic regression for many labels at once.

Each label minimises LIBLINEAR's objective, ½‖w‖² + C Σ log(1 + exp(−yᵢ w·[xᵢ, 1])), in which the intercept
is penalised like any weight. The labels take their Newton steps together, so that nearly all the work
is float32 matrix products. Arrays hold one row per label.
"""

import numpy as np

_MAX_NEWTON_STEPS = 100
_MAX_CG_STEPS = 50
_MAX_BACKTRACKS = 30
# A label is done after a step that promised to lower its objective by less than about this.
_DECREMENT_TOLERANCE = 1e-2
_CG_TOLERANCE = 0.2
# Beyond these, float32 products turn denormal, which is slow and changes nothing.
_MAX_MARGIN = 30.0
_MIN_PENALTY = 1e-18


class LogisticSolver:
    """Training features, prepared once for any number of labels and values of C.

    A rotation leaves the penalty as it is, so the features are turned onto their principal axes, where the
    Hessian's diagonal is a good preconditioner. Each axis is then shrunk to at most unit length, with its
    penalty to match, which keeps float32 accurate whatever the scale of the vectors.
    """

    def __init__(self, features: np.ndarray) -> None:
        padded = np.ones((len(features), features.shape[1] + 1))
        padded[:, :-1] = features
        axes = np.linalg.eigh(padded.T @ padded)[1]
        rotated = padded @ axes
        shrink = 1 / np.sqrt(1 + np.einsum("ij,ij->j", rotated, rotated))
        rotated *= shrink
        self._features = rotated.astype(np.float32)
        self._squares = np.square(self._features)
        self._penalty = np.maximum(shrink**2, _MIN_PENALTY).astype(np.float32)
        self._basis = axes * shrink
        self._unit_intercept = (axes[-1] / shrink).astype(np.float32)

    def fit(self, targets: np.ndarray, c: float) -> np.ndarray:
        """Return weights, the intercept last, for each boolean row of `targets` (labels × nodes)."""
        signs = np.where(targets, np.float32(1), np.float32(-1))
        penalty = self._penalty / np.float32(c)
        weights = self._start(targets)
        margins = signs * (weights @ self._features.T)
        errors = _error_probabilities(margins)
        active = np.arange(len(targets))
        for _ in range(_MAX_NEWTON_STEPS):
            gradient = penalty * weights[active] - (signs * errors) @ self._features
            step = self._newton_step(gradient, errors * (1 - errors), penalty)
            decrement = -_row_dots(gradient, step)
            shift = signs * (step @ self._features.T)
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
        diagonal = penalty + curvature @ self._squares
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
            along = direction @ self._features.T
            along *= curvature
            product = penalty * direction + along @ self._features
            length = size / np.maximum(_row_dots(direction, product), np.finfo(np.float32).tiny)
            step[active] += length * direction
            residual = residual - length * product
            previous, size = size, _row_dots(residual, residual / diagonal)
            direction = residual / diagonal + size / previous * direction
        return step


def _search_line(
    weights: np.ndarray,
    step: np.ndarray,
    margins: np.ndarray,
    shift: np.ndarray,
    penalty: np.ndarray,
    decrement: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Shorten the steps that overshoot. Return their lengths, and the margins and errors that they lead to.

    The test is on the objective's slope, because differences of its value drown in float32 rounding.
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
