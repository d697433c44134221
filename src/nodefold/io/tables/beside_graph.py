"""Which columns of a file or a data frame hold a graph's nodes, or its pairs of nodes."""

import os
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nodefold.data.nodes import Nodes
from nodefold.errors import InputError, flag_names, option_name
from nodefold.io.infer import names
from nodefold.io.node_files import read_nodes
from nodefold.io.options import ReadOptions
from nodefold.io.sources import list_parts
from nodefold.io.tables.frames import pandas_table, polars_table
from nodefold.io.tables.joined import Parts
from nodefold.io.tables.node_columns import node_column, node_ids, side_column
from nodefold.io.tables.table import Hints, Table

_OF_A_RANKING = ("node", "neighbour")


class Known(NamedTuple):
    """What a graph tells about the tables that go with it. Callers, which must not import Polars, pass a tuple."""

    nodes: Nodes
    sides: tuple[str, ...]
    rules: dict[str, Any]  # The options that it was read with.

    @property
    def end_names(self) -> list[str]:
        """The names of the two columns that it was read from, if they had any."""
        ends = [str(self.rules[end]) for end in ("source", "target") if end in self.rules]
        return ends if len(ends) == 2 and not any(map(str.isdecimal, ends)) else []

    def has_any(self, keys: list[str]) -> bool:
        forms = [Nodes.of(keys), *(Nodes.of_kinds(side, keys) for side in self.sides)]
        return any((self.nodes.find(each) >= 0).any() for each in forms)


def listed_nodes(source: Any, graph: tuple[Any, ...], side: str | None) -> Nodes:
    """Return the nodes of a table: its column for `side` if it has one, and else what `read_nodes` takes."""
    known = Known(*graph)
    is_path = isinstance(source, str | os.PathLike)
    if is_path and not (known.sides and os.path.isfile(source)):  # A pipe can be read only once.
        return Nodes.of(read_nodes(source))
    if table := _table(source, known):
        by_side = _columns_of_sides(table, known)
        column = by_side[side] if side in by_side else node_column(table, None)
        if not is_path or column in by_side.values():
            return _nodes(table, column, by_side)
    return Nodes.of(read_nodes(source))


def listed_pairs(source: Any, graph: tuple[Any, ...], argument: str, or_nodes: bool) -> list[Nodes] | None:
    """Return the two ends of a table's pairs, or one list if `or_nodes` and the table is one of nodes.

    A graph's file that is no table gives None.
    """
    known = Known(*graph)
    if not (table := _table(source, known)):
        return None
    by_side = _columns_of_sides(table, known)
    header = table.header or []
    columns = [
        column
        for column in range(len(table.columns))
        if column != side_column(table)
        and not (header and names.is_row_number(header[column]) and table.counts_rows(column))
    ] or [0]
    is_one_line = not header and not table.is_typed and len(table.columns[0]) == 1
    if or_nodes and (len(columns) == 1 or (is_one_line and len(columns) > 2)):
        return [Nodes.joined(*(_nodes(table, column, by_side) for column in columns))]
    is_session_ranking = "neighbour" in header and "rank" in header and "node" not in header
    if or_nodes and is_session_ranking:
        return [_nodes(table, header.index("neighbour"), by_side)]
    ends = _ends(table, known, by_side)
    if not ends and not or_nodes and len(columns) == 2:
        # A column that is named for one side decides the order.
        is_swapped = any(columns[1 - known.sides.index(side)] == column for side, column in by_side.items())
        ends = columns[::-1] if is_swapped else columns
    if not ends or (or_nodes and is_one_line):
        first, second = known.end_names or known.sides or ("source", "target")
        remedy = f"For pairs, name their columns {first} and {second}."
        if or_nodes:
            choice = "pass one column" if flag_names() is None else f"give --{argument}-column"
            remedy += f" For nodes, put one on each line, or {choice}."
        problem = f"{table.path}: cannot tell which columns {option_name(argument)} means."
        raise InputError(problem, remedy, argument)
    return [_nodes(table, column, by_side) for column in ends]


