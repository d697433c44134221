"""Whether a table is an adjacency matrix."""

from nodefold.io.checks.shapes import question_matrix, refuse_printed_forms, square
from nodefold.io.infer import names
from nodefold.io.options import ReadOptions
from nodefold.io.tables.table import Table


def names_the_rows(header: list[str], rows: Table) -> bool:
    """Tell the header of a matrix, whatever its corner says."""
    return rows.height == len(header) - 1 and set(header[1:]) == set(rows.text(0))


def is_matrix(table: Table, options: ReadOptions) -> bool:
    """Tell a plain adjacency matrix, ask about a likely one, and refuse what is neither that nor edges."""
    if options.format in ("matrix", "edgelist", "ncol") or (options.source, options.target) != (None, None):
        return options.format == "matrix"
    width, header = len(table.columns), table.header or []
    if width > 2 and names_the_rows(header, table):
        return True
    refuse_printed_forms(table)
    if width < 3 or names.is_header([name for name in header if len(name) > 1] or [""]):
        return False
    values = square(table)
    if values is not None and len(values) == width > 3 and not values.diagonal().any():
        return True
    if not (options.weighted and width == 3 and not header):  # That is an edge list, as in node2vec's files.
        question_matrix(table, values)
    return False
