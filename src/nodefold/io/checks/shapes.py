"""Tables and lines whose shape suggests something other than one edge to a row."""

import re

import numpy as np

from nodefold.errors import InputError, asking, option
from nodefold.io.checks.profile import Profile
from nodefold.io.infer import names
from nodefold.io.infer.layout import find_layout
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source
from nodefold.io.tables.layout import Layout
from nodefold.io.tables.splitting import split_line
from nodefold.io.tables.table import Table, is_count, is_number

_MANY_ROWS = 10  # With fewer, a first row is like a header too often by chance.
_LONG = 50  # A shuffled list of fewer rows starts with the edge 0, 1 too often by chance.
_SPREADSHEET_ERROR = r"#(?:N/A|NAME\?|[A-Z/0]+!)"


def question_matrix(table: Table, values: np.ndarray | None) -> None:
    """Ask about a table that may be a matrix. `values` is its `square`."""
    if _may_be_matrix(table, values):
        note = f"If it is an edge list as it stands, give {option('format', 'edgelist')}."
        problem = f"{table.path} looks like an adjacency matrix."
        raise asking(problem, [{"format": "matrix"}], "format", note * (len(table.columns) < 5))


def refuse_printed_forms(table: Table) -> None:
    """Refuse rows like `(1, 2)` or `1,"[2, 3]"`, and a saved `edge_index`."""
    if table.columns[0].dtype.is_integer() and table.columns[-1].dtype.is_numeric() and table.height > 3:
        return
    first, last = (table.text(at, 100).fill_null("") for at in (0, -1))
    is_cut = first.str.contains(r"^[(\[][^)\]]*$").all() and last.str.contains(r"[)\]]$").any()
    has_lists = (
        len(table.columns) == 2 and last.str.contains(r"^\[.*\]$").all() and last.str.contains(",").any()
    )
    if is_cut or (has_lists and not first.str.starts_with("[").all()):
        problem = f"{table.path} looks like Python's lists or tuples, printed."
        raise InputError(problem, "Save one edge to a row, without brackets.", "format")
    columns = range(min(len(table.columns), 100))
    if (
        1 < table.height < 4
        and len(columns) > 2 * table.height
        and not table.header
        and all(map(table.is_numeric, columns))
    ):
        problem = f"{table.path} looks like a row of sources over a row of targets."
        raise InputError(problem, "Save it transposed, with one edge to a row.", "format")


def refuse_second_header(table: Table, ends: tuple[int, int]) -> None:
    """Refuse a row of units or types under the header, which would be an edge between two words."""
    row = int(not table.header)  # Without a header, the first row is words too.
    cells = table.columns[ends[0]]
    if table.height < _LONG or table.is_typed or cells.dtype.is_numeric() or not is_number(cells[row + 1]):
        return
    are_words = np.isnan([table.numbers(end, _LONG) for end in ends])
    if are_words[:, : row + 1].all() and not are_words[:, row + 1 :].any():
        problem = f"{table.locate(row)}: words stand over columns of numbers, as in a second header."
        raise InputError(problem, "Remove the line, or put # and a space before it.")


def square(table: Table) -> np.ndarray | None:
    """Return the numbers, if they make a square with or without a first column of distinct names."""
    height, width = table.height, len(table.columns)
    if (
        width < 3
        or height not in (width - 1, width)
        or (height < width and table.text(0).n_unique() < height)
    ):
        return None
    values = np.column_stack([table.numbers(column, None) for column in range(width - height, width)])
    return None if np.isnan(values).any() else values


def is_square_under_numbers(table: Table) -> bool:
    """Tell whether the first row may be a header of node numbers, which looks like a row of data."""
    width = len(table.columns)
    if table.header or table.height != width + 1 or len({cells[0] for cells in table.columns}) < width:
        return False
    values = square(table.take(slice(1, None)))
    return values is not None and (
        not values.diagonal().any() or (width > 3 and np.array_equal(values, values.T))
    )


def may_number_columns(first: list[str], rest: Table) -> bool:
    """Tell whether pandas' 0, 1, 2 stand over text, over weights that all have a point, or out of order.

    A list that starts with the edge 0, 1 is sorted or numbered as it goes, so its next edge has a small id too.
    """
    if len(first) < 2 or not is_count(first):
        return False
    if not rest.height or not (rest.is_numeric(0) or rest.is_numeric(1)):
        return rest.height > 0
    has_points = first[2:] and rest.height > 2 and rest.text(2, 100).str.contains(".", literal=True).all()
    is_far = rest.height >= _MANY_ROWS and min(rest.numbers(at, None).min() for at in (0, 1)) > _MANY_ROWS
    following = [rest.numbers(at, 1)[0] for at in (0, 1)]
    is_out_of_order = min(following) > 3 or (first[2:] and following == [0, 1])
    return first[0] == "0" and bool(has_points or is_far or (rest.height >= _LONG and is_out_of_order))


def may_be_row(comment: str, layout: Layout) -> bool:
    """Tell whether a line such as `#tag,ann` has the shape of the table's rows."""
    if not re.match(r"[#%]\w", comment) or len(split_line(comment, layout.dialect)) != layout.width:
        return False
    return not is_number(layout.rows[-1][0]) or bool(re.match(_SPREADSHEET_ERROR, comment))


def ragged_formats(source: Source, options: ReadOptions) -> list[str]:
    """Return the formats that rows of unequal length may be in, unless a few of them are simply bad."""
    rows = find_layout(next(source.blocks()), source, options).rows
    widths = [len(row) for row in rows]
    if names.is_header(rows[0]) or widths.count(widths[-1]) > max(0.9 * len(rows), 10):
        return ["metis"]
    is_one_kind = (
        len({cell.isdecimal() if is_number(cell) else None for row in rows for cell in row if cell}) == 1
    )
    is_list = is_one_kind and len({row[0] for row in rows}) > 0.9 * len(rows)
    return ["metis", *["adjlist"] * is_list, *["ncol"] * (set(widths) == {2, 3})]


def _may_be_matrix(table: Table, values: np.ndarray | None) -> bool:
    width = len(table.columns)
    columns = range(bool(table.header), width)  # The first column may name the rows.
    if width > 3 and all(np.isin(table.numbers(at, 1000), (0, 1)).all() for at in columns):
        return True
    if width > 4 and table.header and not table.is_numeric(0) and all(map(table.is_numeric, columns)):
        return table.text(0).is_unique().all()
    is_numeric = width > 4 and not table.header and all(map(table.is_numeric, range(min(width, 100))))
    if is_numeric and (width > table.height > 3 or Profile(table, 0).has_fractions):
        return True
    if values is None or len(values) < 3:
        return is_square_under_numbers(table)
    is_fractional = len(values) == width and (values[:, :2] % 1).any()
    signs = [np.array_equal(values, values.T), is_fractional, len(values) > 3 and (values == 0).mean() > 0.4]
    return not values.diagonal().any() or sum(signs) > (len(values) == 3)
