"""The decorator for compiled functions. Numba is imported at the first call, not before."""

import functools
import hashlib
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from nodefold.runtime.progress import discount, log

_OPTIONS = {"nogil": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
# Inlined functions keep no reference counts, which every thread would contend for, and Python cannot call them.
_INLINE_OPTIONS = {"forceinline": True, "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_NOT_KEPT = "in every run unless NUMBA_CACHE_DIR names a writable folder"


class Kernel:
    """A function that Numba compiles on first use, runs without the GIL and caches on disk."""

    def __init__(self, function: Callable[..., Any], inline: bool = False) -> None:
        self.py_func = function
        self._inline = inline
        self._compiled: Any = None
        functools.update_wrapper(self, function)
        function._is_kernel = True  # type: ignore[attr-defined]

    def __call__(self, *arguments: Any) -> Any:
        if self._inline:
            raise TypeError(f"only a kernel can call {self.py_func.__name__}")
        return (self._compiled or self._build())(*arguments)

    @property
    def _numba_type_(self) -> Any:
        """Let one kernel call another."""
        return self._build()._numba_type_

    def _build(self) -> Any:
        # A lock of our own could be taken in the other order by a kernel that Numba is compiling.
        import numba  # noqa: F401  Threads must all enter the package at its top.
        from numba.core.compiler_lock import global_compiler_lock

        from nodefold.runtime.jit.simd import REGISTER

        with global_compiler_lock:
            if self._compiled is None:
                _watch_compilation()
                # Numba's cache watches only a function's own file, so the name carries its callees' too,
                # and the width of the vectors.
                sources = b"".join(path.read_bytes() for path in sorted(self._source_files()))
                self.py_func.__qualname__ += f"_{hashlib.sha256(sources).hexdigest()[:10]}_{REGISTER}"
                self._compiled = _dispatcher(
                    self.py_func, _OPTIONS | (_INLINE_OPTIONS if self._inline else {})
                )
        return self._compiled

    def _source_files(self) -> set[Path]:
        files = {Path(self.py_func.__code__.co_filename), *Path(__file__).parent.glob("*.py")}
        for name in self.py_func.__code__.co_names:
            callee = self.py_func.__globals__.get(name)
            if isinstance(callee, Kernel) and callee is not self:
                files |= callee._source_files()
        return files


def kernel(function: Callable[..., Any]) -> Kernel:
    """Compile `function`, which may see only arrays, scalars, tuples of them and other kernels."""
    return Kernel(function)


def inline(function: Callable[..., Any]) -> Kernel:
    """Compile a part of an inner loop. Only kernels may call it, and it may not allocate or return arrays."""
    return Kernel(function, inline=True)


def _dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    import numba

    # With no home folder, Numba's last resort would be a folder called ~ in the working one.
    has_home = os.path.isabs(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~"))
    beside = Path(function.__code__.co_filename).with_name("__pycache__")
    is_writable = os.access(beside if os.path.exists(beside) else beside.parent, os.W_OK | os.X_OK)
    if has_home or is_writable or vars(numba.config)["CACHE_DIR"]:
        with suppress(RuntimeError):  # No folder is writable.
            return numba.njit(cache=True, **options)(function)
    return numba.njit(**options)(function)


@functools.cache
def _watch_compilation() -> None:
    """Announce the first compilation, leave compiling out of the time estimates, and make a fork wait for it."""
    from numba.core import event
    from numba.core.compiler_lock import global_compiler_lock as lock

    class Watcher(event.Listener):
        announced = False
        depth = 0
        started = 0.0

        def on_start(self, compiling: Any) -> None:
            if self.depth == 0:  # A kernel's callees are compiled within its own time.
                self.started = time.monotonic()
            self.depth += 1
            dispatcher = compiling.data["dispatcher"]
            if not self.announced and hasattr(dispatcher.py_func, "_is_kernel"):
                self.announced = True
                kept = "and later runs reuse it" if dispatcher.stats.cache_path else _NOT_KEPT
                log.info(f"Compiling for this processor. It takes a few seconds, {kept}.")

        def on_end(self, compiled: Any) -> None:
            self.depth -= 1
            if self.depth == 0:
                discount(time.monotonic() - self.started)

    event.register("numba:compile", Watcher())
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
