"""A job's folder for tiles and checkpoints. Its name is a hash of the job, so no other job can resume from it."""

import glob
import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from nodefold import __version__
from nodefold.errors import InputError
from nodefold.runtime.limits import shown_size
from nodefold.runtime.progress import log

_PREFIX, _MANIFEST = "nodefold-job-", "manifest"
_BYTES_PER_SECOND = 5e8  # Assumed of a disk.
_WORK_PER_SAVING = 10  # So that checkpoints cost a tenth of the time at most.
_ABANDONED_SECONDS = 14 * 86400


class Scratch:
    """Nothing is created until it is needed. After a failure only the last checkpoint stays; after success, nothing."""

    def __init__(
        self,
        root: Any,
        interval: float,
        settings: dict[str, Any],
        inputs: Sequence[np.ndarray],
        layout: int = 0,
    ) -> None:
        """A checkpoint with another `layout` is of the same job, but cannot be read."""
        self._layout = layout
        self._given_root, self._interval, self._inputs = root, interval, inputs
        described = json.dumps([__version__, settings, [array.shape for array in inputs]], sort_keys=True)
        self._family = _PREFIX + hashlib.sha256(described.encode()).hexdigest()[:16]
        self._last_saved, self._lock = time.monotonic(), None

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
                if time.time() - other.stat().st_mtime > _ABANDONED_SECONDS:
                    with FileLock(other / "lock", timeout=0):
                        _remove(other)
        twin = 0
        while True:  # The same job may be running twice.
            folder = self.root / f"{self._family}-{digest.hexdigest()[:32]}-{twin}"
            folder.mkdir(mode=0o700, exist_ok=True)
            lock: Any = FileLock(folder / "lock", timeout=0, thread_local=False)
            with suppress(Timeout):
                lock.acquire()
                self._lock = lock
                return folder
            twin += 1

    def restored(self) -> Path | None:
        """Return the folder of the checkpoint that an earlier run of this job left, if any."""
        # The family's name is cheap, where the job's takes a pass over its inputs.
        if not self._interval or not glob.glob(self._family + "-*", root_dir=self.root):
            return None
        latest = self._latest()
        if latest and not self._is_whole(latest):
            log.info(
                f"Starting afresh: the checkpoint in {self.folder} is damaged, or was made with other memory."
            )
            _remove(latest)
            return None
        if latest:
            log.info(f"Resuming from the checkpoint in {self.folder}.")
        return latest

    def checkpoint(self, size: float, write: Callable[[Path], None]) -> None:
        """If a checkpoint of `size` bytes is due, have `write` fill its folder. A failure stops only checkpoints."""
        wait = max(self._interval, _WORK_PER_SAVING * size / _BYTES_PER_SECOND)
        if not self._interval or time.monotonic() - self._last_saved < wait:
            return
        try:
            earlier, partial = self._latest(), self.folder / "partial"
            _remove(partial)
            partial.mkdir()
            write(partial)
            (partial / _MANIFEST).write_text(self._manifest(partial))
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
            for path in self.folder.glob("*.tile"):  # Left by a killed run.
                _remove(path)
            free = shutil.disk_usage(self.folder).free
        except OSError as error:
            raise InputError(
                f"{job} needs a scratch folder, and {self.root} cannot be one: {error}. Give --scratch."
            ) from None
        held = sum(path.stat().st_size for path in self.folder.glob("checkpoint-*/*"))
        if needed > free + held:
            raise InputError(
                f"{job} does not fit in memory, so it needs about {shown_size(needed)} in {self.root}, which has "
                f"{shown_size(free)} free. Give another --scratch, or --checkpoint 0 to need about half."
            )

    def _manifest(self, folder: Path) -> str:
        sizes = {path.name: path.stat().st_size for path in folder.iterdir() if path.name != _MANIFEST}
        return json.dumps([self._layout, sizes], sort_keys=True)

    def _is_whole(self, folder: Path) -> bool:
        return (folder / _MANIFEST).exists() and (folder / _MANIFEST).read_bytes() == self._manifest(
            folder
        ).encode()

    def _latest(self) -> Path | None:
        return max(self.folder.glob("checkpoint-*"), default=None)


def read_into(array: np.ndarray, path: Path) -> None:
    """Fill an array with what its `tofile` wrote, without a second copy."""
    with open(path, "rb") as file:
        file.readinto(array.data)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
