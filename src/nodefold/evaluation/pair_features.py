"""Features of a pair of nodes, from their two vectors."""

from collections.abc import Callable, Hashable, Iterable

import numpy as np

from nodefold.errors import InputError
from nodefold.io import VectorsLike
from nodefold.io.inputs import Matrix
from nodefold.tasks.checks import as_embedding
from nodefold.tasks.inputs import pair_ends

OPERATORS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "average": lambda first, second: (first + second) / 2,
    "hadamard": lambda first, second: first * second,
    "l1": lambda first, second: np.abs(first - second),
    "l2": lambda first, second: np.square(first - second),
}


def edge_features(
    embedding: VectorsLike, pairs: Iterable[Iterable[Hashable]] | Matrix, operator: str = "hadamard"
) -> np.ndarray:
    """Return features for pairs of nodes, from their vectors u and v.

    Parameters
    ----------
    embedding : Embedding or path
        The vectors, from any method or tool.
    pairs : list of pairs, or array or table of two columns
        The ids of each pair.
    operator : {'average', 'hadamard', 'l1', 'l2'}, default 'hadamard'
        These are (u + v)/2, u∘v, |u − v| and (u − v)², entry by entry.

    Returns
    -------
    numpy.ndarray
        One float32 row for each pair.

    Examples
    --------
    >>> import nodefold as nf
    >>> nf.edge_features(nf.Embedding(["a", "b"], [[1, 2], [3, 5]]), [("a", "b")], "l2").tolist()
    [[4.0, 9.0]]
    """
    if not isinstance(operator, str) or operator.lower() not in OPERATORS:
        problem = f"There is no operator {operator!r}."
        raise InputError(problem, f"The operators are: {', '.join(OPERATORS)}.", "operator")
    embedding = as_embedding(embedding)
    rows = np.column_stack([embedding.nodes.require(ends) for ends in pair_ends(pairs, "pairs")])
    return pair_features(embedding.vectors, rows, operator.lower())


def pair_features(vectors: np.ndarray, rows: np.ndarray, operator: str) -> np.ndarray:
    return OPERATORS[operator](vectors[rows[:, 0]], vectors[rows[:, 1]])
