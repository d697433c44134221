"""The one reader of text tables, for edges, labels, vectors and node lists. It reads a block at a time."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from nodefold.data.nodes import PLAIN_INTEGER
from nodefold.data.schema import Dialect
from nodefold.errors import InputError, asking, counted, option, undecided
from nodefold.io.checks.shapes import may_be_row
from nodefold.io.infer.header import commented_header, is_header, repeats_header
from nodefold.io.infer.layout import find_layout
from nodefold.io.options import ReadOptions
from nodefold.io.sources import LONGEST_LINE, Source, require_room_to_read
from nodefold.io.tables.layout import Layout
from nodefold.io.tables.splitting import CELLS, FILLED, LINE, Split, columns_of, rewritten, split
from nodefold.io.tables.table import NO_HINTS, Hints, Rows, Table, stacked
from nodefold.io.text import refuse_nul
from nodefold.runtime import current_workers, parallel_map

_BLOCK_GROWTH = 8  # From a block's bytes to its plain form, the places of its rows, and its columns.
_MOST_BLOCKS = 16  # How many are split at once.


class WidthError(InputError):
    """A row with more or fewer cells than the first."""


def text_rows(source: Source, options: ReadOptions, hints: Hints = NO_HINTS) -> Rows:
    """Work out a text table's layout and header from its start, and return its rows."""
    blocks = source.blocks()
    head = next(blocks, b"\n")
    layout = find_layout(head, source, options, hints)
    reader = _Reader(source, layout, options, itertools.chain([head], blocks))
    sample = reader.sample()
    first = layout.rows[0]
    header = layout.names or commented_header(layout, options)
    if hints.first_part:
        has_header = repeats_header(first, hints.first_part, options)
    else:
        later = iter(()) if reader.is_done else _Reader(source, layout, options).batches()
        has_header = not header and is_header(layout, sample, later, options)
    reader.header = header = first if has_header else header
    reader.may_be_short |= has_header and not layout.dialect.loose
    reader.has_header = has_header
    if options.comments is None:
        above = layout.above[: -1 if header and not has_header else None]
        reader.refuse_rows_as_comments(enumerate(above, 1))
    reader.check(sample)
    if not has_header:
        locate, line = sample.locate, f"{source.path}, line {layout.line}"
        columns = list(map(_prepend, first, sample.columns))
        sample = replace(sample, columns=columns, locate=lambda row: locate(row - 1) if row else line)
    skipped = sample.skipped + Counter({"title line": layout.titles})
    sample = replace(sample, header=header, skipped=skipped)
    expected = sample.height * max(1, source.size / reader.size)
    return Rows(sample, reader.checked_batches, reader.is_done, expected, source.is_sample, layout.count)


def ragged_rows(source: Source, dialect: Dialect) -> pl.DataFrame:
    """Return rows of any length as the columns `line` and `cells`, without comments and empty cells."""
    block = rewritten(b"".join((b"\n", source.data, b"\n")), dialect)
    found = split(block, dialect)
    _refuse_stray_quote(found, dialect, source.path, 1)
    rows = pl.DataFrame({"line": found.rows[:, LINE] + 1, "cells": found.lists()})
    return rows.filter(pl.col("cells").list.len() > 0)


