"""The layout of a text table, and the first lines from which it is told."""

import io
import itertools
import re
from dataclasses import dataclass
from typing import Any

import polars as pl

from nodefold.data.nodes import PLAIN_INTEGER
from nodefold.data.schema import Dialect
from nodefold.errors import InputError, option, option_name
from nodefold.io.sources import EmptyError, Source

SAMPLE_ROWS = 60

_LONGEST_ROW = 2**17
_SPELLED = {"tab": "\t", "\\t": "\t", "::": "\t", "space": " ", "whitespace": " "}


@dataclass(frozen=True)
class Layout:
    """`rows` are the first few, the header included, and `above` holds the lines over them.

    The first row ends before byte `end` of its block and line `next_line` of the file. With `has_row_names`, the
    header's first cell is an empty one that the file left out. `count` is the number of rows that a title claims.
    """

    dialect: Dialect
    above: list[str]
    rows: list[list[str]]
    end: int
    next_line: int
    titles: int = 0
    has_row_names: bool = False
    count: int | None = None

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def line(self) -> int:
        return len(self.above) + 1

    @property
    def names(self) -> list[str] | None:
        """The columns' names, if the notation fixes them."""
        if self.dialect.syntax == "ntriples":
            return ["subject", "predicate", "object"]
        return ["source", "target", self.dialect.attribute] if self.dialect.attribute else None

    @property
    def types(self) -> list[Any]:
        """The types to try for the columns. Neither forgets how a cell was spelled."""
        columns = itertools.zip_longest(*self.rows[1:8], [""] * self.width, fillvalue="")
        are_integers = (all(re.fullmatch(PLAIN_INTEGER, cell) for cell in cells[:-1]) for cells in columns)
        return [pl.Int64 if fits else pl.String for fits in are_integers][: self.width]


def first_lines(block: bytes, dialect: Dialect, source: Source) -> tuple[list[str], list[int]]:
    """Return the lines down to the last of the first rows, and which of them are not skipped."""
    comment = r"[#%]" if dialect.comments else r"[#%]+(?:\s|$)"
    skipped = re.compile(rf"[ \t]*{comment}|```|[ \t|+,;:]*---[ \t|+,;:-]*$|[\s,;|]*$|sep=.$")
    lines: list[str] = []
    numbers: list[int] = []
    for number, text in enumerate(itertools.islice(io.BytesIO(block), 1, None)):
        lines.append(line := text[:-1].decode())
        if not skipped.match(line):
            numbers.append(number)
            if len(line) >= _LONGEST_ROW:
                raise InputError(
                    f"{source.path}, line {number + 1}: {len(line):,} characters are too many for a row."
                )
            if len(numbers) == SAMPLE_ROWS:
                break
    if numbers:
        return lines, numbers
    remedy = f"If its ids start with # or %, give {option('comments', False)}." * any(map(str.strip, lines))
    if not source.is_short:
        raise InputError(f"{source.path} has no rows in its first megabyte.", remedy)
    raise EmptyError(f"{source.path} has no rows.", remedy)


def given_separator(delimiter: str) -> str:
    separator = _SPELLED.get(delimiter, delimiter)
    if len(separator.encode()) != 1 or separator in '"\r\n\0':
        problem = f"{option_name('delimiter')} is one ASCII character, tab or space, not {separator!r}."
        raise InputError(problem, option="delimiter")
    return separator
