"""The cores and memory that this process may really use, container limits included."""

import functools
import math
import os
from pathlib import Path

from nodefold.errors import InputError

_CGROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """Return the number of cores allowed by the affinity mask and the container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _core_quota() or cores)


def usable_memory() -> int:
    """Return the bytes allowed by the machine, the container and the address-space limit."""
    import psutil

    limits = [psutil.virtual_memory().total]
    limits += _cgroup_numbers("memory.max") + _cgroup_numbers("memory/memory.limit_in_bytes")
    if hasattr(psutil, "RLIMIT_AS"):
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)


def require_memory(needed: float, job: str, remedy: str) -> None:
    """Refuse, before any work, a job that needs more bytes than this process may use."""
    if needed > 2**28 and needed > (allowed := usable_memory()):
        raise InputError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory, "
            f"and this process may use {allowed / 1e9:,.1f} GB. {remedy}"
        )


@functools.cache
def _core_quota() -> int | None:
    quota = _cgroup_numbers("cpu.max") or (
        _cgroup_numbers("cpu/cpu.cfs_quota_us") + _cgroup_numbers("cpu/cpu.cfs_period_us")
    )
    return math.ceil(quota[0] / quota[1]) if len(quota) == 2 else None


def _cgroup_numbers(name: str) -> list[int]:
    """Return a control file's numbers. An absent limit reads "max" or -1, and is left out."""
    try:
        return [int(word) for word in (_CGROUPS / name).read_text().split() if word.isdigit()]
    except OSError:
        return []
