"""Adding to a graph the listed nodes that no edge names."""

import os
import re
from dataclasses import replace
from typing import Any

from nodefold.data.nodes import PLAIN_INTEGER, Nodes, kind_and_key
from nodefold.errors import InputError
from nodefold.io.edges import Edges
from nodefold.io.node_files import read_nodes


def with_listed_nodes(edges: Edges, listed: Any) -> Edges:
    """Return the edges with the new nodes after their own. `listed` is a path, or ids."""
    wanted = Nodes.of(_read(listed) if isinstance(listed, str | os.PathLike) else listed)
    absent = wanted.take(edges.nodes.find(wanted) < 0).ids.tolist()
    types = edges.nodes.key_types
    if edges.sides:
        absent = [
            (side, _like(key, types)) for side, key in (_with_side(node, edges.sides) for node in absent)
        ]
    elif not edges.nodes.kind_names:
        absent = [_like(node, types) for node in absent]
    added = Nodes.of(dict.fromkeys(absent))
    note = f"{len(added):,} added by the node list"
    return replace(edges, nodes=Nodes.joined(edges.nodes, added), notes=[*edges.notes, note])


def _read(path: Any) -> Any:
    try:
        return read_nodes(path)
    except InputError as error:  # The options that it names would go to the graph's file.
        remedy = f"{error.remedy} For a node list, pass node_list=read_nodes(path, ...).".strip()
        raise InputError(error.problem, remedy, option="node_list") from None


def _with_side(node: Any, sides: tuple[str, str]) -> tuple[str, Any]:
    side, key = kind_and_key(node)
    if side not in sides:
        raise InputError(
            f"The node list has {node!r}, whose side is unknown.",
            f"Write {sides[0]}:ID or {sides[1]}:ID, or use the columns side and id.",
        )
    return side, key


def _like(node: Any, types: set[type]) -> Any:
    """Give a new id the type of the graph's, if it prints the same that way."""
    if types == {str} and isinstance(node, int):
        return str(node)
    is_integer = isinstance(node, str) and re.fullmatch(PLAIN_INTEGER, node)
    return int(node) if types == {int} and is_integer else node
