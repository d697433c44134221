"""Edges that are kept from a training graph, whose ranking is then scored: drawn at random, or given."""

import os
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nodefold.data.graph import Graph
from nodefold.errors import InputError, counted
from nodefold.io.boundary import call
from nodefold.io.objects.dispatch import are_paths
from nodefold.io.options import ReadOptions
from nodefold.io.sources import list_parts
from nodefold.runtime import log
from nodefold.runtime.limits import require_room
from nodefold.tasks.extend.later_edges import read_like, with_nodes

USUAL_SHARE = 0.1
# A small graph hides a larger share by default, up to a half, so that this many edges can be scored.
_ENOUGH_EDGES = 50
_PER_ENTRY = 48  # Bytes of numbering the edges, and of the graph without some.


class HeldEdges(NamedTuple):
    """A graph to train on, and the two rows of each edge that it lacks. An undirected edge is listed once."""

    train: Graph
    hidden: np.ndarray

    @property
    def arcs(self) -> np.ndarray:
        """The hidden edges, with each undirected one listed from both ends."""
        return self.hidden if self.train.directed else np.concatenate([self.hidden, self.hidden[:, ::-1]])


def default_share(graph: Graph) -> float:
    return round(min(max(USUAL_SHARE, _ENOUGH_EDGES / max(graph.n_edges, 1)), 0.5), 2)


def hide_at_random(graph: Graph, share: float, seed: int) -> HeldEdges:
    """Hide a share of the edges, each as likely as any other. Opposite directed edges are two. Self-loops stay."""
    require_room(_PER_ENTRY * len(graph.indices), "Hiding edges")
    rows = graph.entry_rows()
    edges = np.flatnonzero(rows != graph.indices if graph.directed else rows < graph.indices)
    count = min(max(round(share * len(edges)), 1), len(edges))
    chosen = np.random.default_rng([seed, 5]).choice(edges, count, replace=False)
    hidden = np.column_stack([rows[chosen], graph.indices[chosen]])
    entries = find_entries(graph, HeldEdges(graph, hidden).arcs)
    return HeldEdges(without_entries(graph, np.sort(entries), count), hidden)


def hide_given(train: Graph, test: Graph) -> HeldEdges:
    """Match the edges of `test` to `train`, which gains their new nodes as isolated ones."""
    require_room(_PER_ENTRY * (len(train.indices) + 2 * len(test.indices)), "Matching the test edges")
    train, rows = with_nodes(train, test.nodes, "The graph and the test edges", "test")
    pairs = np.column_stack([rows[test.entry_rows()], rows[test.indices]])
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    keys = np.unique(_keys(train, pairs if train.directed else np.sort(pairs)))
    pairs = np.column_stack(np.divmod(keys, train.n_nodes)).astype(np.int32)
    is_known = find_entries(train, pairs) >= 0
    if is_known.all():
        problem = "Every edge to be predicted is in the training graph already, or is a self-loop."
        raise InputError(problem, "Train on a graph that lacks them.", "test")
    if known := int(is_known.sum()):
        log.warning(f"Not scored: {counted(known, 'hidden edge')} that the training graph has too.")
    return HeldEdges(train, pairs[~is_known])


def read_test(train: Graph, source: Any) -> Graph:
    """Read test edges by the rules that the training graph was read by. They need not have its weights."""
    try:
        test = read_like(train, source, {})
    except InputError as error:
        if error.option not in ("weight", "repeats") or "min_weight" in train.schema.keywords():
            raise
        test = read_like(train, source, {"weighted": False})
    if column := _unused_verdicts(source, test):
        log.warning(
            f"Every test row is taken as an edge to predict, whatever its {column} says. "
            "If that marks some rows as non-edges, remove them."
        )
    return test


def _unused_verdicts(source: Any, test: Graph) -> str | None:
    """Name a column such as a `label` of 0 and 1. Published test sets often list non-edges beside the edges."""
    used = test.schema.keywords()
    if "source" not in used or isinstance(source, Graph):
        return None
    if are_paths(source) and not all(map(os.path.isfile, source := list_parts(source))):
        return None  # A pipe cannot be read again.
    try:
        return call("tables.sources.yes_no_column", source, ReadOptions.from_keywords(used))
    except InputError:  # It is no table.
        return None


def find_entries(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    """Return the position in `graph.indices` of the edge from each pair's first row to its second, or −1."""
    present = np.append(graph.entry_rows() * np.int64(graph.n_nodes) + graph.indices, graph.n_nodes**2)
    places = np.searchsorted(present, wanted := _keys(graph, pairs))
    return np.where(present[places] == wanted, places, -1)


def without_entries(graph: Graph, entries: np.ndarray, pairs: int) -> Graph:
    """Return the graph without the ascending positions `entries` of its `indices`."""
    kept = np.ones(len(graph.indices), bool)
    kept[entries] = False
    return replace(
        graph,
        indptr=graph.indptr - np.searchsorted(entries, graph.indptr),
        indices=graph.indices[kept],
        weights=None if graph.weights is None else graph.weights[kept],
        notes=(*graph.notes, f"{pairs:,} hidden"),
    )


def _keys(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    return pairs[:, 0].astype(np.int64) * graph.n_nodes + pairs[:, 1]
