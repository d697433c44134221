"""How a text table is laid out, told from its first lines: separator, comments, title and width."""

import csv
import functools
import itertools
import re
from collections import Counter
from dataclasses import dataclass, replace

from nodefold.errors import InputError, option, option_name
from nodefold.io.infer import names
from nodefold.io.options import ReadOptions
from nodefold.io.sources import EmptyError

NUMBER = r"[+-]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][+-]?\d+)?"
QUOTED_CELL = r' *"((?:[^"]|"")*)" *'
TRAILING_COMMENT = r"[ \t]+#(?:[ \t].*)?$"

_SAMPLE_BYTES = 2**20
_SAMPLE_ROWS = 60
_SEPARATORS = "\t;,| "  # In order of preference: each is less likely than the next to be inside a cell.
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": " "}
_DECORATION = r"^```|^[ \t|+,;:]*---[ \t|+,;:-]*$"  # A Markdown fence, or the rule under a header.
_ANY_COMMENT = rf"^[ \t]*[#%]|{_DECORATION}"
_SPACED_COMMENT = rf"^[ \t]*[#%]+(?:\s|$)|{_DECORATION}"


def is_number(cell: str) -> bool:
    return re.fullmatch(NUMBER, cell) is not None


def is_count(cells: list[str]) -> bool:
    """Tell whether cells run 0, 1, 2 or 1, 2, 3."""
    return any(cells == [str(start + at) for at in range(len(cells))] for start in (0, 1))


@dataclass(frozen=True)
class Dialect:
    """`loose` means that any run of spaces and tabs separates; `comment` is the pattern of a comment line."""

    separator: str
    loose: bool
    comment: str

    @property
    def delimiter(self) -> str:
        """What stands between cells once a loose line's runs are made single spaces."""
        return " " if self.loose else self.separator

    def split(self, line: str) -> list[str]:
        if self.delimiter == "\t":  # Free text between tabs is seldom quoted, and may start with a quote.
            found = re.findall(rf"\t(?:{QUOTED_CELL}(?=\t|$)|([^\t]*))", f"\t{line}")
            return [(quoted.replace('""', '"') or bare).strip() for quoted, bare in found]
        if self.loose:
            line = re.sub(TRAILING_COMMENT, "", line).replace("\t", " ").strip()
        cells = next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True), [])
        return [cell.strip() for cell in cells]


@dataclass(frozen=True)
class Layout:
    """`rows` are the first few, the header included; `above` holds the lines over them.

    With `has_row_names`, the header's first cell is an empty one that the file left out.
    """

    dialect: Dialect
    above: list[str]
    rows: list[list[str]]
    titles: int
    has_row_names: bool = False

    @property
    def width(self) -> int:
        return len(self.rows[0])


def find_layout(data: bytes, path: str, options: ReadOptions) -> Layout:
    """Return the layout of UTF-8 text."""
    lines = data[:_SAMPLE_BYTES].decode(errors="ignore").split("\n")
    if len(data) > _SAMPLE_BYTES:
        lines.pop()  # It was cut short.
    comment = _comment_pattern(lines, options)
    skipped = re.compile(rf"{comment}|^[\s,;|]*$|^sep=.$")
    content = (number for number, line in enumerate(lines) if not skipped.search(line))
    numbers = list(itertools.islice(content, _SAMPLE_ROWS))
    if not numbers:
        is_blank = not any(map(str.strip, lines))
        remedy = "" if is_blank else f"If its ids start with # or %, give {option('comments', False)}."
        if len(data) > _SAMPLE_BYTES:
            raise InputError(f"{path} has no rows in its first megabyte.", remedy)
        raise EmptyError(f"{path} has no rows.", remedy)
    if (long := next((n for n in numbers if len(lines[n]) >= csv.field_size_limit()), None)) is not None:
        raise InputError(f"{path}, line {long + 1}: {len(lines[long]):,} characters are too many for a row.")
    dialect = _dialect([lines[number] for number in numbers], comment, options)
    rows = [dialect.split(lines[number]) for number in numbers]
    if _lacks_a_name(rows) and _has_row_names(rows, [lines[number] for number in numbers]):
        return Layout(dialect, lines[: numbers[0]], [["", *rows[0]], *rows[1:]], 0, has_row_names=True)
    # In a list separated by spaces, a title can have that many words by chance.
    may_be_header = _lacks_a_name(rows) and len(rows[0]) > 1
    may_be_header = may_be_header and (dialect.separator != " " or is_count([row[0] for row in rows[1:]]))
    titles = 0 if may_be_header and not names.is_header(rows[1]) else _count_titles(rows, numbers)
    return Layout(dialect, lines[: numbers[titles]], rows[titles:], titles)


def given_dialect(options: ReadOptions, default_separator: str) -> Dialect:
    """Return the dialect of a format that fixes its separator, unless the options name another."""
    separator = _SPELLED.get(options.delimiter or "", options.delimiter or default_separator)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise InputError(
            f"{option_name('delimiter')} is one ASCII character, tab or space, not {separator!r}.",
            option="delimiter",
        )
    return Dialect(separator, separator == " ", _comment_pattern([], options))


