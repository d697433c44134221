"""SHIM: delete this file once nothing imports it. Everything is in `nodefold.data.nodes`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from nodefold.data.nodes import PLAIN_INTEGER, Nodes, as_ids, printed, printed_forms
from nodefold.data.nodes import _is_pair as is_pair  # SHIM

__all__ = ["PLAIN_INTEGER", "as_ids", "is_pair", "printed", "printed_forms"]


def selected(ids: Any, nodes: Iterable[Any]) -> np.ndarray:  # SHIM
    return Nodes.of(ids).selected(nodes).ids


def find_rows(ids: Any, wanted: Iterable[Any]) -> np.ndarray:  # SHIM
    return Nodes.of(ids).find(wanted)


def require_rows(ids: Any, wanted: Iterable[Any]) -> np.ndarray:  # SHIM
    return Nodes.of(ids).require(wanted)


def pair_up(sides: Iterable[str], ids: np.ndarray) -> np.ndarray:  # SHIM
    return np.fromiter(zip(sides, ids.tolist(), strict=False), dtype=object, count=len(ids))


def split_pairs(ids: np.ndarray) -> tuple[list[str], np.ndarray] | None:  # SHIM
    nodes = Nodes.of(ids)
    return (nodes.kind_column(), nodes.keys) if nodes.kind_names else None


class IdIndex:  # SHIM
    def __init__(self, ids: np.ndarray) -> None:
        nodes = Nodes.of(ids)
        self.ids = ids
        self.exact = nodes.find_exact
        self.rows = nodes.find
        self.require = nodes.require
