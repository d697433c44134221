"""Hiding edges without cutting a component, and drawing non-edges."""

from typing import Any

import numpy as np

from nodefold.data.graph import Graph
from nodefold.errors import InputError, flag_names, option
from nodefold.evaluation.held_edges import (
    USUAL_SHARE,
    HeldEdges,
    find_entries,
    hide_given,
    read_test,
    without_entries,
)
from nodefold.evaluation.split import Split
from nodefold.io import GraphLike, as_graph
from nodefold.io.timed import read_by_time
from nodefold.runtime import kernel, log
from nodefold.runtime.limits import require_room
from nodefold.runtime.parameters import checked

_PER_ENTRY = 72  # Bytes at the peak, which is in finding the distinct pairs.


def split_edges(
    graph: GraphLike,
    hidden: float | None = None,
    seed: int = 0,
    *,
    test: GraphLike | None = None,
    time: str | int | None = None,
    per_source: bool = False,
    **reading: Any,
) -> Split:
    """Hide some of a graph's edges, and draw as many non-edges.

    Without `test` or `time`, edges are hidden in random order, except one whose loss would cut a component in two.
    Opposite edges of a directed graph then count as one and are hidden together. Self-loops stay. Non-edges are
    drawn uniformly from the pairs of nodes that are not isolated, across the sides if there are two.

    Parameters
    ----------
    graph : Graph, path, or anything that `as_graph` takes
        The whole graph or, with `test`, the one to train on.
    hidden : float, optional
        The share of the edges to hide: by default 0.5, or 0.1 of the rows with `time`. With too few spare edges
        or non-edges, fewer are hidden, with a notice.
    seed : int, default 0
        The random seed.
    test : Graph, path, or anything that `as_graph` takes, optional
        The edges to predict. They are read as the graph was, and their new nodes join it as isolated ones.
    time : str or int, optional
        Hide the latest rows of a table of edges by this column: its name, or its number from 1.
    per_source : bool, default False
        With `time`, hide the latest rows of each source, such as each user.
    **reading
        Keywords of `read_graph`.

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
    seed = checked("seed", seed, int, low=0)
    hidden = checked("hidden", hidden, float | None, above=0, below=1)
    if checked("per_source", per_source, bool) and time is None:
        raise InputError(f"{option('per_source', True)} needs {option('time')}.", option="per_source")
    if test is not None:
        if hidden is not None or time is not None:
            name = "hidden" if time is None else "time"
            problem = f"{option('test')} gives the edges to predict."
            raise InputError(problem, f"Leave out {option(name)}.", name)
        train = as_graph(graph, **reading)
        return _paired(
            hide_given(train, read_test(train, test)), {"hidden": None, "seed": seed, "test": True}
        )
    if time is not None:
        share = hidden or USUAL_SHARE
        held = hide_given(*read_by_time(graph, time, share, per_source, reading))
        return _paired(
            held, {"hidden": share, "seed": seed, "time": str(time), "per_source": bool(per_source)}
        )
    return _split_at_random(as_graph(graph, **reading), hidden or 0.5, seed)


def as_split(
    source: GraphLike | Split, hidden: float | None, seed: int, test: GraphLike | None, time: str | int | None
) -> Split | Graph:
    """Return the split that a protocol's arguments give, or else the whole graph, for it to split at random."""
    if not isinstance(source, Split):
        if test is None and time is None:
            checked("hidden", hidden, float | None, above=0, below=1)
            return as_graph(source)
        return split_edges(source, hidden, seed, test=test, time=time)
    for name, value in {"hidden": hidden, "test": test, "time": time}.items():
        if value is not None:
            raise InputError("A split has its edges hidden already.", f"Leave out {option(name)}.", name)
    return source


def require_split(source: GraphLike | Split, test: GraphLike | None) -> None:
    """Refuse given vectors, unless the edges to predict were set aside before the vectors could be made."""
    if not isinstance(source, Split) and test is None:
        other = (
            "a split from split_edges" if flag_names() is None else f"{option('split')} with a saved split"
        )
        raise InputError(
            "Vectors of the whole graph have seen the edges that would be hidden.",
            f"Make them from a training graph, and give that graph with {option('test')}, or give {other}.",
            "vectors",
        )


def _paired(held: HeldEdges, parameters: dict[str, Any]) -> Split:
    """Draw a non-edge for each hidden pair of nodes that have other edges, and none between them."""
    train, hidden = held
    random = np.random.default_rng([parameters["seed"], 1])
    require_room(_PER_ENTRY * (len(train.indices) + len(hidden)) + 64 * train.n_nodes, "Drawing non-edges")
    pairs = _PairNumbers(train)
    rows = train.entry_rows()
    known = np.unique(pairs.number(rows[rows != train.indices], train.indices[rows != train.indices]))
    linked = np.flatnonzero(~train.isolated[hidden].any(axis=1))
    numbers, firsts = np.unique(pairs.number(*hidden[linked].T), return_index=True)
    edges = np.union1d(known, numbers)
    chosen = random.permutation(linked[firsts[~np.isin(numbers, known)]])[: pairs.count - len(edges)]
    non_edges = _non_edges(train, pairs, edges, len(chosen), random)
    hidden_rows = hidden[chosen]
    if train.sides and not train.directed:
        hidden_rows = pairs.ends(pairs.number(*hidden_rows.T))
    return Split(train, hidden_rows, non_edges, parameters, np.delete(hidden, chosen, axis=0))


def _split_at_random(graph: Graph, hidden: float, seed: int) -> Split:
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
    train = without_entries(graph, entries[is_hidden[edge_of_entry]], len(chosen))
    # Each hidden pair is listed as one of its entries, so that a directed one points the way it did.
    entry_of_edge = np.full(len(edges), len(rows))
    np.minimum.at(entry_of_edge, edge_of_entry, entries)
    listed = entry_of_edge[chosen]
    hidden_rows = np.column_stack([rows[listed], graph.indices[listed]])
    if graph.sides and not graph.directed:
        hidden_rows = pairs.ends(edges[chosen])
    opposite = hidden_rows[:, ::-1] if graph.directed else hidden_rows[:0]
    unpaired = opposite[find_entries(graph, opposite) >= 0] if len(opposite) else opposite
    non_edges = _non_edges(graph, pairs, edges, len(chosen), random)
    return Split(train, hidden_rows, non_edges, {"hidden": hidden, "seed": seed}, unpaired)


def _non_edges(
    graph: Graph, pairs: "_PairNumbers", edges: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    non_edges = pairs.ends(_draw_absent(edges, pairs.count, count, random))
    # Otherwise the order of a directed pair's rows would hint at its kind.
    return random.permuted(non_edges, axis=1) if graph.directed and not graph.sides else non_edges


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
