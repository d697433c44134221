"""Tables in Parquet and Arrow files."""

import io
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source, refusing, require_room_to_read
from nodefold.io.tables.footprint import scanned_bytes
from nodefold.io.tables.frames import typed_table
from nodefold.io.tables.table import Hints, Rows, Table
from nodefold.io.text import extension

_STREAM_GROWTH = 4
_BATCH_ROWS = 2**22
_SCANS: dict[str, Any] = {".parquet": pl.scan_parquet, ".arrow": pl.scan_ipc, ".feather": pl.scan_ipc}


def read_rows(source: Source, options: ReadOptions, hints: Hints) -> Rows:
    with refusing(source.path, source.format.name):
        scan = _scan(source).drop("__index_level_0__", strict=False)  # The row labels of pandas.
        count = scan.select(pl.len()).collect().item()
        size = scanned_bytes(scan)

    def batch(start: int) -> Table:
        require_room_to_read(size * min(1, _BATCH_ROWS / max(count, 1)), source.path)
        with refusing(source.path, source.format.name):
            frame = scan.slice(start, _BATCH_ROWS).collect()
        return typed_table(source.path, frame.columns, frame.get_columns(), start + 1)

    def rest(types: Any) -> Iterator[Table]:
        return map(batch, range(_BATCH_ROWS, count, _BATCH_ROWS))

    return Rows(batch(0), rest, count <= _BATCH_ROWS, count)


def _scan(source: Source) -> pl.LazyFrame:
    is_arrow = source.format.key == "arrow"
    if is_arrow and not source.head.startswith(b"ARROW1"):  # A stream, which does not say how long it is.
        require_room_to_read(_STREAM_GROWTH * len(source.data), source.path)
        return pl.read_ipc_stream(io.BytesIO(source.data)).lazy()
    scan = pl.scan_ipc if is_arrow else pl.scan_parquet
    # An absolute path is one that Polars cannot take for a URL or a home folder.
    return scan(
        os.path.abspath(source.file) if source.file else source.data, glob=False, hive_partitioning=False
    )


def least_bytes(path: str) -> float:
    """Return the least memory that a part of a table will take, as far as its metadata tells."""
    scan = _SCANS.get(extension(path))
    with suppress(OSError, pl.exceptions.PolarsError):  # Reading it will say what is wrong.
        if scan and os.path.isfile(path):
            return scanned_bytes(scan(os.path.abspath(path), glob=False))
    return 0
