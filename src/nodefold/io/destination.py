"""Writing a file so that a reader sees the old one or the new one, never a part."""

import os
import re
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from nodefold.errors import InputError
from nodefold.io.inputs import PathLike

# Polars reports a failed write under several types of error, with the system's reason in Rust's words.
_RUST_REASON = re.compile(r"(\w[^:]*?)\.? \(os error \d+\)")


def output_extension(path: PathLike, known: Collection[str]) -> str:
    """Return the lower-case extension, which must be among the `known`."""
    if (suffix := Path(path).suffix.lower()) not in known:
        raise InputError(f"{path}: the extension picks the format, and must be one of {', '.join(known)}.")
    return suffix


def check_writable(path: PathLike, inputs: Iterable[Any] = ()) -> None:
    """Refuse a path that cannot be written, or that is one of the `inputs`."""
    target = Path(os.path.realpath(path))
    if os.path.exists(target) and not os.path.isfile(target):
        raise InputError(f"{path} is a folder or a device.", "Name a file to write.")
    if not os.path.isdir(target.parent):
        raise InputError(f"{path} cannot be written: there is no folder {target.parent}.")
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise InputError(f"{path} cannot be written: the folder {target.parent} is read-only.")
    for source in _existing(inputs):
        if target.exists() and target.samefile(source):
            raise InputError(f"{path} is also an input, and would be overwritten.", "Choose another output.")
        if target.parent.samefile(source):
            raise InputError(f"{path} is in a folder that is read as an input.", "Choose another folder.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"{path} is read-only.", "Remove it, or choose another output.")


def _existing(inputs: Iterable[Any]) -> Iterator[PathLike]:
    for source in inputs:
        if isinstance(source, list | tuple):
            yield from _existing(source)
        elif isinstance(source, str | os.PathLike):
            yield from filter(os.path.exists, ["/dev/stdin" if source == "-" else source])


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` once the body has ended without an error."""
    check_writable(path)
    target = Path(os.path.realpath(path))  # A link keeps pointing at the result.
    partial = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.partial")
    try:
        with open(partial, "xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
    except Exception as error:
        if (reason := _system_reason(error)) is None:
            raise
        raise InputError(f"{path} cannot be written: {reason}.") from error
    finally:
        partial.unlink(missing_ok=True)


def _system_reason(error: Exception) -> str | None:
    """Return why the system refused a write, or None for an error of another kind."""
    if found := _RUST_REASON.search(str(error)):
        return found[1]
    return error.strerror or str(error) if isinstance(error, OSError) else None
