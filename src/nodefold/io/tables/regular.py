"""The fast reader of text tables. It calls Polars once, if that is sure to give what `cells.read_lines` would."""

import bisect
import io
import itertools
import re
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nodefold.data.nodes import PLAIN_INTEGER
from nodefold.io.infer import names
from nodefold.io.infer.dialect import Dialect, Layout, is_number
from nodefold.io.options import ReadOptions
from nodefold.io.sources import require_room_to_read
from nodefold.io.tables.cells import Cells
from nodefold.io.tables.footprint import require_room_for_text
from nodefold.runtime import blocks, kernel, parallel_map

_BLOCK = 2**22
_MAX_SKIPPED = 100_000  # Each is found and cut out in Python.


class _Hazards(NamedTuple):
    """What could make Polars misread the text. `suspects` are the stretches that may hold a blank or comment line."""

    has_padded_integers: bool
    has_odd_bytes: bool
    has_inner_quotes: bool
    suspects: list[slice]


def read_regular(data: bytes, path: str, layout: Layout, options: ReadOptions) -> Cells | None:
    """Return the rows if every line is one, a comment or blank, and no cell is padded."""
    if len(layout.rows) < 2 or any(len(row) != layout.width for row in layout.rows):
        return None
    first_line = len(layout.above) + 2
    start = sum(map(len, itertools.islice(io.BytesIO(data), first_line - 1)))
    hazards = _find_hazards(data, start, layout.dialect)
    skipped = _skipped_lines(data, hazards.suspects, layout.dialect)
    if len(skipped) > _MAX_SKIPPED:
        return None
    starts = itertools.pairwise([0, *(line.start() + 1 for line in skipped)])
    numbers = [1 + ends for ends in itertools.accumulate(data.count(b"\n", *gap) for gap in starts)]
    comments = [(number, line[1].decode()) for number, line in zip(numbers, skipped, strict=True) if line[1]]
    if skipped:
        require_room_to_read(len(data), path)
        data = _without(data, skipped)
        hazards = _find_hazards(data, start, layout.dialect)
    if hazards.has_inner_quotes:  # Polars would drop them from `"Up" and "Down"`.
        return None
    frame = _parse(data, start, path, layout, options, hazards.has_padded_integers)
    if frame is None or (hazards.has_odd_bytes and _has_odd_cells(frame, layout.dialect)):
        return None
    rows_above = [number - first_line - at for at, number in enumerate(numbers)]
    return Cells(
        frame,
        lambda row: first_line + row + bisect.bisect(rows_above, row),
        pl.DataFrame(comments, {"line": pl.Int64, "text": pl.String}, orient="row"),
    )


def _skipped_lines(data: bytes, suspects: list[slice], dialect: Dialect) -> list[re.Match[bytes]]:
    """Find blank and comment lines. A match starts at the line end before one, and its group is a comment's text."""
    pattern = re.compile(
        rf"(?m)\n(?!\Z)(?:((?={dialect.comment}).+)|[ \t{re.escape(dialect.separator)}]*$)".encode()
    )
    found: dict[int, re.Match[bytes]] = {}  # By position, since the stretches overlap.
    for part in suspects:
        stop = data.find(b"\n", part.stop) + 1 or len(data)
        found |= {line.start(): line for line in pattern.finditer(data, part.start, stop)}
        if len(found) > _MAX_SKIPPED:
            break
    return list(found.values())


def _without(data: bytes, matches: list[re.Match[bytes]]) -> bytes:
    bounds = [0, *(bound for match in matches for bound in match.span()), len(data)]
    view = memoryview(data)
    return b"".join(view[start:stop] for start, stop in zip(bounds[::2], bounds[1::2], strict=True))


def _parse(
    data: bytes, start: int, path: str, layout: Layout, options: ReadOptions, has_padded_integers: bool
) -> pl.DataFrame | None:
    """Return None unless every row has all its cells."""
    separator = layout.dialect.separator
    loose = layout.dialect.loose
    schema = {str(at): _column_type(layout, at, has_padded_integers, options) for at in range(layout.width)}
    require_room_for_text(data, path, list(schema.values()))
    # A separator after the last cell of every line makes one more column, which must be empty.
    trailing = {"trailing": pl.String} if loose and data[start - 2] == ord(separator) else {}
    try:
        frame = pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            schema=schema | trailing,
            skip_lines=len(layout.above) + 1,
        )
    except pl.exceptions.PolarsError:
        return None
    if trailing and frame.drop_in_place("trailing").count():
        return None
    # Polars fills a short row with nulls, so a null is known for an empty cell only if a cell follows it.
    nulls = frame.null_count().row(0)
    return None if nulls[-1] or (loose and any(nulls)) else frame


def _column_type(layout: Layout, column: int, has_padded_integers: bool, options: ReadOptions) -> Any:
    sample = [row[column] for row in layout.rows[1:]]
    first = layout.rows[0]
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
    odd = r'^$|^[\s\ufeff]|\s$|["\n]' + (r"|^#$|\t| " if dialect.loose else "")
    texts = [name for name, kind in frame.schema.items() if kind == pl.String]
    return bool(texts) and any(frame.select(pl.col(texts).str.contains(odd).any()).row(0))


def _find_hazards(data: bytes, start: int, dialect: Dialect) -> _Hazards:
    """Scan the text in blocks. They overlap and begin before the first row, since the kernel looks two bytes ahead."""
    text = np.frombuffer(data, np.uint8)
    separator = ord(dialect.separator)
    before = start - 2
    parts = [slice(before + part.start, before + part.stop) for part in blocks(len(text) - before, _BLOCK)]
    counts = parallel_map(lambda part: _count_hazards(text[part.start : part.stop + 2], separator), parts)
    padded_integers, odd_bytes, inner_quotes, odd_lines = np.array(counts).T
    suspects = [slice(part.start, part.stop + 1) for part in itertools.compress(parts, odd_lines)]
    return _Hazards(padded_integers.any(), odd_bytes.any(), inner_quotes.any(), suspects)


@kernel
def _count_hazards(text: np.ndarray, separator: int) -> tuple[int, int, int, int]:
    """Count cells like 07, +7 or -0, bytes that may be padding, quotes inside cells, and lines that may be no row."""
    padded_integers = odd_bytes = inner_quotes = odd_lines = 0
    for at in range(len(text) - 2):
        before, first, second = text[at], text[at + 1], text[at + 2]
        starts_cell = (before <= 44) | (before == separator)  # Line ends, spaces and quotes are all under 44.
        leading_zero = (first == 48) & (second >= 48) & (second <= 57)
        padded_integers += starts_cell & (leading_zero | (first == 43) | (first == 45) & (second == 48))
        odd_bytes += ((second <= 37) | (second > 127)) & (second != 10) & (second != separator)
        at_border = (before == 10) | (before == separator) | (second == 10) | (second == separator)
        inner_quotes += (first == 34) & (not at_border)
        odd_lines += (first == 10) & (
            (second <= 43) & (second != 34) | (second == separator) | (second == 96)
        )
        odd_lines += (before == 10) & (first == 45) & (second == 45)
    return padded_integers, odd_bytes, inner_quotes, odd_lines
