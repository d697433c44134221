"""Tables that parse as an edge list and are something else."""

import numpy as np
import polars as pl

from nodefold.errors import InputError
from nodefold.io.table import Table


def refuse_lookalikes(table: Table) -> None:
    """Refuse by name a matrix, an adjacency list or SIF, whatever the file is called."""
    if _is_matrix(table):
        found = "an adjacency matrix. Pass it to as_graph as an array, or save one edge per line"
    elif table.header is None and _is_adjacency_list(table):
        found = "an adjacency list. Save one edge per line"
    elif table.header is None and _has_relation_in_middle(table):
        found = "SIF or triples, with a relation between the two ends. Give --source 1 --target 3"
    else:
        return
    raise InputError(f"{table.path} looks like {found}. If it is an edge list as it stands, give --source 1.")


def _is_matrix(table: Table) -> bool:
    height, width = len(table.columns[0]), len(table.columns)
    if width < 3:
        return False
    if table.header and height in (width - 1, width):
        labelled = set(_text(table.columns[0])) == set(table.header[-height:])
        if labelled:
            return True
    if width > 3 and all(_text(column.head(1000)).is_in(["0", "1"]).all() for column in table.columns):
        return True
    if height not in (width - 1, width):
        return False
    cells = [_text(column).str.replace(",", ".").cast(pl.Float64, strict=False) for column in table.columns]
    values = np.column_stack([column.to_numpy() for column in cells[-height:]])
    if height < 3 or np.isnan(values).any() or (height < width and not table.columns[0].is_unique().all()):
        return False
    if not values.diagonal().any():
        return True
    is_fractional = height == width and (values[:, :2] % 1).any()
    is_symmetric = np.array_equal(values, values.T)
    if height == 3:
        return bool(is_symmetric and is_fractional)
    return bool(is_symmetric or is_fractional or (values == 0).mean() > 0.4)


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


def _has_relation_in_middle(table: Table) -> bool:
    if len(table.columns) < 3 or table.is_numeric(1):
        return False
    first, middle, last = (set(_text(column.head(10_000))) for column in table.columns[:3])
    if first & middle:
        return False
    if table.is_numeric(2):
        return table.is_numeric(0) and middle <= {"pp", "pd", "interacts", "interacts with"}
    return bool(first & last) or len(middle) < min(len(first), len(last))


def _text(column: pl.Series) -> pl.Series:
    return column.cast(pl.String)
