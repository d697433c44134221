"""Standard output and standard error for the length of a command."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast

from nodefold.errors import InputError, printable


class _Results(io.TextIOBase):
    """Standard output. A write arrives whole or raises, and a terminal gets control characters as text."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if self._stream is None:
            raise InputError("Standard output is closed.", "Send it to a file or a pipe.")
        try:
            self._stream.write(printable(text, keep="\t\n") if self._stream.isatty() else text)
            self._stream.flush()
        except BrokenPipeError:
            raise
        except OSError as error:  # argparse would ignore an OSError while it prints help.
            raise InputError(f"Standard output cannot be written: {error.strerror or error}.") from error
        return len(text)


@contextmanager
def standard_streams() -> Iterator[None]:
    """Write UTF-8 with plain line feeds on every system, and let no failure to write a result pass unseen."""
    with (
        _as_utf8(sys.stdout, sys.__stdout__) as results,
        _as_utf8(sys.stderr, sys.__stderr__) as notices,
        redirect_stdout(cast(TextIO, _Results(results))),
        redirect_stderr(notices or io.StringIO()),
    ):
        yield


@contextmanager
def _as_utf8(stream: Any, original: Any) -> Iterator[Any]:
    """Open one of the process's own streams again. One that a caller has put in its place is used as it is.

    `reconfigure` would not do: under PYTHONUNBUFFERED there is no buffer, and only a buffer finishes a short write.
    """
    if stream is None or stream is not original:
        yield stream
        return
    stream.flush()
    settings: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": "\n"}
    reopened = open(stream.fileno(), "w", buffering=1, closefd=False, **settings)  # noqa: SIM115
    try:
        yield reopened
    finally:
        # It stays open, since a library may have kept it for its log. Closing drops what could not be written.
        try:
            reopened.flush()
        except OSError:
            with suppress(OSError):
                reopened.close()
