"""Wall-clock times, and the machine on which they were taken."""

import platform
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from nodefold.runtime.limits import usable_cores


def timed(job: Callable, *arguments: Any, **keywords: Any) -> tuple[Any, float]:
    """Return a call's result and its seconds."""
    started = time.perf_counter()
    return job(*arguments, **keywords), time.perf_counter() - started


def seconds(job: Callable, *arguments: Any, **keywords: Any) -> float:
    return timed(job, *arguments, **keywords)[1]


def best_seconds(job: Callable, runs: int = 5) -> float:
    return min(seconds(job) for _ in range(runs))


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*:\s*(.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    processor = model[1] if model else platform.processor()
    memory = psutil.virtual_memory().total / 1e9
    return f"{processor} ({platform.machine()}), {usable_cores()} cores, {memory:.0f} GB, {platform.system()}"
