"""How a text table is laid out, told from its first lines: separator, comments, title and width."""

import re
from collections import Counter
from dataclasses import replace

from nodefold.data.schema import Dialect
from nodefold.io.infer import names
from nodefold.io.options import ReadOptions
from nodefold.io.sources import EmptyError, Source
from nodefold.io.tables.layout import SAMPLE_ROWS, Layout, first_lines, given_separator
from nodefold.io.tables.splitting import END, LINE, rewritten, split
from nodefold.io.tables.table import NO_HINTS, Hints, is_count, is_number
from nodefold.io.text import refuse_nul

_SEPARATORS = "\t;,| "  # In order of preference: each is less likely than the next to be inside a cell.
_SYNTAXES = {
    "movielens": rb"\n(?:[\w:]+\n)?\d+::\d+::\d",
    "networkx": rb"\n(?:#.*\n)*.*[^{\s][ \t,;]\{(?:'.*)?\}\n",
    "ntriples": rb"\n(?:#.*\n)*(?:<\S*>|_:\S+)[ \t]+<\S*>[ \t].*\.[ \t]*\n",
    "tuples": rb"\n(?:#.*\n)*\([^()\n]*,[^()\n]*\) \(",
}


def find_layout(block: bytes, source: Source, options: ReadOptions, hints: Hints = NO_HINTS) -> Layout:
    """Return the layout that a source's first block shows."""
    refuse_nul(block, source.path, 0)
    dialect = find_dialect(block, source, options, hints)
    block = rewritten(block, dialect)
    lines, numbers = first_lines(block, dialect, source)
    found = split("\n".join(["", *lines, ""]).encode(), dialect)
    kept = [at for at, line in enumerate(found.rows[:, LINE]) if line >= numbers[0]]
    if not kept:
        raise EmptyError(f"{source.path} has no rows.")
    rows, places = found.cells()[kept[0] :], found.rows[kept]
    numbers = places[:, LINE].tolist()
    has_row_names = _lacks_a_name(rows) and _has_row_names(rows, [lines[number] for number in numbers])
    # In a list separated by spaces, a title can have that many words by chance.
    may_be_header = _lacks_a_name(rows) and len(rows[0]) > 1 and not names.is_header(rows[1])
    may_be_header = may_be_header and (dialect.separator != " " or is_count([row[0] for row in rows[1:]]))
    count = int(rows[0][-1]) if hints.is_graph and _is_size_line(rows) else None
    titles = 1 if count else 0 if has_row_names or may_be_header else _count_titles(rows, numbers)
    rows = [["", *rows[0]], *rows[1:]] if has_row_names and not count else rows[titles:]
    if source.format.key == "ncol":
        rows[0] += [""] * (3 - len(rows[0]))
    end = int(places[titles, END])
    above = lines[: numbers[titles]]
    return Layout(dialect, above, rows, end, block.count(b"\n", 0, end), titles, has_row_names, count)


def find_dialect(block: bytes, source: Source, options: ReadOptions, hints: Hints = NO_HINTS) -> Dialect:
    syntax = next((name for name, start in _SYNTAXES.items() if re.match(start, block[:65536])), None)
    if options.delimiter == "::" or (options.delimiter and syntax != "networkx"):
        syntax = "movielens" if options.delimiter == "::" else None
    name = str(options.weight or "weight")
    is_weighted = syntax == "networkx" and (
        f"'{name}': ".encode() in block or (options.weight and not source.is_short)
    )
    joins_hashtags = re.search(rb"\n#\w[^#\n]*[\t;,| ]#\w", block[:65536])
    comments = not joins_hashtags if options.comments is None else options.comments
    dialect = Dialect("\t", False, comments, syntax, name if is_weighted else None)
    if options.delimiter is not None:
        separator = given_separator(options.delimiter)
        return replace(dialect, separator=separator, loose=separator == " ")
    lines, numbers = first_lines(rewritten(block, dialect), dialect, source)
    lines = [lines[number] for number in numbers]
    # Each line has a vote, so that neither a title nor a bad row hides the separator. A header alone decides.
    is_named = names.is_header(re.split(r"[\t;,|]", lines[0])) and _separator_in(lines[0]) != " "
    votes = Counter(filter(None, map(_separator_in, lines[:1] if is_named else lines[::-1])))
    separator = votes.most_common(1)[0][0] if votes else ","
    if separator == "," and all(re.fullmatch(r"(?:[^\s,]+ +){2}\d+(?:,\d+)?", line) for line in lines):
        separator = " "  # Two ids, and a weight with a decimal comma.
    # Lists of numbers mix tabs and spaces freely; a name between tabs may hold a space.
    has_index = lines[0].startswith("\t") and not lines[-1].startswith("\t")  # Its name is an empty cell.
    is_mixed = separator == "\t" and not has_index and all(map(is_number, " ".join(lines).split()))
    loose = separator == " " or is_mixed
    if hints.is_list and loose and not is_number(lines[-1].split()[0]) and not lines[-1].startswith('"'):
        return dialect  # In a list of ids, a space is part of one.
    return replace(dialect, separator=separator, loose=loose)


def _separator_in(line: str) -> str | None:
    bare = re.sub(r'"[^"]*"', "", line.strip()[:1000])
    return next((mark for mark in _SEPARATORS if mark in bare), None)


def _is_size_line(rows: list[list[str]]) -> bool:
    """Tell whether a short first row may count the others. It is checked against them once they are read."""
    widths = {len(row) for row in rows[1:]}
    is_short = len(widths) == 1 and len(rows[0]) < min(widths) and all(map(str.isdecimal, rows[0]))
    return is_short and len(rows) > (2 if len(rows[0]) == 1 else 10)


def _lacks_a_name(rows: list[list[str]]) -> bool:
    """Tell whether the first row is one cell short, over rows that all start differently."""
    first, *rest = rows
    is_short = all(first) and {len(row) for row in rest} == {len(first) + 1}
    return is_short and len({row[0] for row in rest}) == len(rest)


def _has_row_names(rows: list[list[str]], lines: list[str]) -> bool:
    """Tell whether a short header lacks the name of R's row names, rather than the name of the weights."""
    header = rows[0]
    row_names = [row[0] for row in rows[1:]]
    if len(header) > 2 and row_names == header[: SAMPLE_ROWS - 1] and not any(map(is_number, header)):
        return True
    if all(line.startswith('"') for line in lines) and lines[0].count('"') == 2 * len(header):
        if len(header) == 1:
            return header == ["x"] or names.is_known(header[0])  # A vector is called x.
        ends_in_weight = len(header) == 2 and lines[1].count('"') == 4 and not lines[1].endswith('"')
        is_edge = ends_in_weight and names.named_ends(header) is not None
        return (all(map(str.isdecimal, row_names)) and not is_edge) or row_names == header[: SAMPLE_ROWS - 1]
    are_ends_text = not any(is_number(cell) for row in [["", *header], *rows[1:]] for cell in row[1:3])
    return len(header) > 1 and is_count(row_names) and are_ends_text


def _count_titles(rows: list[list[str]], numbers: list[int]) -> int:
    """Count the rows above the table. They are skipped only where none of them can be an edge."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = Counter(filled[::-1]).most_common(1)[0][0]
    for start in range(min(len(rows), 20)):
        is_named = names.is_header(rows[start])
        if (is_named or names.is_numbered_header(rows[start])) and filled[start] >= usual:
            is_set_apart = is_named and start and usual > 1 and numbers[start] > numbers[start - 1] + 1
            if usual not in filled[:start] or (is_set_apart and not _is_numeric(rows[:start])):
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
