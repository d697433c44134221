"""From probabilities to the labels that nodes are given, and how many of those are right."""

import numpy as np

from nodefold.engines.labels.one_vs_rest import f1_scores


def chosen_labels(probabilities: np.ndarray, threshold: float | None) -> np.ndarray:
    """Return a mask of each node's likeliest class, and of any other that reaches the threshold."""
    chosen = probabilities >= (np.inf if threshold is None else threshold)
    chosen[np.arange(len(chosen)), probabilities.argmax(axis=1)] = True
    return chosen


def best_threshold(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """Return the threshold, in steps of 0.025 up to a half, at which `chosen_labels` has the best Micro-F1."""
    thresholds = (np.arange(20, 0, -1) / 40).tolist()
    return max(thresholds, key=lambda threshold: f1_of(chosen_labels(probabilities, threshold), truth)[0])


def f1_of(chosen: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """Return Micro-F1 and Macro-F1 in percent, from two boolean tables of nodes × classes."""
    return f1_scores(np.array([table.sum(axis=0) for table in (chosen & truth, chosen, truth)]))
