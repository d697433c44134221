"""Holds BLAS to one thread: its idle threads slow our kernels, and its rounding depends on their number."""

import sys
import threading
from typing import Any


class BlasHold:
    """OpenBLAS's thread count is process-wide, so concurrent fits count their holds on it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._libraries: list[Any] = []
        self._before: list[int] = []
        self._modules_seen = 0
        self._pool_thread = threading.local()

    def __enter__(self) -> None:
        # Loaded first, so that SciPy's own copy of BLAS is held too.
        import scipy.linalg  # noqa: F401
        from threadpoolctl import ThreadpoolController

        with self._lock:
            if self._holders == 0:
                if self._modules_seen != len(sys.modules):  # Finding the libraries takes milliseconds.
                    self._libraries = ThreadpoolController().select(user_api="blas").lib_controllers
                    self._modules_seen = len(sys.modules)
                self._before = [library.num_threads for library in self._libraries]
            self._holders += 1
            self._set([1] * len(self._libraries))

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                self._set(self._before)

    def cover_pool_thread(self) -> None:
        """Extend the hold to this thread: MKL and OpenMP builds keep a count for each."""
        if not hasattr(self._pool_thread, "covered"):
            with self._lock:
                if self._holders:
                    self._set([1] * len(self._libraries))
                    self._pool_thread.covered = True

    def _set(self, counts: list[int]) -> None:
        for library, count in zip(self._libraries, counts, strict=True):
            # From version 3.8, threadpoolctl ignores every thread but the last one to set a count.
            disown = getattr(library, "clear_controlling_thread", lambda force: None)
            disown(force=True)
            library.set_num_threads(count)
            disown(force=True)
