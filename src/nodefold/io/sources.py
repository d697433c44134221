"""Where input comes from: a file, standard input, a zip of one file, or a folder of parts."""

import io
import itertools
import os
import re
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from nodefold.errors import InputError
from nodefold.io.graph_files import BY_KEY, identify
from nodefold.io.infer import names
from nodefold.io.inputs import PathLike, Paths
from nodefold.io.options import ReadOptions
from nodefold.io.text import HEAD_BYTES, Decoder, extension, require_file
from nodefold.runtime.limits import has_room, require_room

STANDARD_INPUT = "-"
LONGEST_LINE = 2**24

Opener = Callable[[], AbstractContextManager[Any]]

_CHUNK = 2**22
_PARTITION = re.compile(r"(\w+)=(.*)")  # A folder as Hive, Spark and Arrow name it.
_NOT_EDGES = (
    names.NODES | names.LABELS | {"groups", "features", "attributes", "vertices", "readme", "license"}
)


class EmptyError(InputError):
    """A file without rows. It is skipped if it is one of several parts."""


class Source:
    """An input, unpacked as it is read. It can be read any number of times.

    Attributes
    ----------
    path : str
        What messages call it.
    head : bytes
        Its first megabyte.
    file : str, optional
        Its name, if it lies on disk as it is, without compression.
    is_pipe : bool
        Whether it is held in memory, since its path cannot be read again.
    is_sample : bool
        Whether it is only the start of an input, as `sample` makes it.
    """

    def __init__(self, path: str, opener: Opener, name: str, options: ReadOptions) -> None:
        self.path, self.name, self._open = path, name, opener
        self.decoder = Decoder(path, options.encoding)
        self.is_sample = self.is_pipe = False
        with self._unpacked() as (file, is_plain):
            self.head: bytes = file.read(HEAD_BYTES)
        self.file = name if is_plain and path == name and os.path.isfile(name) else None
        self.format = BY_KEY[options.format] if options.format else identify(extension(name), self.head)
        if self.format.is_table and self.format.has_lines and options.format:
            found = identify("", self.head)  # A workbook, too, may hold an edge list or a matrix.
            self.format = found if found.is_table and not found.has_lines else self.format

    @property
    def is_short(self) -> bool:
        """Whether `head` is all of it."""
        return len(self.head) < HEAD_BYTES

    @property
    def size(self) -> int:
        """Its size if that is known, and otherwise the size of `head`."""
        return os.path.getsize(self.file) if self.file else len(self.head)

    def chunks(self) -> Iterator[bytes]:
        """Yield its bytes. An endless line is refused early."""
        if self.is_short:
            yield self.head
            return
        unbroken = 0
        with self._unpacked() as (file, _):
            for size in itertools.chain([HEAD_BYTES], itertools.repeat(_CHUNK)):
                if not (chunk := file.read(size)):
                    return
                has_end = not self.format.has_lines or b"\n" in chunk or b"\r" in chunk
                if (unbroken := 0 if has_end else unbroken + len(chunk)) > LONGEST_LINE:
                    problem = f"runs for over 16 MB without a line end, so it is not {self.format.name}."
                    raise InputError(f"{self.path} {problem}")
                yield chunk

    def blocks(self) -> Iterator[bytes]:
        """Yield its text as blocks of whole lines. Each starts with the line feed before its first line."""
        rest = b"\n"
        for chunk in self.decoder.chunks(self.chunks()):
            if end := chunk.rfind(b"\n") + 1:
                if self.is_short:  # It is one block, even without a last line end.
                    end, chunk = (len(chunk) + 1, chunk + b"\n") if end < len(chunk) else (end, chunk)
                yield b"".join((rest, memoryview(chunk)[:end]))
                rest = chunk[end - 1 :]
            else:
                rest += chunk
        if len(rest) > 1:
            yield rest + b"\n"

    def whole(self) -> bytes:
        """Return all its bytes, or refuse as soon as it is clear that reading them would not fit."""
        content = io.BytesIO()
        for chunk in self.chunks():
            size = max(content.tell() + len(chunk), self.size)
            require_room_to_read(self.format.growth * size - content.tell(), self.path)
            if self.file and not self.is_short and not self.format.has_lines:  # One read is quicker.
                return Path(self.file).read_bytes()
            content.write(chunk)
        return content.getvalue()

    @cached_property
    def data(self) -> bytes:
        """All of it. A text format is converted to UTF-8 with line feeds."""
        return _decoded(self.whole(), self.decoder) if self.format.is_text else self.whole()

    def reopened(self, options: ReadOptions) -> "Source":
        return Source(self.path, self._open, self.name, options)

    def sample(self, options: ReadOptions) -> "Source":
        """Return its first lines as an input of their own, on which `options` can be tried."""
        head = self.head
        if not self.is_short:
            head = next(self.blocks())[1:]
            options = replace(options, encoding="utf-8")
        sample = Source(self.path, partial(io.BytesIO, head), self.name, options)
        sample.file, sample.is_sample = None, not self.is_short
        return sample

    @contextmanager
    def _unpacked(self) -> Iterator[tuple[Any, bool]]:
        from xopen import xopen

        with refusing(self.path, "a whole file"), self._open() as raw, xopen(raw, "rb", threads=0) as file:
            yield file, file is raw


