"""Label files and node lists."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from nodefold.errors import InputError
from nodefold.ids import pair_up
from nodefold.io import names
from nodefold.io.files import EDGE_LIST, identify
from nodefold.io.options import ReadOptions
from nodefold.io.text import PathLike, as_utf8, read_bytes

if TYPE_CHECKING:
    from nodefold.io.table import Table


def read_labels(
    path: PathLike, *, node: str | None = None, label: str | None = None, **options: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Return nodes and labels, with an entry for each row. A node with several labels has several rows.

    `node` and `label` choose columns by name or by number from 1. The other keywords are `header`,
    `delimiter`, `comments` and `encoding`. Rows whose label is empty are left out.
    """
    table = _read(path, options | {"source": node, "target": label})
    node_column = _node_column(table, node)
    others = [column for column in range(len(table.columns)) if column not in (node_column, _side(table))]
    others = [column for column in others if table.columns[column].count()]
    named = _named(table, others, lambda name: name.lower() in names.LABELS)
    if label is None and len(named or others) != 1:
        raise InputError(
            f"{table.locate(0)}: {len(named or others)} columns could be the label. "
            "A label file has a node and one label on each line."
        )
    label_column = (named or others)[0] if label is None else table.find(label, "label column")
    labelled = table.columns[label_column].is_not_null()
    nodes = _nodes(table, node_column)[labelled.to_numpy()]
    table.columns[label_column] = table.columns[label_column].drop_nulls()
    return nodes, table.ids(label_column)[0].to_numpy(writable=True)


def read_nodes(path: PathLike, *, node: str | None = None, **options: Any) -> np.ndarray:
    """Return the distinct ids in a list of nodes, in the file's order. Keywords are as for `read_labels`."""
    table = _read(path, options | {"source": node}, is_list=True)
    nodes = _nodes(table, _node_column(table, node))
    distinct = dict.fromkeys(nodes.tolist())
    return np.fromiter(distinct, nodes.dtype, len(distinct))


def _read(path: PathLike, keywords: dict[str, Any], is_list: bool = False) -> "Table":
    from nodefold.io.table import read_table

    options, path = ReadOptions.from_keywords(keywords), os.fspath(path)
    data = read_bytes(path)
    if (found := identify(path, data)) is not EDGE_LIST:
        raise InputError(f"{path} is {found.name}. Save it as a text table with one node per line.")
    return read_table(as_utf8(data, path, options.encoding), path, options, is_list=is_list)


def _named(table: "Table", columns: list[int], fits: Callable[[str], bool]) -> list[int]:
    return [column for column in columns if table.header and fits(table.header[column])]


def _side(table: "Table") -> int | None:
    """Return the `side` column that goes with `id` in the tables of a bipartite graph."""
    columns = _named(table, list(range(len(table.columns))), lambda name: name.lower() == "side")
    return columns[0] if columns and "id" in map(str.lower, table.header or []) else None


def _node_column(table: "Table", chosen: str | None) -> int:
    if chosen is not None:
        return table.find(chosen, "node column")
    columns = [column for column in range(len(table.columns)) if column != _side(table)]
    for fits in (
        lambda name: bool(names.words(name)) and set(names.words(name)) <= names.NODES - {"name"},
        lambda name: (
            name.lower() not in names.LABELS and not (names.is_row_number(name) and len(columns) > 2)
        ),
    ):
        if named := _named(table, columns, fits):
            return named[0]
    return columns[0]


def _nodes(table: "Table", column: int) -> np.ndarray:
    ids, side = table.ids(column)[0].to_numpy(writable=True), _side(table)
    return ids if side is None else pair_up(map(str, table.filled(side)), ids)
