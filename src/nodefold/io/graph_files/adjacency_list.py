"""Lines of a node and its neighbours: adjacency lists, and Cytoscape's SIF."""

from dataclasses import replace

import numpy as np
import polars as pl

from nodefold.data.nodes import Nodes
from nodefold.data.schema import Schema
from nodefold.errors import InputError, asking
from nodefold.io.checks.numberings import seem_numbered_separately
from nodefold.io.checks.review import numbered_separately
from nodefold.io.edges import Edges, two_sided
from nodefold.io.infer import names
from nodefold.io.infer.columns import UNNAMED_SIDES
from nodefold.io.infer.layout import find_dialect
from nodefold.io.numbering import number
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source
from nodefold.io.tables.delimited import ragged_rows
from nodefold.io.tables.footprint import require_room_for_ragged_lines
from nodefold.io.tables.table import file_ids


def read(source: Source, options: ReadOptions) -> Edges:
    """Read the edges. A line that has only a node adds that node."""
    is_sif = source.format.key == "sif"
    if is_sif and options.delimiter is None:  # One tab makes spaces a part of names.
        options = replace(options, delimiter="tab" if b"\t" in source.data else "space")
    dialect = find_dialect(next(source.blocks()), source, options)
    dialect = replace(dialect, syntax=dialect.syntax if dialect.syntax == "tuples" else None, attribute=None)
    require_room_for_ragged_lines(source.data, source.path, dialect.separator)
    rows = ragged_rows(source, dialect)
    first = rows["cells"][0].to_list() if rows.height else []
    is_named = (
        names.is_header(first or [""]) and all(len(cell) > 1 for cell in first) and len(first) == 2 + is_sif
    )
    rows = rows[int(is_named if options.header is None else options.header) :]
    if not rows.height:
        raise InputError(f"{source.path} has no rows.")
    cells = pl.col("cells")
    if is_sif:
        _refuse(rows, cells.list.len() == 2, source, "a SIF line is a node, a relation and other nodes")
    elif dialect.syntax is None:
        has_weights = cells.list.join(" ").str.contains(r"[{}]|(?:^| )(?:\d+[:,]|[(\[][^)\]]*$)")
        _refuse(rows, has_weights, source, "an adjacency list holds only ids")
    neighbours = rows["cells"].list.slice(2 if is_sif else 1)
    counts = neighbours.list.len()
    heads, tails = file_ids(rows["cells"].list.first(), neighbours.filter(counts > 0).explode())
    edges = _edges(heads, tails, counts, options)
    edges.schema = Schema(dialect=dialect)
    if not is_sif and options.bipartite is None and len(edges.sources):
        # A list of one kind of node usually has a line for each, so neighbours beyond its lines are a sign.
        is_beyond = edges.targets.max() >= rows.height
        if seem_numbered_separately(edges, signs=2 * is_beyond):
            raise numbered_separately(source.path)
    return edges


def _edges(heads: pl.Series, tails: pl.Series, counts: pl.Series, options: ReadOptions) -> Edges:
    if options.bipartite and len(tails):
        (first, (sources,)), (second, (targets,)) = number(heads), number(tails)
        nodes = two_sided(UNNAMED_SIDES, first, second)
        return Edges(nodes, np.repeat(sources, counts.to_numpy()), targets + len(first), sides=UNNAMED_SIDES)
    ids, (rows,) = number(pl.concat([heads, tails]))
    return Edges(Nodes.of(ids), np.repeat(rows[: len(heads)], counts.to_numpy()), rows[len(heads) :])


def _refuse(rows: pl.DataFrame, is_bad: pl.Expr, source: Source, rule: str) -> None:
    if len(lines := rows.filter(is_bad)["line"]):
        raise asking(
            f"{source.path}, line {lines[0]}: {rule}.",
            [{"format": "edgelist"}],
            "format",
            "Or mend the line.",
        )
