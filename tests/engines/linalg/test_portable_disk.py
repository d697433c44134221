"""The disk backend without the calls that Windows lacks. This stands in for Windows, and does not run on it."""

import errno
import mmap
import os

import numpy as np
import psutil
import pytest
from scipy.sparse import random_array

from nodefold.engines.linalg import Operator
from nodefold.engines.linalg.backends.disk import DiskBackend
from nodefold.engines.linalg.backends.memory import MemoryBackend
from nodefold.runtime import threads
from nodefold.runtime.mapped import evicting, mapped_zeros

VALUES = np.random.default_rng(0).random((5000, 40), np.float32)


@pytest.fixture(autouse=True)
def _without_posix(monkeypatch):
    for name in (
        "pread",
        "preadv",
        "pwrite",
        "pwritev",
        "readv",
        "writev",
        "posix_fadvise",
        "posix_fallocate",
    ):
        monkeypatch.delattr(os, name, raising=False)
    monkeypatch.delattr(os, "link", raising=False)
    monkeypatch.delattr(mmap, "MADV_DONTNEED", raising=False)


def test_the_bytes_are_those_of_memory(tmp_path):
    matrix = random_array((5000, 5000), density=0.001, format="csr", dtype=np.float32, random_state=0)
    with threads(4):
        on_disk, in_memory = (
            ops.gather(ops.times(ops.product(ops.prepare(Operator(matrix)), ops.tall(VALUES)), VALUES[:40]))
            for ops in (DiskBackend(tmp_path, 16), MemoryBackend())
        )
    assert on_disk.tobytes() == in_memory.tobytes()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("is_refused", [False, True])
def test_a_checkpoint_is_copied_where_there_are_no_hard_links(tmp_path, monkeypatch, is_refused):
    def refuse(*paths):
        raise OSError(errno.EPERM, "Operation not permitted")

    if is_refused:
        monkeypatch.setattr(os, "link", refuse, raising=False)
    ops = DiskBackend(tmp_path, 16)
    ops.save(ops.tall(VALUES), tmp_path / "saved")
    restored = ops.restore(tmp_path / "saved", VALUES.shape)
    assert ops.gather(restored).tobytes() == VALUES.tobytes()
    assert ops.saving_cost(restored.shape) == VALUES.nbytes


def test_a_matrix_at_rest_holds_no_file_open(tmp_path):
    matrix = DiskBackend(tmp_path, 16).tall(VALUES)
    assert str(matrix.path) not in [file.path for file in psutil.Process().open_files()]


def test_a_matrix_left_from_an_earlier_run_does_not_delete_a_later_one(tmp_path):
    earlier, ops = DiskBackend(tmp_path, 16).tall(2 * VALUES), DiskBackend(tmp_path, 16)
    later = ops.tall(VALUES)
    del earlier
    assert ops.gather(later).tobytes() == VALUES.tobytes()


def test_mapped_output_works(tmp_path):
    with evicting(vectors := mapped_zeros(tmp_path, *VALUES.shape)):
        vectors += VALUES
    assert vectors.tobytes() == VALUES.tobytes()


def test_a_full_scratch_folder_is_named(tmp_path, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "ftruncate", fail)
    with pytest.raises(
        OSError, match=r"cannot take a matrix: No space left on device\. Give another folder as scratch="
    ):
        DiskBackend(tmp_path, 16).tall(VALUES)
