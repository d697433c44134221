"""The rows under a table's first, as columns, split line by line. This reads any text, and names a bad row."""

import csv
import itertools
import re
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl

from nodefold.errors import InputError, counted, option
from nodefold.io.infer.dialect import QUOTED_CELL, TRAILING_COMMENT, Dialect, Layout
from nodefold.io.tables.footprint import require_room_for_lines, require_room_for_ragged_lines

_BATCH = 2**15


class WidthError(InputError):
    """A row with more or fewer cells than the first."""

    for_any_table: str  # The remedy, without the part that only suits a graph.


class Cells(NamedTuple):
    """The rows of a text table, under its first one.

    Attributes
    ----------
    frame : DataFrame
        The rows, with null for an empty cell. A column is Int64 only if its cells print back the same.
        Otherwise it is String, or Float64 for weights.
    line_of : callable
        Given a row, it returns the number of that row's line.
    comments : DataFrame
        The comments among the rows, as the columns ``line`` and ``text``.
    short : (int, int), optional
        The first line that has too few cells, and how many it has.
    """

    frame: pl.DataFrame
    line_of: Callable[[int], int]
    comments: pl.DataFrame
    short: tuple[int, int] | None = None


def read_lines(data: bytes, path: str, layout: Layout) -> Cells:
    require_room_for_lines(data, path, layout.width)
    lines = _numbered_lines(data).slice(len(layout.above) + 1)
    rows, comments = _split(lines, path, layout.dialect, layout.width)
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
    return Cells(rows.select(columns), rows["line"].item, comments, short.row(0) if short.height else None)


def ragged_rows(data: bytes, path: str, dialect: Dialect) -> pl.DataFrame:
    """Return rows of any length as the columns `line` and `cells`, without comments and empty cells."""
    require_room_for_ragged_lines(data, path, dialect.separator)
    rows, _ = _split(_numbered_lines(data), path, dialect)
    cell = pl.element().str.strip_chars()
    rows = rows.with_columns(pl.col("cells").list.eval(cell.filter(cell != "")))
    return rows.filter(pl.col("cells").list.len() > 0)


def width_error(path: str, line: int, count: int, layout: Layout) -> WidthError:
    problem = f"{path}, line {line}: {counted(count, 'column')}, but line {len(layout.above) + 1} has {layout.width}."
    advice = f"Put quotes around a cell that holds the separator, or give {option('delimiter')}."
    for_graphs = ""
    if layout.dialect.loose:
        advice = "An id with a space needs quotes."
        for_graphs = f" For an adjacency list, give {option('format', 'adjlist')}."
    if layout.width > 1 and {len(row) for row in layout.rows[1:]} == {layout.width + 1}:
        advice = (
            "If that line is a header, name every column in it; row names can be called row. "
            f"If it is a title, start it with #. {advice}"
        )
    error = WidthError(problem, advice + for_graphs)
    error.for_any_table = advice
    return error


def _numbered_lines(data: bytes) -> pl.DataFrame:
    lines = pl.Series("text", [data.decode()]).str.split("\n").explode()
    lines = lines.str.strip_prefix("\ufeff")  # Files joined end to end keep their byte-order marks.
    return lines.to_frame().with_row_index("line", offset=1)


def _split(
    lines: pl.DataFrame, path: str, dialect: Dialect, width: int = 0
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the rows, as the columns `line` and `cells`, and the lines that are comments."""
    text = pl.col("text")
    separator = dialect.delimiter
    is_comment = lines["text"].str.contains(dialect.comment)
    if dialect.loose:
        text = text.str.replace(TRAILING_COMMENT, "").str.strip_chars().str.replace_all(r"[ \t]{2,}|\t", " ")
    cells = text.str.split(separator)
    if (lines["text"].str.contains('"', literal=True) & ~is_comment).any():
        if separator != "\t" or not _are_whole_rows(lines["text"].filter(~is_comment), width):
            # Polars has no rule for a quote inside a bare cell, or for a space before a quoted one.
            with suppress(InputError):
                return _split_quoted(lines, lines.select(text).to_series(), is_comment, path, separator)
            # Space after a closing quote is cut only now, since the pattern also matches within a cell.
            text = text if dialect.loose else text.str.replace_all(rf'" +({re.escape(separator)}|$)', '"$1')
            return _split_quoted(lines, lines.select(text).to_series(), is_comment, path, separator)
        unquoted = pl.element().str.extract(f"^{QUOTED_CELL}$").str.replace_all('""', '"', literal=True)
        cells = cells.list.eval(unquoted.fill_null(pl.element()))
    return lines.filter(~is_comment).select("line", cells=cells), lines.filter(is_comment)


def _are_whole_rows(texts: pl.Series, width: int) -> bool:
    """Tell whether every line has all its tabs. No quotes then hide a tab or a line end, so a lone quote is text."""
    return width > 1 and ((texts.str.count_matches("\t", literal=True) == width - 1) | (texts == "")).all()


def _split_quoted(
    lines: pl.DataFrame, trimmed: pl.Series, is_comment: pl.Series, path: str, separator: str
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Split with the csv module. It works in batches, since Python's strings take more memory than Polars'."""
    starts = array("q", [0])  # The position of each row's first line, and of the line after the last row.
    comments = set(is_comment.arg_true())

    def texts() -> Iterator[str]:
        for at, text in enumerate(trimmed):
            # A line that does not start a row is within quotes, where nothing is a comment.
            yield f"\n{text}" if at != starts[-1] else "" if at in comments else text

    def rows() -> Iterator[str]:
        reader = csv.reader(texts(), delimiter=separator, skipinitialspace=True, strict=True)
        for cells in reader:
            starts.append(reader.line_num)
            yield "\0".join(cells)

    joined = rows()
    try:
        batches = [pl.Series(batch) for batch in iter(lambda: list(itertools.islice(joined, _BATCH)), [])]
    except csv.Error as error:
        line = lines["line"][starts[-1]]
        raise InputError(f"{path}, line {line}: a quoted cell is not closed properly ({error}).") from None
    firsts = np.asarray(starts)[:-1]
    found = lines[firsts]
    skipped = is_comment[firsts]
    split = found.select("line", cells=pl.concat(batches).str.split("\0"))
    return split.filter(~skipped), found.filter(skipped)
