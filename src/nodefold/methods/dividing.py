"""Dividing the dimensions, or the weight, among the powers or scales of a method."""

from collections.abc import Sequence

import numpy as np

from nodefold.errors import InputError, option_name


def shares(dimensions: int, parts: int) -> list[int]:
    """Divide the dimensions as evenly as they go."""
    return [(dimensions + parts - 1 - part) // parts for part in range(parts)]


def order_weights(given: Sequence[float]) -> np.ndarray:
    """Return the weights of a matrix's powers, scaled to sum to 1."""
    weights = np.array(given, float)
    if not weights.any() or len(weights) > 30:
        raise InputError(
            f"{option_name('order_weights')} needs from 1 to 30 values, and one above 0.",
            option="order_weights",
        )
    return weights / weights.max() / (weights / weights.max()).sum()
