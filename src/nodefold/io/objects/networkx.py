"""NetworkX graphs, multigraphs included. Only the graph's own methods are called."""

from typing import Any

import numpy as np

from nodefold.data.nodes import Nodes
from nodefold.io.edges import Edges, list_both_ways
from nodefold.io.objects.arrays import add_attribute_weights
from nodefold.io.options import ReadOptions


def from_networkx(graph: Any, options: ReadOptions) -> Edges:
    """Keep the graph's nodes, in its order. An edge that lacks the weight attribute weighs 1."""
    edges, attributes = listed_edges(graph, Nodes.of(graph))
    add_attribute_weights(edges, attributes, options)
    return list_both_ways(edges) if options.directed and not graph.is_directed() else edges


def listed_edges(graph: Any, nodes: Nodes) -> tuple[Edges, list[dict[Any, Any]]]:
    """Return the edges without weights, and the attributes of each. `nodes` are in the graph's order."""
    row_of = {node: row for row, node in enumerate(graph)}
    listed = list(graph.edges(data=True))
    sources, targets = (np.fromiter((row_of[edge[end]] for edge in listed), np.int32) for end in (0, 1))
    return Edges(nodes, sources, targets, directed=graph.is_directed()), [edge[2] for edge in listed]
