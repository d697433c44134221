"""What the tasks accept: vectors, lists of nodes, sides and names."""

import os
from collections.abc import Mapping
from itertools import repeat
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.ids import as_ids, find_rows, pair_up, printed, printed_forms, selected, split_pairs
from nodefold.errors import InputError, flag_names, option, option_name
from nodefold.io import read_labels, read_nodes
from nodefold.runtime import log

_LISTED = 20


class Names:
    """The nodes' display names. A node may have several names, as in a table of aliases: the first is shown."""

    def __init__(self, ids: np.ndarray, names: Any) -> None:
        """`names` is a mapping, a pair of arrays (nodes, names), or a table's path."""
        if isinstance(names, str | os.PathLike):
            names = read_labels(names, multi_label=False)
        elif isinstance(names, Mapping):
            names = list(names), list(names.values())
        if not isinstance(names, tuple) or len(names) != 2 or not 0 < len(names[0]) == len(names[1]):
            raise InputError(
                f"{option_name('names')} needs nodes with their names.",
                "Give a mapping, or a table of two columns.",
                "names",
            )
        rows = shared_rows(ids, as_ids(names[0]), f"The nodes and {option('names')}", "names").tolist()
        self._entries = [
            (row, str(name))
            for row, name in zip(rows, names[1], strict=True)
            if row >= 0 and name is not None
        ]
        first = dict(reversed(self._entries))
        self.shown = [first.get(row) for row in range(len(ids))]

    def rows_named(self, wanted: np.ndarray) -> list[list[int]]:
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
    """Return the row of each id or name, or −1, and a sentence for each name that several nodes share."""
    rows = find_rows(ids, wanted)
    ambiguities = []
    if names is not None and len(places := np.flatnonzero(rows < 0)):
        for place, named in zip(places, names.rows_named(wanted[places]), strict=True):
            if len(named) == 1:
                rows[place] = named[0]
            elif named:
                ambiguities.append(
                    f"{printed(wanted[place])!r} names several nodes. Give an id: {listing(ids[named])}."
                )
    return rows, ambiguities


def listed_rows(
    embedding: Embedding, nodes: Any, argument: str, names: Names | None = None, side: str | None = None
) -> tuple[np.ndarray, list[Any]]:
    """Return the ascending rows of a list of nodes, or of a file of them, and the entries that have no vector.

    `argument` names the list in messages. An id that does not say its side is taken to be on `side`.
    """
    wanted = read_nodes(nodes) if isinstance(nodes, str | os.PathLike) else selected(embedding.ids, nodes)
    if not len(wanted):
        raise InputError(f"{option(argument)} lists no nodes.", option=argument)
    rows, ambiguities = match_rows(embedding.ids, wanted, names)
    if side is not None and (rows < 0).any():
        on_side = find_rows(embedding.ids, pair_up(repeat(side), wanted))
        rows = np.where(on_side >= 0, on_side, rows)
    for ambiguity in ambiguities[:_LISTED]:
        log.warning(ambiguity)
    usable = (rows >= 0) & embedding.vectors[rows].any(axis=1)
    if not usable.any():
        raise InputError(
            f"No node of {option(argument)} has a non-zero vector. It has ids like {printed(wanted[0])}, "
            f"and the vectors like {printed(embedding.ids[0])}.",
            side_hint(embedding.ids, wanted, argument),
            argument,
        )
    if len(unmatched := wanted[~usable]):
        log.warning(f"Of the {len(wanted):,} nodes of {option(argument)}, {without_vectors(unmatched)}")
    return np.unique(rows[usable]), unmatched.tolist()


def without_vectors(ids: np.ndarray) -> str:
    """Return the end of a notice that counts some ids and lists the first."""
    return f"{len(ids):,} {'has' if len(ids) == 1 else 'have'} no vector: {listing(ids)}."


def listing(ids: np.ndarray) -> str:
    more = f" and {len(ids) - _LISTED:,} more" if len(ids) > _LISTED else ""
    return ", ".join(printed_forms(ids[:_LISTED])) + more


def shared_rows(
    ids: np.ndarray, others: np.ndarray, subjects: str, argument: str | None = None
) -> np.ndarray:
    """Return the row in `ids` of each of `others`, or −1. Having none in common is an error."""
    rows = find_rows(ids, others)
    if (rows < 0).all():
        raise InputError(
            f"{subjects} share no id. One has ids like {printed(ids[0])}, the other like {printed(others[0])}.",
            side_hint(ids, others, argument),
            argument,
        )
    return rows


def chosen_rows(
    embedding: Embedding, nodes: Any, side: str | None, argument: str, names: Names | None = None
) -> tuple[np.ndarray, list[Any]]:
    """Return what `listed_rows` does, or every row if `nodes` is None. A `side` keeps only its own rows."""
    allowed = np.ones(len(embedding), bool) if side is None else _on_side(embedding.ids, side)
    if nodes is None:
        return np.flatnonzero(allowed), []
    rows, unmatched = listed_rows(embedding, nodes, argument, names, side)
    if not allowed[rows].any():
        raise InputError(f"No node of {option(argument)} is on the side {side!r}.", option=argument)
    return rows[allowed[rows]], unmatched


def _on_side(ids: np.ndarray, side: str) -> np.ndarray:
    """Return a mask of the nodes of one side."""
    if not (sides := _sides(ids)):
        raise InputError(
            f"{option_name('side')} needs the nodes of a bipartite graph, and these are all of one kind.",
            option="side",
        )
    if side not in sides:
        raise InputError(
            f"{option_name('side')} is {' or '.join(dict.fromkeys(sides))}, not {side!r}.", option="side"
        )
    return np.array(sides, dtype=object) == side


def _sides(ids: np.ndarray) -> list[str]:
    """Return each node's side, if they have any. A word2vec file has it only as the start of `user:7`."""
    if pairs := split_pairs(ids):
        return pairs[0]
    if not all(isinstance(node, str) and ":" in node for node in ids):
        return []
    sides = [node.partition(":")[0] for node in ids]
    return sides if len(set(sides)) == 2 else []


def side_hint(ids: np.ndarray, unmatched: np.ndarray, argument: str | None = None) -> str:
    """Return the remedy, if ids failed to match because only one source gives their sides."""
    if bool(_sides(ids)) == bool(_sides(unmatched)):
        return ""
    if not (argument and _sides(ids)):
        last = f"for edges by {option('bipartite', True)}"
    else:  # Only the command line has an option for the side of a list.
        last = "as (side, id) pairs" if flag_names() is None else f"by {option(f'{argument}_side')}"
    return f"Give each id its side: as in user:7, in a `side` column beside `id`, or {last}."