def _comment_pattern(lines: list[str], options: ReadOptions) -> str:
    if options.comments is not None:
        return _ANY_COMMENT if options.comments else _SPACED_COMMENT
    joins_hashtags = any(re.match(r"#\w[^#]*[\t;,| ]#\w", line) for line in lines[:1000])
    return _SPACED_COMMENT if joins_hashtags else _ANY_COMMENT


def _dialect(lines: list[str], comment: str, options: ReadOptions) -> Dialect:
    if options.delimiter is not None:
        return replace(given_dialect(options, ","), comment=comment)
    # Each line has a vote, so that neither a title nor a bad row hides the separator. A header alone decides.
    headers = [
        line for line in lines[:1] if names.is_header(re.split(r"[\t;,|]", line)) and _sniff(line) != " "
    ]
    votes = Counter(filter(None, map(_sniff, headers or lines[::-1])))
    separator = votes.most_common(1)[0][0] if votes else ","
    if separator == "," and all(re.fullmatch(r"(?:[^\s,]+ +){2}\d+(?:,\d+)?", line) for line in lines):
        separator = " "  # Two ids, and a weight with a decimal comma.
    # Lists of numbers mix tabs and spaces freely; a name between tabs may hold a space.
    numeric = all(is_number(cell) for line in lines for cell in line.split())
    has_index = lines[0].startswith("\t") and not lines[-1].startswith("\t")  # Its name is an empty cell.
    loose = separator == " " or (separator == "\t" and numeric and not has_index)
    return Dialect(separator, loose, comment)


def _sniff(line: str) -> str | None:
    """Return a line's separator. The line is reduced to a shape such as `x,x,x`, so that the answer can be cached."""
    return _separator_in(re.sub(rf'(?:"[^"]*"|[^{_SEPARATORS}])+', "x", line.strip()[:1000]))


@functools.lru_cache(256)
def _separator_in(shape: str) -> str | None:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(shape, _SEPARATORS).delimiter
    except csv.Error:
        return None


def _lacks_a_name(rows: list[list[str]]) -> bool:
    """Tell whether the first row is one cell short, over rows that all start differently."""
    first, *rest = rows
    is_short = all(first) and {len(row) for row in rest} == {len(first) + 1}
    return is_short and len({row[0] for row in rest}) == len(rest)


def _has_row_names(rows: list[list[str]], lines: list[str]) -> bool:
    """Tell whether a short header lacks the name of R's row names, rather than the name of the weights."""
    header = rows[0]
    row_names = [row[0] for row in rows[1:]]
    if len(header) > 2 and row_names == header[: _SAMPLE_ROWS - 1] and not any(map(is_number, header)):
        return True
    if all(line.startswith('"') for line in lines) and lines[0].count('"') == 2 * len(header):
        if len(header) == 1:
            return header == ["x"] or names.is_known(header[0])  # A vector is called x.
        ends_in_weight = len(header) == 2 and lines[1].count('"') == 4 and not lines[1].endswith('"')
        is_edge = ends_in_weight and names.named_ends(header) is not None
        return (all(map(str.isdecimal, row_names)) and not is_edge) or row_names == header[: _SAMPLE_ROWS - 1]
    are_ends_text = not any(is_number(cell) for row in [["", *header], *rows[1:]] for cell in row[1:3])
    return len(header) > 1 and is_count(row_names) and are_ends_text


def _count_titles(rows: list[list[str]], numbers: list[int]) -> int:
    """Count the rows above the table. They are skipped only where none of them can be an edge."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = Counter(filled[::-1]).most_common(1)[0][0]
    for start in range(min(len(rows), 20)):
        row = rows[start]
        above = rows[:start]
        named = names.is_header(row) or names.is_numbered_header(row)
        if named and filled[start] >= usual:
            set_apart = (
                start and usual > 1 and numbers[start] > numbers[start - 1] + 1 and names.is_header(row)
            )
            if all(count != usual for count in filled[:start]) or (set_apart and not _is_numeric(above)):
                return start
    start = filled.index(usual)
    is_over_series = start == 1 and re.fullmatch(r",\S+", ",".join(rows[0]))
    if start and len(rows[start - 1]) == len(rows[start]) and (filled[start - 1] > 1 or is_over_series):
        return 0  # A row with an empty cell, such as the header over a data frame's index.
    is_prose = not any(is_number(row[0]) for row in rows[:start])
    has_numbers = any(_is_numeric(rows[start + 1 :], column) for column in range(usual))
    is_named = not any(map(is_number, rows[start]))
    # One short or long row above text ids may be a bad edge, and a header with a name too few is no title.
    is_title = is_prose and not names.is_header(rows[0]) and (is_named or _is_numeric(rows[start:]))
    return start if has_numbers and is_title else 0


def _is_numeric(rows: list[list[str]], column: int = 0) -> bool:
    return bool(rows) and all(len(row) > column and is_number(row[column]) for row in rows)
