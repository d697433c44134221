"""Scores of all nodes from their vectors. `sets` has a column for each set, which marks its nodes."""

from collections.abc import Callable

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.engines.linalg.backends.host import summed
from nodefold.engines.search.exact import directions
from nodefold.errors import InputError, option
from nodefold.runtime import blocks, current_workers, parallel_map
from nodefold.runtime.limits import require_room
from nodefold.tasks.by_metric import scored_columns

_RIDGE = 2.0  # The penalty, as a multiple of the covariance's mean eigenvalue.
_ROUNDING = 1e-6
_BLOCK_ROWS = 2**12
_SUMS_AT_ONCE = 8


def contrast(embedding: Embedding, sets: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Return the fit of a ridge regression that tells each set from the other `background` rows, by unit vectors.

    A set's mean is mostly the direction that all nodes share. The regression removes that, and discounts the axes
    on which all nodes vary widely.
    """
    width = embedding.dimensions
    require_room(8 * width**2 * (_SUMS_AT_ONCE + 4), "Ranking by a set", inputs=embedding.vectors.nbytes)
    centre, covariance = _moments(embedding, background)
    differences = _means(embedding, sets, unit=True) - centre
    if np.linalg.norm(differences[0]) < _ROUNDING:
        raise InputError(
            f"The vectors of {option('to')} have the same mean as all others, so nothing sets them apart.",
            option="to",
        )
    penalty = _RIDGE * np.trace(covariance) / width + _ROUNDING**2
    weights = np.linalg.solve(covariance + penalty * np.eye(width), differences.T)
    return _of_all(embedding, lambda block: block @ weights, unit=True)


def mean_scores(embedding: Embedding, sets: np.ndarray) -> np.ndarray:
    """Return each node's mean score from the nodes of each set, by the embedding's metric."""
    unit = embedding.metric == "cosine"
    width, offset = scored_columns(embedding)
    means = _means(embedding, sets, unit)[:, :width]
    return _of_all(embedding, lambda block: block[:, offset : offset + width] @ means.T, unit)


def _rows(embedding: Embedding, rows: slice | np.ndarray, unit: bool) -> np.ndarray:
    block = embedding.vectors[rows]
    return (np.nan_to_num(directions(block), copy=False) if unit else block).astype(np.float64)


def _of_all(embedding: Embedding, of_block: Callable[[np.ndarray], np.ndarray], unit: bool) -> np.ndarray:
    held = 16 * _BLOCK_ROWS * embedding.dimensions * current_workers()
    require_room(held, "Ranking by a set", inputs=embedding.vectors.nbytes)
    parts = blocks(len(embedding), _BLOCK_ROWS)
    return np.vstack(parallel_map(lambda part: of_block(_rows(embedding, part, unit)), parts))


def _summed_over(rows: np.ndarray, of_rows: Callable[[np.ndarray], list[np.ndarray]]) -> list[np.ndarray]:
    """Add up the terms of blocks of rows, in a fixed order."""
    parts = [rows[part] for part in blocks(len(rows), _BLOCK_ROWS)]
    return summed(summed(parallel_map(of_rows, parts[few])) for few in blocks(len(parts), _SUMS_AT_ONCE))


def _means(embedding: Embedding, sets: np.ndarray, unit: bool) -> np.ndarray:
    members = np.flatnonzero(sets.any(axis=1))
    (sums,) = _summed_over(members, lambda rows: [sets[rows].T @ _rows(embedding, rows, unit)])
    return sums / sets.sum(axis=0)[:, None]


def _moments(embedding: Embedding, background: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the covariance of these rows' unit vectors."""

    def of_rows(rows: np.ndarray) -> list[np.ndarray]:
        block = _rows(embedding, rows, unit=True)
        return [block.sum(axis=0), block.T @ block]

    centre, squares = (total / len(background) for total in _summed_over(background, of_rows))
    return centre, squares - np.outer(centre, centre)
