"""The one way in which lines of text become cells.

A kernel rewrites a block of lines in a plain form, without quotes, padding, comments or blank lines, and Polars
converts that to columns. Polars cannot do the first step: it has no rule for runs of spaces, for a quote inside a
bare cell, or for a space before a quoted one. A block in which a quick scan finds none of these is plain already.

A block is whole lines of UTF-8, and starts with the line feed before its first. The plain form has NUL between
cells and a carriage return after each row, since the text holds neither.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nodefold.data.schema import Dialect
from nodefold.runtime import inline, kernel

LINE, CELLS, FILLED, END = range(4)  # The columns of `Split.rows`.

_TAB, _FEED, _RETURN, _SPACE, _QUOTE, _HASH, _PERCENT, _DASH, _BACKTICK = b'\t\n\r "#%-`'
_LONGEST_TABBED_CELL = 2**17  # Between tabs, a quote that is not closed within this many bytes is plain text.
_STRAY, _UNFINISHED = -1, -2


class Split(NamedTuple):
    """A block in the plain form. Lines count from 0.

    Attributes
    ----------
    rows : ndarray
        For each row: its line, its number of cells, their number up to the last that is not empty, and its end
        in the block.
    comments : ndarray
        For each comment: its line, and its start in the block.
    lines, end : int
        How many lines and bytes were split. The rest of the block is a row whose quotes are still open.
    stray_quote : int
        The first line with a quoted cell that is not closed properly, or -1. Such a cell is kept as it stands.
    """

    text: np.ndarray
    rows: np.ndarray
    comments: np.ndarray
    lines: int
    end: int
    stray_quote: int

    def cells(self) -> list[list[str]]:
        """Return the rows of a short block."""
        rows = self.text.tobytes().decode().split("\r")[1:-1]
        return [[cell.strip() for cell in row.split("\0")] for row in rows]

    def lists(self) -> pl.Series:
        """Return each row's cells, without the empty ones."""
        rows = pl.Series([self.text.tobytes().decode()]).str.split("\r").explode()[1:-1]
        cell = pl.element().str.strip_chars()
        return rows.str.split("\0").list.eval(cell.filter(cell != ""))


def split(block: bytes, dialect: Dialect, width: int = 0, is_last: bool = True) -> Split:
    """Split a block. If a `width` is given, the cells beyond it are counted but not kept."""
    text = np.frombuffer(block, np.uint8)
    lines = np.count_nonzero(text == _FEED)
    start = np.frombuffer(b"\0".join([b"0"] * max(width, 1)) + b"\r", np.uint8)  # It shows Polars the width.
    plain = np.empty(len(start) + len(text), np.uint8)
    plain[: len(start)] = start
    rows, comments = np.empty((lines, 4), np.int32), np.empty((lines, 2), np.int32)
    rules = ord(dialect.separator), dialect.loose, dialect.comments, width, is_last
    size, n_rows, n_comments, *rest = _split(text, *rules, plain, len(start), rows, comments)
    return Split(plain[:size], rows[:n_rows], comments[:n_comments], *rest)


def split_line(line: str, dialect: Dialect) -> list[str]:
    """Return the cells of one line, even if it starts like a comment."""
    mark = "x" * line.startswith(("#", "%"))
    cells = next(iter(split(f"\n{mark}{line}\n".encode(), dialect).cells()), [""])
    return [cells[0][len(mark) :], *cells[1:]]


def columns_of(
    block: bytes, dialect: Dialect, types: Sequence[Any], is_last: bool = True
) -> tuple[pl.DataFrame, Split | None]:
    """Return a block's rows, with null for an empty cell, and its `Split` unless each line was a plain row.

    A column has its wanted type if the cells allow it, and is otherwise text. Integers must print back the same.
    """
    padded, untidy, wide = _scan(np.frombuffer(block, np.uint8), ord(dialect.separator), dialect.loose)
    frame = found = None
    if not untidy:
        with suppress(pl.exceptions.PolarsError):
            frame = _convert(block, types, padded, separator=dialect.separator, skip_lines=1)
    if frame is None or frame[:, -1].has_nulls():  # Polars fills a short row with nulls.
        found = split(block, dialect, len(types), is_last)
        frame = _convert(found.text.tobytes(), types, padded, separator="\0", eol_char="\r")[1:]
    if wide:
        frame = frame.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))
    return frame, found


