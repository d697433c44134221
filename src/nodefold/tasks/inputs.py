"""Finding the rows that a user's lists of nodes, sides and names mean."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.nodes import (
    Nodes,
    printed,
)
from nodefold.errors import InputError, flag_names, option, option_name
from nodefold.io import NodesLike, read_names, read_nodes
from nodefold.runtime import log
from nodefold.tasks.labels import LabelsLike

_LISTED = 20


class Names:
    """The nodes' display names. A node may have several names, as in a table of aliases: the first is shown."""

    def __init__(self, known: Nodes, names: Any) -> None:
        """`names` is a mapping, a pair of arrays (nodes, names), or a table's path."""
        if isinstance(names, str | os.PathLike):
            names = read_names(names)
        elif isinstance(names, Mapping):
            names = list(names), list(names.values())
        if not isinstance(names, tuple) or len(names) != 2 or not 0 < len(names[0]) == len(names[1]):
            problem = f"{option_name('names')} needs nodes with their names."
            raise InputError(problem, "Give a mapping, or a table of two columns.", "names")
        rows = shared_rows(known, Nodes.of(names[0]), f"The nodes and {option('names')}", "names").tolist()
        self._entries = [
            (row, str(name))
            for row, name in zip(rows, names[1], strict=True)
            if row >= 0 and name is not None
        ]
        first = dict(reversed(self._entries))
        self.shown = [first.get(row) for row in range(len(known))]

    def rows_named(self, wanted: Nodes) -> list[list[int]]:
        """Return the rows that each name could mean. A node's first name outranks another's later one."""
        forms = wanted.printed()
        found: dict[str, set[int]] = {form: set() for form in forms}
        for row, name in self._entries:
            if name in found:
                found[name].add(row)
        return [
            sorted([row for row in found[form] if self.shown[row] == form] or found[form]) for form in forms
        ]


def display_names(known: Nodes, names: LabelsLike | None) -> list[str | None] | None:
    """Return each node's first name, if there are `names`."""
    return None if names is None else Names(known, names).shown


def match_rows(known: Nodes, wanted: Nodes, names: Names | None) -> tuple[np.ndarray, list[str]]:
    """Return the row of each id or name, or −1, and a sentence for each name that several nodes share."""
    rows = known.find(wanted)
    ambiguities = []
    if names is not None and len(places := np.flatnonzero(rows < 0)):
        for place, named in zip(places.tolist(), names.rows_named(wanted.take(places)), strict=True):
            if len(named) == 1:
                rows[place] = named[0]
            elif named:
                ambiguities.append(
                    f"{printed(wanted.id_at(place))!r} names several nodes. Give an id: {listing(known.take(named))}."
                )
    return rows, ambiguities


def listed_rows(
    embedding: Embedding, nodes: NodesLike, argument: str, names: Names | None = None, side: str | None = None
) -> tuple[np.ndarray, list[Any]]:
    """Return the ascending rows of a list of nodes, or of a file of them, and the entries that have no vector.

    `argument` names the list in messages. An id that does not say its side is taken to be on `side`.
    """
    wanted = (
        Nodes.of(read_nodes(nodes))
        if isinstance(nodes, str | os.PathLike)
        else embedding.nodes.selected(nodes)
    )
    if not len(wanted):
        raise InputError(f"{option(argument)} lists no nodes.", option=argument)
    rows, ambiguities = match_rows(embedding.nodes, wanted, names)
    if side is not None and not wanted.kind_names and (rows < 0).any():
        sided = embedding.nodes.find(Nodes.of_kinds(side, wanted.keys))
        rows = np.where(sided >= 0, sided, rows)
    for ambiguity in ambiguities[:_LISTED]:
        log.warning(ambiguity)
    usable = (rows >= 0) & embedding.vectors[rows].any(axis=1)
    if not usable.any():
        raise InputError(
            f"No node of {option(argument)} has a non-zero vector. It has ids like {printed(wanted.id_at(0))}, "
            f"and the vectors like {printed(embedding.nodes.id_at(0))}.",
            side_hint(embedding.nodes, wanted, argument),
            argument,
        )
    if len(unmatched := wanted.take(~usable)):
        log.warning(f"Of the {len(wanted):,} nodes of {option(argument)}, {without_vectors(unmatched)}")
    return np.unique(rows[usable]), unmatched.ids.tolist()


