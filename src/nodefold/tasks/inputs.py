"""What the tasks accept: vectors, lists of nodes, sides and names."""

import os
from collections.abc import Mapping
from itertools import repeat
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.ids import as_ids, find_rows, pair_up, printed, printed_forms, selected, split_pairs
from nodefold.errors import InputError
from nodefold.io import read_labels, read_nodes
from nodefold.runtime import log

_LISTED = 20


class Names:
    """What nodes are called. A node may have several names, as in a table of aliases: the first is shown."""

    def __init__(self, ids: np.ndarray, names: Any) -> None:
        """`names` is a mapping, a pair of arrays (nodes, names), or a table's path."""
        if isinstance(names, str | os.PathLike):
            names = read_labels(names, multi_label=False)
        elif isinstance(names, Mapping):
            names = list(names), list(names.values())
        if not isinstance(names, tuple) or len(names) != 2 or not 0 < len(names[0]) == len(names[1]):
            raise InputError("--names needs nodes with their names: a mapping, or a table of two columns.")
        rows = shared_rows(ids, as_ids(names[0]), "The nodes and --names", "names").tolist()
        self._entries = [
            (row, str(name))
            for row, name in zip(rows, names[1], strict=True)
            if row >= 0 and name is not None
        ]
        first = dict(reversed(self._entries))
        self.shown = [first.get(row) for row in range(len(ids))]

    def bearers(self, wanted: np.ndarray) -> list[list[int]]:
        """Return the rows that each name could mean. A node's first name outranks another's later one."""
        forms = printed_forms(wanted)
        found: dict[str, set[int]] = {form: set() for form in forms}
        for row, name in self._entries:
            if name in found:
                found[name].add(row)
        return [
            sorted([row for row in found[form] if self.shown[row] == form] or found[form]) for form in forms
        ]


def display_names(ids: np.ndarray, names: Any) -> list[str | None] | None:
    """Return each node's first name, if there are `names`."""
    return None if names is None else Names(ids, names).shown


def match_rows(ids: np.ndarray, wanted: np.ndarray, names: Names | None) -> tuple[np.ndarray, list[str]]:
    """Return the row of each id, or else name, or −1; and a sentence for each name that several nodes have."""
    rows, doubts = find_rows(ids, wanted), []
    if names is not None and len(places := np.flatnonzero(rows < 0)):
        for place, bearers in zip(places, names.bearers(wanted[places]), strict=True):
            if len(bearers) == 1:
                rows[place] = bearers[0]
            elif bearers:
                doubts.append(
                    f"{printed(wanted[place])!r} names several nodes. Give an id: {listing(ids[bearers])}."
                )
    return rows, doubts


def listed_rows(
    embedding: Embedding, nodes: Any, flag: str, names: Names | None = None, side: str | None = None
) -> tuple[np.ndarray, list[Any]]:
    """Return the ascending rows of a list of nodes, or of a file of them, and the entries that have no vector.

    An id that does not say its side is taken to be on `side`.
    """
    wanted = read_nodes(nodes) if isinstance(nodes, str | os.PathLike) else selected(embedding.ids, nodes)
    if not len(wanted):
        raise InputError(f"--{flag} lists no nodes.")
    rows, doubts = match_rows(embedding.ids, wanted, names)
    if side is not None and (rows < 0).any():
        on_side = find_rows(embedding.ids, pair_up(repeat(side), wanted))
        rows = np.where(on_side >= 0, on_side, rows)
    for doubt in doubts[:_LISTED]:
        log.warning(doubt)
    usable = (rows >= 0) & embedding.vectors[rows].any(axis=1)
    if not usable.any():
        raise InputError(
            f"No node of --{flag} has a non-zero vector. It has ids like {printed(wanted[0])}, "
            f"and the vectors like {printed(embedding.ids[0])}.{side_hint(embedding.ids, wanted, flag)}"
        )
    if len(unmatched := wanted[~usable]):
        log.warning(f"Of the {len(wanted):,} nodes of --{flag}, {without_vectors(unmatched)}")
    return np.unique(rows[usable]), unmatched.tolist()


def without_vectors(ids: np.ndarray) -> str:
    """Return the end of a notice that counts some ids and lists the first."""
    return f"{len(ids):,} {'has' if len(ids) == 1 else 'have'} no vector: {listing(ids)}."


def listing(ids: np.ndarray) -> str:
    more = f" and {len(ids) - _LISTED:,} more" if len(ids) > _LISTED else ""
    return ", ".join(printed_forms(ids[:_LISTED])) + more


def shared_rows(ids: np.ndarray, others: np.ndarray, subjects: str, flag: str | None = None) -> np.ndarray:
    """Return the row in `ids` of each of `others`, or −1. Having none in common is an error."""
    rows = find_rows(ids, others)
    if (rows < 0).all():
        raise InputError(
            f"{subjects} share no id. One has ids like {printed(ids[0])}, the other like {printed(others[0])}."
            + side_hint(ids, others, flag)
        )
    return rows


def chosen_rows(
    embedding: Embedding, nodes: Any, side: str | None, flag: str, names: Names | None = None
) -> tuple[np.ndarray, list[Any]]:
    """As `listed_rows`, of all nodes if none are listed, and only of one `side` if that is given."""
    allowed = np.ones(len(embedding), bool) if side is None else _on_side(embedding.ids, side)
    if nodes is None:
        return np.flatnonzero(allowed), []
    rows, unmatched = listed_rows(embedding, nodes, flag, names, side)
    if not allowed[rows].any():
        raise InputError(f"No node of --{flag} is on the side {side!r}.")
    return rows[allowed[rows]], unmatched


def _on_side(ids: np.ndarray, side: str) -> np.ndarray:
    """Return a mask of the nodes of one side."""
    if not (sides := _sides(ids)):
        raise InputError("--side needs the nodes of a bipartite graph, and these are all of one kind.")
    if side not in sides:
        raise InputError(f"--side is {' or '.join(dict.fromkeys(sides))}, not {side!r}.")
    return np.array(sides, dtype=object) == side


def _sides(ids: np.ndarray) -> list[str]:
    """Return each node's side, if they have any. A word2vec file has it only as the start of `user:7`."""
    if pairs := split_pairs(ids):
        return pairs[0]
    if not all(isinstance(node, str) and ":" in node for node in ids):
        return []
    sides = [node.partition(":")[0] for node in ids]
    return sides if len(set(sides)) == 2 else []


def side_hint(ids: np.ndarray, unmatched: np.ndarray, flag: str | None = None) -> str:
    """Return the way out, if ids failed to match because only one source gives their sides."""
    if bool(_sides(ids)) == bool(_sides(unmatched)):
        return ""
    by_flag = f"by --{flag}-side" if flag and _sides(ids) else "for edges by --bipartite"
    return f" Give each id its side: as in user:7, in a `side` column beside `id`, or {by_flag}."
