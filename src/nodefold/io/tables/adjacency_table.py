"""Adjacency matrices saved as tables, with or without the nodes' names."""

import numpy as np
import polars as pl

from nodefold.errors import InputError, asking, undecided
from nodefold.io.checks.shapes import is_square_under_numbers
from nodefold.io.edges import Edges
from nodefold.io.infer.weights import decimal_mark
from nodefold.io.objects.matrices import Names, from_matrix
from nodefold.io.options import ReadOptions
from nodefold.io.tables.numbers import read_weights
from nodefold.io.tables.table import Table, distinct_ids


def from_matrix_table(table: Table, options: ReadOptions) -> Edges:
    """Read a matrix. The first column names the rows if it holds text, has no name, or is one beyond a square."""
    height, width = len(table.columns[0]), len(table.columns)
    first = int(not table.is_numeric(0) or width == height + 1 or bool(table.header and not table.header[0]))
    if first and table.header is None and table.is_numeric(0):
        raise InputError(f"{table.path}: a matrix with a column of row numbers needs a header of them too.")
    if table.header is None and options.header is None and is_square_under_numbers(table):
        raise undecided(f"{table.locate(0)}: are these the nodes' numbers?", "header")
    columns = range(first, width)
    values = np.column_stack([read_weights(table, at, decimal_mark(table, at, options), 0) for at in columns])
    names = _names(table, first)
    if names and set(names[0].tolist()) == set(names[1].tolist()):
        place = {name: column for column, name in enumerate(names[1].tolist())}
        values = values[:, [place[name] for name in names[0].tolist()]]
        names = (names[0], names[0])
    elif names and height == width - first and not options.bipartite:
        problem = f"{table.path}: the rows and columns have different names."
        raise asking(problem, [{"bipartite": True}], "bipartite")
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
