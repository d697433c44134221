"""Hiding edges without cutting a component, and drawing non-edges."""

from dataclasses import replace

import numpy as np

from nodefold.data.graph import Graph
from nodefold.errors import InputError
from nodefold.evaluation.split import Split
from nodefold.io import GraphLike, as_graph
from nodefold.runtime import kernel, log
from nodefold.runtime.limits import require_room
from nodefold.runtime.parameters import checked

_PER_ENTRY = 72  # Bytes at the peak, which is in finding the distinct pairs.


def split_edges(graph: GraphLike, hidden: float = 0.5, seed: int = 0) -> Split:
    """Hide a random share of a graph's edges, and draw as many non-edges.

    Edges are hidden in random order, except one whose loss would cut a component in two. Opposite edges of a
    directed graph count as one and are hidden together. Self-loops stay. Non-edges are drawn uniformly from the
    pairs of nodes that are not isolated, across the sides if there are two.

    Parameters
    ----------
    graph : Graph, path, or anything that `as_graph` takes
        The whole graph.
    hidden : float, default 0.5
        The share of the edges to hide. With too few spare edges or non-edges, fewer are hidden, with a notice.
    seed : int, default 0
        The random seed.

    Returns
    -------
    Split
        The remaining graph, the hidden edges and the non-edges.

    Examples
    --------
    >>> import nodefold as nf
    >>> split = nf.split_edges([("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")], hidden=0.25)
    >>> split.train.n_edges, split.hidden.shape, "d" in split.hidden, "d" in split.non_edges
    (3, (1, 2), False, True)
    """
    parameters = {
        "hidden": checked("hidden", hidden, float, above=0, below=1),
        "seed": checked("seed", seed, int, low=0),
    }
    graph = as_graph(graph)
    random = np.random.default_rng([seed, 1])
    require_room(_PER_ENTRY * len(graph.indices) + 64 * graph.n_nodes, "Hiding edges")
    pairs = _PairNumbers(graph)
    rows = graph.entry_rows()
    entries = np.flatnonzero(rows != graph.indices)
    edges, edge_of_entry = np.unique(pairs.number(rows[entries], graph.indices[entries]), return_inverse=True)
    order = random.permutation(len(edges))
    spare = order[_spare_edges(pairs.ends(edges)[order], graph.n_nodes)]
    chosen = spare[: _count_to_hide(round(hidden * len(edges)), len(spare), pairs.count - len(edges))]
    is_hidden = np.zeros(len(edges), bool)
    is_hidden[chosen] = True
    train = _without(graph, entries[is_hidden[edge_of_entry]], len(chosen))
    # Each hidden pair is listed as one of its entries, so that a directed one points the way it did.
    entry_of_edge = np.full(len(edges), len(rows))
    np.minimum.at(entry_of_edge, edge_of_entry, entries)
    listed = entry_of_edge[chosen]
    hidden_rows = np.column_stack([rows[listed], graph.indices[listed]])
    if graph.sides and not graph.directed:
        hidden_rows = pairs.ends(edges[chosen])
    non_edges = pairs.ends(_draw_absent(edges, pairs.count, len(chosen), random))
    if graph.directed and not graph.sides:  # Otherwise the order of a pair's rows would hint at its kind.
        non_edges = random.permuted(non_edges, axis=1)
    return Split(train, hidden_rows, non_edges, parameters)


class _PairNumbers:
    """Numbers from 0 for the unordered pairs that could be edges, so that non-edges need no trial and error."""

    def __init__(self, graph: Graph) -> None:
        self._sides = graph.node_sides
        linked = np.flatnonzero(~graph.isolated)
        self._nodes = linked[np.argsort(self._sides[linked], kind="stable")].astype(np.int32)
        self._places = np.zeros(graph.n_nodes, np.int64)
        self._places[self._nodes] = np.arange(len(linked))
        # A node is paired with all those from some later place on: the next, or the second side's first.
        first_side = int((self._sides[linked] == 0).sum())
        self._first_partners = np.full(first_side, first_side) if graph.sides else np.arange(first_side) + 1
        self._starts = np.concatenate([[0], np.cumsum(len(linked) - self._first_partners)])
        self.count = int(self._starts[-1])

    def number(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        first, second = self._places[rows], self._places[columns]
        return (self._starts[:-1] - self._first_partners)[np.minimum(first, second)] + np.maximum(
            first, second
        )

    def ends(self, numbers: np.ndarray) -> np.ndarray:
        low = np.searchsorted(self._starts, numbers, side="right") - 1
        high = numbers - self._starts[low] + self._first_partners[low]
        return np.column_stack([self._nodes[low], self._nodes[high]])


def _count_to_hide(wanted: int, spare: int, non_edges: int) -> int:
    if not spare:
        raise InputError(
            "No edge can be hidden: the graph has no cycle, so every edge holds a component together."
        )
    if not non_edges:
        raise InputError("The graph is complete, so there are no non-edges to tell hidden edges from.")
    if min(spare, non_edges) < wanted:
        reason = "the rest hold components together" if spare < non_edges else "there are no more non-edges"
        log.warning(f"Only {min(spare, non_edges):,} of the {wanted:,} edges asked for are hidden: {reason}.")
    return min(max(wanted, 1), spare, non_edges)


def _draw_absent(present: np.ndarray, total: int, count: int, random: np.random.Generator) -> np.ndarray:
    """Return `count` distinct numbers below `total` that the ascending array `present` lacks."""
    ranks = np.sort(random.choice(total - len(present), count, replace=False, shuffle=False))
    absent_before = present - np.arange(len(present))
    return random.permutation(ranks + np.searchsorted(absent_before, ranks, side="right"))


def _without(graph: Graph, entries: np.ndarray, pairs: int) -> Graph:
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


@kernel
def _spare_edges(ends: np.ndarray, nodes: int) -> np.ndarray:
    """Mark the edges that can go if they are tried in order: those whose ends the later edges connect."""
    parents = np.arange(nodes).astype(np.int32)
    spare = np.zeros(len(ends), np.bool_)
    for edge in range(len(ends) - 1, -1, -1):
        first, second = _root(parents, ends[edge, 0]), _root(parents, ends[edge, 1])
        spare[edge] = first == second
        parents[max(first, second)] = min(first, second)
    return spare


@kernel
def _root(parents: np.ndarray, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
