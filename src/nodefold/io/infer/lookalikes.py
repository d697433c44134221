"""Tables that parse as an edge list and are something else."""

from typing import NoReturn

from nodefold.errors import InputError, flag_names, option
from nodefold.io.infer import names
from nodefold.io.infer.times import kind_of_time
from nodefold.io.tables.adjacency_table import may_be_matrix
from nodefold.io.tables.table import Table

_RELATIONS = {"pp", "pd", "interacts", "interacts with", "-", "--", "->", "-->", "<->", "=>", "–", "→"}
_DATE = r"^(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:$|[T ]\d)"


def refuse_lookalikes(table: Table) -> None:
    """Refuse by name a matrix, an adjacency list, SIF and the like, whatever the file is called."""
    if may_be_matrix(table):
        _refuse(table, "an adjacency matrix", f"If so, give {option('format', 'matrix')}")
    if _has_times_first(table):
        _refuse(table, "edges after a column of times", f"If so, give {_ends(2, 3)}")
    if _has_python_lists(table):
        _refuse(table, "Python's lists or tuples, printed", "Save one edge to a row, without brackets")
    if table.header or table.is_typed:
        return
    if _has_ends_in_rows(table):
        _refuse(table, "a row of sources over a row of targets", "Save it transposed, with one edge to a row")
    if _is_adjacency_list(table):
        _refuse(table, "an adjacency list", f"If so, give {option('format', 'adjlist')}")
    if _has_later_ends(table):
        _refuse(table, "edges after a column of row numbers or times", f"If so, give {_ends(2, 3)}")
    if _has_relation_in_middle(table):
        remedy = f"Give {option('format', 'sif')}, or {_ends(1, 3)}"
        _refuse(table, "SIF or triples, with a relation between the two ends", remedy)


def _refuse(table: Table, found: str, remedy: str) -> NoReturn:
    raise InputError(
        f"{table.path} looks like {found}.",
        f"{remedy}. If it is an edge list as it stands, give {option('format', 'edgelist')}.",
        option="format",
    )


def _ends(source: int, target: int) -> str:
    """Return the two options as one would type them together."""
    return (", " if flag_names() is None else " ").join([option("source", source), option("target", target)])


def _is_adjacency_list(table: Table) -> bool:
    """Tell whether each node has one row, which lists other nodes. Rows of unequal length were refused earlier."""
    nodes = table.columns[0]
    width = len(table.columns)
    if width < 3 or not nodes.head(1000).is_unique().all():
        return False
    first_rows = zip(*(table.text(at, 100) for at in range(width)), strict=True)
    if any(len(set(filled := list(filter(None, row)))) < len(filled) for row in first_rows):
        return False
    if width == 3 and len(nodes) < 5:  # Too small to tell from ids with whole weights.
        return False
    known = table.text(0).implode()
    return nodes.is_unique().all() and all(
        table.text(at).drop_nulls().is_in(known).all() for at in range(1, width)
    )


def _has_times_first(table: Table) -> bool:
    """Tell whether the first column holds times and would be read as an end, since no name rules that out."""
    name = table.header[0] if table.header else ""
    if len(table.columns) < 3 or names.is_known(name) or names.is_time(name) or not _holds_times(table, 0):
        return False
    if _holds_times(table, 1) or names.named_ends(table.header or []):
        return False
    # Long ids can look like times, but they turn up at the other end too.
    return not table.text(0, 10**6).is_in(table.text(1, 10**6).implode()).any()


def _holds_times(table: Table, column: int) -> bool:
    is_stamp = kind_of_time(table.numbers(column, 1000)) == "timestamps"
    return is_stamp or table.text(column, 1000).str.contains(_DATE).fill_null(False).all()


def _has_python_lists(table: Table) -> bool:
    """Tell whether the rows are like `(1, 2)`, or like `1,"[2, 3]"`."""
    first, last = table.text(0, 100), table.text(len(table.columns) - 1, 100)
    if len(table.columns) == 2 and last.str.contains(r"^\[.*\]$").all() and last.str.contains(",").any():
        return not first.str.starts_with("[").all()
    return first.str.contains(r"^[(\[][^)\]]*$").fill_null(False).all() and last.str.contains(r"[)\]]$").any()


def _has_ends_in_rows(table: Table) -> bool:
    """Tell whether the table is like a saved `edge_index`."""
    if len(table.columns[0]) != 2 or len(table.columns) < 5:
        return False
    columns = map(table.text, range(min(len(table.columns), 100)))
    return all(cells.str.contains(r"^\d+$").fill_null(False).all() for cells in columns)


def _has_later_ends(table: Table) -> bool:
    """Tell whether columns 2 and 3 share ids, after a column that counts the rows or is foreign to them.

    A tree or a path numbers its rows too, but its weights are not drawn from its nodes.
    """
    if len(table.columns) < 3 or len(table.columns[0]) < 2:
        return False
    is_count = table.counts_rows(0)
    first, second, third = (set(table.text(at, 100_000 if is_count else 5000)) for at in range(3))
    if not is_count and 2 * len(first & second) >= min(len(first), len(second)):
        return False
    if not table.is_numeric(1):
        return not table.is_numeric(2) and bool(second & third) and (is_count or not first & second)
    return 2 * len(second & third) > max(len(second), len(third), 20)


def _has_relation_in_middle(table: Table) -> bool:
    if len(table.columns) < 3 or table.is_numeric(1):
        return False
    first, middle, last = (set(table.text(at, 10_000)) for at in range(3))
    if first & middle:
        return False
    if table.is_numeric(2):
        return table.is_numeric(0) and middle <= _RELATIONS
    return bool(first & last) or len(middle) < min(len(first), len(last))
