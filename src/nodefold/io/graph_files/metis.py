"""METIS graphs: a line of sizes, then a line for each node, which lists its neighbours. Nodes count from 1."""

import re

import numpy as np
import polars as pl

from nodefold.data.nodes import Nodes
from nodefold.data.schema import Dialect
from nodefold.errors import InputError
from nodefold.io.edges import Edges, list_both_ways, require_nodes
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source
from nodefold.io.tables.delimited import ragged_rows
from nodefold.io.tables.footprint import require_room_for_ragged_lines


def read(source: Source, options: ReadOptions) -> Edges:
    path = source.path
    require_room_for_ragged_lines(source.data, path, " ")
    rows = ragged_rows(source, Dialect(" ", loose=True))
    sizes = re.fullmatch(
        r"(\d+) (\d+)(?: ([01]{1,3})(?: (\d+))?)?", " ".join(rows["cells"][0]) if rows.height else ""
    )
    if not sizes:
        raise InputError(f"{path} does not start with the numbers of nodes and edges, as METIS files do.")
    require_nodes(count := int(sizes[1]), path)
    has_sizes, has_node_weights, has_weights = (digit == "1" for digit in (sizes[3] or "").zfill(3))
    lists = rows["cells"][1:].list.slice(has_sizes + has_node_weights * int(sizes[4] or 1))
    lengths = lists.list.len().to_numpy()
    lines = np.repeat(rows["line"][1:].to_numpy(), lengths)
    cells = lists.filter(lengths > 0).explode().cast(pl.Float64, strict=False).to_numpy()
    step = 1 + has_weights
    if len(odd := np.flatnonzero(lengths % step)):
        raise InputError(f"{path}, line {rows['line'][int(odd[0]) + 1]}: a neighbour lacks its weight.")
    lines, targets = lines[::step], cells[::step] - 1
    sources = _nodes_of_lines(source.data, lines, rows["line"][0])
    if len(
        bad := np.flatnonzero(~((targets >= 0) & (targets < count) & (targets % 1 == 0) & (sources < count)))
    ):
        raise InputError(f"{path}, line {lines[bad[0]]}: the nodes must be numbered from 1 to {count:,}.")
    once = sources <= targets
    is_mirrored = np.array_equal(
        np.sort(sources * count + targets.astype(int)), np.sort(targets.astype(int) * count + sources)
    )
    if not source.is_sample and (once.sum() != int(sizes[2]) or not is_mirrored):
        raise InputError(
            f"{path} promises {int(sizes[2]):,} edges, each listed from both ends, but they are not."
        )
    lines = lines[once]
    edges = Edges(Nodes(np.arange(1, count + 1)), sources[once], targets[once].astype(np.int32))
    edges.weights = cells[1::2][once] if has_weights else None
    edges.weights_from, edges.locate = "the lines' values", lambda edge: f"{path}, line {lines[edge]}"
    return list_both_ways(edges) if options.directed else edges


def _nodes_of_lines(text: bytes, lines: np.ndarray, first: int) -> np.ndarray:
    """Return the row of each line's node. A blank line is a node without edges, but a comment is no node."""
    is_comment = pl.Series([text.decode()]).str.split("\n").explode().str.contains(r"^\s*[%#]").to_numpy()
    numbers = np.cumsum(~is_comment)
    return numbers[lines - 1] - numbers[first - 1] - 1
