"""Checkpoints for any method, by replay.

A method is a deterministic sequence of operations. A checkpoint holds each operation's small result and
the tall matrices that were still alive. A resumed method runs again from its start, and is handed those
results, at no cost, until it passes the checkpoint.
"""

import itertools
import weakref
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nodefold.runtime.scratch import Scratch

_MAKE_TALL = ("tall", "random", "product", "filter", "times", "map_rows")
_MAKE_ARRAY = ("gram", "gather")
_CHECKSUM_COST = 0.25  # Of reading a byte back for its checksum, where writing it costs 1.


class _Numbered:
    """A tall matrix and the operation that made it. A replayed one is loaded only if it is used."""

    def __init__(self, number: int, shape: tuple[int, int], inner: Any) -> None:
        self.number, self.shape, self.inner = number, shape, inner


class Resumable:
    """Wraps a backend that also has `save`, `restore` and `saving_cost`."""

    def __init__(self, backend: Any, scratch: Scratch) -> None:
        self._backend, self._scratch, self._numbers = backend, scratch, itertools.count()
        self._alive: weakref.WeakSet[_Numbered] = weakref.WeakSet()
        self._restored, self._results, self._writing = scratch.restored(), [], False
        if self._restored:
            with np.load(self._restored / "results.npz") as stored:
                self._results = [stored[f"arr_{number}"] for number in range(len(stored.files))]

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _MAKE_TALL + _MAKE_ARRAY:
            raise AttributeError(name)
        return partial(self._run, name)

    def prepare(self, operator: Any) -> Any:
        return self.operator(operator.formed())

    def operator(self, matrix: Any) -> Any:
        return self._backend.operator(matrix)

    def write(self, x: Any, destination: np.ndarray, rows: np.ndarray, first_column: int = 0) -> None:
        self._writing = True  # The destination is in no checkpoint, so none may come after this.
        self._backend.write(self._inner(x), destination, rows, first_column)

    def _run(self, name: str, *arguments: Any, **options: Any) -> Any:
        number, result = next(self._numbers), None
        if fresh := number == len(self._results):
            result = getattr(self._backend, name)(*map(self._inner, arguments), **options)
            self._results.append(np.array(result.shape) if name in _MAKE_TALL else result)
        if name in _MAKE_TALL:
            self._alive.add(result := _Numbered(number, tuple(self._results[number].tolist()), result))
        else:
            result = self._results[number]
            result.flags.writeable = False
        if fresh and not self._writing:
            self._scratch.checkpoint(sum(map(self._cost, self._alive)), self._save)
        return result

    def _cost(self, tall: _Numbered) -> float:
        return self._backend.saving_cost(tall) + _CHECKSUM_COST * 4 * tall.shape[0] * tall.shape[1]

    def _inner(self, argument: Any) -> Any:
        if not isinstance(argument, _Numbered):
            return argument
        if argument.inner is None and self._restored:
            argument.inner = self._backend.restore(self._restored / str(argument.number), argument.shape)
        return argument.inner

    def _save(self, folder: Path) -> None:
        for tall in list(self._alive):
            self._backend.save(self._inner(tall), folder / str(tall.number))
        np.savez(folder / "results.npz", *self._results)
