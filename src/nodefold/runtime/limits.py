"""The cores and memory that this process may really use, container limits included."""

import functools
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Real
from pathlib import Path

from nodefold.errors import InputError

_CGROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_ALWAYS_FITS = 2**28

current_budget: ContextVar[int] = ContextVar("budget", default=0)


def usable_cores() -> int:
    """Return the number of cores allowed by the affinity mask and the container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _core_quota() or cores)


def usable_memory() -> int:
    """Return the bytes allowed by the budget, the machine, the container and the address-space limit."""
    import psutil

    limits = [current_budget.get(), psutil.virtual_memory().total]
    for numbers in _cgroup_numbers("", "memory.max") + _cgroup_numbers("memory", "memory.limit_in_bytes"):
        limits += numbers
    if hasattr(psutil, "RLIMIT_AS"):
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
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
        raise InputError(f"memory must be a size with its unit, such as 6GB or 500MB, not {size!r}.")
    return int(float(found[1]) * (1024 if found[3] else 1000) ** (2 + "mgt".index(found[2])))


@contextmanager
def budget(memory: str | float | None) -> Iterator[None]:
    """Hold the body to `memory`. None leaves the limit as it is."""
    token = current_budget.set(current_budget.get() if memory is None else parse_size(memory))
    try:
        yield
    finally:
        current_budget.reset(token)


def fits_in_memory(needed: float) -> bool:
    return (needed < _ALWAYS_FITS and not current_budget.get()) or needed <= usable_memory()


def shown_size(size: float) -> str:
    """Return bytes as they are written in messages.

    >>> shown_size(4.56e8), shown_size(1.234e13)
    ('456 MB', '12,340.0 GB')
    """
    return f"{size / 1e6:,.0f} MB" if size < 2e9 else f"{size / 1e9:,.1f} GB"


def require_memory(needed: float, job: str, remedy: str) -> None:
    """Refuse, before any work, a job that needs more bytes than this process may use."""
    if not fits_in_memory(needed):
        raise InputError(
            f"{job} needs about {shown_size(needed)} of memory, "
            f"and this process may use {shown_size(usable_memory())}. {remedy}"
        )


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
    entries = (line.split(":", 2) for line in _text(_OWN_GROUPS).splitlines())
    group = next(
        (Path(path.strip("/")) for _, kinds, path in entries if controller in kinds.split(",")), Path()
    )
    files = (_CGROUPS / controller / folder / name for folder in (group, *group.parents))
    return [[int(word) for word in _text(file).split() if word.isdigit()] for file in files]


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