class _Reader:
    """Reads the rows under a table's first, by its layout."""

    def __init__(
        self, source: Source, layout: Layout, options: ReadOptions, blocks: Iterator[bytes] | None = None
    ) -> None:
        self.path, self.layout, self.options = source.path, layout, options
        self.header: list[str] | None = None
        self.has_header = False
        self.may_be_short = source.format.key == "ncol"
        self.is_done = source.is_short
        self.size = 0
        self._blocks = source.blocks() if blocks is None else blocks
        self._line = layout.next_line
        self._open_row = b""  # A row whose quotes the last block left open.
        self._short: tuple[int, int] | None = None  # The first line with too few cells, and their number.
        self._comments: list[tuple[int, str]] = []

    def sample(self) -> Table:
        """Read the first block, and more if that is needed to tell a square matrix from a list."""
        tables = list(self._read([next(self._blocks)], self.layout.types))
        while self.is_done is False and sum(table.height for table in tables) < self.layout.width + 2:
            block = next(self._blocks, None)
            self.is_done = block is None
            tables += self._read([block] if block else [], self.layout.types)
        return stacked(tables)

    def batches(self, types: Sequence[Any] | None = None) -> Iterator[Table]:
        if not self.size:
            yield self.sample()
        while not self.is_done:
            blocks = list(itertools.islice(self._blocks, min(current_workers(), _MOST_BLOCKS)))
            self.is_done = not blocks
            yield from self._read(blocks, types or self.layout.types)

    def checked_batches(self, types: Sequence[Any] | None) -> Iterator[Table]:
        for table in self.batches(types):
            self.check(table)
            yield table

    def check(self, table: Table) -> None:
        """Refuse what is a fault in some tables only, which cannot be told before the header is."""
        if self._short and not self.may_be_short:
            raise width_error(self.path, *self._short, self.layout)
        self.refuse_rows_as_comments(self._comments)
        self._comments = []
        names = self.layout.rows[0]
        if (
            self.has_header
            and len(names) > 1
            and all(cells.dtype == pl.String for cells in table.columns[:2])
        ):
            is_repeat = (table.columns[0] == names[0]) & (table.columns[1] == names[1])
            if len(rows := is_repeat.arg_true()):  # As in files joined end to end.
                raise InputError(
                    f"{table.locate(rows[0])}: the header is repeated here.", "Remove this line."
                )

    def refuse_rows_as_comments(self, comments: Any) -> None:
        """Ask about a line such as `#tag,ann`, which may be an edge and must not be dropped silently."""
        for number, line in comments:
            if may_be_row(line, self.layout):
                raise undecided(
                    f"{self.path}, line {number}: is {line[:60]!r} a comment or data?", "comments"
                )

    def _read(self, blocks: list[bytes], types: Sequence[Any]) -> Iterator[Table]:
        """Split blocks side by side. One that turns out to start within quotes is split again."""
        dialect = self.layout.dialect
        require_room_to_read(_BLOCK_GROWTH * sum(map(len, blocks)), self.path)
        for block in blocks:
            self._refuse_late_weights(block)
        is_first = not self.size
        self.size += sum(map(len, blocks))
        blocks = [rewritten(block, dialect) for block in blocks]
        if is_first:
            blocks[0] = blocks[0][self.layout.end - 1 :]
        if not blocks and self._open_row:
            blocks = [b"\n"]

        def convert(block: bytes) -> Any:
            return None if b"\0" in block else columns_of(block, dialect, types, self.is_done)

        for block, converted in zip(blocks, parallel_map(convert, blocks), strict=True):
            if self._open_row:
                block = self._open_row + block[1:]
                converted = convert(block)
            if converted is None:
                refuse_nul(block, self.path, self._line - 1)
            yield self._table(block, *converted)

    def _table(self, block: bytes, frame: pl.DataFrame, found: Split | None) -> Table:
        first = self._line
        self._line += found.lines if found else frame.height
        self._open_row = block[found.end - 1 :] if found and found.end < len(block) else b""
        lines = None
        if found:
            self._note_faults(block, found, first)
            lines = found.rows[:, LINE].copy() if found.lines != frame.height else None
        locate = partial(_locate, self.path, first, lines)
        skipped = Counter({"comment line": len(found.comments) if found else 0})
        above = tuple(self.layout.above)
        return Table(self.path, frame.get_columns(), self.header, locate, above, skipped, self.layout.dialect)

    def _note_faults(self, block: bytes, found: Split, first: int) -> None:
        layout = self.layout
        if len(self._open_row) > LONGEST_LINE:
            raise InputError(f"{self.path}, line {self._line}: a quoted cell is not closed properly.")
        _refuse_stray_quote(found, layout.dialect, self.path, first)
        lines, cells = found.rows[:, LINE], found.rows[:, CELLS]
        if len(long := np.flatnonzero(found.rows[:, FILLED] > layout.width)):
            raise width_error(self.path, first + int(lines[long[0]]), int(cells[long[0]]), layout)
        needed = max(column for column, cell in enumerate(layout.rows[0], 1) if cell or column == 1)
        if not self._short and len(short := np.flatnonzero(cells < needed)):
            self._short = first + int(lines[short[0]]), int(cells[short[0]])
        if self.options.comments is None:
            text = np.frombuffer(block, np.uint8)
            joined = found.comments[text[found.comments[:, 1] + 1] > ord(" ")]
            for line, start in joined[:1000].tolist():
                self._comments.append((first + line, block[start : block.index(b"\n", start)].decode()))

    def _refuse_late_weights(self, block: bytes) -> None:
        """Refuse NetworkX's weights if the sample had none. So the advice cannot be tried on the sample either."""
        dialect = self.layout.dialect
        is_watched = dialect.syntax == "networkx" and not (dialect.attribute or self.options.ignores_weights)
        if is_watched and self.options.weight is None and b"'weight': " in block:
            answers: list[dict[str, Any]] = [{"weight": "weight"}, {"unweighted": True}]
            problem = f"{self.path}: only later edges have a weight."
            raise InputError(problem, asking(problem, answers, None).remedy, "weight")


def width_error(path: str, line: int, count: int, layout: Layout) -> WidthError:
    problem = f"{path}, line {line}: {counted(count, 'column')}, but line {layout.line} has {layout.width}."
    advice = f"Put quotes around a cell that holds the separator, or give {option('delimiter')}."
    if layout.dialect.loose:
        advice = "An id with a space needs quotes."
    if layout.width > 1 and {len(row) for row in layout.rows[1:]} == {layout.width + 1}:
        advice = (
            "If that line is a header, name every column in it; row names can be called row. "
            f"If it is a title, start it with #. {advice}"
        )
    return WidthError(problem, advice)


def _refuse_stray_quote(found: Split, dialect: Dialect, path: str, first_line: int) -> None:
    if found.stray_quote >= 0 and (dialect.separator != "\t" or dialect.loose):
        raise InputError(
            f"{path}, line {first_line + found.stray_quote}: a quoted cell is not closed properly."
        )


def _locate(path: str, first: int, lines: np.ndarray | None, row: int) -> str:
    return f"{path}, line {first + int(row if lines is None else lines[row])}"


def _prepend(cell: str, column: pl.Series) -> pl.Series:
    if column.dtype == pl.Int64 and re.fullmatch(PLAIN_INTEGER, cell):
        return pl.Series([int(cell)]).append(column)
    return pl.Series([cell or None], dtype=pl.String).append(column.cast(pl.String))
