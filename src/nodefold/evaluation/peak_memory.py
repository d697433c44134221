"""The most resident memory that a piece of work adds to this process."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from nodefold.runtime.limits import release_free_pages

_SAMPLE_SECONDS = 0.002


@dataclass
class AddedMemory:
    peak: int = 0


@contextmanager
def added_memory() -> Iterator[AddedMemory]:
    """Yield an object whose `peak`, in bytes, is set when the body ends."""
    import psutil

    process = psutil.Process()
    memory = AddedMemory()
    done = threading.Event()
    release_free_pages()  # The work could reuse them without raising the resident size.
    before = process.memory_info().rss

    def sample() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            memory.peak = max(memory.peak, process.memory_info().rss - before)

    # Linux records the exact peak. Elsewhere a thread watches.
    exact = _reset_high_water_mark()
    watcher = threading.Thread(target=sample, daemon=True)
    if not exact:
        watcher.start()
    try:
        yield memory
    finally:
        done.set()
        if not exact:
            watcher.join()
        memory.peak = max(memory.peak, (_high_water_mark() if exact else process.memory_info().rss) - before)


def _reset_high_water_mark() -> bool:
    try:
        Path("/proc/self/clear_refs").write_text("5")
        return _high_water_mark() > 0
    except OSError:
        return False


def _high_water_mark() -> int:
    found = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return 1024 * int(found[1]) if found else 0
