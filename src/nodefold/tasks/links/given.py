"""The many forms in which nodes, pairs and further edges are given beside a graph, as `Nodes` and graphs."""

import os
from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from nodefold.data.graph import Graph
from nodefold.data.nodes import Nodes, as_ids
from nodefold.errors import InputError, option_name
from nodefold.io.boundary import call
from nodefold.io.sources import EmptyError
from nodefold.tasks.extend.later_edges import further_edges
from nodefold.tasks.inputs import pair_ends
from nodefold.tasks.ranking import Ranking


def given_nodes(graph: Graph, nodes: Any, side: str | None) -> Nodes:
    """Return the nodes of a list, a mask or a table. Of a table's columns, one that is named for `side` wins."""
    if _is_table(nodes):
        try:
            return call("tables.beside_graph.listed_nodes", nodes, _known(graph), side)
        except EmptyError:
            return Nodes.of([])
    if isinstance(nodes, np.ndarray) and nodes.shape[1:] == (1,):
        nodes = nodes[:, 0]
    return graph.nodes.selected([nodes] if _is_sided_id(graph, nodes) else nodes)


def is_mask(graph: Graph, value: Any) -> bool:
    """Tell a NumPy mask over the graph's rows, which needs no ids to be looked up."""
    is_shaped = isinstance(value, np.ndarray) and value.dtype == bool and value.shape == (graph.n_nodes,)
    return is_shaped and bool not in graph.nodes.key_types


def given_pairs(graph: Graph, pairs: Any, argument: str) -> list[Nodes]:
    """Return the two ends of a list or a table of pairs, in its order."""
    if not _is_table(pairs):
        return pair_ends(pairs, argument)
    if (ends := _ends_in_table(graph, pairs, argument, or_nodes=False)) is None:
        raise InputError(f"{option_name(argument)} must be a table, and {pairs} is not.", option=argument)
    return ends


def nodes_or_pairs(graph: Graph, exclude: Any) -> list[Nodes]:
    """Return what `exclude` holds: one list of nodes, or the two ends of some pairs."""
    if isinstance(exclude, Ranking):
        exclude = exclude.to_polars()
    if _is_table(exclude):
        return _ends_in_table(graph, exclude, "exclude", or_nodes=True) or _edge_ends(graph, exclude)
    if isinstance(exclude, Graph) or hasattr(exclude, "is_directed") or hasattr(exclude, "tocsr"):
        return _edge_ends(graph, exclude)
    if _has_lists(exclude):
        lists = ((node, _as_list(graph, others)) for node, others in exclude.items())
        return pair_ends([(node, other) for node, others in lists for other in others], "exclude")
    nodes = given_nodes(graph, exclude, None)
    is_plain = nodes.are_integers or (
        nodes.kind_names and set(nodes.kind_names) <= set(graph.nodes.kind_names)
    )
    if not is_plain and any(_is_edge(graph, entry) for entry in nodes.ids):
        return pair_ends(nodes.ids.tolist(), "exclude")
    return [nodes]


def _is_table(value: Any) -> bool:
    """Tell a path or a data frame. Asking a lazy frame itself for its columns would run its query."""
    is_frame = hasattr(type(value), "columns") and not isinstance(value, Nodes)
    return is_frame or isinstance(value, str | os.PathLike)


def _known(graph: Graph) -> tuple[Any, ...]:
    return graph.nodes, graph.sides or (), graph.schema.keywords()


def _ends_in_table(graph: Graph, table: Any, argument: str, or_nodes: bool) -> list[Nodes] | None:
    try:
        return call("tables.beside_graph.listed_pairs", table, _known(graph), argument, or_nodes)
    except EmptyError:
        return [Nodes.of([])] * 2


def _edge_ends(graph: Graph, source: Any) -> list[Nodes]:
    edges = further_edges(graph, source, weighted=None if isinstance(source, Graph) else False)
    return [edges.nodes.take(rows) for rows in (edges.entry_rows(), edges.indices)]


def _has_lists(value: Any) -> bool:
    """Tell a mapping from nodes to lists, which may be a pandas Series as `groupby` gives it."""
    if hasattr(value, "iloc"):
        return len(value) > 0 and isinstance(value.iloc[0], list | Set | np.ndarray)
    return isinstance(value, Mapping) and not isinstance(value, Set)  # NetworkX's views are both.


def _as_list(graph: Graph, nodes: Any) -> list[Any]:
    is_one = isinstance(nodes, str) or not np.iterable(nodes) or _is_sided_id(graph, nodes)
    return [nodes] if is_one else as_ids(nodes).tolist()


def _is_sided_id(graph: Graph, value: Any) -> bool:
    """Tell an id like ("item", 7) from a list of two nodes."""
    is_pair = isinstance(value, tuple) and len(value) == 2
    return is_pair and isinstance(value[0], str) and value[0] in graph.nodes.kind_names


def _is_edge(graph: Graph, entry: Any) -> bool:
    """Tell a pair of nodes from the id of one node, which may be a pair too."""
    return isinstance(entry, tuple) and not _is_sided_id(graph, entry) and entry not in graph.nodes
