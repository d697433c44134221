"""Lines of a node and its neighbours: DeepWalk's adjacency lists, and Cytoscape's SIF."""

import polars as pl

from nodefold.data.nodes import Nodes
from nodefold.errors import InputError, option
from nodefold.io.edges import Edges
from nodefold.io.infer.dialect import given_dialect
from nodefold.io.numbering import number
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source
from nodefold.io.tables.cells import ragged_rows
from nodefold.io.tables.table import file_ids


def read(source: Source, options: ReadOptions) -> Edges:
    """Read the edges. A line that has only a node adds that node."""
    is_sif = source.format.key == "sif"
    # In SIF, one tab makes spaces a part of names.
    separator = "\t" if is_sif and b"\t" in source.data else " "
    rows = ragged_rows(source.data, source.path, given_dialect(options, separator))
    if not rows.height:
        raise InputError(f"{source.path} has no rows.")
    cells = pl.col("cells")
    if is_sif:
        _refuse(rows, cells.list.len() == 2, source, "a SIF line is a node, a relation and other nodes")
    else:
        has_weights = cells.list.join(" ").str.contains(r"[{}]|(?:^| )\d+[:,]")
        _refuse(rows, has_weights, source, "an adjacency list holds only ids, with spaces between them")
    neighbours = rows["cells"].list.slice(2 if is_sif else 1)
    counts = neighbours.list.len()
    heads, tails = file_ids(rows["cells"].list.first(), neighbours.filter(counts > 0).explode())
    ids, (nodes,) = number(pl.concat([heads, tails]))
    sources = nodes[: len(heads)].repeat(counts.to_numpy())
    return Edges(Nodes.of(ids), sources, nodes[len(heads) :])


def _refuse(rows: pl.DataFrame, is_bad: pl.Expr, source: Source, rule: str) -> None:
    if len(lines := rows.filter(is_bad)["line"]):
        raise InputError(
            f"{source.path}, line {lines[0]}: {rule}.",
            f"For an edge list, give {option('format', 'edgelist')}.",
            option="format",
        )
