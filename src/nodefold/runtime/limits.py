"""The cores and memory that this process may really use, container limits included.

A step that allocates much calls `require_room` first, with the bytes that it will add. What the process holds
already is measured, so no step has to know what the earlier ones left behind.
"""

import ctypes
import functools
import gc
import importlib
import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from numbers import Real
from pathlib import Path
from string import Template
from typing import Any

from nodefold.errors import InputError, option, option_name
from nodefold.runtime.address_space import address_limit, memory_within_addresses, reserve_few_addresses

_CGROUPS = Path("/sys/fs/cgroup")
_OWN_GROUPS = Path("/proc/self/cgroup")
_ALWAYS_FITS = 2**26
_LIBRARIES = 2.3e8  # Python and the libraries that every job loads.
_LOADING = {"polars": 5e7, "numba": 1e8, "scipy.linalg": 3e7}  # What each adds to the process.
_MARGIN, _MARGIN_PER_CORE = 8e7, 1e7  # For compiling kernels, and the blocks that threads work on.

MEMORY_HELP = "The most memory to use, such as 6GB. Default: all that is allowed."
# Remedies for `require_memory`, which spells $memory as the option is written in Python or in a shell.
MORE_MEMORY = "Raise $memory, or use a machine with more RAM."
FEWER_DIMENSIONS = "Raise $memory, or try fewer dimensions."

current_budget: ContextVar[int] = ContextVar("budget", default=0)
_callers_memory: ContextVar[float] = ContextVar("callers_memory", default=0)


def usable_cores() -> int:
    """Return the number of cores allowed by the affinity mask and the container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _core_quota() or cores)


def usable_memory() -> int:
    """Return the bytes allowed by the budget, the machine, the container and the address-space limit."""
    limits = [current_budget.get(), _installed_memory(), memory_within_addresses(usable_cores())]
    for numbers in _cgroup_numbers("", "memory.max") + _cgroup_numbers("memory", "memory.limit_in_bytes"):
        limits += numbers
    return min(limit for limit in limits if limit > 0)


def parse_size(size: str | float) -> int:
    """Return the bytes in a size such as "6GB" or "512 MiB". Python may also give a number of bytes.

    >>> parse_size("1.5 gb"), parse_size("2MiB")
    (1500000000, 2097152)
    """
    if isinstance(size, Real) and 1e6 <= float(size) < math.inf:
        return int(size)
    found = re.fullmatch(r"\s*(\d*\.?\d+)\s*([mgt])(i?)b?\s*", str(size).lower())
    if not found or not float(found[1]):
        raise InputError(
            f"{option_name('memory')} must be a size with its unit, such as 6GB or 500MB, not {size!r}.",
            option="memory",
        )
    return int(float(found[1]) * (1024 if found[3] else 1000) ** (2 + "mgt".index(found[2])))


@contextmanager
def budget(memory: str | float | None) -> Iterator[None]:
    """Hold the body to `memory`. None leaves the limit as it is.

    What a calling program held before the outermost budget began does not count against it.
    """
    reserve_few_addresses()
    size = current_budget.get() if memory is None else parse_size(memory)
    callers = _callers_memory.get()
    if size and not current_budget.get():
        callers = max(0, _resident() - _LIBRARIES)
    size_token, callers_token = current_budget.set(size), _callers_memory.set(callers)
    try:
        yield
    finally:
        current_budget.reset(size_token)
        _callers_memory.reset(callers_token)


def held_memory(inputs: float = 0) -> float:
    """Return the bytes that count against the limit now, with the libraries still to load and a margin.

    `inputs` are the bytes of a job's arguments, which count even if its caller made them.
    """
    loading = sum(size for module, size in _LOADING.items() if module not in sys.modules)
    held = max(_resident() - _callers_memory.get() + loading, _LIBRARIES + inputs)
    return held + _MARGIN + _MARGIN_PER_CORE * usable_cores()


def fits_in_memory(needed: float) -> bool:
    """Tell whether the process may use this many bytes in all."""
    return _is_small(needed) or needed <= usable_memory()


def has_room(added: float, inputs: float = 0) -> bool:
    """Tell whether the process may use this many bytes more than it does."""
    if _is_small(added) or fits_in_memory(held_memory(inputs) + added):
        return True
    release_free_pages()
    return fits_in_memory(held_memory(inputs) + added)


def release_free_pages() -> None:
    """Hand back to the system the pages that the allocator kept from earlier work."""
    gc.collect()
    with suppress(AttributeError, OSError, TypeError):  # Only glibc has this call.
        ctypes.CDLL(None).malloc_trim(0)


def shown_size(size: float) -> str:
    """Return bytes as they are written in messages.

    >>> shown_size(4.56e8), shown_size(1.234e13)
    ('456 MB', '12,340.0 GB')
    """
    return f"{size / 1e6:,.0f} MB" if size < 2e9 else f"{size / 1e9:,.1f} GB"


def require_memory(needed: float, job: str, remedy: str = MORE_MEMORY) -> None:
    """Refuse, before any work, a job that needs more bytes than this process may use."""
    if not fits_in_memory(needed):
        usable = usable_memory()
        if address_limit() and usable == memory_within_addresses(usable_cores()):
            remedy = f"Raise ulimit -v: the libraries reserve the rest of its {shown_size(address_limit())}."
        raise InputError(
            f"{job} needs about {shown_size(needed)} of memory, and this process may use {shown_size(usable)}.",
            Template(remedy).safe_substitute(memory=option("memory")),
            "memory",
        )


def require_room(added: float, job: str, remedy: str = MORE_MEMORY, inputs: float = 0) -> None:
    """Refuse a step that would add more bytes than are left. `inputs` is as for `held_memory`."""
    if not has_room(added, inputs):
        require_memory(held_memory(inputs) + added, job, remedy)


def load_library(module: str, size: float) -> None:
    """Import a large library if its `size` fits, so that the checks after it measure what it really took."""
    if module not in sys.modules:
        require_room(size, f"Loading {module}")
        importlib.import_module(module)


def _is_small(size: float) -> bool:
    """Tell whether a job is too small to be worth reading the limits for. Under a user's limit, none is."""
    return size < _ALWAYS_FITS and not current_budget.get() and not address_limit()


