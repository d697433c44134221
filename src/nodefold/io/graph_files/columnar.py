"""Tables in Parquet and Arrow files."""

import io
import os
from contextlib import suppress
from typing import Any

import polars as pl

from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source, refusing, require_room_to_read
from nodefold.io.tables.delimited import Hints
from nodefold.io.tables.footprint import scanned_bytes
from nodefold.io.tables.frames import typed_table
from nodefold.io.tables.table import Table
from nodefold.io.text import extension

_STREAM_GROWTH = 4
_SCANS: dict[str, Any] = {".parquet": pl.scan_parquet, ".arrow": pl.scan_ipc, ".feather": pl.scan_ipc}


def read_table(source: Source, options: ReadOptions, hints: Hints) -> Table:
    with refusing(source.path, source.format.name):
        frame = _read_frame(source).drop("__index_level_0__", strict=False)  # The row labels of pandas.
    return typed_table(source.path, frame.columns, frame.get_columns(), 1)


def _read_frame(source: Source) -> pl.DataFrame:
    file = io.BytesIO(source.data)
    is_arrow = source.format.key == "arrow"
    if is_arrow and not source.data.startswith(b"ARROW1"):  # A stream, which does not say how long it is.
        require_room_to_read(_STREAM_GROWTH * len(source.data), source.path)
        return pl.read_ipc_stream(file)
    scan = pl.scan_ipc(source.data) if is_arrow else pl.scan_parquet(source.data)
    require_room_to_read(len(source.data) + scanned_bytes(scan), source.path)
    return pl.read_ipc(file) if is_arrow else pl.read_parquet(file)


def least_bytes(path: str) -> float:
    """Return the least memory that a part of a table will take, without reading its rows."""
    scan = _SCANS.get(extension(path))
    with suppress(OSError, pl.exceptions.PolarsError):  # Reading it will say what is wrong.
        if os.path.isfile(path):
            return scanned_bytes(scan(path, glob=False)) if scan else os.path.getsize(path)
    return 0
