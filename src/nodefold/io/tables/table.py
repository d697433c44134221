"""The table that every tabular format is read into, and how its cells become ids."""

import bisect
import itertools
import re
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nodefold.data.schema import Dialect
from nodefold.errors import InputError, option
from nodefold.io.sources import require_room_to_read
from nodefold.io.tables.escapes import unescaped

NUMBER = r"[+-]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][+-]?\d+)?"


def is_number(cell: str) -> bool:
    return re.fullmatch(NUMBER, cell) is not None


def is_count(cells: list[str]) -> bool:
    """Tell whether cells run 0, 1, 2 or 1, 2, 3."""
    return any(cells == [str(start + at) for at in range(len(cells))] for start in (0, 1))


@dataclass(frozen=True)
class Table:
    """Some rows as columns, with null for an empty cell, and the columns' names if there was a header.

    Attributes
    ----------
    locate : callable
        Given a row, it says where in the input that row is.
    preamble : tuple of str
        The lines above the table.
    skipped : Counter
        How many lines of each kind were passed over.
    is_typed : bool
        Whether the input gave the columns their types, so that its text stays text. If not, a column is Int64 only
        if its cells print back the same.
    keys : tuple of str
        The columns that come from the names of folders.
    """

    path: str
    columns: list[pl.Series]
    header: list[str] | None
    locate: Callable[[int], str]
    preamble: tuple[str, ...] = ()
    skipped: Counter[str] = field(default_factory=Counter)
    dialect: Dialect | None = None
    is_typed: bool = False
    keys: tuple[str, ...] = ()

    @property
    def height(self) -> int:
        return len(self.columns[0])

    def take(self, rows: slice) -> "Table":
        kept, locate = range(self.height)[rows], self.locate
        columns = [cells[kept.start : kept.stop].gather_every(kept.step) for cells in self.columns]
        return replace(self, columns=columns, locate=lambda row: locate(kept[row]))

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

    def id_cells(self, column: int, are_floats: bool = False) -> pl.Series:
        """Return a column of ids, as integers if it is all of them. With `are_floats`, 7.0e+00 is 7."""
        cells = self.filled(column)
        if are_floats and not (numbers := cells.cast(pl.Float64, strict=False)).has_nulls():
            return self._typed_ids(column, numbers)
        return self._typed_ids(column, cells) if self.is_typed else file_ids(cells)[0]

    def ids(self, *columns: int) -> list[pl.Series]:
        """Return columns of ids, all of one type."""
        if not self.is_typed:
            return file_ids(*self.unescaped(*map(self.filled, columns)))
        return _of_one_type(list(map(self.id_cells, columns)))

    def unescaped(self, *columns: pl.Series) -> list[pl.Series]:
        """Return cells of this table without the apostrophes that a CSV or TSV file has before formulas."""
        return unescaped(*columns) if self.dialect and self.dialect.separator != " " else list(columns)

    def text(self, column: int, limit: int | None = None) -> pl.Series:
        """Return a column, or its first `limit` cells, as they print."""
        cells = self.columns[column][:limit]
        cells = binary_as_text(cells)
        if cells.dtype in (pl.Object, pl.Duration) or cells.dtype.is_nested():
            return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
        return cells.cast(pl.String)

    def numbers(self, column: int, limit: int | None) -> np.ndarray:
        """Return a column's first cells as float64, with NaN for any that is no number."""
        cells = self.columns[column][:limit]
        if not cells.dtype.is_numeric():
            cells = self.text(column, limit).str.replace(",", ".", literal=True)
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

    def holds_integers(self, column: int) -> bool:
        cells = self.columns[column]
        return cells.dtype.is_integer() or (not self.is_typed and _are_plain_integers(cells.head(100)))

    def counts_rows(self, column: int) -> bool:
        """Tell whether a column starts 0, 1, 2 or 1, 2, 3, as the row numbers of a data frame do."""
        return is_count(self.text(column, 1000).to_list())

    def _typed_ids(self, column: int, cells: pl.Series) -> pl.Series:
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


