"""A job's folder for matrices and checkpoints. Its name is a hash of the job, so no other job can resume from it.

A checkpoint's manifest records the code that wrote it and a checksum of its files. It is used only if both still match.
"""

import functools
import glob
import hashlib
import json
import os
import shutil
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from nodefold.errors import InputError, option
from nodefold.runtime.identity import arithmetic, source_digest, subclass_digests
from nodefold.runtime.limits import shown_size
from nodefold.runtime.pool import parallel_map
from nodefold.runtime.progress import log

_PREFIX = "nodefold-job-"
_MANIFEST = "manifest"
_BYTES_PER_SECOND = 5e8  # The speed that a disk is assumed to have.
_WORK_PER_SAVING = 10  # Checkpoints then take at most a tenth of the time.
_ABANDONED_SECONDS = 14 * 86400
_OTHER_CODE_SECONDS = 86400  # Another installation may share the folder, so its checkpoints get a day.
_CHECKED_BYTES = 2**26  # Each checksum covers this many bytes.
_READ_BYTES = 2**18


class Scratch:
    """Nothing is created until it is needed. After a failure only the last checkpoint stays; after success, nothing."""

    def __init__(
        self,
        root: str | os.PathLike[str] | None,
        interval: float,
        settings: dict[str, Any],
        inputs: Sequence[np.ndarray],
        layout: object = 0,
        method: type = object,
    ) -> None:
        """A job is identified by its `method`, `settings` and `inputs`. It saves at most every `interval` seconds.

        A checkpoint is not used if it was made with another `layout`, or if the method's source has changed.
        """
        self._layout = layout
        self._method = method
        self._given_root = root
        self._interval = interval
        self._inputs = inputs
        shapes = [array.shape for array in inputs]
        described = json.dumps([method.__qualname__, settings, shapes], sort_keys=True)
        self._prefix = _PREFIX + hashlib.sha256(described.encode()).hexdigest()[:16]
        self._last_saved = time.monotonic()
        self._lock = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type | None, *details: object) -> None:
        if self._lock is not None:
            keep = self._latest() if error else None
            for path in self.folder.iterdir():
                if path != keep and path.name != "lock":
                    _remove(path)
            self._lock.release()
            if keep is None:
                _remove(self.folder)

    @cached_property
    def root(self) -> Path:
        """Where jobs' folders go. Without a home folder, it may still start with ~."""
        from platformdirs import user_cache_path

        try:
            return Path(self._given_root).expanduser() if self._given_root else user_cache_path("nodefold")
        except RuntimeError:
            return Path(self._given_root or "~/.cache/nodefold")

    @cached_property
    def folder(self) -> Path:
        """The job's folder, private to the user and locked."""
        from filelock import FileLock, Timeout

        if str(self.root).startswith("~"):
            raise FileNotFoundError("there is no home folder")
        digest = hashlib.sha256()
        for array in self._inputs:
            digest.update(np.ascontiguousarray(array).data)
        self.root.mkdir(parents=True, exist_ok=True)
        for other in self.root.glob(_PREFIX + "*"):
            with suppress(OSError, Timeout):
                if self._is_abandoned(other):
                    with FileLock(other / "lock", timeout=0):
                        _remove(other)
        copy = 0
        while True:  # The same job may be running twice.
            folder = self.root / f"{self._prefix}-{digest.hexdigest()[:32]}-{copy}"
            folder.mkdir(mode=0o700, exist_ok=True)
            lock: Any = FileLock(folder / "lock", timeout=0, thread_local=False)
            with suppress(Timeout):
                lock.acquire()
                self._lock = lock
                return folder
            copy += 1

    @property
    def takes_checkpoints(self) -> bool:
        return bool(self._interval)

    def restored(self) -> Path | None:
        """Return the folder of the checkpoint that an earlier run of this job left, if any."""
        # The prefix is checked first, since the full name takes a pass over the inputs.
        if not self._interval or not glob.glob(self._prefix + "-*", root_dir=self.root):
            return None
        if not (latest := self._latest()):
            return None
        if fault := self._fault(latest):
            log.info(f"Starting afresh: the checkpoint in {self.folder} {fault}.")
            for path in self.folder.glob("checkpoint-*"):
                _remove(path)
            return None
        log.info(f"Resuming from the checkpoint in {self.folder}.")
        return latest

    def checkpoint(self, size: float, write: Callable[[Path], None]) -> None:
        """If a checkpoint of `size` bytes is due, have `write` fill its folder. A failure stops only checkpoints."""
        wait = max(self._interval, _WORK_PER_SAVING * size / _BYTES_PER_SECOND)
        if not self._interval or time.monotonic() - self._last_saved < wait:
            return
        try:
            earlier = self._latest()
            partial = self.folder / "partial"
            _remove(partial)
            partial.mkdir()
            write(partial)
            manifest = {"code": self._code, "variant": self._variant, "files": _checksums(partial)}
            (partial / _MANIFEST).write_text(json.dumps(manifest))
            for path in partial.iterdir():
                with open(path, "rb+") as file:
                    os.fsync(file.fileno())
            partial.rename(self.folder / f"checkpoint-{int(earlier.name[-9:]) + 1 if earlier else 0:09}")
            if earlier:
                _remove(earlier)
        except OSError as error:
            log.warning(f"Going on without checkpoints, since {self.root} cannot take one: {error}")
            self._interval = 0
            if self._lock is not None:
                _remove(self.folder / "partial")
        self._last_saved = time.monotonic()

    def require_space(self, needed: float, job: str) -> None:
        """Refuse, before any work, a job whose files would not fit."""
        try:
            for path in self.folder.glob("*.matrix"):  # A run that was killed leaves these.
                _remove(path)
            free = shutil.disk_usage(self.folder).free
        except OSError as error:
            raise InputError(
                f"{job} needs a scratch folder, and {self.root} cannot be one: {error}.",
                f"Give another folder as {option('scratch')}.",
                "scratch",
            ) from None
        held = sum(path.stat().st_size for path in self.folder.glob("checkpoint-*/*"))
        if needed > free + held:
            raise InputError(
                f"{job} does not fit in memory, so it needs about {shown_size(needed)} in {self.root}, which has "
                f"{shown_size(free)} free.",
                f"Give another folder as {option('scratch')}, or use {option('checkpoint', 0)} to need about half.",
                "scratch",
            )

    @cached_property
    def _code(self) -> str:
        return json.dumps([source_digest(), arithmetic()], sort_keys=True)

    @cached_property
    def _variant(self) -> str:
        return json.dumps([self._layout, subclass_digests(self._method)])

    def _fault(self, checkpoint: Path) -> str | None:
        """Return why a checkpoint cannot be used, if it cannot."""
        with suppress(OSError):
            if manifest := _manifest(checkpoint):
                if manifest.get("code") != self._code:
                    return "was made by other code, with other libraries or on another kind of processor"
                if manifest.get("variant") != self._variant:
                    return "was made with other memory, on another device or by another subclass"
                if manifest.get("files") == _checksums(checkpoint):
                    return None
        return "is damaged"

    def _is_abandoned(self, folder: Path) -> bool:
        """Whether a job's folder has waited too long. One that this code cannot resume waits less."""
        age = time.time() - folder.stat().st_mtime
        return age > _ABANDONED_SECONDS or (
            age > _OTHER_CODE_SECONDS
            and not any(_manifest(path).get("code") == self._code for path in folder.glob("checkpoint-*"))
        )

    def _latest(self) -> Path | None:
        return max(self.folder.glob("checkpoint-*"), default=None)


