"""Adjacency matrices saved as tables, with or without the nodes' names."""

from dataclasses import replace

import numpy as np
import polars as pl

from nodefold.errors import InputError, option, undecided
from nodefold.io.edges import Edges
from nodefold.io.infer.names import is_header
from nodefold.io.infer.weights import read_weights
from nodefold.io.objects.matrices import Names, from_matrix
from nodefold.io.options import ReadOptions
from nodefold.io.tables.table import Table, distinct_ids


def is_plainly_matrix(table: Table) -> bool:
    """Tell whether the rows are named as the columns are, or the table is square with a zero diagonal."""
    if _names_rows_as_columns(table):
        return True
    if _has_usual_names(table) or (values := _square(table)) is None:
        return False
    return len(values) == len(table.columns) > 3 and not values.diagonal().any()


def may_be_matrix(table: Table) -> bool:
    if _has_usual_names(table):
        return False
    width = len(table.columns)
    first = int(table.header is not None)  # The first column may name the rows.
    if width > 3 and all(table.text(at, 1000).is_in(["0", "1"]).all() for at in range(first, width)):
        return True
    if _is_square_under_numbers(table):
        return True
    if (values := _square(table)) is None or len(values) < 3:
        return False
    if not values.diagonal().any():
        return True
    is_fractional = len(values) == width and (values[:, :2] % 1).any()
    is_symmetric = np.array_equal(values, values.T)
    if len(values) == 3:
        return bool(is_symmetric and is_fractional)
    return bool(is_symmetric or is_fractional or (values == 0).mean() > 0.4)


def from_matrix_table(table: Table, options: ReadOptions) -> Edges:
    """Read a matrix. The first column names the rows if it holds text, has no name, or is one beyond a square."""
    height, width = len(table.columns[0]), len(table.columns)
    first = int(not table.is_numeric(0) or width == height + 1 or bool(table.header and not table.header[0]))
    if first and table.header is None and table.is_numeric(0):
        raise InputError(f"{table.path}: a matrix with a column of row numbers needs a header of them too.")
    if table.header is None and options.header is None and _is_square_under_numbers(table):
        raise undecided(f"{table.locate(0)}: are these the nodes' numbers?", "header")
    for column in range(first, width):  # An empty cell is no edge.
        if table.columns[column].has_nulls():
            table.columns[column] = table.text(column).fill_null("0")
    values = np.column_stack([read_weights(table, at, options.decimal_comma) for at in range(first, width)])
    names = _names(table, first)
    if names and set(names[0].tolist()) == set(names[1].tolist()):
        place = {name: column for column, name in enumerate(names[1].tolist())}
        values = values[:, [place[name] for name in names[0].tolist()]]
        names = (names[0], names[0])
    elif names and height == width - first and not options.bipartite:
        raise InputError(
            f"{table.path}: the rows and columns have different names.",
            f"Give {option('bipartite', True)}.",
            option="bipartite",
        )
    edges = from_matrix(values, options, names)
    edges.notes.append("read as an adjacency matrix")
    return edges


def _names(table: Table, first: int) -> Names | None:
    rows = distinct_ids(table.filled(0).cast(pl.String), table.path) if first else None
    columns = distinct_ids(pl.Series(table.header[first:]), table.path) if table.header else None
    height, width = len(table.columns[0]), len(table.columns) - first
    if rows is None:
        return None if columns is None else (columns if height == width else np.arange(height), columns)
    return rows, (rows if height == width else np.arange(width)) if columns is None else columns


def _is_square_under_numbers(table: Table) -> bool:
    """Tell whether the first row may be a header of node numbers, which looks like a row of data."""
    width = len(table.columns)
    if (
        table.header
        or len(table.columns[0]) != width + 1
        or len({cells[0] for cells in table.columns}) < width
    ):
        return False
    values = _square(replace(table, columns=[cells[1:] for cells in table.columns]))
    if values is None:
        return False
    return not values.diagonal().any() or (width > 3 and np.array_equal(values, values.T))


def _has_usual_names(table: Table) -> bool:
    return table.header is not None and is_header([name for name in table.header if len(name) > 1] or [""])


def _names_rows_as_columns(table: Table) -> bool:
    if not table.header or len(table.header) < 3 or len(table.columns[0]) != len(table.header) - 1:
        return False
    return set(table.text(0)) == set(table.header[1:])


def _square(table: Table) -> np.ndarray | None:
    """Return the numbers, if they make a square with or without a first column of distinct names."""
    height, width = len(table.columns[0]), len(table.columns)
    if (
        width < 3
        or height not in (width - 1, width)
        or (height < width and table.text(0).n_unique() < height)
    ):
        return None
    texts = (table.text(column).str.replace(",", ".") for column in range(width - height, width))
    values = np.column_stack([text.cast(pl.Float64, strict=False).to_numpy() for text in texts])
    return None if np.isnan(values).any() else values
