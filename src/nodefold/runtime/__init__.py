"""What every engine uses: threads, progress, notices, random streams and the kernel decorator."""

from nodefold.runtime.jit.kernel import inline, kernel
from nodefold.runtime.pool import blocks, current_workers, parallel_map, threads
from nodefold.runtime.progress import log, phase

__all__ = ["blocks", "current_workers", "inline", "kernel", "log", "parallel_map", "phase", "threads"]
