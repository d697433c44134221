"""Reusing the memory of arrays on a worker, where page faults would otherwise take as long as the work."""

import threading
import weakref
from collections.abc import Callable

import numpy as np

from nodefold.runtime.buffers import aligned_zeros

_MOST_SHARERS = 32  # A tiny array that lives long must not hold a large buffer.


class Spares:
    """A pool of unused buffers. Small arrays can share a large buffer, so blocks of rows reuse a strip's."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._most_bytes = 0
        self._free: dict[int, np.ndarray] = {}  # The keys are ids. A finalizer may change it at any moment.
        self._shared: Callable[[], np.ndarray | None] = lambda: None
        self._used = 0

    def keep(self, most_bytes: int) -> None:
        """Set how much unused memory to hold. 0 frees all of it."""
        with self._lock:
            self._most_bytes = most_bytes
            self._trim()

    def free(self) -> None:
        """Free what is unused now, but keep the buffers that become unused later."""
        with self._lock:
            self._free.clear()

    def take(self, rows: int, columns: int) -> np.ndarray:
        """Return an array that may hold anything, and starts on a cache line if `columns` is padded."""
        size = rows * columns
        with self._lock:
            buffer = self._shared()
            if buffer is None or self._used + size > len(buffer):
                buffer = self._lend(size)
                self._shared = weakref.ref(buffer)
                self._used = 0
            self._used += size
            return buffer[self._used - size : self._used].reshape(rows, columns)

    def _lend(self, size: int) -> np.ndarray:
        fitting = [spare for spare in list(self._free.values()) if size <= len(spare) <= _MOST_SHARERS * size]
        raw = min(fitting, key=len) if fitting else aligned_zeros(1, size)[0]
        self._free.pop(id(raw), None)
        buffer = np.frombuffer(raw.data, np.float32)  # Unlike a view, this is the base of all its views.
        weakref.finalize(buffer, self._give_back, raw)
        return buffer

    def _give_back(self, raw: np.ndarray) -> None:
        with self._lock:
            self._free[id(raw)] = raw
            self._trim()

    def _trim(self) -> None:
        spares = list(self._free.values())
        while sum(spare.nbytes for spare in spares) > self._most_bytes:
            self._free.pop(id(spares.pop(0)), None)
