"""Reusing a worker's memory. Its need swings at each exchange, and faulting pages in takes as long as the work."""

import ctypes
import os
import platform
import threading
import weakref
from collections.abc import Callable

import numpy as np

from nodefold.runtime.buffers import aligned_zeros

_HEAP_BYTES = 2**25  # The largest allocation that glibc will serve from its heap.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_MOST_SHARERS = 32  # A tiny piece that lives long must not hold a large buffer.


class Spares:
    """Buffers that pieces have left. Small pieces share a large one, so blocks of rows can reuse a strip's."""

    def __init__(self) -> None:
        self._lock, self._most_bytes = threading.RLock(), 0
        self._free: dict[int, np.ndarray] = {}  # By id: a finalizer may change it at any moment.
        self._shared: Callable[[], np.ndarray | None] = lambda: None
        self._used = 0

    def keep(self, most_bytes: int) -> None:
        """Set how much unused memory to hold, here and where Dask receives tiles. 0 frees it."""
        with self._lock:
            self._most_bytes = most_bytes
            self._trim()
        _keep_on_heap(most_bytes // 2)

    def free(self) -> None:
        """Free what is unused now, but go on keeping what is left later."""
        with self._lock:
            self._free.clear()

    def take(self, rows: int, columns: int) -> np.ndarray:
        """Return an array that may hold anything, and starts on a cache line if `columns` is padded."""
        size = rows * columns
        with self._lock:
            buffer = self._shared()
            if buffer is None or self._used + size > len(buffer):
                buffer = self._lend(size)
                self._shared, self._used = weakref.ref(buffer), 0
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


def _keep_on_heap(size: int) -> None:
    """Dask has glibc hand back all but tiny allocations. Have it keep `size` bytes, or as before for 0."""
    if (before := os.environ.get("MALLOC_TRIM_THRESHOLD_")) and platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, size or int(before))
        libc.mallopt(_M_MMAP_THRESHOLD, min(_HEAP_BYTES, size or 2**17))
        libc.malloc_trim(0)
