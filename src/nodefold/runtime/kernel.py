"""The decorator for compiled functions. Numba is imported at the first call, not before."""

import functools
import hashlib
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nodefold.runtime.progress import log

_OPTIONS = {"nogil": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
# Without reference counts, which every thread would contend for, and without an entry from Python.
_INLINE_OPTIONS = {"forceinline": True, "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

_building = threading.RLock()


class Kernel:
    """A function that Numba compiles on first use, runs without the GIL and caches on disk."""

    def __init__(self, function: Callable[..., Any], inline: bool = False) -> None:
        self.py_func, self._inline = function, inline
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
        import numba

        with _building:
            if self._compiled is None:
                _announce_compilation()
                # Numba's cache watches only a function's own file, so the name carries its callees' too.
                sources = b"".join(path.read_bytes() for path in sorted(self._source_files()))
                self.py_func.__qualname__ += "_" + hashlib.sha256(sources).hexdigest()[:10]
                jit = functools.partial(numba.njit, **_OPTIONS, **(_INLINE_OPTIONS if self._inline else {}))
                try:
                    self._compiled = jit(cache=True)(self.py_func)
                except RuntimeError:  # No folder is writable.
                    self._compiled = jit()(self.py_func)
        return self._compiled

    def _source_files(self) -> set[Path]:
        files = {Path(self.py_func.__code__.co_filename), Path(__file__), Path(__file__).with_name("simd.py")}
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


@functools.cache
def _announce_compilation() -> None:
    from numba.core import event

    class Announcer(event.Listener):
        announced = False

        def on_start(self, started: Any) -> None:
            if not self.announced and hasattr(started.data["dispatcher"].py_func, "_is_kernel"):
                self.announced = True
                log.info("Compiling for this processor. It takes a few seconds, and later runs reuse it.")

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