class Hints(NamedTuple):
    """What is known of a table beforehand.

    In a list, where one column is enough, a space is part of an id unless the lines start with numbers. A graph's
    first line may count its edges. `first_part` is the table that this one continues.
    """

    is_list: bool = False
    is_graph: bool = False
    first_part: Table | None = None


NO_HINTS = Hints()


@dataclass(frozen=True)
class Rows:
    """A table that is being read: a sample from its start, and then the rest, which can be read once.

    Attributes
    ----------
    rest : callable
        It yields the other batches. It takes the types that the columns of a text table should have, or None.
    is_whole : bool
        Whether the sample is all there is.
    expected : float
        About how many rows there are, as far as can be told.
    is_cut : bool
        Whether these rows are only the start of an input, on which options are being tried.
    count : int, optional
        The number of rows that the input claims to have.
    """

    sample: Table
    rest: Callable[[Sequence[Any] | None], Iterator[Table]]
    is_whole: bool
    expected: float = 0
    is_cut: bool = False
    count: int | None = None

    @classmethod
    def of(cls, table: Table) -> "Rows":
        return cls(table, lambda types: iter(()), True)

    def batches(self, types: Sequence[Any] | None = None) -> Iterator[Table]:
        yield self.sample
        yield from self.rest(types)

    def table(self, types: Sequence[Any] | None = None) -> Table:
        """Return all the rows, or refuse as soon as it is clear that they would not fit."""
        tables, count = [], 0
        for table in self.batches(types):
            tables.append(table)
            count += table.height
            size = sum(
                cells.estimated_size() + 16 * len(cells) * (cells.dtype == pl.String)
                for cells in table.columns
            )
            require_room_to_read(
                size * max(1, (self.expected - count) / max(table.height, 1)) * (not self.is_whole),
                table.path,
            )
        return stacked(tables)


def stacked(tables: list[Table]) -> Table:
    """Return the rows of tables that have the same columns, without copying them."""
    if len(tables) == 1:
        return tables[0]
    starts = [0, *itertools.accumulate(table.height for table in tables)]
    places = [
        table.locate for table in tables
    ]  # `locate` outlives the cells, and must not keep them in memory.

    def locate(row: int) -> str:
        part = min(bisect.bisect(starts, row), len(places)) - 1
        return places[part](row - starts[part])

    filled = [table for table in tables if table.height] or tables
    pieces = zip(*(table.columns for table in filled), strict=True)
    return replace(
        tables[0],
        columns=[pl.concat(_of_one_type(list(each)), rechunk=False) for each in pieces],
        locate=locate,
        skipped=sum((table.skipped for table in tables), Counter()),
        is_typed=all(table.is_typed for table in tables),
    )


def _of_one_type(columns: list[pl.Series]) -> list[pl.Series]:
    """Text holds every value exactly, where a float would round a long id."""
    if len(kinds := {cells.dtype for cells in columns}) == 1:
        return columns
    if pl.Object in kinds:
        return [pl.Series(cells.to_list(), dtype=pl.Object) for cells in columns]
    common = pl.Int128 if all(kind.is_integer() for kind in kinds) else pl.String
    return [cells.cast(common) for cells in columns]


def binary_as_text(cells: pl.Series) -> pl.Series:
    """Return a column as it is, unless it holds bytes."""
    if isinstance(cells.dtype, pl.BaseExtension):  # Such as Parquet's UUID.
        cells = cells.ext.storage()
    if cells.dtype != pl.Binary:
        return cells
    distinct = cells.drop_nulls().unique()
    return cells.replace_strict(distinct, list(map(_bytes_as_text, distinct)), return_dtype=pl.String)


def _bytes_as_text(cell: bytes) -> str:
    """Return a binary id as the text that it encodes, or else as a UUID or in hexadecimal."""
    with suppress(UnicodeError):
        if (text := cell.decode()).isprintable():
            return text
    return str(uuid.UUID(bytes=cell)) if len(cell) == 16 else cell.hex()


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
