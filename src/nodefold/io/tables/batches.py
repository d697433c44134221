"""A table's edges, a batch at a time, by its schema. Nothing here guesses, and no batch is kept."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from nodefold.data.schema import Schema
from nodefold.errors import asking
from nodefold.io.infer.columns import DIRECTIONS
from nodefold.io.tables.numbers import read_weights
from nodefold.io.tables.table import Rows, Table


class EdgeBatch(NamedTuple):
    """Some rows of a table as edges.

    Attributes
    ----------
    sources, targets : Series
        The ends as written. A batch's are integers if they print back the same, so one batch may have integers
        where another has text; the graph's ids are then text. `Table.ids` settles that once they are stacked.
    weights : ndarray of float64, or None
    table : Table
        The rows with all their columns, and where in the input each is.
    """

    sources: pl.Series
    targets: pl.Series
    weights: np.ndarray | None
    table: Table


def edge_batches(rows: Rows, schema: Schema) -> Iterator[EdgeBatch]:
    """Yield the edges in order. A row that does not fit the schema is an error that names its line."""
    weight, direction = schema.position("weight"), schema.position("direction")
    for table in rows.batches(_types(schema)):
        if not table.height:
            continue
        if direction is not None:
            _check_direction(table, direction, schema)
        sources, targets = (table.id_cells(end, schema.columns[end].type == "number") for end in schema.ends)
        default = 1 if schema.format == "ncol" else None
        weights = None if weight is None else read_weights(table, weight, schema.decimal_comma, default)
        yield EdgeBatch(sources, targets, weights, table)


def _types(schema: Schema) -> list[pl.DataType]:
    """Return the types to parse. A float forgets its spelling, which matters where a point may group thousands."""
    has_points = not schema.decimal_comma and not (schema.dialect and schema.dialect.separator == ";")
    return [
        pl.Float64()
        if column.role == "weight" and has_points
        else pl.Int64()
        if column.type == "integer"
        else pl.String()
        for column in schema.columns
    ]


def _check_direction(table: Table, column: int, schema: Schema) -> None:
    words = table.text(column).drop_nulls().unique(maintain_order=True)
    if odd := [word for word in words if DIRECTIONS.get(word.lower()) != schema.directed]:
        found = "both directed and undirected edges" if odd[0].lower() in DIRECTIONS else f"{odd[0]!r}"
        problem = f"{table.path}: {table.title(column)} has {found}, so the graph's direction is in doubt."
        raise asking(problem, [{"directed": True}, {"undirected": True}], "directed")
