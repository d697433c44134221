"""Finding the rows of a graph that the arguments of a `LinkRanker` mean."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nodefold.data.graph import Graph
from nodefold.data.model import without_repeats
from nodefold.data.nodes import Nodes, as_ids, kind_and_key, printed
from nodefold.errors import InputError, option
from nodefold.io import NodesLike, read_nodes
from nodefold.runtime import log
from nodefold.runtime.parameters import checked
from nodefold.tasks.extend.later_edges import read_like, typed_like
from nodefold.tasks.inputs import Names, listing, match_rows, on_side, pair_ends
from nodefold.tasks.links.fitted import Picks


def looked_up(
    graph: Graph, nodes: NodesLike, argument: str, side: int | None, names: Names | None = None
) -> tuple[Nodes, np.ndarray]:
    """Return the nodes of a list, a mask or a file, and their rows or −1.

    In a bipartite graph, an id that does not say its side is taken to be on `side`, if that is given.
    """
    known = graph.nodes
    wanted = Nodes.of(read_nodes(nodes)) if isinstance(nodes, str | os.PathLike) else known.selected(nodes)
    rows = np.full(len(wanted), -1)
    if graph.sides and side is not None and not wanted.kind_names:
        rows = known.find(Nodes.of_kinds(graph.sides[side], wanted.keys))
    if len(rest := np.flatnonzero(rows < 0)):
        rows[rest], ambiguities = match_rows(known, wanted.take(rest), names)
        for ambiguity in ambiguities:
            log.warning(ambiguity)
    if graph.sides and side is None and not wanted.kind_names and len(bare := wanted.take(rows < 0)):
        for name in graph.sides:
            if len(found := bare.take(known.find(Nodes.of_kinds(name, bare.keys)) >= 0)):
                problem = f"{printed(found.id_at(0))} of {option(argument)} does not say which side it is on."
                remedy = f"Write it as in {name}:{printed(found.id_at(0))}, or give {option('side')}."
                raise InputError(problem, remedy, argument)
    return wanted, rows


def known_rows(
    graph: Graph, nodes: NodesLike, argument: str, side: int | None, names: Names | None = None
) -> tuple[np.ndarray, list[Any]]:
    """Return the distinct rows of a list of nodes, and the entries that are not in the graph."""
    wanted, rows = looked_up(graph, nodes, argument, side, names)
    unknown = wanted.take(rows < 0)
    if len(unknown):
        log.warning(f"Of the {len(wanted):,} nodes of {option(argument)}, {not_in_graph(unknown)}")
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


def listed_queries(
    graph: Graph, nodes: NodesLike | None, side_name: str | None, names: Names | None
) -> Asked:
    """Return the distinct nodes of a list in its order, or else all. A side's name keeps only its own."""
    side = None
    if side_name is not None:
        on_side(graph.nodes, side_name)  # This refuses a name that is no side's.
        side = (graph.sides or graph.nodes.kind_names).index(side_name)
    everyone, rows, sides, unknown = graph.nodes, np.arange(graph.n_nodes), graph.node_sides, []
    if nodes is not None:
        wanted, rows = looked_up(graph, nodes, "nodes", side, names)
        if len(absent := wanted.take(rows < 0)):
            log.warning(f"Of {option('nodes')}, {not_in_graph(absent)} They get the most popular nodes.")
            unknown = absent.ids.tolist()
            new = _with_sides(graph, absent, side or 0)
            new = typed_like(graph.nodes, new, new)
            firsts, places = np.unique(new.printed(), return_index=True, return_inverse=True)[1:]
            rows[rows < 0] = graph.n_nodes + places
            everyone = Nodes.joined(graph.nodes, new.take(firsts))
            sides = everyone.is_of_kind(graph.sides[1]).view(np.int8) if graph.sides else everyone.kinds * 0
        rows = without_repeats(rows)
    if side_name is not None and len(rows):
        rows = rows[everyone.kinds[rows] == everyone.kind_names.index(side_name)]
        if not len(rows):
            raise InputError(f"No node of {option('nodes')} is on the side {side_name!r}.", option="nodes")
    return Asked(everyone, rows, sides[rows], unknown)