def rewritten(block: bytes, dialect: Dialect) -> bytes:
    """Return a block with the dialect's notation turned into cells."""
    if dialect.syntax == "movielens":
        return block.replace(b"::", b"\t")
    if dialect.syntax == "ntriples":
        return re.sub(rb"(?m)^([<_]\S+)[ \t]+(\S+)[ \t]+(.*?)[ \t]*\.[ \t]*$", rb"\1\t\2\t\3", block)
    if dialect.syntax in ("tuples", "networkx"):
        block = re.sub(rb"(?<=\s)\([^()\n\"]*,[^()\n\"]*\)(?=\s)", rb'"\g<0>"', block)
    if dialect.syntax == "networkx":
        if dialect.attribute:
            key = re.escape(f"'{dialect.attribute}': ".encode())
            block = re.sub(rb"(?m)\{.*" + key + rb"(?:np\.\w+\()?([^,})]*).*\}$", rb"\1", block)
        return re.sub(rb"(?m)([ \t,;])\{.*\}$", rb"\g<1>1" if dialect.attribute else b"", block)
    return block


def _convert(text: bytes, types: Sequence[Any], has_padded_integers: bool, **form: Any) -> pl.DataFrame:
    def read(kinds: Sequence[Any]) -> pl.DataFrame:
        schema = {str(at): kind for at, kind in enumerate(kinds)}
        return pl.read_csv(text, has_header=False, schema=schema, quote_char=None, **form)

    with suppress(pl.exceptions.PolarsError):
        return read([pl.String if has_padded_integers and kind == pl.Int64 else kind for kind in types])
    return read([pl.String] * len(types))


@kernel
def _scan(text: np.ndarray, separator: int, loose: bool) -> tuple[bool, bool, bool]:
    """Look for cells like 07, +7 or -0; for anything that `_split` would change; and for Unicode's spaces."""
    padded = untidy = wide = False
    mark = np.uint8(separator)
    for at in range(len(text) - 2):
        before, first, second = text[at], text[at + 1], text[at + 2]
        starts_cell = (before <= 44) | (before == mark)  # Line ends, spaces and quotes are all under 44.
        leading_zero = (first == 48) & (second >= 48) & (second <= 57)
        padded |= starts_cell & (leading_zero | (first == 43) | (first == _DASH) & (second == 48))
        is_space = ((first == _SPACE) | (first == _TAB)) & (loose | (first != mark))
        at_border = (before == _FEED) | (before == mark) | (second == _FEED) | (second == mark)
        is_padding = is_space & (at_border | loose & ((first != mark) | (second == _HASH)))
        is_odd_start = (first == _HASH) | (first == _PERCENT) | (first == _BACKTICK) | (first == 0xEF)
        is_skipped = (before == _FEED) & (is_odd_start | (first == _FEED))
        is_rule = (before == _DASH) & (first == _DASH) & (second == _DASH)
        untidy |= is_padding | is_skipped | is_rule | (first == _QUOTE)
        wide |= first > 127
    return padded, untidy, wide


