"""Tables that parse as an edge list and are something else."""

import polars as pl

from nodefold.errors import InputError
from nodefold.io.tabular.matrix import may_be_matrix
from nodefold.io.tabular.table import Table

_RELATIONS = {"pp", "pd", "interacts", "interacts with", "-", "--", "->", "-->", "<->", "=>", "–", "→"}


def refuse_lookalikes(table: Table) -> None:
    """Refuse by name a matrix, an adjacency list or SIF, whatever the file is called."""
    if may_be_matrix(table):
        found = "an adjacency matrix. If so, give --format matrix"
    elif table.header or table.is_typed:
        return
    elif _is_adjacency_list(table):
        found = "an adjacency list. If so, give --format adjlist"
    elif _has_row_numbers(table):
        found = "edges after a column of row numbers. If so, give --source 2 --target 3"
    elif _has_relation_in_middle(table):
        found = "SIF or triples, with a relation between the two ends. Give --format sif, or --source 1 --target 3"
    else:
        return
    raise InputError(
        f"{table.path} looks like {found}. If it is an edge list as it stands, give --format edgelist."
    )


def _is_adjacency_list(table: Table) -> bool:
    """Rows of unequal length are refused earlier. Here each node has one row, of other nodes."""
    nodes, *neighbours = table.columns
    if len(neighbours) < 2 or not nodes.head(1000).is_unique().all():
        return False
    first_rows = zip(*(_text(column.head(100)) for column in table.columns), strict=True)
    if any(len(set(filled := list(filter(None, row)))) < len(filled) for row in first_rows):
        return False
    if len(neighbours) == 2 and len(nodes) < 5:  # Too small to tell from ids with whole weights.
        return False
    known = _text(nodes).implode()
    return nodes.is_unique().all() and all(
        _text(column).drop_nulls().is_in(known).all() for column in neighbours
    )


def _has_row_numbers(table: Table) -> bool:
    """A tree or a path numbers its rows too, but its weights are not drawn from its nodes."""
    if len(table.columns) < 3 or len(table.columns[0]) < 2 or not table.counts_rows(0):
        return False
    second, third = (set(table.text(column, 100_000)) for column in (1, 2))
    if not table.is_numeric(1):
        return not table.is_numeric(2) and bool(second & third)
    return 2 * len(second & third) > max(len(second), len(third), 20)


def _has_relation_in_middle(table: Table) -> bool:
    if len(table.columns) < 3 or table.is_numeric(1):
        return False
    first, middle, last = (set(_text(column.head(10_000))) for column in table.columns[:3])
    if first & middle:
        return False
    if table.is_numeric(2):
        return table.is_numeric(0) and middle <= _RELATIONS
    return bool(first & last) or len(middle) < min(len(first), len(last))


def _text(column: pl.Series) -> pl.Series:
    return column.cast(pl.String)