def _table(source: Any, known: Known) -> Table | None:
    """Read a frame or a file. A first row that is in doubt is data, unless it has the graph's column names."""
    if not isinstance(source, str | os.PathLike):
        if hasattr(source, "iloc"):
            return pandas_table(source)
        return polars_table(source if isinstance(source, pl.LazyFrame) else pl.DataFrame(source))
    options = ReadOptions(encoding=known.rules.get("encoding"))
    parts = Parts(list_parts(source), options)
    if len(parts.paths) == 1 and not parts.first.format.is_table:
        return None

    def read_with(header: bool | None, is_list: bool) -> Table:
        return parts.table(replace(options, header=header), Hints(is_list))

    def read(is_list: bool) -> Table:
        try:
            table = read_with(None, is_list)
        except InputError as error:
            if error.option != "header":
                raise
            table = read_with(False, is_list)
        first_row = {table.text(column, 1)[0] for column in range(len(table.columns))}
        return read_with(True, is_list) if not table.header and first_row & set(known.end_names) else table

    table = read(is_list=True)
    return read(is_list=False) if _is_split_by_spaces(table, known) else table


def _is_split_by_spaces(table: Table, known: Known) -> bool:
    """Tell lines like `TP53 MDM2`, which start with a node, from a list of ids or names that hold spaces."""
    lines = table.text(0, 1000).drop_nulls().to_list()
    if len(table.columns) > 1 or not all(len(line.split()) > 1 for line in lines):
        return False
    return not known.has_any(lines) and known.has_any([line.split()[0] for line in lines])


def _columns_named(table: Table, wanted: Any) -> list[int]:
    """Return the columns of some names, in any case, if the table has them all."""
    header = [name.lower() for name in table.header or []]
    wanted = [name.lower() for name in wanted]
    return list(map(header.index, wanted)) if set(wanted) <= set(header) else []


def _columns_of_sides(table: Table, known: Known) -> dict[str, int]:
    """Return the column of each side that has one: named as in the graph, or like `item_id` for `item`."""
    stems = [names.stem(name) for name in table.header or []]
    found = {}
    for side, name in zip(known.sides, known.end_names or known.sides, strict=False):
        if columns := _columns_named(table, [name]) or [at for at, stem in enumerate(stems) if stem == side]:
            found[side] = columns[0]
    return found


def _ends(table: Table, known: Known, by_side: dict[str, int]) -> list[int]:
    """Return the two columns that are plainly an edge's ends, or none."""
    if not table.header:
        places = [str(known.rules.get(end)) for end in ("source", "target")]
        if all(place.isdecimal() and int(place) <= len(table.columns) for place in places):
            return [int(place) - 1 for place in places]
        return [0, 1] if len(table.columns) > 1 else []
    if len(by_side) == 2:
        return list(by_side.values())
    if ends := _columns_named(table, known.end_names) or _columns_named(table, _OF_A_RANKING):
        return ends
    ends = list(names.named_ends(table.header) or ())
    # A table like `item,category` or `gene,disease` may only describe its first column's nodes.
    are_two_kinds = ends and names.same_kind(*(table.header[end] for end in ends)) is False
    return [] if are_two_kinds and (by_side or not known.sides) else ends


def _nodes(table: Table, column: int, by_side: dict[str, int]) -> Nodes:
    """Return a column's nodes, with their side if the column's name or a column beside it gives one."""
    name = table.header[column].lower() if table.header else ""
    if name == "neighbour":  # `node_ids` would give it the side of `node`.
        keys: np.ndarray = table.ids(column)[0].to_numpy(writable=True)
        beside = _columns_named(table, ["neighbour_side"])
        return Nodes.of_kinds(table.text(beside[0]).to_list(), keys) if beside else Nodes.of(keys)
    nodes = Nodes.of(node_ids(table, column))
    for side, own in by_side.items():
        # A cell like `item:7` has its side already.
        if own == column and not nodes.kind_names and not str(nodes.id_at(0)).startswith(f"{side}:"):
            return Nodes.of_kinds(side, nodes.keys)
    return nodes