def _resident() -> int:
    return _process(os.getpid()).memory_info().rss


@functools.cache
def _process(pid: int) -> Any:
    """Finding a process takes longer than reading its memory, which every fit does."""
    import psutil

    return psutil.Process(pid)


@functools.cache
def _installed_memory() -> int:
    import psutil

    return psutil.virtual_memory().total


@functools.cache
def _core_quota() -> int | None:
    halves = zip(
        _cgroup_numbers("cpu", "cpu.cfs_quota_us"), _cgroup_numbers("cpu", "cpu.cfs_period_us"), strict=True
    )
    quotas = _cgroup_numbers("", "cpu.max") + [quota + period for quota, period in halves]
    return min((math.ceil(quota[0] / quota[1]) for quota in quotas if len(quota) == 2), default=None)


def _cgroup_numbers(controller: str, name: str) -> list[list[int]]:
    """Return a control file's numbers, for this process's group and each above it.

    Version 2 has the controller "". An absent limit reads "max" or -1, and is left out.
    """
    files = _cgroup_files(_CGROUPS, controller, name)
    return [[int(word) for word in _text(file).split() if word.isdigit()] for file in files]


@functools.cache
def _cgroup_files(root: Path, controller: str, name: str) -> list[Path]:
    """Finding the files takes longer than reading them, which every fit does, since a limit may change."""
    entries = (line.split(":", 2) for line in _text(_OWN_GROUPS).splitlines())
    group = next((path for _, kinds, path in entries if controller in kinds.split(",")), "")
    own = Path(group.strip("/"))
    return [root / controller / folder / name for folder in (own, *own.parents)]


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
