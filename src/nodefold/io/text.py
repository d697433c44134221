"""A file's extension, and its text as UTF-8 with one kind of line end."""

import codecs
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from nodefold.errors import InputError, option
from nodefold.io.inputs import PathLike
from nodefold.runtime import log

HEAD_BYTES = 2**20  # The start of a file, from which its form is worked out.

# What Windows and its spreadsheets save. Among all encodings, a short file would be a coin toss.
_ENCODINGS = ["utf_16", "utf_32", "cp1252", "cp1251", "cp932", "gb18030", "cp949"]
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


def extension(path: PathLike) -> str:
    """Return the lower-case extension, looking under that of a compression."""
    name = Path(os.fspath(path).lower())
    return name.with_suffix("").suffix if name.suffix in _COMPRESSED else name.suffix


def require_file(path: PathLike) -> None:
    if not os.path.exists(path):
        raise InputError(f"{path}: there is no such file.")
    if os.path.isdir(path):
        raise InputError(f"{path} is a folder.", "Name a file in it.")


class Decoder:
    """Turns bytes into UTF-8 with line feeds. By default, the first that are not ASCII decide the encoding."""

    def __init__(self, path: PathLike, encoding: str | None = None) -> None:
        self.path = path
        self.encoding = encoding

    def whole(self, data: bytes) -> bytes:
        text = b"".join(filter(None, self.chunks([data])))
        refuse_nul(text, self.path)
        return text

    def chunks(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Convert a file chunk by chunk, and drop its byte-order mark."""
        ends_in_return = False
        for count, chunk in enumerate(self._decoded(chunks)):
            chunk = chunk if count else chunk.removeprefix(codecs.BOM_UTF8)
            chunk = chunk.removeprefix(b"\n") if ends_in_return else chunk
            ends_in_return = chunk.endswith(b"\r")
            yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in chunk else chunk

    def _decoded(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        decoder = None
        try:
            for chunk in chunks:
                if decoder is None and (self.encoding or not chunk.isascii()):
                    self.encoding = self.encoding or _detect(chunk, self.path)
                    decoder = codecs.getincrementaldecoder(self.encoding)()
                yield str.encode(decoder.decode(chunk)) if decoder else chunk
            if decoder:
                yield decoder.decode(b"", True).encode()
        except InputError:
            raise
        except (ValueError, LookupError, TypeError) as error:
            problem = f"{self.path} cannot be read as {self.encoding}: {error}."
            raise InputError(problem, f"Name its encoding with {option('encoding')}.", "encoding") from None


def refuse_nul(text: bytes, path: PathLike, first_line: int = 1) -> None:
    if (nul := text.find(b"\0")) >= 0:
        line = first_line + text.count(b"\n", 0, nul)
        raise InputError(
            f"{path}, line {line}: there is a NUL byte, so the file is damaged or is not text.",
            f"If it is UTF-16, give {option('encoding', 'utf-16-le')}.",
            option="encoding",
        )


def _detect(data: bytes, path: PathLike) -> str:
    """Name the encoding. UTF-8 is tried first, since the detector mistakes short lists of symbols for a code page."""
    if len(data) >= HEAD_BYTES and b"\0" not in data:  # A chunk may end within a character.
        data = data[: data.rfind(b"\n") + 1] or data
    with suppress(UnicodeError):
        codecs.utf_8_decode(data, None, len(data) < HEAD_BYTES)
        return "utf-8"
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise InputError(
            f"{path} is not text in any usual encoding.",
            f"If it is text, give {option('encoding')}.",
            option="encoding",
        )
    if not match.bom:
        log.warning(
            f"{path} is not UTF-8, and was read as {match.encoding}. If not so, give {option('encoding')}."
        )
    return match.encoding
