"""The memory that reading a table adds. The figures are bytes per row or cell, and were measured."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from nodefold.io.sources import require_room_to_read

_NUMBER = 8  # A cell that holds a number.
_TEXT = 16  # A cell that holds text.
_INLINE_TEXT = 12  # Text up to this length fits within its cell.
_NUMBERING = 16  # What numbering the nodes adds to a row.
_HASHING = 28  # What text ids add to that.
_WEIGHING = 30  # What a weight adds.
_RAGGED_CELL = 44
_ID = 120  # An id as a Python object.
_WINDOW = 2**14  # `count_in` samples stretches of this many bytes.
_WINDOWS = 32
_SAMPLE_ROWS = 1024


def row_bytes(kinds: Sequence[Any]) -> int:
    """Return what a row with columns of these types takes, as cells and then as an edge, apart from long text."""
    cells = sum(_NUMBER if kind.is_numeric() else _TEXT for kind in kinds)
    has_text_ids = not all(kind.is_numeric() for kind in kinds[:2])
    has_weights = any(kind.is_numeric() for kind in kinds[2:])
    return cells + _NUMBERING + _HASHING * has_text_ids + _WEIGHING * has_weights


def scanned_bytes(scan: pl.LazyFrame) -> float:
    """Return what a Parquet or Arrow table will take, from its metadata and, if it has text, its first rows."""
    rows = scan.select(pl.len()).collect().item()
    kinds = scan.collect_schema().dtypes()
    long_cells = 0.0
    if rows and not all(kind.is_numeric() for kind in kinds):
        sample = scan.head(_SAMPLE_ROWS).collect()
        sizes = (column.estimated_size() / len(column) for column in sample)
        long_cells = sum(size for size in sizes if size > _INLINE_TEXT)
    return rows * (row_bytes(kinds) + long_cells)


def edge_bytes(sources: pl.Series, targets: pl.Series, has_weights: bool) -> tuple[float, float]:
    """Return what an edge like these takes as cells, and what numbering its ends and merging repeats add."""
    texts = [cells for cells in (sources, targets) if not cells.dtype.is_numeric()]
    lengths = (cells.estimated_size() / len(cells) for cells in texts if cells.dtype == pl.String)
    cells = _NUMBER * (2 + len(texts) + has_weights) + sum(size for size in lengths if size > _INLINE_TEXT)
    return cells, _NUMBERING + _HASHING * bool(texts) + _WEIGHING * has_weights


def require_room_for_ragged_lines(data: bytes, path: str, separator: str) -> None:
    """Check the memory for turning lines of any length into lists of text."""
    cells = sum(count_in(data, end.encode()) for end in {separator, "\t", "\n"})
    require_room_to_read(3 * len(data) + _RAGGED_CELL * cells, path)


def require_room_for_vectors(data: bytes, path: str, separator: str) -> None:
    """Check the memory for vectors. Each number is in a column, in a filtered copy, and in the matrix."""
    require_room_to_read(12 * count_in(data, separator.encode()) + _ID * count_in(data, b"\n"), path)


def require_room_for_ids(columns: Sequence[pl.Series], path: str) -> None:
    """Check the memory for turning cells into Python objects, and for looking them up."""
    require_room_to_read(sum(_ID * len(column) + column.estimated_size() for column in columns), path)


def count_in(data: bytes, byte: bytes) -> float:
    """Estimate a byte's count from windows across the text, since a full count would slow reading by a tenth."""
    starts = range(0, len(data), max(len(data) // _WINDOWS, _WINDOW))
    windows = [data[start : start + _WINDOW] for start in starts]
    return len(data) * sum(window.count(byte) for window in windows) / max(1, sum(map(len, windows)))
