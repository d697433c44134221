"""Which column of a table holds nodes."""

from collections.abc import Callable

import numpy as np
import polars as pl

from nodefold.data.nodes import Nodes
from nodefold.io.infer import names
from nodefold.io.inputs import Paths
from nodefold.io.options import ReadOptions
from nodefold.io.sources import list_parts
from nodefold.io.tables.footprint import require_room_for_ids
from nodefold.io.tables.joined import Parts
from nodefold.io.tables.table import Hints, Table, id_array


def nodes_in(path: Paths, options: ReadOptions) -> np.ndarray:
    parts = Parts(list_parts(path), options)
    form = parts.first.format
    table = parts.table(options.only((*form.takes, "format", "source"), form.name), Hints(is_list=True))
    require_room_for_ids(table.columns[:2], table.path)
    if options.source is not None:
        nodes = node_ids(table, node_column(table, options.source))
    elif not table.header and len(table.columns[0]) == 1 and not table.is_typed:  # All typed on one line.
        cells = pl.concat([table.text(column) for column in range(len(table.columns))])
        nodes = id_array(*table.unescaped(cells.drop_nulls()))
    else:
        nodes = node_ids(table, 1 if _is_list_with_index(table) else node_column(table, None))
    distinct = dict.fromkeys(nodes.tolist())
    return np.fromiter(distinct, nodes.dtype, len(distinct))


def _is_list_with_index(table: Table) -> bool:
    """Tell whether pandas or R saved one column of ids after its row numbers."""
    if not table.header or len(table.header) != 2 or not names.is_row_number(table.header[0]):
        return False
    is_nameless = table.header[1] in ("0", "x", "V1")
    are_distinct_names = not table.is_numeric(1) and table.text(1).is_unique().all()
    return names.is_kind(table.header[1]) or (table.counts_rows(0) and (is_nameless or are_distinct_names))


def named(table: Table, columns: list[int], fits: Callable[[str], bool]) -> list[int]:
    return [column for column in columns if table.header and fits(table.header[column])]


def side_column(table: Table) -> int | None:
    """Return the `side` column that goes with `id` or `node` in the tables of a bipartite graph."""
    columns = named(table, list(range(len(table.columns))), lambda name: name.lower() == "side")
    has_nodes = {"id", "node"}.intersection(map(str.lower, table.header or []))
    return columns[0] if columns and has_nodes else None


def node_column(table: Table, chosen: str | int | None) -> int:
    if chosen is not None:
        return table.find(chosen, "node")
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
    keys = table.ids(column)[0].to_numpy(writable=True)
    if (side := side_column(table)) is None:
        return keys
    return Nodes.of_kinds(list(map(str, *table.unescaped(table.filled(side)))), keys).ids