@kernel
def _split(
    text: np.ndarray,
    separator: int,
    loose: bool,
    any_comment: bool,
    width: int,
    is_last: bool,
    plain: np.ndarray,
    size: int,
    rows: np.ndarray,
    comments: np.ndarray,
) -> tuple[int, int, int, int, int, int]:
    """Append the rows to `plain`. Return its size, the numbers of rows and comments, and the rest of a `Split`."""
    at = 1
    line = n_rows = n_comments = 0
    stray = -1
    stop, other_stop = (_SPACE, _TAB) if loose else (separator, separator)
    padding = _SPACE if separator == _TAB and not loose else _TAB
    while at < len(text):
        row_at, row_line, row_size = at, line, size
        if text[at] == 0xEF and text[at + 1] == 0xBB and text[at + 2] == 0xBF:
            at += 3  # Files joined end to end keep their byte-order marks.
        if not 48 <= text[at] <= 57 and _is_comment(text, at, any_comment):
            comments[n_comments, 0], comments[n_comments, 1] = line, at
            n_comments += 1
            at = _line_end(text, at) + 1
            line += 1
            continue
        count = filled = 0
        while True:
            while text[at] == _SPACE or text[at] == padding:
                at += 1
            if loose and count and (text[at] == _FEED or (text[at] == _HASH and text[at + 1] <= _SPACE)):
                at = _line_end(text, at)
                break
            cell = size
            closing = _closing(text, at, separator, loose, width, is_last) if text[at] == _QUOTE else 0
            if closing == _UNFINISHED:
                return row_size, n_rows, n_comments, row_line, row_at, stray
            if closing > 0:
                at += 1
                while at < closing and _is_white(text[at]):
                    line += text[at] == _FEED
                    at += 1
                while at < closing:
                    byte = plain[np.uint64(size)] = text[np.uint64(at)]
                    size += 1
                    at += 1
                    if byte <= _QUOTE:
                        line += byte == _FEED
                        at += byte == _QUOTE
                at += 1
                while not loose and (text[at] == _SPACE or text[at] == padding):
                    at += 1
            else:
                if closing == _STRAY and stray < 0:
                    stray = line
                byte = text[np.uint64(at)]
                while byte != stop and byte != other_stop and byte != _FEED:
                    plain[np.uint64(size)] = byte
                    size += 1
                    at += 1
                    byte = text[np.uint64(at)]
            while size > cell and _is_white(plain[size - 1]):
                size -= 1
            count += 1
            if size > cell:
                filled = count
            plain[size] = 0
            size = cell if 0 < width < count else size + 1
            if text[at] == _FEED:
                break
            at += 1
        at += 1
        line += 1
        if filled:
            plain[size - 1] = _RETURN
            rows[n_rows, LINE], rows[n_rows, CELLS] = row_line, count
            rows[n_rows, FILLED], rows[n_rows, END] = filled, at
            n_rows += 1
        else:
            size = row_size
    return size, n_rows, n_comments, line, at, stray


@inline
def _is_white(byte: int) -> bool:
    return byte == _SPACE or _TAB <= byte <= _RETURN


@inline
def _line_end(text: np.ndarray, at: int) -> int:
    while text[at] != _FEED:
        at += 1
    return at


@inline
def _is_comment(text: np.ndarray, at: int, any_comment: bool) -> bool:
    """Tell a comment, a Markdown fence, or the rule under a header."""
    if text[at] == _BACKTICK:
        return text[at + 1] == _BACKTICK and text[at + 2] == _BACKTICK
    while text[at] == _SPACE or text[at] == _TAB:
        at += 1
    if text[at] == _HASH or text[at] == _PERCENT:
        while text[at] == _HASH or text[at] == _PERCENT:
            at += 1
        return any_comment or _is_white(text[at])
    has_dashes = False
    while text[at] in (_SPACE, _TAB, _DASH, 43, 44, 58, 59, 124):  # The numbers are + , : ; and |.
        has_dashes |= text[at] == _DASH and text[at + 1] == _DASH and text[at + 2] == _DASH
        at += 1
    return has_dashes and text[at] == _FEED


@inline
def _closing(text: np.ndarray, opening: int, separator: int, loose: bool, width: int, is_last: bool) -> int:
    """Return where the quoted cell that starts at `opening` ends.

    Free text between tabs is seldom quoted, and may start with a quote. So there, quotes hide no tab or line end
    if the lines that they are on have all their tabs as they stand.
    """
    is_tabbed = separator == _TAB and not loose
    limit = min(len(text), opening + _LONGEST_TABBED_CELL) if is_tabbed else len(text)
    at = opening + 1
    hides_tab = hides_line = False
    while at < limit:
        byte = text[np.uint64(at)]
        if byte == _QUOTE and text[at + 1] != _QUOTE:
            break
        hides_tab |= byte == _TAB
        hides_line |= byte == _FEED
        at += 1
        if byte == _QUOTE:
            at += 1
    if at >= limit:
        return _UNFINISHED if limit == len(text) and not is_last else _STRAY
    after = at + 1
    while text[after] == _SPACE or (text[after] == _TAB and not is_tabbed):
        after += 1
    if not (text[after] == _FEED or text[after] == separator or (loose and after > at + 1)):
        return _STRAY
    if is_tabbed and (hides_line or (hides_tab and width)):
        tabs = _tabs_in_line(text, opening)
        if tabs and tabs == _tabs_in_line(text, at) and (not width or tabs == width - 1):
            return _STRAY
    return at


@inline
def _tabs_in_line(text: np.ndarray, at: int) -> int:
    count = 0
    at = _line_end(text, at) - 1
    while text[at] != _FEED:
        count += text[at] == _TAB
        at -= 1
    return count
