"""Where input comes from: a file, standard input, a zip of one file, or a folder of parts."""

import io
import os
import sys
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from nodefold.errors import InputError
from nodefold.io.graph_files import BY_KEY, Format, identify
from nodefold.io.infer import names
from nodefold.io.inputs import PathLike, Paths
from nodefold.io.options import ReadOptions
from nodefold.io.text import as_utf8, extension, require_file
from nodefold.runtime.limits import has_room, require_room

STANDARD_INPUT = "-"
_CHUNK = 2**24
_NOT_EDGES = (
    names.NODES | names.LABELS | {"groups", "features", "attributes", "vertices", "readme", "license"}
)


class EmptyError(InputError):
    """A file without rows. It is skipped if it is one of several parts."""


class Source(NamedTuple):
    """A file's content, unpacked. `path` is what messages call it."""

    path: str
    data: bytes
    format: Format


def read_source(path: PathLike, options: ReadOptions) -> Source:
    """Read and unpack a file, and identify its format. A text format is converted by `as_utf8`."""
    source = _unpack(os.fspath(path), options.format)
    if source.format.is_text:
        return source._replace(data=as_text(source.data, source.path, options.encoding))
    return source


def read_bytes(path: PathLike) -> bytes:
    """Read a file or `-`, which may be gzip, bzip2, xz, zstd or a zip of one file."""
    return _unpack(os.fspath(path), None).data


def read_text(path: PathLike) -> bytes:
    """Read a file as `read_bytes` does, and return it as `as_utf8` leaves it."""
    return as_text(read_bytes(path), os.fspath(path))


def as_text(data: bytes, path: str, encoding: str | None = None) -> bytes:
    """Run `as_utf8` if it fits. Decoded text takes up to four bytes a character, and new line ends take a copy."""
    if not has_room(7 * len(data)):
        copies = 6 * bool(encoding or not data.isascii()) + (b"\r" in data)
        require_room_to_read(copies * len(data), path)
    return as_utf8(data, path, encoding)


def list_parts(paths: Paths) -> list[str]:
    """Return the files that one path or several name, a folder standing for those in it."""
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    parts = [part for path in listed for part in _files_of(os.fspath(path))]
    if not parts:
        raise InputError("No file was named.")
    if len(set(map(os.path.realpath, parts))) < len(parts):
        raise InputError("A file is named twice, so its rows would count twice.", "Name each once.")
    return parts


@contextmanager
def refusing(path: PathLike, what: str) -> Iterator[None]:
    """Turn any error that a library raises on a bad file into an `InputError`."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f"{path} cannot be read as {what}; it may be damaged or cut short: {reason}"
        ) from None


def _unpack(path: str, format_key: str | None) -> Source:
    if path != STANDARD_INPUT:
        require_file(path)
    label = "standard input" if path == STANDARD_INPUT else path
    with refusing(label, "a whole file"), ExitStack() as stack:
        raw = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(open(path, "rb"))
        source = _drain(raw, label, path, format_key)
        if source.data.startswith(b"PK\x03\x04"):
            source = _unzip(source, format_key)
    if not source.data or source.data.isspace():
        raise EmptyError(f"{label} is empty.")
    return source


def _drain(raw: Any, label: str, name: str, format_key: str | None) -> Source:
    """Read in chunks, so that an endless line or a file that cannot fit is refused early."""
    from xopen import xopen

    with xopen(raw, "rb", threads=0) as file:
        chunk = file.read(_CHUNK)
        found = BY_KEY[format_key] if format_key else identify(extension(name), chunk)
        content = io.BytesIO()
        expected = _size_on_disk(name)
        while chunk:
            _require_line_ends(chunk, found, label)
            size = max(content.tell() + len(chunk), expected)
            require_room_to_read(found.growth * size - content.tell(), label)
            if file is raw and expected > _CHUNK:  # A plain file is quicker read in one piece.
                return Source(label, _require_line_ends(Path(name).read_bytes(), found, label), found)
            content.write(chunk)
            chunk = file.read(_CHUNK)
    return Source(label, content.getvalue(), found)


def _require_line_ends(data: bytes, found: Format, label: str) -> bytes:
    for start in range(0, len(data) - _CHUNK + 1, _CHUNK) if found.has_lines else ():
        if all(data.find(end, start, start + _CHUNK) < 0 for end in (b"\n", b"\r")):
            raise InputError(f"{label} runs for over 16 MB without a line end, so it is not {found.name}.")
    return data


def _size_on_disk(path: str) -> int:
    return os.path.getsize(path) if path != STANDARD_INPUT and os.path.isfile(path) else 0


def require_room_to_read(added: float, label: str) -> None:
    require_room(added, f"Reading {label}")


def _unzip(source: Source, format_key: str | None) -> Source:
    with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        if source.format.key in ("npz", "xlsx"):  # These are zips themselves.
            require_room_to_read(2 * sum(member.file_size for member in members), source.path)
            return source
        files = [name for member in members if not _is_hidden(name := member.filename)]
        if len(files) != 1:
            raise InputError(
                f"{source.path} is a zip of {len(files)} files ({', '.join(files[:4])}).",
                "Unpack it, and name the ones to read.",
            )
        with archive.open(files[0]) as inner:
            return _drain(inner, source.path, f"{source.path}/{files[0]}", format_key)


def _is_hidden(name: str) -> bool:
    """Tell whether a file is a tool's own, such as `_SUCCESS`, `.part.crc` or `__MACOSX/._edges.csv`."""
    return Path(name).name.startswith((".", "_"))


def _files_of(path: str) -> list[str]:
    if path == STANDARD_INPUT or not os.path.isdir(path):
        return [path]
    found = sorted(name for name in os.listdir(path) if not _is_hidden(name))
    if not found:
        raise InputError(f"{path} is a folder with no files to read.")
    # Labels beside the edges have two columns too, and would join the graph unnoticed.
    kinds = [(_extension_of_part(name), _NOT_EDGES.intersection(names.words(name))) for name in found]
    for name, kind in zip(found, kinds, strict=True):
        if kind != kinds[0] or os.path.isdir(os.path.join(path, name)):
            raise InputError(
                f"{path} holds {' and '.join(dict.fromkeys([found[0], name]))}, which do not look like parts of one "
                "table.",
                "Name the files to read.",
            )
    return [os.path.join(path, name) for name in found]


def _extension_of_part(name: str) -> str:
    return extension(name).rstrip("0123456789")
