"""The rows under a table's first, as columns, split line by line. This reads any text, and names a bad row."""

import csv
import itertools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import polars as pl

from nodefold.errors import InputError, counted
from nodefold.io.tabular.footprint import require_room_for_lines
from nodefold.io.tabular.layout import TRAILING_COMMENT, Dialect, Layout

_BATCH = 2**15


class WidthError(InputError):
    """A row with more or fewer cells than the first."""


class Cells(NamedTuple):
    """A column is Int64 only if its cells print back the same; else String, or Float64 for weights.

    Attributes:
        frame: The rows. An empty cell is null.
        line_of: Gives the number of a row's line.
        comments: The comments among the rows, as the columns `line` and `text`.
        short: The first line that has too few cells, and its count.
    """

    frame: pl.DataFrame
    line_of: Callable[[int], int]
    comments: pl.DataFrame
    short: tuple[int, int] | None = None


def read_lines(data: bytes, path: str, layout: Layout) -> Cells:
    require_room_for_lines(data, path, layout.width)
    rows, comments = _split(_numbered_lines(data).slice(len(layout.above) + 1), path, layout.dialect)
    cell_at = [pl.col("cells").list.get(column, null_on_oob=True) for column in range(layout.width)]
    rows = rows.select(
        "line",
        *(cell.str.strip_chars().replace("", None).alias(str(column)) for column, cell in enumerate(cell_at)),
        count=pl.col("cells").list.len(),
        extra=pl.col("cells").list.slice(layout.width).list.join("").str.strip_chars() != "",
    )
    columns = [str(column) for column in range(layout.width)]
    rows = rows.filter(pl.any_horizontal(pl.col(columns).is_not_null()) | pl.col("extra"))
    if rows["extra"].any():
        line, count = rows.filter("extra").select("line", "count").row(0)
        raise width_error(path, line, count, layout)
    needed = max(column for column, cell in enumerate(layout.rows[0], 1) if cell or column == 1)
    short = rows.filter(pl.col("count") < needed).select("line", "count")
    return Cells(
        rows.select(columns),
        rows["line"].item,
        comments,
        short.row(0) if short.height else None,
    )


def ragged_rows(data: bytes, path: str, dialect: Dialect) -> pl.DataFrame:
    """Return rows of any length as the columns `line` and `cells`, without comments and empty cells."""
    rows, _ = _split(_numbered_lines(data), path, dialect)
    cell = pl.element().str.strip_chars()
    rows = rows.with_columns(pl.col("cells").list.eval(cell.filter(cell != "")))
    return rows.filter(pl.col("cells").list.len() > 0)


def width_error(path: str, line: int, count: int, layout: Layout) -> WidthError:
    hint = "Put quotes around a cell that holds the separator, or give --delimiter."
    if layout.dialect.loose:
        hint = "An id with a space needs quotes. For an adjacency list, give --format adjlist."
    if layout.width > 1 and {len(row) for row in layout.rows[1:]} == {layout.width + 1}:
        hint = (
            "If that line is a header, name every column in it; row names can be called row. "
            f"If it is a title, start it with #. {hint}"
        )
    return WidthError(
        f"{path}, line {line}: {counted(count, 'column')}, "
        f"but line {len(layout.above) + 1} has {layout.width}. {hint}"
    )


def _numbered_lines(data: bytes) -> pl.DataFrame:
    lines = pl.Series("text", [data.decode()]).str.split("\n").explode()
    lines = lines.str.strip_prefix("\ufeff")  # Files joined end to end keep their byte-order marks.
    return lines.to_frame().with_row_index("line", offset=1)


def _split(lines: pl.DataFrame, path: str, dialect: Dialect) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the rows, as the columns `line` and `cells`, and the lines that are comments."""
    text, separator = pl.col("text"), dialect.delimiter
    is_comment = lines["text"].str.contains(dialect.comment)
    if dialect.loose:
        text = text.str.replace(TRAILING_COMMENT, "").str.strip_chars().str.replace_all(r"[ \t]{2,}|\t", " ")
    if not (lines["text"].str.contains('"', literal=True) & ~is_comment).any():
        rows = lines.filter(~is_comment).select("line", cells=text.str.split(separator))
        return rows, lines.filter(is_comment)
    # Polars has no rule for a quote inside a bare cell, or for a space before a quoted one.
    text = text if dialect.loose else text.str.replace_all(rf'" +({re.escape(separator)}|$)', '"$1')
    records = _quoted_records(lines.select("line", text, is_comment.alias("is_comment")), path, separator)
    # In batches, since Python's strings take several times the room of Polars'.
    batches = iter(lambda: list(itertools.islice(records, _BATCH)), [])
    schema = {"line": pl.UInt32, "cells": pl.String}
    found = pl.concat(pl.DataFrame(batch, schema, orient="row") for batch in batches)
    comments = found.filter(pl.col("cells").is_null())["line"] - lines["line"][0]
    return found.drop_nulls().with_columns(pl.col("cells").str.split("\0")), lines[comments]


def _quoted_records(lines: pl.DataFrame, path: str, separator: str) -> Iterator[tuple[int, str | None]]:
    """Yield each row's first line and its cells joined by NUL, or None for a comment."""
    remaining = lines.iter_rows()
    continuation = (f"\n{text}" for _, text, _ in remaining)  # Within quotes, a line is never a comment.
    for line, text, is_comment in remaining:
        try:
            record = itertools.chain([text], continuation)
            reader = csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True)
            yield line, None if is_comment else "\0".join(next(reader))
        except csv.Error as error:
            raise InputError(f"{path}, line {line}: a quoted cell is not closed rightly ({error}).") from None
