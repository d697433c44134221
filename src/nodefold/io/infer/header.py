"""Whether a table's first row names its columns."""

import re
from collections.abc import Iterator
from dataclasses import replace

from nodefold.errors import undecided
from nodefold.io.checks.shapes import may_number_columns
from nodefold.io.infer import names
from nodefold.io.infer.matrices import names_the_rows
from nodefold.io.options import ReadOptions
from nodefold.io.tables.layout import Layout
from nodefold.io.tables.splitting import split_line
from nodefold.io.tables.table import NUMBER, Table, is_count, is_number


def commented_header(layout: Layout, options: ReadOptions) -> list[str] | None:
    """Return the names in a last comment line such as `# FromNodeId ToNodeId`."""
    last = next((line.strip() for line in reversed(layout.above) if line.strip()), "")
    if options.header is False or last[:1] not in ("#", "%") or names.is_header(layout.rows[0]):
        return None
    text = last.lstrip("#% \t")[:10_000]
    for cells in (split_line(text, layout.dialect), re.split(r"[\s,;]+", text)):
        # A remark can have the right number of words, so the first two must both be names.
        are_names = all(names.is_known(cell) or names.is_numbered_node(cell) for cell in cells[:2])
        if len(cells) == layout.width and are_names and not any(map(is_number, cells)):
            return cells
    is_spaced = layout.dialect.loose and "\t" not in text
    # Between tabs, a name may hold spaces.
    cells = split_line(text, replace(layout.dialect, loose=is_spaced))
    if len(cells) != layout.width or any(map(is_number, cells)):
        return None
    # STRING and its like join the mark to the first name: `#string_protein_id`.
    is_joined = re.match(r"#\w", last) and not is_spaced and not options.comments
    if is_joined and (options.header or _is_chosen(cells, options) or names.words(cells[0])[-1:] == ["id"]):
        return cells
    if len(cells) < 3:
        return None
    # BioGRID and its like name the ends further on. A third column called distance must not pass for weights.
    is_wide = not is_spaced and names.named_ends(cells) is not None
    return cells if is_wide or (names.is_cost(cells[2]) and names.same_kind(*cells[:2])) else None


def is_header(layout: Layout, rest: Table, later: Iterator[Table], options: ReadOptions) -> bool:
    """Decide from the first row and the sample under it, or ask. The `later` rows are searched only in doubt."""
    first = layout.rows[0]
    if options.header is not None or layout.dialect.syntax in ("networkx", "tuples"):
        return bool(options.header) and layout.dialect.syntax != "networkx"
    if names.is_header(first) or _is_chosen(first, options):
        return first[:2] != ["u", "v"] or not _recurs(first, rest)  # These two are usual ids as well.
    is_matrix = len(first) > 3 and not is_number(first[0]) and names_the_rows(first, rest)
    if layout.has_row_names or is_matrix or _is_over_index(first, rest):
        return True
    problem = f"{rest.path}, line {layout.line}: is {', '.join(first[:5])!r} a header or data?"
    if may_number_columns(first, rest):
        raise undecided(problem, "header")
    if all(map(is_number, first[:2])) or _recurs(first, rest):
        return False
    if any(cell and not is_number(cell) and _all_numbers(rest, at) for at, cell in enumerate(first)):
        return True
    if len(first) == 1 or any(map(is_number, first)):
        return False
    is_like_rest = re.sub(r"\d+", "0", first[0]) in rest.text(0, 20).str.replace_all(r"\d+", "0")
    if any(map(names.is_structural, first)) or (names.is_numbered_header(first) and not is_like_rest):
        return True
    if (is_like_rest and rest.height > 1000) or any(_recurs(first, table) for table in later):
        return False
    raise undecided(problem, "header")


def is_vector_header(row: list[str]) -> bool:
    """Tell a header from a row of an id and numbers. pandas may write the dimensions' numbers as 0.0, 1.0."""
    numbers = [cell.removesuffix(".0") for cell in row[1:]]
    is_counted = is_count(numbers) and (len(row) > 3 or names.is_known(row[0]))
    is_named = names.is_structural(row[0]) and all(map(str.isdecimal, row[1:]))
    return (
        not row[0] or is_named or is_counted or not (all(map(is_number, numbers)) or row[-1].startswith("["))
    )


def repeats_header(row: list[str], first_part: Table, options: ReadOptions) -> bool:
    """Tell whether a later part starts with a header: the first part's, or one that is plainly another."""
    is_same = sorted(map(str.lower, row)) == sorted(map(str.lower, first_part.header or []))
    shared = range(min(len(row), len(first_part.columns)))
    is_other = names.is_header(row) and any(len(cell) > 1 for cell in row[:2])
    is_over_numbers = all(first_part.is_numeric(at) and not is_number(row[at]) for at in shared)
    return options.header is not False and (is_same or is_other or (len(shared) > 1 and is_over_numbers))


def _all_numbers(rest: Table, column: int) -> bool:
    return rest.is_numeric(column) and rest.text(column).str.contains(f"^{NUMBER}$").all()


def _is_chosen(row: list[str], options: ReadOptions) -> bool:
    """Tell whether an option names a column by one of the row's cells."""
    chosen = {str(name).lower() for name in (options.source, options.target, options.weight) if name}
    return any(cell.lower() in chosen and not is_number(cell) for cell in row)


def _is_over_index(first: list[str], rest: Table) -> bool:
    """Tell whether the row is a saved data frame's header, which has an empty name over the index."""
    if len(first) < 2 or first[0] or not all(first[1:]) or not rest.columns[0].count():
        return False
    # With two cells it could be an edge that lacks an end. pandas calls a series without a name 0.
    is_name = first[1] == "0" or not (is_number(first[1]) or _recurs(first, rest))
    return len(first) > 2 or (is_name and rest.columns[0].is_unique().all())


def _recurs(first: list[str], rest: Table) -> bool:
    return any(rest.text(column).is_in(first[:2]).any() for column in range(len(first[:2])))
