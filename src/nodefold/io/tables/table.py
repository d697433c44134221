"""The table that every tabular format is read into, and how its cells become ids."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from nodefold.errors import InputError, option
from nodefold.io.infer.dialect import NUMBER, is_count
from nodefold.io.tables.escapes import unescaped


@dataclass(frozen=True)
class Table:
    """Columns as in `Cells`, with their names if there was a header.

    `locate` says where in the input a row is, and `preamble` holds the lines above the table.
    `is_typed` says that the input gave the columns their types, so that its text stays text.
    """

    path: str
    columns: list[pl.Series]
    header: list[str] | None
    locate: Callable[[int], str]
    preamble: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    separator: str | None = None
    is_typed: bool = False

    def title(self, column: int) -> str:
        return f"column {self.header[column]!r}" if self.header else f"column {column + 1}"

    def find(self, wanted: str | int, name: str) -> int:
        """Return the position of a column given by its name, in any case, or by its number from 1.

        `name` is the option that gave it.
        """
        header = self.header or []
        text = str(wanted)
        for spellings, spelling in ((header, text), ([cell.lower() for cell in header], text.lower())):
            if spellings.count(spelling) == 1:
                return spellings.index(spelling)
        if text.isdecimal() and 1 <= int(text) <= len(self.columns):
            return int(text) - 1
        choices = ", ".join(header) if header else f"1 to {len(self.columns)}, with no header"
        raise InputError(
            f"{self.path}: {option(name, wanted)} is not one of the columns, which are {choices}.",
            option=name,
        )

    def filled(self, column: int, remedy: str = "") -> pl.Series:
        """Return a column, or name the first row where it is empty."""
        cells = self.columns[column]
        if cells.has_nulls():
            raise InputError(
                f"{self.locate(cells.is_null().arg_true()[0])}: {self.title(column)} is empty.", remedy
            )
        return cells

    def ids(self, *columns: int) -> list[pl.Series]:
        """Return columns of ids, all of one type."""
        cells = [self.filled(column) for column in columns]
        if not self.is_typed:
            return file_ids(*self.unescaped(*cells))
        cells = [self._typed_ids(column) for column in columns]
        if len(kinds := {column.dtype for column in cells}) == 1:
            return cells
        if pl.Object in kinds:
            return [pl.Series(column.to_list(), dtype=pl.Object) for column in cells]
        return [column.cast(pl.String) for column in cells]

    def unescaped(self, *columns: pl.Series) -> list[pl.Series]:
        """Return cells of this table without the apostrophes that a CSV or TSV file has before formulas."""
        return list(columns) if self.separator in (None, " ") else unescaped(*columns)

    def text(self, column: int, limit: int | None = None) -> pl.Series:
        """Return a column, or its first `limit` cells, as they print."""
        cells = self.columns[column][:limit]
        if cells.dtype in (pl.Object, pl.Binary, pl.Duration) or cells.dtype.is_nested():
            return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
        return cells.cast(pl.String)

    def numbers(self, column: int, limit: int) -> np.ndarray:
        """Return a column's first cells as float64, with NaN for any that is no number."""
        cells = self.columns[column][:limit]
        cells = cells if cells.dtype.is_numeric() else self.text(column, limit)
        return cells.cast(pl.Float64, strict=False).to_numpy()

    def is_numeric(self, column: int) -> bool:
        """Tell whether a column is meant to hold numbers, so that a cell that is none is a mistake."""
        if self.columns[column].dtype.is_numeric():
            return self.columns[column].count() > 0
        cells = self.text(column, 100_000).drop_nulls().head(1000)
        numbers = cells.str.contains(
            rf"(?i)^(?:{NUMBER}|[+-]?(?:nan|inf|infinity)|\d{{1,3}}(?:[ ,.\xa0]\d{{3}})+[.,]?\d*)$"
        )
        return len(cells) > 0 and 2 * numbers.sum() >= len(cells)

    def counts_rows(self, column: int) -> bool:
        """Tell whether a column starts 0, 1, 2 or 1, 2, 3, as the row numbers of a data frame do."""
        return is_count(self.text(column, 1000).to_list())

    def _typed_ids(self, column: int) -> pl.Series:
        cells = self.columns[column]
        if cells.dtype.is_nested():
            raise InputError(
                f"{self.path}: {self.title(column)} holds lists, not ids.", "Put one id in a row."
            )
        if cells.dtype.is_float():  # As pandas leaves integers that once had a gap among them.
            exact = 2 ** (53 if cells.dtype == pl.Float64 else 24)
            if len(bad := ((cells != cells.floor()) | (cells.abs() > exact)).arg_true()):
                raise InputError(
                    f"{self.locate(bad[0])}: {cells[bad[0]]} in {self.title(column)} is no exact id.",
                    f"Store ids as integers or text, or choose the columns with {option('source')} and "
                    f"{option('target')}.",
                    option="source",
                )
        if cells.dtype.is_float() or cells.dtype.is_integer():
            integers = cells.cast(pl.Int64, strict=False)
            return cells.cast(pl.String) if integers.has_nulls() else integers
        return cells if cells.dtype == pl.Object else self.text(column)


def file_ids(*columns: pl.Series) -> list[pl.Series]:
    """Return ids read from text: all as integers if every one is a plain integer, else all as text."""
    tops = (column.head(100) for column in columns)
    are_integers = all(map(_are_plain_integers, tops)) and all(map(_are_plain_integers, columns))
    return [column.cast(pl.Int64 if are_integers else pl.String) for column in columns]


def id_array(cells: pl.Series) -> np.ndarray:
    """Return `file_ids` of one column, as an array."""
    return file_ids(cells)[0].to_numpy(writable=True)


def distinct_ids(names: pl.Series, path: str) -> np.ndarray:
    """Return the ids of a file that lists each node once."""
    if len(repeated := names.filter(names.is_duplicated())):
        raise InputError(f"{path} has more than one node called {repeated[0]!r}.")
    return id_array(names)


def _are_plain_integers(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype.is_integer()
    return (
        not cells.cast(pl.Int64, strict=False).has_nulls() and not cells.str.contains(r"^(?:\+|-0|0.)").any()
    )
