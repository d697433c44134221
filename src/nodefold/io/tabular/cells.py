"""The rows under a table's first, as columns: quickly if the text is regular, else carefully."""

import csv
import io
import itertools
import re
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nodefold.errors import InputError
from nodefold.io import names
from nodefold.io.options import ReadOptions
from nodefold.io.tabular.footprint import require_room_for_lines, require_room_for_text
from nodefold.io.tabular.layout import TRAILING_COMMENT, Dialect, Layout, is_number
from nodefold.runtime import blocks, kernel, parallel_map

PLAIN_INTEGER = r"0|-?[1-9][0-9]{0,17}"


class WidthError(InputError):
    """A row with more or fewer cells than the first."""


class Cells(NamedTuple):
    """A column is Int64 only if its cells print back the same; else String, or Float64 for weights.

    An empty cell is null.
    `lines` numbers the rows, or is None if they follow one another. `short` is the first line that has too
    few cells, and its count. `comments` are the lines left out, by number.
    """

    frame: pl.DataFrame
    lines: pl.Series | None = None
    short: tuple[int, int] | None = None
    comments: tuple[tuple[int, str], ...] = ()


def read_cells(data: bytes, path: str, layout: Layout, options: ReadOptions) -> Cells:
    regular = _read_regular(data, path, layout, options)
    return Cells(regular) if regular is not None else _read_irregular(data, path, layout)


def ragged_rows(data: bytes, path: str, dialect: Dialect) -> pl.DataFrame:
    """Return rows of any length as the columns `line` and `cells`, without comments and empty cells."""
    rows = _split(_numbered_lines(data).filter(~pl.col("text").str.contains(dialect.comment)), path, dialect)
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
        f"{path}, line {line}: {count} column{'s' * (count != 1)}, "
        f"but line {len(layout.above) + 1} has {layout.width}. {hint}"
    )


def _read_regular(data: bytes, path: str, layout: Layout, options: ReadOptions) -> pl.DataFrame | None:
    """Return the rows if every line is one, with every cell filled and none padded."""
    separator, skipped = layout.dialect.separator, len(layout.above) + 1
    if len(layout.rows) < 2 or any(len(row) != layout.width for row in layout.rows):
        return None
    start = sum(map(len, itertools.islice(io.BytesIO(data), skipped)))
    padded_integers, odd_bytes = _hazards(np.frombuffer(data, np.uint8)[start - 1 :], ord(separator))
    schema = {
        str(column): _column_type(layout, column, bool(padded_integers), options)
        for column in range(layout.width)
    }
    require_room_for_text(data, path, list(schema.values()))
    # A separator after the last cell of every line makes one more column, which must be empty.
    trailing = {"trailing": pl.String} if layout.dialect.loose and data[start - 2] == ord(separator) else {}
    try:
        frame = pl.read_csv(
            data, has_header=False, separator=separator, schema=schema | trailing, skip_lines=skipped
        )
    except pl.exceptions.PolarsError:
        return None
    if trailing and frame.drop_in_place("trailing").count():
        return None
    blank_lines_at_end = max(0, len(data[-1000:]) - len(data[-1000:].rstrip(b"\n")) - 1)
    if frame.tail(blank_lines_at_end).count().sum_horizontal().item() == 0:
        frame = frame.head(frame.height - blank_lines_at_end)
    return (
        None
        if any(frame.null_count().row(0)) or (odd_bytes and _has_odd_cells(frame, layout.dialect))
        else frame
    )


def _column_type(layout: Layout, column: int, has_padded_integers: bool, options: ReadOptions) -> Any:
    sample, first = [row[column] for row in layout.rows[1:]], layout.rows[0]
    if all(re.fullmatch(PLAIN_INTEGER, cell) for cell in sample):
        return pl.String if has_padded_integers else pl.Int64
    # A float forgets its spelling, so only a column that cannot be of ids is parsed as one.
    is_weight = (
        column > 1 and first[0] and (is_number(first[column]) or first[column].lower() in names.WEIGHTS)
    )
    is_plain = options.source is None and options.target is None and not options.decimal_comma
    is_plain = is_plain and layout.dialect.separator != ";"  # There, a point may group thousands.
    is_float = all(is_number(cell) and "," not in cell for cell in sample)
    return pl.Float64 if is_weight and is_plain and is_float else pl.String


