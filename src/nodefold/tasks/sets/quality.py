"""Cross-validation of a ranking from a set: how high the rest of the set ranks the nodes that are hidden."""

from typing import Any

import numpy as np

_FOLDS = 5


def with_folds(count: int, members: np.ndarray, testable: np.ndarray) -> np.ndarray:
    """Return a mask over `count` nodes for all of the `members`, and one for each fold, without its hidden ones.

    Only those that are `testable` are hidden. There are no folds if there is a single member.
    """
    hidden = members[testable] if len(members) > 1 else members[:0]
    folds = min(_FOLDS, len(hidden))
    sets = np.zeros((count, 1 + folds), bool)
    sets[members] = True
    sets[hidden, 1 + np.arange(len(hidden)) % max(folds, 1)] = False
    return sets


def ahead_of_hidden(
    sets: np.ndarray, scores: np.ndarray, others: np.ndarray, kinds: np.ndarray
) -> list[np.ndarray]:
    """Return, for each fold of `with_folds`, how many of the `others` score above each hidden node.

    `scores` has a column for each fold. A node is ranked only among those of its kind: that a set of items is
    nearer to items than to users says nothing about the set.
    """
    found = []
    for fold, column in enumerate(scores.T, 1):
        hidden = np.flatnonzero(sets[:, 0] & ~sets[:, fold])
        ahead = np.empty(len(hidden))
        for kind in np.unique(kinds[hidden]):
            own = kinds[hidden] == kind
            ahead[own] = _ahead(column[hidden[own]], column[others[kinds[others] == kind]])
        found.append(ahead)
    return found


def cross_validated(
    sets: np.ndarray,
    candidates: np.ndarray,
    kinds: np.ndarray,
    scores: np.ndarray,
    degrees: np.ndarray | None,
) -> dict[str, Any] | None:
    """Return the `quality` that `SetRanking` describes, from the masks of `with_folds` and the scores from each."""
    if not (folds := sets.shape[1] - 1):
        return None
    ranked = {"ranking": scores} | (
        {} if degrees is None else {"degree": np.broadcast_to(degrees[:, None], scores.shape)}
    )
    rivals = np.isin(kinds[candidates], kinds[sets[:, 0]])
    quality: dict[str, Any] = {"folds": folds, "candidates": int(rivals.sum()), "degree": None}
    for name, table in ranked.items():
        ahead = ahead_of_hidden(sets, table[:, 1:], candidates, kinds)
        quality[name] = {
            "average_precision": round(100 * float(np.mean(list(map(_average_precision, ahead)))), 2),
            "median_rank": float(np.median(np.concatenate(ahead)) + 1),
        }
    return quality


def summary(quality: dict[str, Any]) -> str:
    """Return a sentence on the `quality`."""
    figures = "a median rank of {median_rank:,.0f} and an average precision of {average_precision:.1f} %"
    degree = f" Degree alone gives {figures.format(**quality['degree'])}." if quality["degree"] else ""
    return (
        f"Hidden in {quality['folds']} folds, the known nodes get {figures.format(**quality['ranking'])} "
        f"among {quality['candidates']:,} candidates.{degree}"
    )


def _ahead(hidden: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return how many of the `others` score above each hidden node. One that ties counts half."""
    others = np.sort(others)
    return len(others) - (others.searchsorted(hidden, "left") + others.searchsorted(hidden, "right")) / 2


def _average_precision(ahead: np.ndarray) -> float:
    found = np.arange(1, len(ahead) + 1)
    return float(np.mean(found / (found + np.sort(ahead))))
