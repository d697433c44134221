"""The rows under a table's first, as columns: quickly if the text is regular, else carefully."""

import csv
import io
import re
from typing import NamedTuple

import numpy as np
import polars as pl

from nodefold.errors import InputError
from nodefold.io.layout import TRAILING_COMMENT, Dialect, Layout
from nodefold.runtime import kernel

PLAIN_INTEGER = r"0|-?[1-9][0-9]{0,17}"


class Cells(NamedTuple):
    """A column is Int64 only if its cells print back the same, else String. An empty cell is null.

    `lines` numbers the rows, or is None if they follow one another. `short` is the first line that has too
    few cells, and its count. `comments` are the lines left out, by number.
    """

    frame: pl.DataFrame
    lines: pl.Series | None = None
    short: tuple[int, int] | None = None
    comments: tuple[tuple[int, str], ...] = ()


def read_cells(data: bytes, path: str, layout: Layout) -> Cells:
    regular = _read_regular(data, layout)
    return Cells(regular) if regular is not None else _read_irregular(data, path, layout)


def width_error(path: str, line: int, count: int, layout: Layout) -> InputError:
    hint = "Put quotes around a cell that holds the separator, or give --delimiter."
    if layout.dialect.loose:
        hint = "An id with a space needs quotes. An adjacency list cannot be read: write one edge per line."
    return InputError(
        f"{path}, line {line}: {count} column{'s' * (count != 1)}, "
        f"but line {len(layout.above) + 1} has {layout.width}. {hint}"
    )


def _read_regular(data: bytes, layout: Layout) -> pl.DataFrame | None:
    """Return the rows if every line is one, with every cell filled and none padded."""
    sample, separator = layout.rows[1:], layout.dialect.separator
    if not sample or any(len(row) != layout.width for row in sample):
        return None
    integers = [all(re.fullmatch(PLAIN_INTEGER, cell) for cell in column) for column in zip(*sample, strict=True)]
    if any(integers) and _count_padded_integers(np.frombuffer(data, np.uint8), ord(separator)):
        integers = [False] * layout.width
    schema = {str(column): pl.Int64 if whole else pl.String for column, whole in enumerate(integers)}
    try:
        frame = pl.read_csv(
            data, has_header=False, separator=separator, schema=schema, skip_lines=len(layout.above) + 1
        )
    except pl.exceptions.PolarsError:
        return None
    blank_lines_at_end = max(0, len(data[-1000:]) - len(data[-1000:].rstrip(b"\n")) - 1)
    if frame.tail(blank_lines_at_end).count().sum_horizontal().item() == 0:
        frame = frame.head(frame.height - blank_lines_at_end)
    return frame if _is_tidy(frame, layout.dialect) else None


def _is_tidy(frame: pl.DataFrame, dialect: Dialect) -> bool:
    odd = r'^$|^[\s#%]|\s$|["\n]' + (r"|\t| " if dialect.loose else "")
    checks = [pl.col(name).str.contains(odd).any() for name, kind in frame.schema.items() if kind == pl.String]
    return not any(frame.null_count().row(0)) and not (checks and any(frame.select(checks).row(0)))


@kernel
def _count_padded_integers(text: np.ndarray, separator: int) -> int:
    """Count the cells that start like 07, +7 or -0, which an integer parser would take for other ids."""
    count = 0
    for at in range(len(text) - 2):
        before, first, second = text[at], text[at + 1], text[at + 2]
        starts_cell = (before <= 44) | (before == separator)  # Line ends, spaces and quotes are all under 44.
        padded = (first == 48) & (second >= 48) & (second <= 57)
        count += starts_cell & (padded | (first == 43) | (first == 45) & (second == 48))
    return count


def _read_irregular(data: bytes, path: str, layout: Layout) -> Cells:
    lines = pl.Series("text", [data.decode()]).str.split("\n").explode().to_frame()
    lines = lines.with_row_index("line", offset=1).slice(len(layout.above) + 1)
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
        raise width_error(path, *rows.filter("extra").select("line", "count").row(0), layout)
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