def _with_sides(graph: Graph, absent: Nodes, side: int) -> Nodes:
    """Return nodes that a bipartite graph lacks as pairs. One that does not name its side is put on `side`."""
    if not graph.sides:
        return absent
    prefixes = tuple(f"{name}:" for name in graph.sides)
    if strange := set(absent.kind_names) - set(graph.sides):
        problem = f"The sides are {' and '.join(graph.sides)}, but {option('nodes')} has {min(strange)!r}."
        raise InputError(problem, option="nodes")
    return Nodes.of(
        kind_and_key(node) if printed(node).startswith(prefixes) else (graph.sides[side], node)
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
    other = None if side is None else 1 - side
    mask = None
    if among is not None:
        rows, unknown = known_rows(graph, among, "among", other, names)
        if unknown and not len(rows):
            raise InputError(f"No node of {option('among')} is in the graph.", option="among")
        mask = np.zeros(graph.n_nodes, bool)
        mask[rows] = True
    banned, ends = _exclusions(graph, exclude, other, names)
    if len(banned):
        mask = np.ones(graph.n_nodes, bool) if mask is None else mask
        mask[banned] = False
    if ends and asked is None:
        raise InputError(
            f"A session has no id, so {option('exclude')} must list nodes, not pairs.", option="exclude"
        )
    return Picks(k, mask, _excluded_pairs(graph, asked, ends, names) if ends and asked else None, explain)


def _excluded_pairs(
    graph: Graph, asked: Asked, ends: list[Nodes], names: Names | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the place among the queries, and the other end's row, of each pair that starts at a query."""
    everyone = replace(graph, nodes=asked.nodes)
    sources, targets = (
        looked_up(everyone, each, "exclude", side, names)[1] for side, each in enumerate(ends)
    )
    if not graph.directed:
        sources, targets = np.concatenate([sources, targets]), np.concatenate([targets, sources])
    places = np.full(len(asked.nodes) + 1, -1)
    places[asked.rows] = np.arange(len(asked.rows))
    is_used = (places[sources] >= 0) & (targets >= 0) & (targets < graph.n_nodes)
    return places[sources[is_used]], targets[is_used]


def _exclusions(
    graph: Graph, exclude: Any, side: int | None, names: Names | None
) -> tuple[np.ndarray, list[Nodes]]:
    """Return the rows to leave out for every query, and the two ends of the pairs to leave out.

    `side` is that of the picks.
    """
    nothing = np.empty(0, np.int64)
    if exclude is None:
        return nothing, []
    if isinstance(exclude, Mapping):
        return nothing, pair_ends(
            [(node, other) for node, others in exclude.items() for other in others], "exclude"
        )
    if isinstance(exclude, str | os.PathLike):
        exclude = _file_of_pairs(graph, exclude) or exclude
    elif hasattr(exclude, "is_directed") or hasattr(exclude, "tocsr") or _is_table(exclude):
        exclude = read_like(graph, exclude, {})
    elif not isinstance(exclude, Graph | Nodes) and np.iterable(exclude) and not hasattr(exclude, "iloc"):
        exclude = as_ids(exclude)
        if len(exclude) and _is_edge(graph, exclude[0]):
            return nothing, pair_ends(exclude.tolist(), "exclude")
    if isinstance(exclude, Graph):
        return nothing, [exclude.nodes.take(rows) for rows in (exclude.entry_rows(), exclude.indices)]
    rows = looked_up(graph, exclude, "exclude", side, names)[1]
    return rows[rows >= 0], []


def _is_table(value: Any) -> bool:
    return hasattr(value, "columns") and len(value.columns) > 1


def _is_edge(graph: Graph, entry: Any) -> bool:
    """Tell a pair of nodes from the id of one node, which may be a pair too."""
    return isinstance(entry, tuple) and entry[0] not in graph.nodes.kind_names and entry not in graph.nodes


def _file_of_pairs(graph: Graph, path: Any) -> Graph | None:
    """Return a file's edges, if it reads as the graph did and most of them end at the graph's nodes."""
    try:
        edges = read_like(graph, path, {})
    except InputError:
        return None
    is_known = graph.nodes.find(edges.nodes) >= 0
    return edges if len(edges.indices) and is_known[edges.indices].mean() > 0.5 else None
