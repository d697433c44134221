"""Finding the rows of a graph that the arguments of a `LinkRanker` mean."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nodefold.data.graph import Graph
from nodefold.data.model import without_repeats
from nodefold.data.nodes import Nodes, kind_and_key, printed
from nodefold.errors import InputError, option, option_name
from nodefold.io import NodesLike
from nodefold.runtime import log
from nodefold.runtime.parameters import checked
from nodefold.tasks.extend.later_edges import typed_like
from nodefold.tasks.inputs import Names, listing, match_rows, on_side
from nodefold.tasks.links.fitted import Picks
from nodefold.tasks.links.given import given_nodes, is_mask, nodes_or_pairs


def side_name(graph: Graph, side: int | None) -> str | None:
    return graph.sides[side] if graph.sides and side is not None else None


def looked_up(
    graph: Graph, nodes: NodesLike, argument: str, side: str | None, names: Names | None = None
) -> tuple[Nodes, np.ndarray]:
    """Return the nodes of a list, a mask or a table, and their rows or −1.

    An id that does not say its side is taken to be on `side`, if that is given.
    """
    known = graph.nodes
    wanted = given_nodes(graph, nodes, side)
    rows = np.full(len(wanted), -1)
    if side is not None and not wanted.kind_names:
        rows = known.find(Nodes.of_kinds(side, wanted.keys))
    if len(rest := np.flatnonzero(rows < 0)):
        rows[rest], ambiguities = match_rows(known, _names_bare(wanted.take(rest), names), names)
        for ambiguity in ambiguities:
            log.warning(ambiguity)
    if graph.sides and side is None and not wanted.kind_names and len(bare := wanted.take(rows < 0)):
        for name in graph.sides:
            if len(found := bare.take(known.find(Nodes.of_kinds(name, bare.keys)) >= 0)):
                problem = f"{printed(found.id_at(0))} of {option(argument)} does not say which side it is on."
                remedy = f"Write it as in {name}:{printed(found.id_at(0))}, or give {option('side')}."
                raise InputError(problem, remedy, argument)
    return wanted, rows


def _names_bare(wanted: Nodes, names: Names | None) -> Nodes:
    """Take the side off the entries that are display names, as those of a column that is named for a side."""
    if names is None or not wanted.kind_names:
        return wanted
    named = names.rows_named(Nodes(wanted.keys))
    return Nodes.of(
        key if rows and isinstance(key, str) else node
        for node, key, rows in zip(wanted.ids.tolist(), wanted.keys.tolist(), named, strict=True)
    )


def pair_rows(
    graph: Graph, ends: Sequence[Nodes], argument: str, names: Names | None = None
) -> list[np.ndarray]:
    """Return the rows, or −1, of both ends of some pairs. Bare ids are on the first side and then the second."""
    return [
        looked_up(graph, each, argument, side_name(graph, side), names)[1] for side, each in enumerate(ends)
    ]


def known_rows(
    graph: Graph, nodes: NodesLike, argument: str, side: str | None, names: Names | None = None
) -> tuple[np.ndarray, list[Any]]:
    """Return the distinct rows of a list of nodes, and the entries that are not in the graph."""
    if is_mask(graph, nodes):
        return np.flatnonzero(np.asarray(nodes)), []
    if exact := graph.nodes.exact_rows(nodes):
        return np.unique(exact), []
    wanted, rows = looked_up(graph, nodes, argument, side, names)
    unknown = wanted.take(rows < 0)
    if len(unknown):
        log.warning(f"Of {option(argument)}, {not_in_graph(unknown)}")
    return np.unique(rows[rows >= 0]), unknown.ids.tolist()


def not_in_graph(nodes: Nodes) -> str:
    """Return the end of a notice that counts some ids and lists the first."""
    return f"{len(nodes):,} {'is' if len(nodes) == 1 else 'are'} not in the graph: {listing(nodes)}."


class Asked(NamedTuple):
    """The nodes whose links are wanted."""

    nodes: Nodes  # The graph's nodes, and then those that were asked about but are not in it.
    rows: np.ndarray
    sides: np.ndarray
    unknown: list[Any]

    @property
    def side(self) -> int | None:
        """The side that all of them are on, if there is one."""
        return int(self.sides[0]) if len(self.sides) and self.sides.min() == self.sides.max() else None


def listed_queries(graph: Graph, nodes: NodesLike | None, side: str | None, names: Names | None) -> Asked:
    """Return the distinct nodes of a list in its order, or else all. A `side` keeps only its own."""
    is_kept = None if side is None else on_side(graph.nodes, side)
    everyone, rows, sides, unknown = graph.nodes, np.arange(graph.n_nodes), graph.node_sides, []
    if nodes is not None:
        wanted, rows = looked_up(graph, nodes, "nodes", side, names)
        if len(absent := wanted.take(rows < 0)):
            unknown = absent.ids.tolist()
            new = _with_sides(graph, absent, side)
            log.warning(f"Of {option('nodes')}, {not_in_graph(absent)} They get the most popular nodes.")
            new = typed_like(graph.nodes, new, new)
            firsts, places = np.unique(new.printed(), return_index=True, return_inverse=True)[1:]
            new = new.take(firsts)
            rows[rows < 0] = graph.n_nodes + places
            everyone = Nodes.joined(graph.nodes, new)
            sides = np.append(
                sides, new.is_of_kind(graph.sides[1]) if graph.sides else np.zeros(len(new), bool)
            )
            if side is not None and is_kept is not None:
                is_kept = np.append(is_kept, new.is_of_kind(side) | (not new.kind_names))
        rows = without_repeats(rows)
    if is_kept is not None and len(rows) and not len(rows := rows[is_kept[rows]]):
        raise InputError(f"No node of {option('nodes')} is on the side {side!r}.", option="nodes")
    return Asked(everyone, rows, sides[rows], unknown)


def _with_sides(graph: Graph, absent: Nodes, side: str | None) -> Nodes:
    """Return nodes that a bipartite graph lacks as pairs. A bare id is put on `side`, or on the first."""
    if not graph.sides:
        return absent
    prefixes = tuple(f"{name}:" for name in graph.sides)
    if strange := set(absent.kind_names) - set(graph.sides):
        problem = f"The sides are {' and '.join(graph.sides)}, but {option('nodes')} has {min(strange)!r}."
        raise InputError(problem, option="nodes")
    return Nodes.of(
        kind_and_key(node) if printed(node).startswith(prefixes) else (side or graph.sides[0], node)
        for node in absent.ids.tolist()
    )


def picks_for(
    graph: Graph,
    asked: Asked | None,
    side: int | None,
    k: int,
    among: NodesLike | None,
    exclude: Any,
    explain: int,
    names: Names | None,
) -> Picks:
    """Check what may be listed for queries of one `side`, or of both. `asked` is None for a session."""
    k = min(checked("k", k, int, low=1), graph.n_nodes)
    explain = min(checked("explain", explain, int, low=0), graph.n_nodes)
    other = side_name(graph, None if side is None else 1 - side)
    mask, pairs = None, None
    if among is not None:
        rows, unknown = known_rows(graph, among, "among", other, names)
        if (unknown or len(rows)) and not _has_pick(graph, rows, side):
            raise InputError(_no_pick("among", other), option="among")
        mask = np.zeros(graph.n_nodes, bool)
        mask[rows] = True
    if is_mask(graph, exclude):
        return Picks(k, ~exclude if mask is None else mask & ~exclude, None, explain)
    excluded = [] if exclude is None else nodes_or_pairs(graph, exclude)
    if len(excluded) == 1:
        rows = looked_up(graph, excluded[0], "exclude", other, names)[1]
        if len(rows) and not _has_pick(graph, rows[rows >= 0], side):
            log.warning(f"{_no_pick('exclude', other)} It has ids like {printed(excluded[0].id_at(0))}.")
        mask = np.ones(graph.n_nodes, bool) if mask is None else mask
        mask[rows[rows >= 0]] = False
    elif excluded and len(excluded[0]):
        if asked is None:
            problem = f"A session has no id, so {option_name('exclude')} must list nodes, not pairs."
            raise InputError(problem, option="exclude")
        pairs = _excluded_pairs(graph, asked, excluded, names)
    return Picks(k, mask, pairs, explain)


def _has_pick(graph: Graph, rows: np.ndarray, side: int | None) -> bool:
    """Tell whether any of the rows is on the side that the links of `side` go to."""
    return bool(len(rows) and (not graph.sides or (graph.node_sides[rows] != side).any()))


def _no_pick(argument: str, side: str | None) -> str:
    where = "in the graph" if side is None else f"on the graph's side {side!r}"
    return f"No node of {option_name(argument)} is {where}."


def _excluded_pairs(
    graph: Graph, asked: Asked, ends: list[Nodes], names: Names | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the place among the queries, and the other end's row, of each pair that starts at a query."""
    sources, targets = pair_rows(replace(graph, nodes=asked.nodes), ends, "exclude", names)
    if not ((sources >= 0) & (targets >= 0)).any():
        example = " and ".join(printed(each.id_at(0)) for each in ends)
        log.warning(f"No pair of {option_name('exclude')} has both nodes in the graph. One is {example}.")
    if not graph.directed:
        sources, targets = np.concatenate([sources, targets]), np.concatenate([targets, sources])
    places = np.full(len(asked.nodes) + 1, -1)
    places[asked.rows] = np.arange(len(asked.rows))
    is_used = (places[sources] >= 0) & (targets >= 0) & (targets < graph.n_nodes)
    return places[sources[is_used]], targets[is_used]
