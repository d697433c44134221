"""Approximate neighbours, from USearch's HNSW index."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nodefold.engines.search.exact import directions, require_room_to_rank
from nodefold.errors import InputError
from nodefold.runtime import blocks, current_workers, phase
from nodefold.runtime.parameters import checked

_BATCH = 1024
_PER_INDEXED = 300  # Bytes of the index's links.


def index_class() -> Any:
    try:
        from usearch.index import Index
    except ImportError:
        raise InputError(
            "An approximate search needs USearch.", "Install nodefold with its ann extra.", "approximate"
        ) from None
    return Index


def roughly_nearest(
    queries: np.ndarray, candidates: np.ndarray, k: int, exclude: np.ndarray, *, unit: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Return what `nearest` does, except that some true neighbours may be missed."""
    k = min(checked("k", k, int, low=1), len(candidates))
    require_room_to_rank(queries, k, candidates.nbytes + _PER_INDEXED * len(candidates), candidates.nbytes)
    rows, cosines = np.full((len(queries), k), -1), np.full((len(queries), k), np.nan, np.float32)
    prepare: Callable[[np.ndarray], np.ndarray] = directions if unit else np.ascontiguousarray
    with phase("neighbours", len(candidates) + len(queries)) as advance:
        index = _built(candidates, prepare, advance)
        for part in _nonzero_batches(queries) if len(index) else []:
            # A single query is asked twice, because USearch answers one query in another shape.
            asked = prepare(queries[part if len(part) > 1 else part.repeat(2)])
            found = index.search(asked, k + 1, threads=current_workers())
            keys, distances = found.keys[: len(part)].astype(np.int64), found.distances[: len(part)]
            valid = (np.arange(k + 1) < found.counts[: len(part), None]) & (keys != exclude[part, None])
            keys, scores = np.where(valid, keys, -1), 1 - np.where(valid, distances, np.nan)
            best = np.lexsort((keys, -scores))[:, :k]
            rows[part], cosines[part] = (np.take_along_axis(table, best, 1) for table in (keys, scores))
            advance(len(part))
    return rows, cosines.clip(-1, 1) if unit else cosines


def _built(
    candidates: np.ndarray, prepare: Callable[[np.ndarray], np.ndarray], advance: Callable[[float], None]
) -> Any:
    index = index_class()(ndim=candidates.shape[1], metric="ip", dtype="f32")
    for part in _nonzero_batches(candidates):
        index.add(part, prepare(candidates[part]), threads=1)  # More would make each run differ.
        advance(len(part))
    return index


def _nonzero_batches(vectors: np.ndarray) -> list[np.ndarray]:
    rows = np.flatnonzero(vectors.any(axis=1))
    return [rows[part] for part in blocks(len(rows), _BATCH)]
