"""Checkpoints for any method, by replay.

A method is a deterministic sequence of operations. A checkpoint holds each operation's small results and
the tall matrices that were still alive. A resumed method runs again from its start, and is handed those
results, at no cost, until it passes the checkpoint.
"""

import itertools
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic

import numpy as np

from nodefold.engines.linalg.backend import (
    WHOLE,
    Backend,
    BlockFunction,
    Deferred,
    Destination,
    Interval,
    P,
    SavingBackend,
    T,
)
from nodefold.engines.linalg.operator import Operator
from nodefold.runtime.scratch import Scratch

_CHECKSUM_COST = 0.25  # Reading a byte back for its checksum costs this much, where writing it costs 1.


@dataclass(eq=False)
class Numbered(Generic[T]):
    """A tall matrix and the number of the operation that made it. A replayed one is loaded only if it is used."""

    number: int
    shape: tuple[int, ...]
    itemsize: int
    inner: T | None


class Resumable(Backend[Numbered[T], P]):
    """Wraps another backend, and saves a checkpoint after any operation at which one is due."""

    def __init__(self, backend: SavingBackend[T, P], scratch: Scratch) -> None:
        self._backend = backend
        self._scratch = scratch
        self._numbers = itertools.count()
        self._alive: weakref.WeakSet[Numbered[T]] = weakref.WeakSet()
        self._is_recording = scratch.takes_checkpoints
        # For each operation: the itemsize and shape of any tall matrix that it made, and then its small results.
        self._results: list[list[np.ndarray]] = []
        self._restored = scratch.restored()
        if self._restored:
            with np.load(self._restored / "results.npz") as stored:
                arrays = (stored[f"arr_{number}"] for number in itertools.count())
                self._results = [list(itertools.islice(arrays, count)) for count in stored["counts"]]

    def prepare(self, operator: Operator) -> P:
        return self._backend.prepare(operator)

    def tall(self, array: np.ndarray, *, itemsize: int = 4) -> Numbered[T]:
        return self._make(lambda: self._backend.tall(array, itemsize=itemsize))

    def random(self, rows: int | np.ndarray, columns: int, seed: int, *, itemsize: int = 4) -> Numbered[T]:
        return self._make(lambda: self._backend.random(rows, columns, seed, itemsize=itemsize))

    def product(self, operator: P, x: Numbered[T]) -> Numbered[T]:
        return self._make(lambda: self._backend.product(operator, self._inner(x)))

    def filter(
        self, operator: P, series: Sequence[float], x: Numbered[T], interval: Interval = WHOLE
    ) -> Numbered[T]:
        return self._make(lambda: self._backend.filter(operator, series, self._inner(x), interval))

    def gram(
        self, x: Numbered[T], y: Numbered[T] | None = None, *, precise: bool = False, symmetric: bool = False
    ) -> np.ndarray:
        given = [x] if y is None else [x, y]
        return self._read(
            lambda: self._backend.gram(*map(self._inner, given), precise=precise, symmetric=symmetric)
        )

    def times(self, x: Numbered[T], small: np.ndarray) -> Numbered[T]:
        return self._make(lambda: self._backend.times(self._inner(x), small))

    def map_rows(
        self, function: BlockFunction, *inputs: Numbered[T] | np.ndarray, itemsize: int = 4
    ) -> Numbered[T]:
        return self._make(lambda: self._backend.map_rows(function, *self._inners(inputs), itemsize=itemsize))

    def update_rows(
        self, function: BlockFunction, x: Numbered[T], *inputs: Numbered[T] | np.ndarray
    ) -> tuple[Numbered[T], list[np.ndarray]]:
        return self._run(lambda: self._backend.update_rows(function, self._inner(x), *self._inners(inputs)))

    def gather(self, x: Numbered[T], rows: np.ndarray | None = None) -> np.ndarray:
        return self._read(lambda: self._backend.gather(self._inner(x), rows))

    def write(
        self, x: Numbered[T] | Deferred, destination: Destination, rows: np.ndarray, first_column: int = 0
    ) -> None:
        self._is_recording = False  # The destination is in no checkpoint, so none may come after this.
        given = x._replace(inputs=(*self._inners(x.inputs),)) if isinstance(x, Deferred) else self._inner(x)
        self._backend.write(given, destination, rows, first_column)

    def _make(self, operation: Callable[[], T]) -> Numbered[T]:
        return self._run(lambda: (operation(), []))[0]

    def _read(self, operation: Callable[[], np.ndarray]) -> np.ndarray:
        return self._run(lambda: (None, [operation()]))[1][0]

    def _run(
        self, operation: Callable[[], tuple[T | None, list[np.ndarray]]]
    ) -> tuple[Numbered[T], list[np.ndarray]]:
        """Run or replay an operation, which returns a tall matrix or None, and its small results."""
        number = next(self._numbers)
        is_replayed = number < len(self._results)
        if is_replayed:
            layout, *small = map(np.copy, self._results[number])
            tall = Numbered[T](number, tuple(layout[1:].tolist()), int(layout[0]), None)
        else:
            inner, small = operation()
            tall = (
                Numbered(number, (), 0, inner)
                if inner is None
                else Numbered(number, inner.shape, inner.itemsize, inner)
            )
        if tall.shape:
            self._alive.add(tall)
        if self._is_recording and not is_replayed:
            self._results.append([np.array([tall.itemsize, *tall.shape], np.int64), *map(np.copy, small)])
            self._scratch.checkpoint(sum(map(self._cost, self._alive)), self._save)
        return tall, small

    def _cost(self, tall: Numbered[T]) -> float:
        size = tall.itemsize * tall.shape[0] * tall.shape[1]
        return self._backend.saving_cost(tall.shape, tall.itemsize) + _CHECKSUM_COST * size

    def _inner(self, tall: Numbered[T]) -> T:
        if tall.inner is None:
            assert self._restored
            tall.inner = self._backend.restore(self._restored / str(tall.number), tall.shape, tall.itemsize)
        return tall.inner

    def _inners(self, inputs: Sequence[Numbered[T] | np.ndarray]) -> list[T | np.ndarray]:
        return [x if isinstance(x, np.ndarray) else self._inner(x) for x in inputs]

    def _save(self, folder: Path) -> None:
        for tall in list(self._alive):
            self._backend.save(self._inner(tall), folder / str(tall.number))
        counts = [len(results) for results in self._results]
        np.savez(folder / "results.npz", *itertools.chain(*self._results), counts=counts)
