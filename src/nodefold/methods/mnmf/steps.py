"""Two ways to improve a non-negative factor X while the others stay fixed.

Each row x then has its own loss, x·G·x' − 2·x·t', for a small Gram matrix G and the row's target t. A step takes
the array namespace and a block of rows, and never raises that loss.
"""

from collections.abc import Callable
from typing import Any

Step = Callable[[Any, Any, Any, Any], Any]

# Entries decay geometrically. A floor keeps them and their products out of the subnormal range, where
# arithmetic is a hundred times slower, and lets them grow again.
FLOOR = 1e-12
TINY = 1e-30

_SQUARINGS = 3  # The long step looks 2³ updates ahead.
_RATIO_LIMITS = (0.25, 1.5)  # A ratio beyond these would not last for that many updates.
_OVERSHOOT = 1.9  # Up to twice the way to a parabola's lowest point, the loss does not rise.
_FURTHEST = 0.99  # Of the long step. At 1, rounding could cancel an entry to zero.


def plain_step(xp: Any, x: Any, target: Any, gram: Any) -> Any:
    """Return x ∘ target ⊘ x·gram, which is the paper's multiplicative update."""
    return _rescaled(xp, x, target, x @ gram)


def accelerated_step(xp: Any, x: Any, target: Any, gram: Any) -> Any:
    """Take a plain step, a long one, and another plain one, all for the same target.

    The target costs three sparse products, and a plain step moves only a little of the way to it. The ratios
    of successive steps are much alike, so their eighth power predicts where eight steps would end. A line search
    moves each row towards that point, and the last plain step corrects what the long one overshot.
    """
    x = plain_step(xp, x, target, gram)
    fitted = x @ gram
    fitted += TINY
    ahead = xp.clip(target / fitted, *_RATIO_LIMITS)
    for _ in range(_SQUARINGS):
        ahead *= ahead
    ahead *= x
    move = xp.clip(ahead, FLOOR, None)
    change = move @ gram
    move -= x
    change -= fitted
    descent, curvature = xp.linalg.vecdot(move, target - fitted), xp.linalg.vecdot(move, change)
    # The curvature is negative only by rounding. The second term keeps the quotient from overflowing.
    share = _OVERSHOOT * descent / (xp.abs(curvature) + 1e-6 * xp.abs(descent) + TINY)
    share = xp.clip(share, 0, _FURTHEST)[:, None]
    move *= share
    change *= share
    x += move
    fitted += change
    return _rescaled(xp, x, target, fitted)


def _rescaled(xp: Any, x: Any, target: Any, fitted: Any) -> Any:
    """Return x ∘ target ⊘ fitted. `fitted` is overwritten."""
    fitted += TINY
    ratio = target / fitted
    ratio *= x
    return xp.clip(ratio, FLOOR, None)
