"""NetworkX graphs, multigraphs included. Only the graph's own methods are called."""

from typing import Any

import numpy as np

from nodefold.errors import InputError
from nodefold.ids import as_ids
from nodefold.io.arrays import as_weights
from nodefold.io.edges import Edges
from nodefold.io.options import ReadOptions


def from_networkx(graph: Any, options: ReadOptions) -> Edges:
    """Keep the graph's nodes, in its order. An edge that lacks the weight attribute weighs 1."""
    row_of = {node: row for row, node in enumerate(graph)}
    attribute = options.weight or "weight"
    listed = list(graph.edges(data=attribute, default=None))
    sources, targets = (np.fromiter((row_of[edge[end]] for edge in listed), np.int32) for end in (0, 1))
    edges = Edges(as_ids(row_of), sources, targets, directed=graph.is_directed())
    if not options.ignores_weights and any(weight is not None for _, _, weight in listed):
        edges.weights = as_weights([1 if weight is None else weight for _, _, weight in listed], edges)
        edges.weights_from = f"the attribute {attribute!r}"
    elif options.weight is not None:
        raise InputError(f"No edge has the attribute {attribute!r}.")
    if options.directed and not graph.is_directed():
        _list_both_ways(edges)
    return edges


def _list_both_ways(edges: Edges) -> None:
    """An undirected edge has no first end, so as a directed one it must lead both ways."""
    sources, targets = edges.sources, edges.targets
    proper = sources != targets
    edges.sources, edges.targets = np.append(sources, targets[proper]), np.append(targets, sources[proper])
    if edges.weights is not None:
        edges.weights = np.append(edges.weights, edges.weights[proper])
