"""The peak memory of turning a table into a graph. The figures are bytes per row, and were measured."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from nodefold.io.sources import require_room

_NUMBER, _TEXT = 8, 16  # A cell. Text of up to 12 bytes lies within its 16.
_NUMBERING, _HASHING, _WEIGHING = 16, 28, 30
_LINE, _CELL_OF_LINE = 100, 32
_WINDOW, _WINDOWS = 2**14, 32


def require_room_for_rows(path: str, held: float, rows: float, kinds: Sequence[Any]) -> None:
    """Refuse rows with columns of these types if they cannot fit beside the `held` bytes."""
    cells = sum(_NUMBER if kind.is_numeric() else _TEXT for kind in kinds)
    has_text_ids = not all(kind.is_numeric() for kind in kinds[:2])
    has_weights = any(kind.is_numeric() for kind in kinds[2:])
    require_room(held + rows * (cells + _NUMBERING + _HASHING * has_text_ids + _WEIGHING * has_weights), path)


def require_room_for_text(data: bytes, path: str, kinds: Sequence[Any]) -> None:
    """Long cells of text are held twice: in the file's bytes and in their column."""
    rows = _count_lines(data)
    has_long_text = pl.String in kinds and len(data) > 10 * rows * len(kinds)
    require_room_for_rows(path, len(data) * (1 + has_long_text), rows, kinds)


def require_room_for_lines(data: bytes, path: str, width: int) -> None:
    """Irregular text is split line by line, which takes several times more."""
    require_room(5 * len(data) + _count_lines(data) * (_LINE + _CELL_OF_LINE * width), path)


def _count_lines(data: bytes) -> float:
    """Estimate from windows across the text, since a full count would slow reading by a tenth."""
    starts = range(0, len(data), max(len(data) // _WINDOWS, _WINDOW))
    windows = [data[start : start + _WINDOW] for start in starts]
    return len(data) * sum(window.count(b"\n") for window in windows) / sum(map(len, windows))
