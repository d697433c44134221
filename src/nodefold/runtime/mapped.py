"""Arrays that live in a file, and keeping their pages out of this process's resident memory."""

import mmap
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from nodefold.errors import option

_EVICTION_SECONDS = 0.05


class _OwnMap(mmap.mmap):
    """A map that is known to be shared with its file."""


def mapped_zeros(folder: Path, rows: int, columns: int) -> np.ndarray:
    """Return float32 zeros in a file without a name, whose space is freed with the array."""
    with tempfile.TemporaryFile(dir=folder) as file:
        reserve(file.fileno(), 4 * rows * columns, folder)
        return np.ndarray((rows, columns), np.float32, _OwnMap(file.fileno(), 0))


def reserve(descriptor: int, size: int, folder: Path) -> None:
    """Give a file in `folder` its size in one piece, so that a full disk is an error now and not a crash later."""
    try:
        if size and hasattr(os, "posix_fallocate"):
            os.posix_fallocate(descriptor, 0, size)
        os.ftruncate(descriptor, size)
    except OSError as error:
        raise OSError(
            f"{folder} cannot take a matrix: {error.strerror}. Give another folder as {option('scratch')}."
        ) from error


def is_mapped(array: np.ndarray) -> bool:
    """Tell whether an array's pages can be dropped and read again from a file."""
    return _shared_map(array) is not None


def _shared_map(array: Any) -> mmap.mmap | None:
    """A writable map that is not ours may be private, and would lose its changes if its pages were dropped."""
    while isinstance(array, np.ndarray):
        array = array.base
    if isinstance(array, _OwnMap) or (isinstance(array, mmap.mmap) and memoryview(array).readonly):
        return array
    return None


@contextmanager
def evicting(array: np.ndarray) -> Iterator[None]:
    """While the body passes over a mapped array, keep handing its pages back. Other arrays are left alone."""
    if (owner := _shared_map(array)) is None or not hasattr(mmap, "MADV_DONTNEED"):
        yield
        return
    done = threading.Event()

    def evict() -> None:
        while not done.wait(_EVICTION_SECONDS):
            owner.madvise(mmap.MADV_DONTNEED)
        owner.madvise(mmap.MADV_DONTNEED)

    thread = threading.Thread(target=evict, name="nodefold-evictor")
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
