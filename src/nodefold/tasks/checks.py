"""Checks of the numbers and vectors that tasks, evaluations and reports are given."""

from numbers import Integral
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.ids import printed
from nodefold.errors import InputError
from nodefold.runtime import blocks, parallel_map


def whole_number(name: str, value: Any, minimum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{with_flag(name)} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def with_flag(name: str) -> str:
    return f"{name} (--{name.replace('_', '-')})"


def checked_k(k: Any) -> int:
    return whole_number("k", k, 1)


def checked_workers(workers: Any) -> int | None:
    return None if workers is None else whole_number("workers", workers, 0)


def as_embedding(source: Any) -> Embedding:
    """Return an `Embedding`, or the one in a file."""
    if isinstance(source, Embedding):
        return source
    from nodefold.io import load

    return load(source)


def finite_embedding(source: Any) -> Embedding:
    """As `as_embedding`, unless there are no vectors or one holds NaN or infinity."""
    embedding = as_embedding(source)
    if not embedding.vectors.size:
        raise InputError("There are no vectors.")
    require_finite(embedding.vectors, embedding.ids)
    return embedding


def require_finite(vectors: np.ndarray, ids: np.ndarray) -> None:
    if not all(parallel_map(lambda part: np.isfinite(vectors[part]).all(), blocks(len(vectors), 2**12))):
        broken = ids[~np.isfinite(vectors).all(axis=1)]
        others = f", nor are {len(broken) - 1:,} more" if len(broken) > 1 else ""
        raise InputError(f"The vector of {printed(broken[0])} is not finite{others}. Mend or remove it.")
