"""Making tables from plain columns, and writing them so that they read back the same."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from nodefold.io.destination import output_extension, replacing
from nodefold.io.inputs import PathLike
from nodefold.io.result_tables import EXTENSIONS, SEPARATORS, Columns, Picked
from nodefold.io.tables.escapes import escaped

# A line that starts like this is a comment or a Markdown fence to the reader, unless its first cell is quoted.
_SKIPPED_START = r"^(?:\s*[#%]|```|[ |+,;:]*---|\ufeff)"


def frame_of(columns: Columns) -> pl.DataFrame:
    return pl.DataFrame({name: _series(values) for name, values in columns.items()})


def _series(values: Any) -> pl.Series:
    if isinstance(values, Picked):
        return _series(values.values).gather(_series(values.rows))
    if isinstance(values, np.ma.MaskedArray):
        return pl.Series(values.data).set(pl.Series(np.ma.getmaskarray(values)), None)
    series = pl.Series(values)
    return series.cast(pl.String) if series.dtype == pl.Null else series


def write(table: Columns | pl.DataFrame, path: PathLike | None) -> None:
    frame = table if isinstance(table, pl.DataFrame) else frame_of(table)
    if path is None:
        sys.stdout.write(_as_cells(frame, "\t").write_csv(separator="\t", quote_style="never"))
    elif output_extension(path, EXTENSIONS) == ".parquet":
        write_parquet(frame, path)
    else:
        write_delimited([frame], path)


def write_delimited(frames: Iterable[pl.DataFrame], path: PathLike) -> None:
    """Write the parts of a table as .csv or .tsv, with one in memory at a time."""
    separator = SEPARATORS[output_extension(path, SEPARATORS)]
    with replacing(path) as file:
        for count, frame in enumerate(frames):
            cells = _as_cells(frame, separator)
            cells.write_csv(file, separator=separator, include_header=not count, quote_style="never")


def write_parquet(frame: pl.DataFrame, path: PathLike, **settings: Any) -> None:
    """Write a Parquet file. `settings` are passed to Polars."""
    with replacing(path) as file:
        frame.write_parquet(file, compression="snappy", statistics=False, **settings)


def _as_cells(frame: pl.DataFrame, separator: str) -> pl.DataFrame:
    """Escape formulas and quote text. Polars' own quoting would leave `#tag` bare, to be read as a comment."""

    def quoted(name: str) -> pl.Expr:
        needs_quotes = rf'^$|["\r\n{separator}]' + f"|{_SKIPPED_START}" * (name == frame.columns[0])
        cells = pl.col(name)
        in_quotes = '"' + cells.str.replace_all('"', '""', literal=True) + '"'
        return pl.when(cells.str.contains(needs_quotes)).then(in_quotes).otherwise(cells).alias(name)

    texts = [name for name, kind in frame.schema.items() if kind == pl.String]
    return frame.with_columns(escaped(pl.col(texts))).with_columns(map(quoted, texts))
