"""One logistic regression for each class, and the papers' way to score it on one split."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nodefold.engines.labels.logistic import LogisticSolver, solver_bytes
from nodefold.runtime import blocks, current_workers, parallel_map

# No dense nodes × classes array is much larger than this, however many classes there are.
_BLOCK_CELLS = 2**19
# Enough scores of training nodes to place one threshold.
_THRESHOLD_CELLS = 2**22
# Narrower matrix products waste most of their time reading the features.
_MIN_BLOCK = 16
# An intercept that outranks any fitted score.
_CERTAIN = 1e300
_PER_CELL = 44  # Bytes that the solver holds for each node and class.


def score_split(
    vectors: np.ndarray,
    membership: Any,
    train: np.ndarray,
    tests: Sequence[np.ndarray],
    c_values: Sequence[float],
    advance: Callable[[float], None],
    known_counts: bool = True,
) -> list[list[tuple[float, float]]]:
    """Return Micro-F1 and Macro-F1 in percent, for each value of C and each set of rows in `tests`."""
    solver = LogisticSolver(vectors[train])
    targets = membership[train].T.tocsr()

    def score(c: float) -> list[tuple[float, float]]:
        weights = fit_classes(solver, targets, c, advance)
        threshold = None if known_counts else _threshold(weights, vectors, membership, train)
        return [
            f1_scores(_count_predictions(weights, vectors, membership, test, threshold)) for test in tests
        ]

    return [score(c) for c in c_values]


def row_forms(vectors: np.ndarray) -> dict[str, np.ndarray]:
    """Return the vectors as given and, unless they are so already, with rows of unit length. Zeros stay."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    lengths[lengths == 0] = 1
    if np.allclose(lengths, 1, atol=1e-4):
        return {"raw": vectors}
    return {
        "raw": vectors,
        "unit": np.divide(vectors, lengths[:, None], out=np.empty(vectors.shape, np.float32)),
    }


def split_bytes(nodes: int, dimensions: int, classes: int, is_shared: bool) -> float:
    """Return the memory that a split of so many training nodes takes, on one thread or shared among all."""
    sizes = [block.stop - block.start for block in bounded_blocks(classes, nodes)]
    fitting = _PER_CELL * nodes * sum(sizes[: current_workers() if is_shared else 1])
    return 4 * nodes * dimensions + max(4 * nodes * dimensions, fitting) + solver_bytes(nodes, dimensions)


def fit_classes(
    solver: LogisticSolver, targets: Any, c: float, advance: Callable[[float], None]
) -> np.ndarray:
    """Return each class's weights. A class that no training node has ranks last; one that all have, first."""
    classes, nodes = targets.shape

    def fit_block(block: slice) -> np.ndarray:
        truth = targets[block].toarray()
        always, ever = truth.all(axis=1), truth.any(axis=1)
        fitted = solver.fit(truth[ever & ~always], c)
        weights = np.zeros((len(truth), fitted.shape[1]))
        weights[:, -1] = np.where(always, _CERTAIN, -_CERTAIN)
        weights[ever & ~always] = fitted
        advance(nodes * len(truth))
        return weights

    return np.concatenate(parallel_map(fit_block, bounded_blocks(classes, nodes)))


def _threshold(weights: np.ndarray, vectors: np.ndarray, membership: Any, train: np.ndarray) -> float:
    """Return the score above which further classes give the training nodes as many labels as they have."""
    sample = train[: max(_MIN_BLOCK, _THRESHOLD_CELLS // max(weights.shape))]
    further = membership[sample].nnz - len(sample)
    scores = class_scores(weights, vectors[sample])
    _highest(scores, np.ones(len(sample), int))
    return float(np.partition(scores, -further, axis=None)[-further]) if further else np.inf


def class_scores(weights: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Return the log odds of each node and class."""
    return vectors.astype(np.float64) @ weights[:, :-1].T + weights[:, -1]


def _count_predictions(
    weights: np.ndarray, vectors: np.ndarray, membership: Any, test: np.ndarray, threshold: float | None
) -> np.ndarray:
    """Return three rows of counts by class: right predictions, all predictions and true members."""

    def count_block(block: slice) -> np.ndarray:
        truth = membership[test[block]].toarray()
        scores = class_scores(weights, vectors[test[block]])
        counts = truth.sum(axis=1) if threshold is None else np.maximum((scores >= threshold).sum(axis=1), 1)
        predicted = _highest(scores, counts)
        return np.array([table.sum(axis=0) for table in (predicted & truth, predicted, truth)], np.int32)

    tasks = bounded_blocks(len(test), max(weights.shape))
    return np.sum(parallel_map(count_block, tasks), axis=0)


def _highest(scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Mark the `counts[i]` highest entries of each row, consuming `scores`. A tie goes to the first."""
    for rank in range(counts.max()):
        rows = np.flatnonzero(counts > rank)
        scores[rows, scores[rows].argmax(axis=1)] = -np.inf
    return scores == -np.inf


def f1_scores(counts: np.ndarray) -> tuple[float, float]:
    """Return Micro-F1 and Macro-F1 in percent, from each class's right predictions, predictions and members."""
    right, predicted, members = counts
    micro = 2 * right.sum() / (predicted + members).sum()
    macro = np.mean(2 * right / np.maximum(predicted + members, 1))
    return 100 * float(micro), 100 * float(macro)


def bounded_blocks(count: int, width: int) -> list[slice]:
    """Cut `count` rows of `width` cells into blocks that are small enough to hold densely."""
    return blocks(count, max(_MIN_BLOCK, _BLOCK_CELLS // width))
