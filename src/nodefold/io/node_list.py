"""Adding to a graph the listed nodes that no edge names."""

import os
import re
from dataclasses import replace
from typing import Any

import numpy as np

from nodefold.data.ids import PLAIN_INTEGER, as_ids, find_rows, is_pair, printed
from nodefold.errors import InputError
from nodefold.io.edges import Edges
from nodefold.io.node_files import read_nodes


def with_listed_nodes(edges: Edges, listed: Any) -> Edges:
    """Return the edges with the new nodes after their own. `listed` is a path, or ids."""
    wanted = _read(listed) if isinstance(listed, str | os.PathLike) else as_ids(listed)
    absent = wanted[find_rows(edges.ids, wanted) < 0].tolist()
    known = edges.ids.tolist()
    if edges.sides:
        kinds = {type(node) for _, node in known}
        absent = [(side, _like(node, kinds)) for side, node in (_pair(node, edges.sides) for node in absent)]
    else:
        kinds = set(map(type, known))
        absent = [_like(node, kinds) for node in absent]
    added = list(dict.fromkeys(absent))
    note = f"{len(added):,} added by the node list"
    return replace(edges, ids=as_ids(known + added), notes=[*edges.notes, note])


def _read(path: Any) -> np.ndarray:
    try:
        return read_nodes(path)
    except InputError as error:  # The flags that it names would go to the graph's file.
        raise InputError(f"{error} For a node list, pass node_list=read_nodes(path, ...).") from None


def _pair(node: Any, sides: tuple[str, str]) -> tuple[str, Any]:
    side, bare = node if is_pair(node) else printed(node).partition(":")[::2]
    if side not in sides:
        raise InputError(
            f"The node list has {node!r}, whose side is unknown. Write {sides[0]}:ID or {sides[1]}:ID, "
            "or use the columns side and id."
        )
    return side, bare


def _like(node: Any, kinds: set[type]) -> Any:
    """Give a new id the type of the graph's, if it prints the same that way."""
    if kinds == {str} and isinstance(node, int):
        return str(node)
    is_integer = isinstance(node, str) and re.fullmatch(PLAIN_INTEGER, node)
    return int(node) if kinds == {int} and is_integer else node
