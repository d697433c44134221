"""Threads that share a list of short steps inside a kernel, where handing each one out from Python costs too much.

The steps come in groups whose size is a power of two. A group starts only when all earlier steps are finished, and
its own may run in any order. Any number of threads can finish the list, since none waits while it holds a step.
Importing this module imports Numba.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from nodefold.runtime.jit.kernel import inline
from nodefold.runtime.jit.simd import intrinsic
from nodefold.runtime.limits import usable_cores
from nodefold.runtime.pool import current_workers, parallel_map

NONE = -1
# The counts of the steps that were taken and finished have a cache line each, and the list's shape a third.
_TAKEN, _FINISHED, _STEPS, _GROUP = 0, 16, 32, 33
_LOOKS = 200_000  # A thread looks for a step this often, about 0.1 ms, before it gives up its core.
_NAP = 1e-5


def run_steps(work: Callable[[np.ndarray], bool], groups: int, size: int) -> None:
    """Call `work(board)` on several threads until `groups` groups of `size` steps are done.

    It should `take`, do and `finish` steps for a few milliseconds, and return False at once if it gets NONE.
    """
    board = np.zeros(_GROUP + 1, np.int64)
    board[[_STEPS, _GROUP]] = groups * size, size

    def keep_working(thread: int) -> None:
        try:
            while board[_TAKEN] < board[_STEPS]:
                if not work(board) and board[_TAKEN] < board[_STEPS]:
                    time.sleep(_NAP)
        except BaseException:
            board[_STEPS] = 0  # After Ctrl-C or an error, the other threads stop too.
            raise

    parallel_map(keep_working, range(min(size, current_workers(), usable_cores())))


@inline
def take(board: np.ndarray) -> int:
    """Return the number of a step that may start now, or NONE if there is none left or none soon."""
    for _ in range(_LOOKS):
        step = _read(board, _TAKEN)
        if step >= _read(board, _STEPS):
            break
        if _read(board, _FINISHED) >= step & -board[_GROUP] and _advance(board, _TAKEN, step):
            return step
    return NONE


@inline
def finish(board: np.ndarray) -> None:
    """Count a step as done. What it wrote is then seen by the threads that take later groups."""
    while not _advance(board, _FINISHED, _read(board, _FINISHED)):
        pass


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, values[0]).data, [values[1]])


@intrinsic
def _read(typer: Any, board: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, values), "acquire", 8)

    return types.int64(board, types.int64), emit


@intrinsic
def _advance(typer: Any, board: Any, at: Any, seen: Any) -> Any:
    """Add one to a count if it is still `seen`, as one indivisible act. Return whether it was."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        following = builder.add(values[2], ir.Constant(values[2].type, 1))
        return builder.extract_value(builder.cmpxchg(address, values[2], following, "seq_cst"), 1)

    return types.boolean(board, types.int64, types.int64), emit
