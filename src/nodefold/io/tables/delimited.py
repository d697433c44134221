"""The one reader of text tables, for edges, labels and node lists."""

import re
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from nodefold.data.nodes import PLAIN_INTEGER
from nodefold.errors import InputError, counted, undecided
from nodefold.io.infer import names
from nodefold.io.infer.dialect import Layout, find_layout, is_number
from nodefold.io.infer.header import commented_header, is_header
from nodefold.io.options import ReadOptions
from nodefold.io.sources import EmptyError, require_room_to_read
from nodefold.io.tables.cells import Cells, read_lines, width_error
from nodefold.io.tables.footprint import count_in
from nodefold.io.tables.regular import read_regular
from nodefold.io.tables.table import Table

_SPREADSHEET_ERROR = r"#(?:N/A|NAME\?|[A-Z/0]+!)"
_PER_REWRITTEN_LINE = 200  # Bytes of the pieces that a substitution joins.
_MOVIELENS = rb"(?:[\w:]+\n)?\d+::\d+::\d"
_NETWORKX = rb"(?:#.*\n)*.*[^{\s][ \t,;]\{(?:'.*)?\}\n"


class Hints(NamedTuple):
    """What is known of a table beforehand.

    In a list, where one column is enough, a space is part of an id unless the lines start with numbers.
    `first_part` is the table that this one continues.
    """

    is_list: bool = False
    first_part: Table | None = None


NO_HINTS = Hints()


def read_table(data: bytes, path: str, options: ReadOptions, hints: Hints = NO_HINTS) -> Table:
    """Read UTF-8 text, deciding whether its first row is a header."""
    if options.delimiter == "::" or (not options.delimiter and re.match(_MOVIELENS, data[:4096])):
        require_room_to_read(len(data), path)
        data = data.replace(b"::", b"\t")
        options = replace(options, delimiter="tab")
    elif re.match(_NETWORKX, data[:65536] + b"\n"):
        require_room_to_read(2 * len(data) + _PER_REWRITTEN_LINE * count_in(data, b"\n"), path)
        return _read_attributed(data, path, options)
    return _read_delimited(data, path, options, hints)


def _read_attributed(data: bytes, path: str, options: ReadOptions) -> Table:
    """Make a named third column of the `{'weight': 2}` that NetworkX writes after an edge."""
    name = str(options.weight or "weight")
    key = re.escape(f"'{name}': ".encode())
    data, found = re.subn(rb"(?m)\{.*" + key + rb"(?:np\.\w+\()?([^,})]*).*\}$", rb"\1", data)
    data = re.sub(rb"(?m)([ \t,;])\{.*\}$", rb"\g<1>1" if found else b"", data)
    table = _read_delimited(data, path, replace(options, header=False), NO_HINTS)
    return replace(table, header=["source", "target", name]) if found and len(table.columns) == 3 else table


def _read_delimited(data: bytes, path: str, options: ReadOptions, hints: Hints) -> Table:
    layout = find_layout(data, path, options)
    is_spaced = layout.dialect.loose and not options.delimiter and not layout.has_row_names
    if hints.is_list and is_spaced and not is_number(layout.rows[-1][0]):
        layout = find_layout(data, path, replace(options, delimiter="tab"))
    cells = read_regular(data, path, layout, options) or read_lines(data, path, layout)
    first = layout.rows[0]
    first_line = len(layout.above) + 1
    commented = commented_header(layout, options)
    if hints.first_part:
        has_header = _repeats_header(first, hints.first_part, options)
    else:
        has_header = not commented and is_header(layout, cells.frame, f"{path}, line {first_line}", options)
    if cells.short and (layout.dialect.loose or not has_header):
        raise width_error(path, *cells.short, layout)
    if has_header and not cells.frame.height:
        raise EmptyError(f"{path} has a header on line {first_line}, and no rows under it.")
    if options.comments is None:
        _refuse_rows_as_comments(path, layout, cells, bool(commented))

    line_of = cells.line_of  # `locate` outlives the cells, and must not keep them in memory.

    def locate(row: int) -> str:
        row -= not has_header
        return f"{path}, line {first_line if row < 0 else line_of(row)}"

    columns = cells.frame.get_columns() if has_header else list(map(_prepend, first, cells.frame))
    skipped = {"title line": layout.titles, "comment line": cells.comments.height}
    notes = tuple(f"{counted(count, what)} skipped" for what, count in skipped.items() if count)
    header = first if has_header else commented
    table = Table(path, columns, header, locate, tuple(layout.above), notes, layout.dialect.separator)
    _refuse_second_header(table)
    return table


def _repeats_header(row: list[str], first_part: Table, options: ReadOptions) -> bool:
    """Tell whether a later part starts with a header: the first part's, or one that is plainly another."""
    is_same = sorted(map(str.lower, row)) == sorted(map(str.lower, first_part.header or []))
    shared = range(min(len(row), len(first_part.columns)))
    is_other = names.is_header(row) and any(len(cell) > 1 for cell in row[:2])
    is_over_numbers = all(first_part.is_numeric(at) and not is_number(row[at]) for at in shared)
    return options.header is not False and (is_same or is_other or (len(shared) > 1 and is_over_numbers))


def _prepend(cell: str, column: pl.Series) -> pl.Series:
    if column.dtype == pl.Int64 and re.fullmatch(PLAIN_INTEGER, cell):
        return pl.Series([int(cell)]).append(column)
    number = pl.Series([cell]).cast(pl.Float64, strict=False)
    if column.dtype == pl.Float64 and not number.has_nulls():
        return number.append(column)
    return pl.Series([cell or None], dtype=pl.String).append(column.cast(pl.String))


def _refuse_rows_as_comments(path: str, layout: Layout, cells: Cells, has_commented_header: bool) -> None:
    """Ask about a line such as `#tag,ann`, which may be an edge and must not be dropped silently."""
    above = list(enumerate(layout.above, 1))[: -1 if has_commented_header else None]
    among = cells.comments.filter(pl.col("text").str.contains(r"^[#%]\w")).head(1000).rows()
    for number, line in (*above, *among):
        if re.match(r"[#%]\w", line) and len(layout.dialect.split(line)) == layout.width:
            if is_number(layout.rows[-1][0]) and not re.match(_SPREADSHEET_ERROR, line):
                continue
            raise undecided(f"{path}, line {number}: is {line[:60]!r} a comment or data?", "comments")


def _refuse_second_header(table: Table) -> None:
    """Refuse a repeated header, as in files joined end to end. Its names would become nodes."""
    if table.header and len(table.header) > 1 and all(column.dtype == pl.String for column in table.columns):
        first, second = (table.columns[column] == table.header[column] for column in (0, 1))
        if len(rows := (first & second).arg_true()):
            raise InputError(f"{table.locate(rows[0])}: the header is repeated here.", "Remove this line.")
