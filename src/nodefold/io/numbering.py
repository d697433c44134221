"""From the ids at the ends of edges to row numbers."""

from typing import Any

import numpy as np

from nodefold.ids import as_ids
from nodefold.io.edges import Edges, two_sided_ids


def number_ends(sources: Any, targets: Any, sides: tuple[str, str] | None = None) -> Edges:
    """Return the edges between two columns of ids: arrays from `as_ids`, or Polars series of one type."""
    if sides is None:
        ids, (source_rows, target_rows) = number(sources, targets)
        return Edges(ids, source_rows, target_rows)
    (first, (source_rows,)), (second, (target_rows,)) = number(sources), number(targets)
    return Edges(two_sided_ids(sides, first, second), source_rows, target_rows + len(first), sides=sides)


def number(*columns: Any) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the distinct ids, and each column as rows of them.

    Integers and text are sorted, so the order of the edges does not matter. Other ids keep their first order.
    """
    if not isinstance(columns[0], np.ndarray):
        if not columns[0].dtype.is_integer():
            return _number_series(columns)
        columns = tuple(column.to_numpy() for column in columns)
    if len(columns[0]) and all(column.dtype == np.int64 for column in columns):
        return _number_integers(columns)
    return _number_objects([column.tolist() for column in columns])


def _number_integers(columns: tuple[np.ndarray, ...]) -> tuple[np.ndarray, list[np.ndarray]]:
    low, high = min(int(column.min()) for column in columns), max(int(column.max()) for column in columns)
    if low < 0 or high > 8 * len(columns[0]) + 2**16:  # Too sparse for a table with a slot per integer.
        import polars as pl

        return _number_series(tuple(pl.Series(column) for column in columns))
    present = np.zeros(high + 1, bool)
    for column in columns:
        present[column] = True
    ids = np.flatnonzero(present)
    if len(ids) == high - low + 1:
        return ids, [np.subtract(column, low, dtype=np.int32, casting="unsafe") for column in columns]
    rows = np.cumsum(present, dtype=np.int32) - 1
    return ids, [rows[column] for column in columns]


def _number_series(columns: tuple[Any, ...]) -> tuple[np.ndarray, list[np.ndarray]]:
    import polars as pl

    ends = pl.concat([column.alias("id") for column in columns]).to_frame().lazy()
    ids = ends.unique().sort("id").collect(engine="streaming")
    numbered = ends.join(ids.lazy().with_row_index("row"), on="id", how="left", maintain_order="left")
    rows = numbered.select(pl.col("row").cast(pl.Int32)).collect(engine="streaming")["row"]
    return ids["id"].to_numpy(writable=True), np.split(rows.to_numpy(writable=True), len(columns))


def _number_objects(columns: list[list[Any]]) -> tuple[np.ndarray, list[np.ndarray]]:
    nodes = list(dict.fromkeys(node for ends in zip(*columns, strict=True) for node in ends))
    if all(isinstance(node, str) for node in nodes):
        nodes.sort()
    row_of = dict(zip(nodes, range(len(nodes)), strict=True))
    return as_ids(nodes), [np.fromiter(map(row_of.get, column), np.int32, len(column)) for column in columns]
