"""Tables in Parquet and Arrow files."""

import io

import polars as pl

from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source, refusing
from nodefold.io.tabular.delimited import Hints
from nodefold.io.tabular.footprint import require_room_for_rows
from nodefold.io.tabular.frames import typed_table
from nodefold.io.tabular.table import Table


def read_table(source: Source, options: ReadOptions, hints: Hints) -> Table:
    with refusing(source.path, source.format.name):
        frame = _read_frame(source).drop("__index_level_0__", strict=False)  # The row labels of pandas.
    return typed_table(source.path, frame.columns, frame.get_columns(), 1)


def _read_frame(source: Source) -> pl.DataFrame:
    file = io.BytesIO(source.data)
    if source.format.key == "arrow":
        return pl.read_ipc(file) if source.data.startswith(b"ARROW1") else pl.read_ipc_stream(file)
    scan = pl.scan_parquet(source.data)
    rows = scan.select(pl.len()).collect().item()
    require_room_for_rows(source.path, 2 * len(source.data), rows, scan.collect_schema().dtypes())
    return pl.read_parquet(file)
