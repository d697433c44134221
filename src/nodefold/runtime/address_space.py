"""Working under `ulimit -v`, which counts the addresses that libraries reserve as well as the memory they use.

Native code aborts when it is denied addresses, so they are budgeted like memory.
"""

import ctypes
import functools
import os
import sys
from contextlib import suppress

_M_ARENA_MAX = -8  # From glibc's malloc.h.
_RESERVED = 4e8  # As measured for the code of the libraries.
_RESERVED_PER_CORE = 5e7  # As measured for the stacks and BLAS buffers of threads.


def address_limit() -> int:
    """Return the limit in bytes, or 0 if there is none. Only Linux enforces it."""
    if sys.platform != "linux":
        return 0
    import resource

    return max(0, resource.getrlimit(resource.RLIMIT_AS)[0])


def memory_within_addresses(cores: int) -> int:
    """Return the memory that the limit leaves room for, or 0 if there is no limit."""
    if not (limit := address_limit()):
        return 0
    import psutil

    now = psutil.Process().memory_info()
    return max(1, int(limit - max(_RESERVED + _RESERVED_PER_CORE * cores, now.vms - now.rss)))


@functools.cache
def reserve_few_addresses() -> None:
    """Under a limit, keep the libraries from reserving a gigabyte that they never use. Call it before they load."""
    if address_limit():
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # A fit holds BLAS to one thread anyway.
        os.environ.setdefault("_RJEM_MALLOC_CONF", "retain:false")  # Polars' allocator returns what it frees.
        with suppress(AttributeError):  # glibc reserves 64 MB for each thread, unless they share one heap.
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