def read_into(array: np.ndarray, path: Path) -> None:
    """Fill an array with what its `tofile` wrote, without a second copy."""
    with open(path, "rb") as file:
        file.readinto(array.data)


def _manifest(checkpoint: Path) -> dict[str, Any]:
    """Return a checkpoint's manifest, which is empty if it cannot be read."""
    with suppress(OSError, ValueError):
        if isinstance(manifest := json.loads((checkpoint / _MANIFEST).read_bytes()), dict):
            return manifest
    return {}


def _checksums(checkpoint: Path) -> dict[str, list[int]]:
    """Return each file's size, followed by the CRC-32 of each of its parts."""
    sizes = {path: path.stat().st_size for path in checkpoint.iterdir() if path.name != _MANIFEST}
    return {
        path.name: [size, *parallel_map(functools.partial(_checksum, path), range(0, size, _CHECKED_BYTES))]
        for path, size in sizes.items()
    }


def _checksum(path: Path, start: int) -> int:
    checksum = 0
    with open(path, "rb") as file:
        file.seek(start)
        while file.tell() < start + _CHECKED_BYTES and (data := file.read(_READ_BYTES)):
            checksum = zlib.crc32(data, checksum)
    return checksum


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):  # Windows cannot delete a file that is still mapped.
            path.unlink()
