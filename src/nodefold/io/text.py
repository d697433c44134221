"""A file's extension, and its text as UTF-8 with one kind of line end."""

import codecs
import os
from pathlib import Path

from nodefold.errors import InputError, option
from nodefold.io.inputs import PathLike
from nodefold.runtime import log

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


def as_utf8(data: bytes, path: PathLike, encoding: str | None = None) -> bytes:
    """Return text as UTF-8, without a byte-order mark, its lines ending in a line feed."""
    if encoding or not data.isascii():
        data = _decode(data, path, encoding).encode().removeprefix(codecs.BOM_UTF8)
    if (nul := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, nul) + 1
        raise InputError(
            f"{path}, line {line}: there is a NUL byte, so the file is damaged or is not text.",
            f"If it is UTF-16, give {option('encoding', 'utf-16-le')}.",
            option="encoding",
        )
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _decode(data: bytes, path: PathLike, encoding: str | None) -> str:
    """Decode text. UTF-8 is tried first, since the detector mistakes short lists of symbols for a code page."""
    try:
        return data.decode(encoding or "utf-8-sig")
    except (UnicodeError, LookupError) as error:
        if encoding:
            raise InputError(f"{path} cannot be read with {option('encoding', encoding)}: {error}") from None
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
    return str(match)
