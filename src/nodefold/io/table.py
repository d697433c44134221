"""The one reader of text tables, for edges, labels and node lists."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from nodefold.errors import InputError
from nodefold.io.cells import PLAIN_INTEGER, Cells, read_cells, width_error
from nodefold.io.header import commented_header, is_header
from nodefold.io.layout import NUMBER, Layout, find_layout, is_number
from nodefold.io.options import ReadOptions


@dataclass(frozen=True)
class Table:
    """Columns as in `Cells`, with their names if there was a header.

    `locate` says where in the input a row is, and `preamble` holds the lines above the table.
    """

    path: str
    columns: list[pl.Series]
    header: list[str] | None
    locate: Callable[[int], str]
    preamble: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def title(self, column: int) -> str:
        return f"column {self.header[column]!r}" if self.header else f"column {column + 1}"

    def find(self, wanted: str | int, flag: str) -> int:
        """Return the position of a column given by its name, in any case, or by its number from 1."""
        header, wanted = self.header or [], str(wanted)
        for spellings, name in ((header, wanted), ([cell.lower() for cell in header], wanted.lower())):
            if spellings.count(name) == 1:
                return spellings.index(name)
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.columns):
            return int(wanted) - 1
        choices = ", ".join(header) if header else f"1 to {len(self.columns)}, with no header"
        raise InputError(f"{self.path}: {flag} {wanted} is not one of the columns, which are {choices}.")

    def filled(self, column: int, remedy: str = "") -> pl.Series:
        """Return a column, or name the first row where it is empty."""
        cells = self.columns[column]
        if cells.has_nulls():
            raise InputError(
                f"{self.locate(cells.is_null().arg_true()[0])}: {self.title(column)} is empty.{remedy}"
            )
        return cells

    def ids(self, *columns: int) -> list[pl.Series]:
        """Return columns of ids: all as integers if every cell is a plain one, else all as text."""
        cells = [self.filled(column) for column in columns]
        if all(_are_plain_integers(column.head(100)) for column in cells) and all(
            map(_are_plain_integers, cells)
        ):
            return [column.cast(pl.Int64) for column in cells]
        return [column.cast(pl.String) for column in cells]

    def is_numeric(self, column: int) -> bool:
        """Tell whether a column is meant to hold numbers, so that a cell that is none is a mistake."""
        cells = self.columns[column].drop_nulls().head(1000).cast(pl.String)
        numbers = cells.str.contains(
            rf"(?i)^(?:{NUMBER}|[+-]?(?:nan|inf|infinity)|\d{{1,3}}(?:[ ,.\xa0]\d{{3}})+[.,]?\d*)$"
        )
        return len(cells) > 0 and 2 * numbers.sum() >= len(cells)


def read_table(data: bytes, path: str, options: ReadOptions, is_list: bool = False) -> Table:
    """Read UTF-8 text, deciding whether its first row is a header.

    In a list, where one column is enough, a space is part of an id unless the lines start with numbers.
    """
    layout = find_layout(data, path, options)
    if is_list and layout.dialect.loose and not options.delimiter and not is_number(layout.rows[-1][0]):
        layout = find_layout(data, path, replace(options, delimiter="tab"))
    cells = read_cells(data, path, layout, options)
    first, first_line = layout.rows[0], len(layout.above) + 1
    commented = None if options.header is False else commented_header(layout)
    has_header = not commented and is_header(first, cells.frame, f"{path}, line {first_line}", options)
    if cells.short and (layout.dialect.loose or not has_header):
        raise width_error(path, *cells.short, layout)
    if has_header and not cells.frame.height:
        raise InputError(f"{path} has a header on line {first_line}, and no rows under it.")
    if options.comments is None:
        _refuse_rows_as_comments(path, layout, cells, bool(commented))

    def locate(row: int) -> str:
        row -= not has_header
        return f"{path}, line {first_line + 1 + row if row < 0 or cells.lines is None else cells.lines[row]}"

    columns = cells.frame.get_columns() if has_header else list(map(_prepend, first, cells.frame))
    notes = (f"{layout.titles} title line{'s' * (layout.titles > 1)} skipped",) if layout.titles else ()
    table = Table(path, columns, first if has_header else commented, locate, tuple(layout.above), notes)
    _refuse_second_header(table)
    return table


def _are_plain_integers(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype.is_integer()
    return (
        not cells.cast(pl.Int64, strict=False).has_nulls() and not cells.str.contains(r"^(?:\+|-0|0.)").any()
    )


def _prepend(cell: str, column: pl.Series) -> pl.Series:
    if column.dtype == pl.Int64 and re.fullmatch(PLAIN_INTEGER, cell):
        return pl.Series([int(cell)]).append(column)
    if (
        column.dtype == pl.Float64
        and not (number := pl.Series([cell]).cast(pl.Float64, strict=False)).has_nulls()
    ):
        return number.append(column)
    return pl.Series([cell or None], dtype=pl.String).append(column.cast(pl.String))


def _refuse_rows_as_comments(path: str, layout: Layout, cells: Cells, has_commented_header: bool) -> None:
    """A line such as `#tag,ann` may be an edge, and must not vanish."""
    above = list(enumerate(layout.above, 1))[: -1 if has_commented_header else None]
    for number, line in (*above, *cells.comments):
        if re.match(r"[#%]\w", line) and len(layout.dialect.split(line)) == layout.width:
            if is_number(layout.rows[-1][0]):
                return
            raise InputError(
                f"{path}, line {number}: is {line[:60]!r} a comment or data? "
                "Give --comments or --no-comments."
            )


def _refuse_second_header(table: Table) -> None:
    """Files joined end to end repeat their header, which would make nodes of its names."""
    if table.header and len(table.header) > 1 and all(column.dtype == pl.String for column in table.columns):
        first, second = (table.columns[column] == table.header[column] for column in (0, 1))
        if len(rows := (first & second).arg_true()):
            raise InputError(f"{table.locate(rows[0])}: the header is repeated here. Remove this line.")
