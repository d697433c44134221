"""Tables whose columns have types: Polars, pandas and Arrow."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from nodefold.data.nodes import as_ids
from nodefold.errors import InputError
from nodefold.io.edges import Edges
from nodefold.io.infer import names
from nodefold.io.objects.arrays import from_array
from nodefold.io.objects.matrices import from_matrix
from nodefold.io.options import ReadOptions
from nodefold.io.sources import EmptyError
from nodefold.io.tables.edgelist import from_table
from nodefold.io.tables.table import Table

_IN_MEMORY = "The table"
_PLACEHOLDER = r"(?:column_?|_c|f|V)?\d+"  # What libraries call the columns of a file without a header.


def typed_table(path: str, header: list[str], columns: list[pl.Series], first_row: int) -> Table:
    """Return a table of columns that have types. `first_row` is the number that messages give to the first row."""
    if not columns or not len(columns[0]):
        raise EmptyError(f"{path} has no rows.")
    is_unnamed = len(header) <= 3 and all(re.fullmatch(_PLACEHOLDER, name) for name in header)
    columns = [column.fill_nan(None) if column.dtype.is_float() else column for column in columns]

    def locate(row: int) -> str:
        return f"{path}, row {row + first_row}"

    return Table(path, columns, None if is_unnamed else header, locate, is_typed=True)


def from_polars(frame: Any, options: ReadOptions) -> Edges:
    return from_table(polars_table(frame), options)


def polars_table(frame: Any) -> Table:
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    return typed_table(_IN_MEMORY, frame.columns, frame.get_columns(), 0)


def from_arrow(table: Any, options: ReadOptions) -> Edges:
    return from_polars(pl.DataFrame(table), options)


def from_pandas(frame: Any, options: ReadOptions) -> Edges:
    """Read an edge table, or an adjacency matrix whose index and columns are the same nodes."""
    is_square = len(frame) and len(frame) == frame.shape[1] and set(frame.index) == set(frame.columns)
    axes = str(frame.index.name), str(frame.columns.name)
    if _is_pivoted(frame) and (not is_square or names.same_kind(*axes) is False):
        frame = frame.stack().dropna().to_frame("weight")
        options = (
            options if options.ignores_weights else replace(options, weighted=True)
        )  # Zeros are no edges.
    elif is_square:
        if list(frame.columns) == list(frame.index) == list(range(len(frame))):
            return from_array(frame.to_numpy(), options)
        if not frame.index.is_unique:
            raise InputError("The adjacency matrix names a node twice.")
        nodes = as_ids(frame.index.tolist())
        return from_matrix(frame.loc[:, frame.index].to_numpy(), options, (nodes, nodes))
    return from_table(pandas_table(frame), options)


def pandas_table(frame: Any) -> Table:
    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame  # As `groupby` leaves the ends.
    columns = [_series(column) for _, column in frame.items()]
    return typed_table(_IN_MEMORY, list(map(str, frame.columns)), columns, 0)


def _is_pivoted(frame: Any) -> bool:
    """Tell whether a frame came from `crosstab` or `pivot`, which name both axes and put a weight in each cell."""
    axes = frame.index.name, frame.columns.name
    is_numeric = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    has_ends = names.is_header([str(name) for name in frame.columns[:20]])
    return None not in axes and axes[0] != axes[1] and is_numeric and not has_ends


def _series(column: Any) -> pl.Series:
    """Convert by way of NumPy, since Polars' own way needs PyArrow and refuses tuples and mixed types."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy())
    values = column.to_numpy(dtype=object, copy=True)
    values[column.isna().to_numpy()] = None
    return series_of(values.tolist())


def series_of(listed: list[Any]) -> pl.Series:
    """Return Python's values as a column. Mixed types are kept as they are."""
    kinds = set(map(type, listed)) - {type(None)}
    if kinds <= {str}:
        return pl.Series(listed, dtype=pl.String)
    if kinds == {int} and as_ids(filter(None, listed)).dtype != object:
        return pl.Series(listed, dtype=pl.Int64)
    return pl.Series(listed, dtype=pl.Float64 if kinds == {float} else pl.Object)