def pair_ends(pairs: Any, argument: str) -> list[Nodes]:
    """Return the first nodes and the second nodes of a list of pairs, or of a table of two columns."""
    if hasattr(pairs, "columns") and len(pairs.columns) == 2:
        return [Nodes.of(pairs[name].to_numpy()) for name in getattr(pairs, "column_names", pairs.columns)]
    if isinstance(pairs, np.ndarray) and pairs.shape[1:] == (2,):
        return [Nodes.of(column) for column in pairs.T]
    listed = list(pairs) if np.iterable(pairs) and not isinstance(pairs, str) else [pairs]
    for pair in listed:
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            problem = (
                f"{option_name(argument)} must be pairs of ids, such as [('a', 'b')], but it holds {pair!r}."
            )
            raise InputError(problem, option=argument)
    return [Nodes.of([pair[end] for pair in listed]) for end in range(2)]


def without_vectors(nodes: Nodes) -> str:
    """Return the end of a notice that counts some ids and lists the first."""
    return f"{len(nodes):,} {'has' if len(nodes) == 1 else 'have'} no vector: {listing(nodes)}."


def listing(nodes: Nodes) -> str:
    """Return the first few ids, for a message."""
    more = f" and {len(nodes) - _LISTED:,} more" if len(nodes) > _LISTED else ""
    return ", ".join(nodes.take(slice(_LISTED)).printed()) + more


def shared_rows(known: Nodes, others: Nodes, subjects: str, argument: str | None = None) -> np.ndarray:
    """Return the row in `known` of each of `others`, or −1. Having none in common is an error."""
    rows = known.find(others)
    if (rows < 0).all():
        raise InputError(
            f"{subjects} share no id. One has ids like {printed(known.id_at(0))}, "
            f"the other like {printed(others.id_at(0))}.",
            side_hint(known, others, argument),
            argument,
        )
    return rows


def chosen_rows(
    embedding: Embedding, nodes: NodesLike | None, side: str | None, argument: str, names: Names | None = None
) -> tuple[np.ndarray, list[Any]]:
    """Return what `listed_rows` does, or every row if `nodes` is None. A `side` keeps only its own rows."""
    allowed = np.ones(len(embedding), bool) if side is None else on_side(embedding.nodes, side)
    if nodes is None:
        return np.flatnonzero(allowed), []
    rows, unmatched = listed_rows(embedding, nodes, argument, names, side)
    if not allowed[rows].any():
        raise InputError(f"No node of {option(argument)} is on the side {side!r}.", option=argument)
    return rows[allowed[rows]], unmatched


def on_side(nodes: Nodes, side: str) -> np.ndarray:
    """Return a mask of the nodes of one kind."""
    nodes = nodes.with_printed_kinds()
    if not nodes.kind_names:
        problem = (
            f"{option_name('side')} needs the nodes of a bipartite graph, and these are all of one kind."
        )
        raise InputError(problem, option="side")
    if side not in nodes.kind_names:
        problem = f"{option_name('side')} is {' or '.join(nodes.kind_names)}, not {side!r}."
        raise InputError(problem, option="side")
    return nodes.is_of_kind(side)


def side_hint(known: Nodes, unmatched: Nodes, argument: str | None = None) -> str:
    """Return the remedy, if ids failed to match because only one source gives their sides."""
    has_sides = bool(known.with_printed_kinds().kind_names)
    if has_sides == bool(unmatched.with_printed_kinds().kind_names):
        return ""
    if not (argument and has_sides):
        last = f"for edges by {option('bipartite', True)}"
    else:  # Only the command line has an option for the side of a list.
        last = "as (side, id) pairs" if flag_names() is None else f"by {option(f'{argument}_side')}"
    return f"Give each id its side: as in user:7, in a `side` column beside `id`, or {last}."