def read_source(path: PathLike, options: ReadOptions) -> Source:
    """Open a file or `-`, which may be gzip, bzip2, xz, zstd or a zip of one file, and identify its format."""
    source = _unpack(os.fspath(path), options)
    if source.is_short and (not source.head or source.head.isspace()):
        raise EmptyError(f"{source.path} is empty.")
    return source


def text_source(text: bytes, path: str) -> Source:
    """Return UTF-8 text that was made from the file `path` as a source of its own."""
    return Source(path, partial(io.BytesIO, text), "", ReadOptions(format="edgelist", encoding="utf-8"))


def read_bytes(path: PathLike) -> bytes:
    """Return all the bytes of what `read_source` opens."""
    return read_source(path, ReadOptions()).whole()


def read_text(path: PathLike) -> bytes:
    """Read a file as `read_bytes` does, and return it as UTF-8 with line feeds."""
    return as_text(read_bytes(path), os.fspath(path))


def as_text(data: bytes, path: str) -> bytes:
    return _decoded(data, Decoder(path))


def _decoded(data: bytes, decoder: Decoder) -> bytes:
    """Decode text if that fits. It takes up to four bytes a character, and new line ends take a copy."""
    if not has_room(7 * len(data)):
        copies = 6 * bool(decoder.encoding or not data.isascii()) + (b"\r" in data)
        require_room_to_read(copies * len(data), str(decoder.path))
    return decoder.whole(data)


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


def require_room_to_read(added: float, label: str) -> None:
    require_room(added, f"Reading {label}")


def partitions(parts: list[str]) -> list[dict[str, str]]:
    """Return each part's values from the folders such as ``year=2024`` that set it apart from the others."""
    paths = [Path(os.path.abspath(part)).parts[:-1] for part in parts]
    if not any(map(_PARTITION.fullmatch, itertools.chain(*paths))):
        return [{} for _ in parts]
    shared = len(Path(os.path.commonpath([Path(*path) for path in paths])).parts)
    while shared < max(map(len, paths)) and _PARTITION.fullmatch(paths[0][shared - 1]):
        shared -= 1  # An outer key may have only one value.
    found = ([match for name in path[shared:] if (match := _PARTITION.fullmatch(name))] for path in paths)
    return [{match[1]: unquote(match[2]) for match in matches} for matches in found]


def _unpack(path: str, options: ReadOptions) -> Source:
    label = "standard input" if path == STANDARD_INPUT else path
    opener: Opener = partial(open, path, "rb")
    if path != STANDARD_INPUT:
        require_file(path)
    if is_pipe := path == STANDARD_INPUT or not os.path.isfile(path):
        opener = partial(io.BytesIO, _drain(path, label))
    source = Source(label, opener, path, options)
    if source.head.startswith(b"PK\x03\x04"):
        with refusing(label, "a whole file"):
            source = _unzip(source, options)
    source.is_pipe = is_pipe
    return source


def _drain(path: str, label: str) -> bytes:
    """Keep what a pipe holds, since it cannot be read twice."""
    content = io.BytesIO()
    with refusing(label, "a whole file"), ExitStack() as stack:
        pipe = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(open(path, "rb"))
        while chunk := pipe.read(_CHUNK):
            require_room_to_read(content.tell() + 2 * len(chunk), label)
            content.write(chunk)
    return content.getvalue()


def _unzip(source: Source, options: ReadOptions) -> Source:
    packed = source.file or io.BytesIO(source.whole())
    with zipfile.ZipFile(packed) as archive:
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

    @contextmanager
    def member() -> Iterator[Any]:
        with zipfile.ZipFile(packed) as archive, archive.open(files[0]) as inner:
            yield inner

    return Source(source.path, member, f"{source.path}/{files[0]}", options)


def _is_hidden(name: str) -> bool:
    """Tell whether a file is a tool's own, such as `_SUCCESS`, `.part.crc` or `__MACOSX/._edges.csv`."""
    return Path(name).name.startswith((".", "_"))


def _files_of(path: str) -> list[str]:
    if path == STANDARD_INPUT or not os.path.isdir(path):
        return [path]
    found = sorted(name for name in os.listdir(path) if not _is_hidden(name))
    if not found:
        raise InputError(f"{path} is a folder with no files to read.")
    inner = [os.path.join(path, name) for name in found]
    if all(map(_PARTITION.fullmatch, found)) and all(map(os.path.isdir, inner)):
        return [
            part
            for folder in inner
            if not all(map(_is_hidden, os.listdir(folder)))
            for part in _files_of(folder)
        ]
    # Labels beside the edges have two columns too, and would join the graph unnoticed.
    kinds = [(_extension_of_part(name), _NOT_EDGES.intersection(names.words(name))) for name in found]
    for name, kind in zip(found, kinds, strict=True):
        if kind != kinds[0] or os.path.isdir(os.path.join(path, name)):
            raise InputError(
                f"{path} holds {' and '.join(dict.fromkeys([found[0], name]))}, which do not look like parts of one "
                "table.",
                "Name the files to read.",
            )
    return inner


def _extension_of_part(name: str) -> str:
    return extension(name).rstrip("0123456789")
