"""Whether a table's first row names its columns."""

import re
from dataclasses import replace

import polars as pl

from nodefold.data.nodes import PLAIN_INTEGER
from nodefold.errors import option, undecided
from nodefold.io.infer import names
from nodefold.io.infer.dialect import NUMBER, Layout, is_count, is_number
from nodefold.io.options import ReadOptions
from nodefold.runtime import log

_MANY_ROWS = 10  # With fewer, a first row is like a header too often by chance.


def commented_header(layout: Layout, options: ReadOptions) -> list[str] | None:
    """Return the names in a last comment line such as `# FromNodeId ToNodeId`."""
    last = next((line.strip() for line in reversed(layout.above) if line.strip()), "")
    if options.header is False or last[:1] not in ("#", "%") or names.is_header(layout.rows[0]):
        return None
    text = last.lstrip("#% \t")[:10_000]
    for cells in (layout.dialect.split(text), re.split(r"[\s,;]+", text)):
        # A remark can have the right number of words, so the first two must both be names.
        are_names = all(names.is_known(cell) or names.is_numbered_node(cell) for cell in cells[:2])
        if len(cells) == layout.width and are_names and not any(map(is_number, cells)):
            return cells
    is_spaced = layout.dialect.loose and "\t" not in text
    cells = replace(layout.dialect, loose=is_spaced).split(text)  # Between tabs, a name may hold spaces.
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


def is_header(layout: Layout, rest: pl.DataFrame, place: str, options: ReadOptions) -> bool:
    """Decide from the first row and the rows under it, or ask."""
    first = layout.rows[0]
    if options.header is not None:
        return options.header
    if names.is_header(first) or _is_chosen(first, options):
        return first[:2] != ["u", "v"] or not _recurs(first, rest)  # These two are usual ids as well.
    if layout.has_row_names or _is_over_index(first, rest):
        return True
    if doubt := _other_meaning(first, rest):
        log.warning(
            f"{place}: {', '.join(first)} is read as data. If it {doubt}, give {option('header', True)}."
        )
    if all(map(is_number, first[:2])) or _recurs(first, rest):
        return False
    texts = [column for cell, column in zip(first, rest, strict=True) if cell and not is_number(cell)]
    if any(map(_all_numbers, texts)):
        return True
    if len(first) == 1 or any(map(is_number, first)):
        return False
    if any(map(names.is_structural, first)):
        return True
    if names.is_numbered_header(first) and not _are_numbered_like(first[0], rest[:, 0]):
        return True
    raise undecided(f"{place}: is {', '.join(first[:5])!r} a header or data?", "header")


def _other_meaning(first: list[str], rest: pl.DataFrame) -> str | None:
    """Return what else a first row of numbers may be."""
    is_long = rest.height >= _MANY_ROWS
    if is_long and len(first) > 1 and first[-1] == str(rest.height) and all(map(str.isdecimal, first)):
        return "counts the nodes and edges"
    if not is_count(first) or not rest.height:
        return None
    has_text_ids = not any(map(is_number, _top_cells(rest[:, :2])))
    is_unlike_rest = is_long and len(first) > 1 and first[0] == "0" and not _recurs(first, rest)
    return "numbers the columns" if has_text_ids or is_unlike_rest else None


def _all_numbers(column: pl.Series) -> bool:
    cells = column.drop_nulls()
    if cells.dtype != pl.String or not len(cells):
        return len(cells) > 0
    return all(part.str.contains(f"^{NUMBER}$").all() for part in (cells.head(100), cells))


def _is_chosen(row: list[str], options: ReadOptions) -> bool:
    """Tell whether an option names a column by one of the row's cells."""
    chosen = {str(name).lower() for name in (options.source, options.target, options.weight) if name}
    return any(cell.lower() in chosen and not is_number(cell) for cell in row)


def _is_over_index(first: list[str], rest: pl.DataFrame) -> bool:
    """Tell whether the row is a saved data frame's header, which has an empty name over the index."""
    if len(first) < 2 or first[0] or not all(first[1:]) or not rest[:, 0].count():
        return False
    # With two cells it could be an edge that lacks an end. pandas calls a series without a name 0.
    is_name = first[1] == "0" or not (is_number(first[1]) or _recurs(first, rest))
    return len(first) > 2 or (is_name and rest[:, 0].is_unique().all())


def _top_cells(frame: pl.DataFrame) -> list[str]:
    return [str(cell) for row in frame.head(100).rows() for cell in row]


def _recurs(first: list[str], rest: pl.DataFrame) -> bool:
    # The top of the table nearly always settles it, and costs nothing to search.
    parts = (rest[:1000, :2], rest[:, :2])
    return any(_occurs(cell, column) for part in parts for column in part for cell in first[:2])


def _occurs(cell: str, column: pl.Series) -> bool:
    if column.dtype == pl.String:
        return (column == cell).any()
    return bool(re.fullmatch(PLAIN_INTEGER, cell)) and (column == int(cell)).any()


def _are_numbered_like(cell: str, column: pl.Series) -> bool:
    """Tell whether `node1` stands over `node3` or the like, and so may be an id itself."""
    return any(names.words(str(other))[:-1] == names.words(cell)[:-1] for other in column.head(20))
