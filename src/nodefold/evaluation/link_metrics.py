"""How well scores put edges above non-edges."""

import numpy as np

from nodefold.runtime import parallel_map


def ranked(scores: dict[str, np.ndarray], k: int) -> dict[str, tuple[float, float, float]]:
    """Return the `ranking_metrics` of each way of scoring."""
    return dict(
        zip(scores, parallel_map(lambda name: ranking_metrics(scores[name], k), list(scores)), strict=True)
    )


def ranking_metrics(scores: np.ndarray, k: int) -> tuple[float, float, float]:
    """Return AUC, average precision and hits@k, the share of edges above the k-th best non-edge.

    The first half of `scores` are the edges'. A tie counts as half in the AUC, and as a miss in hits@k.

    >>> ranking_metrics(np.array([3, 2, 2, 1]), k=1)[::2]
    (0.875, 0.5)
    """
    edges, non_edges = np.sort(scores.reshape(2, -1))
    below, not_above = (np.searchsorted(non_edges, edges, side) for side in ("left", "right"))
    auc = (below + not_above).mean() / (2 * len(non_edges))
    edges_reached = len(edges) - np.searchsorted(edges, edges)
    precision = edges_reached / (edges_reached + len(non_edges) - below)
    return float(auc), float(precision.mean()), float((edges > non_edges[-k]).mean())
