"""Heaps to which all threads offer candidates, some more than once. Importing this loads Numba."""

from typing import Any, NamedTuple

import numpy as np
from numba.core import types

from nodefold.engines.search.heaps import key_of, replace_worst
from nodefold.runtime import inline
from nodefold.runtime.jit.simd import intrinsic


class SharedHeaps(NamedTuple):
    """For each query: its heap, its floor, the candidate that it may not have, and its lock."""

    keys: np.ndarray
    floors: np.ndarray
    excluded: np.ndarray
    locks: np.ndarray


@inline
def offer(heaps: SharedHeaps, query: int, candidate: int, score: float) -> None:
    """Keep a candidate if it is new, is not excluded, and is better than the worst of the query's heap.

    A heap only improves, so whatever rules a candidate out before the lock is taken still does afterwards.
    """
    if score >= heaps.floors[np.uint32(query)]:
        key = key_of(score, candidate)
        if _is_wanted(heaps.keys, query, key) and candidate != heaps.excluded[query]:
            while _exchange(heaps.locks, query, 1):
                pass
            if _is_wanted(heaps.keys, query, key):
                replace_worst(heaps.keys, heaps.floors, query, key)
            _exchange(heaps.locks, query, 0)


@inline
def _is_wanted(keys: np.ndarray, query: int, key: int) -> bool:
    """A pair always gets the same score, so a candidate that is there already has this very key."""
    is_held = False
    for place in range(keys.shape[1]):
        is_held |= keys[query, place] == key
    return key > keys[query, 0] and not is_held


@intrinsic
def _exchange(typer: Any, array: Any, index: Any, value: Any) -> Any:
    """Set an element of a contiguous array and return its old value, in one step that no thread can divide."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.gep(data, [context.cast(builder, values[1], index, types.int64)])
        return builder.atomic_rmw(
            "xchg", address, context.cast(builder, values[2], value, array.dtype), "acq_rel"
        )

    return array.dtype(array, index, value), emit
