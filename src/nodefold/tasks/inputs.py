"""What the tasks accept: vectors, lists of nodes, sides and display names."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from nodefold.embedding import Embedding
from nodefold.errors import InputError
from nodefold.ids import as_ids, find_rows, printed, printed_forms, split_pairs
from nodefold.io import read_labels, read_nodes
from nodefold.runtime import log

_LISTED = 20


def listed_rows(embedding: Embedding, nodes: Any, flag: str) -> tuple[np.ndarray, list[Any]]:
    """Return the ascending rows of a list of ids, or of a file of them, and the ids that have no vector."""
    wanted = read_nodes(nodes) if isinstance(nodes, str | os.PathLike) else as_ids(nodes)
    if not len(wanted):
        raise InputError(f"--{flag} lists no nodes.")
    rows = find_rows(embedding.ids, wanted)
    usable = (rows >= 0) & embedding.vectors[rows].any(axis=1)
    if not usable.any():
        raise InputError(
            f"No node of --{flag} has a non-zero vector. It has ids like {printed(wanted[0])}, "
            f"and the vectors like {printed(embedding.ids[0])}.{side_hint(embedding.ids, wanted)}"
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


def shared_rows(ids: np.ndarray, others: np.ndarray, subjects: str) -> np.ndarray:
    """Return the row in `ids` of each of `others`, or −1. Having none in common is an error."""
    rows = find_rows(ids, others)
    if (rows < 0).all():
        raise InputError(
            f"{subjects} share no id. One has ids like {printed(ids[0])}, the other like {printed(others[0])}."
            + side_hint(ids, others)
        )
    return rows


def chosen_rows(
    embedding: Embedding, nodes: Any, side: str | None, flag: str
) -> tuple[np.ndarray, list[Any]]:
    """As `listed_rows`, of all nodes if none are listed, and only of one `side` if that is given."""
    rows, unmatched = (
        (np.arange(len(embedding)), []) if nodes is None else listed_rows(embedding, nodes, flag)
    )
    if side is not None and not len(rows := rows[_on_side(embedding.ids, side)[rows]]):
        raise InputError(f"No node of --{flag} is on the side {side!r}.")
    return rows, unmatched


def _on_side(ids: np.ndarray, side: str) -> np.ndarray:
    """Return a mask of the nodes of one side."""
    if not (sides := _sides(ids)):
        raise InputError("--side needs the nodes of a bipartite graph, and these are all of one kind.")
    if side not in sides:
        raise InputError(f"--side is {' or '.join(dict.fromkeys(sides))}, not {side!r}.")
    return np.array(sides) == side


def _sides(ids: np.ndarray) -> list[str]:
    """Return each node's side, if they have any. A word2vec file has it only as the start of `user:7`."""
    if pairs := split_pairs(ids):
        return pairs[0]
    if not all(isinstance(node, str) and ":" in node for node in ids):
        return []
    sides = [node.partition(":")[0] for node in ids]
    return sides if len(set(sides)) == 2 else []


def side_hint(ids: np.ndarray, unmatched: np.ndarray) -> str:
    """Return the way out, if ids failed to match because only one source gives their sides."""
    if bool(_sides(ids)) == bool(_sides(unmatched)):
        return ""
    return (
        " Give each id its side: as in user:7, in a `side` column beside `id`, or for edges by --bipartite."
    )


def display_names(ids: np.ndarray, names: Any) -> list[str | None] | None:
    """Return each node's name, from a mapping, a pair of arrays (nodes, names), or a table's path."""
    if names is None:
        return None
    if isinstance(names, str | os.PathLike):
        names = read_labels(names, multi_label=False)
    elif isinstance(names, Mapping):
        names = list(names), list(names.values())
    if not isinstance(names, tuple) or len(names) != 2 or not 0 < len(names[0]) == len(names[1]):
        raise InputError("--names needs nodes with their names: a mapping, or a table of two columns.")
    by_row = dict(
        zip(shared_rows(ids, as_ids(names[0]), "The nodes and --names").tolist(), names[1], strict=True)
    )
    return [None if by_row.get(row) is None else str(by_row[row]) for row in range(len(ids))]
