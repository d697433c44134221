"""From a table's rows to `Edges`: infer the schema, collect the batches, and review the result."""

from dataclasses import replace

import numpy as np
import polars as pl

from nodefold.data.graph import Graph
from nodefold.data.schema import Schema
from nodefold.errors import counted
from nodefold.io.building import build_graph
from nodefold.io.checks.advice import tried_advice
from nodefold.io.checks.review import refuse_turned_edges, review
from nodefold.io.edges import Edges
from nodefold.io.infer.columns import infer, konect
from nodefold.io.numbering import number_ends
from nodefold.io.options import ReadOptions
from nodefold.io.sources import require_room_to_read
from nodefold.io.tables.adjacency_table import from_matrix_table
from nodefold.io.tables.batches import edge_batches
from nodefold.io.tables.delimited import WidthError
from nodefold.io.tables.footprint import edge_bytes
from nodefold.io.tables.table import Rows, Table, stacked

_PLAIN_WIDTH = 4  # Two ends, a weight and a time. A wider table may have another pair that could be the ends.
_SPREAD_ROWS = 20_000


def from_table(table: Table, options: ReadOptions) -> Edges:
    """Return the edges of a table that is in memory."""

    def attempt(tried: ReadOptions) -> Graph:
        return build_graph(edges_in(first_rows(Rows.of(table)), tried), tried)

    with tried_advice(options, attempt):
        return edges_in(Rows.of(table), options)


def edges_in(rows: Rows, options: ReadOptions) -> Edges:
    """Return a table's edges: one per row, unless it is an adjacency matrix."""
    schema = infer(rows.sample, options)
    if schema.format == "matrix":
        edges = from_matrix_table(rows.table(), options)
        edges.schema = schema
        return edges
    ends, weights, spread = _collect(rows, schema)
    if rows.count not in (None, ends.height) and not rows.is_cut:
        problem = f"{ends.path}: the first line is shorter than the others, and does not count them."
        raise WidthError(problem, f"It gives {rows.count:,}, but {ends.height:,} rows follow.")
    if schema.sides and ends.is_typed:  # Each side keeps its own type.
        (sources,), (targets,) = ends.ids(0), ends.ids(1)
    else:
        sources, targets = ends.ids(0, 1)
    edges = number_ends(sources, targets, schema.sides)
    edges.weights, edges.directed, edges.schema = weights, bool(schema.directed), schema
    edges.locate = ends.locate
    edges.notes = [f"{counted(count, what)} skipped" for what, count in ends.skipped.items() if count]
    if len(schema.columns) > _PLAIN_WIDTH:
        edges.notes.append(f"ends from {' and '.join(map(spread.title, schema.ends))}")
    if (weight := schema.position("weight")) is not None:
        edges.weights_from = spread.title(weight)
    review(rows, spread, schema, edges, options)
    if options.bipartite and options.was_typed("bipartite") and konect(rows.sample)[0] != "bip":
        refuse_turned_edges(edges, ends.path)
    return edges


def first_rows(rows: Rows) -> Rows:
    """Return a table's start, on which options can be tried."""
    limit = max(_SPREAD_ROWS, len(rows.sample.columns) + 2)
    is_cut = not rows.is_whole or rows.sample.height > limit
    return replace(Rows.of(rows.sample.take(slice(limit))), is_cut=is_cut, count=rows.count)


def _collect(rows: Rows, schema: Schema) -> tuple[Table, np.ndarray | None, Table]:
    """Return the two columns of ends, the weights, and evenly spaced whole rows."""
    ends: list[Table] = []
    weights = []
    spread: list[Table] = []
    count, step = 0, 1
    for batch in edge_batches(rows, schema):
        table = batch.table
        count += table.height
        cells, numbering = edge_bytes(batch.sources, batch.targets, batch.weights is not None)
        expected = max(rows.expected, count)
        require_room_to_read(cells * (expected - count) + numbering * expected, table.path)
        ends.append(replace(table, columns=[batch.sources, batch.targets], header=None))
        weights += [] if batch.weights is None else [batch.weights]
        while expected > step * _SPREAD_ROWS:
            spread, step = [each.take(slice(None, None, 2)) for each in spread], 2 * step
        spread.append(
            table if step == 1 else _copied(table.take(slice((table.height - count) % step, None, step)))
        )
    return stacked(ends), np.concatenate(weights) if weights else None, stacked(spread)


def _copied(table: Table) -> Table:
    """Copy a few rows' text, which would otherwise keep their whole batch in memory."""
    columns = [cells.str.slice(0) + "" if cells.dtype == pl.String else cells for cells in table.columns]
    return replace(table, columns=columns)
