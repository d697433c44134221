"""Checks of the resources and vectors that tasks and evaluations are given."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.metric import METRIC_NAMES
from nodefold.data.nodes import Nodes, printed
from nodefold.errors import InputError
from nodefold.io import VectorsLike, load
from nodefold.runtime import blocks, log, parallel_map, threads
from nodefold.runtime.limits import budget
from nodefold.runtime.parameters import checked


@contextmanager
def limited_to(workers: int | None, memory: str | float | None) -> Iterator[None]:
    """Hold the body to the threads and the memory that a user gave."""
    with threads(checked("workers", workers, int | None, low=0)), budget(memory):
        yield


def as_embedding(source: VectorsLike) -> Embedding:
    """Return an `Embedding` as it is, or else the one in a file."""
    return source if isinstance(source, Embedding) else load(source)


def finite_embedding(source: VectorsLike) -> Embedding:
    """Return `as_embedding(source)`, but refuse one that is empty or holds NaN or infinity."""
    embedding = as_embedding(source)
    if not embedding.vectors.size:
        raise InputError("There are no vectors.")
    require_finite(embedding.vectors, embedding.nodes)
    return embedding


def require_finite(vectors: np.ndarray, nodes: Nodes) -> None:
    """Refuse vectors that hold NaN or infinity, and name the first node that has one."""
    if not all(parallel_map(lambda part: np.isfinite(vectors[part]).all(), blocks(len(vectors), 2**12))):
        broken = np.flatnonzero(~np.isfinite(vectors).all(axis=1))
        others = f", nor are {len(broken) - 1:,} more" if len(broken) > 1 else ""
        problem = f"The vector of {printed(nodes.id_at(broken[0]))} is not finite{others}."
        raise InputError(problem, "Correct or remove it.")


def notice_metric(embedding: Embedding, consequence: str) -> None:
    """Say what follows if a job that works with cosines is given vectors of another metric."""
    if embedding.metric != "cosine":
        log.warning(f"These vectors are scored by {METRIC_NAMES[embedding.metric]}, but {consequence}")