def _has_odd_cells(frame: pl.DataFrame, dialect: Dialect) -> bool:
    odd = r'^$|^[\s#%]|\s$|["\n]' + (r"|\t| " if dialect.loose else "")
    checks = [
        pl.col(name).str.contains(odd).any() for name, kind in frame.schema.items() if kind == pl.String
    ]
    return bool(checks) and any(frame.select(checks).row(0))


def _hazards(text: np.ndarray, separator: int) -> tuple[int, int]:
    """The blocks overlap by the two bytes that the kernel looks ahead."""
    parts = [text[part.start : part.stop + 2] for part in blocks(len(text), 2**22)]
    counts = np.sum(parallel_map(lambda part: _count_hazards(part, separator), parts), axis=0)
    return int(counts[0]), int(counts[1]) + int(len(text) > 1 and text[1] <= 37)


@kernel
def _count_hazards(text: np.ndarray, separator: int) -> tuple[int, int]:
    """Count the cells that start like 07, +7 or -0, and the bytes that may be padding, quotes or comments."""
    padded_integers = odd_bytes = 0
    for at in range(len(text) - 2):
        before, first, second = text[at], text[at + 1], text[at + 2]
        starts_cell = (before <= 44) | (before == separator)  # Line ends, spaces and quotes are all under 44.
        leading_zero = (first == 48) & (second >= 48) & (second <= 57)
        padded_integers += starts_cell & (leading_zero | (first == 43) | (first == 45) & (second == 48))
        odd_bytes += ((second <= 37) | (second > 127)) & (second != 10) & (second != separator)
    return padded_integers, odd_bytes


def _numbered_lines(data: bytes) -> pl.DataFrame:
    lines = pl.Series("text", [data.decode()]).str.split("\n").explode()
    return lines.to_frame().with_row_index("line", offset=1)


def _read_irregular(data: bytes, path: str, layout: Layout) -> Cells:
    require_room_for_lines(data, path, layout.width)
    lines = _numbered_lines(data).slice(len(layout.above) + 1)
    is_comment = pl.col("text").str.contains(layout.dialect.comment + "|^```")
    comments = tuple(lines.filter(pl.col("text").str.contains(r"^[#%]\w") & is_comment).head(1000).rows())
    rows = _split(lines.filter(~is_comment), path, layout.dialect)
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
    return Cells(rows.select(columns), rows["line"], short.row(0) if short.height else None, comments)


def _split(lines: pl.DataFrame, path: str, dialect: Dialect) -> pl.DataFrame:
    """Return the columns `line` and `cells`, a list of text."""
    text, separator = pl.col("text"), " " if dialect.loose else dialect.separator
    if dialect.loose:
        text = text.str.replace(TRAILING_COMMENT, "").str.strip_chars().str.replace_all(r"[ \t]{2,}|\t", " ")
    lines = lines.with_columns(text)
    if not lines["text"].str.contains('"', literal=True).any():
        return lines.select("line", cells=pl.col("text").str.split(separator))
    # Polars has no rule for a quote inside a bare cell, or for a space before a quoted one.
    padding = rf'" +({re.escape(separator)}|$)'
    texts = lines["text"] if dialect.loose else lines["text"].str.replace_all(padding, '"$1')
    stream = io.StringIO("\n".join(texts), newline="\n")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    starts, rows = [0], []
    try:
        for row in reader:
            rows.append("\0".join(row))
            starts.append(reader.line_num)
    except csv.Error as error:
        line = lines["line"][starts[-1]]
        raise InputError(f"{path}, line {line}: a quoted cell is not closed rightly ({error}).") from None
    cells = pl.Series(rows, dtype=pl.String).str.split("\0")
    return pl.DataFrame({"line": lines["line"].gather(starts[:-1]), "cells": cells})
