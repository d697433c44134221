"""Tables that parse as an edge list and are something else."""

from nodefold.errors import InputError
from nodefold.io.infer import names
from nodefold.io.infer.times import kind_of_time
from nodefold.io.tables.adjacency_table import may_be_matrix
from nodefold.io.tables.table import Table

_RELATIONS = {"pp", "pd", "interacts", "interacts with", "-", "--", "->", "-->", "<->", "=>", "–", "→"}
_DATE = r"^(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:$|[T ]\d)"


def refuse_lookalikes(table: Table) -> None:
    """Refuse by name a matrix, an adjacency list, SIF and the like, whatever the file is called."""
    if may_be_matrix(table):
        found = "an adjacency matrix. If so, give --format matrix"
    elif _has_times_first(table):
        found = "edges after a column of times. If so, give --source 2 --target 3"
    elif _has_python_lists(table):
        found = "Python's lists or tuples, printed. Save one edge to a row, without brackets"
    elif table.header or table.is_typed:
        return
    elif _has_ends_in_rows(table):
        found = "a row of sources over a row of targets. Save it transposed, with one edge to a row"
    elif _is_adjacency_list(table):
        found = "an adjacency list. If so, give --format adjlist"
    elif _has_later_ends(table):
        found = "edges after a column of row numbers or times. If so, give --source 2 --target 3"
    elif _has_relation_in_middle(table):
        found = "SIF or triples, with a relation between the two ends. Give --format sif, or --source 1 --target 3"
    else:
        return
    raise InputError(
        f"{table.path} looks like {found}. If it is an edge list as it stands, give --format edgelist."
    )


def _is_adjacency_list(table: Table) -> bool:
    """Rows of unequal length are refused earlier. Here each node has one row, of other nodes."""
    nodes, width = table.columns[0], len(table.columns)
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
    """A column that is named as a time, or that stands beside named ends, is passed over anyway."""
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
