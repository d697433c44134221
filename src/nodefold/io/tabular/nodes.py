"""Which column of a table holds nodes."""

from collections.abc import Callable

import numpy as np

from nodefold.ids import pair_up
from nodefold.io import names
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Paths, list_parts, read_source
from nodefold.io.tabular.delimited import Hints
from nodefold.io.tabular.joined import read_parts, table_of
from nodefold.io.tabular.table import Table


def nodes_in(path: Paths, options: ReadOptions) -> np.ndarray:
    if len(parts := list_parts(path)) > 1:
        table = read_parts(parts, options, is_list=True)
    else:
        table = table_of(read_source(parts[0]), options, Hints(is_list=True))
    nodes = node_ids(table, node_column(table, options.source))
    distinct = dict.fromkeys(nodes.tolist())
    return np.fromiter(distinct, nodes.dtype, len(distinct))


def named(table: Table, columns: list[int], fits: Callable[[str], bool]) -> list[int]:
    return [column for column in columns if table.header and fits(table.header[column])]


def side_column(table: Table) -> int | None:
    """Return the `side` column that goes with `id` in the tables of a bipartite graph."""
    columns = named(table, list(range(len(table.columns))), lambda name: name.lower() == "side")
    return columns[0] if columns and "id" in map(str.lower, table.header or []) else None


def node_column(table: Table, chosen: str | None) -> int:
    if chosen is not None:
        return table.find(chosen, "--node-column")
    columns = [column for column in range(len(table.columns)) if column != side_column(table)]
    for fits in (
        lambda name: bool(names.words(name)) and set(names.words(name)) <= names.NODES - {"name"},
        lambda name: (
            name.lower() not in names.LABELS and not (names.is_row_number(name) and len(columns) > 2)
        ),
    ):
        if found := named(table, columns, fits):
            return found[0]
    return columns[0]


def node_ids(table: Table, column: int) -> np.ndarray:
    ids, side = table.ids(column)[0].to_numpy(writable=True), side_column(table)
    return ids if side is None else pair_up(map(str, table.filled(side)), ids)
