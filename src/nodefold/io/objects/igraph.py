"""igraph graphs. Only the graph's own methods are called."""

from typing import Any

import numpy as np

from nodefold.data.nodes import Nodes, as_ids
from nodefold.errors import InputError
from nodefold.io.edges import Edges, list_both_ways
from nodefold.io.infer import names
from nodefold.io.objects.arrays import add_attribute_weights
from nodefold.io.options import ReadOptions


def from_igraph(graph: Any, options: ReadOptions) -> Edges:
    """Read the graph. The ids are the vertices' names if they have any, and otherwise their indices."""
    ids = as_ids(graph.vs["name"]) if "name" in graph.vs.attributes() else np.arange(graph.vcount())
    if len(set(ids.tolist()) - {None}) < len(ids):
        raise InputError(
            "The vertices' names are missing or repeated.", "Make them distinct, or delete them."
        )
    sources, targets = np.array(graph.get_edgelist(), np.int32).reshape(-1, 2).T
    edges = Edges(Nodes.of(ids), sources, targets, directed=graph.is_directed())
    # Only the attributes that matter are fetched: a dict of all of them for each edge is slow.
    wanted = [name for name in graph.es.attributes() if name == options.weight or names.is_weight(name)]
    values = zip(*(graph.es[name] for name in wanted), strict=True)
    add_attribute_weights(edges, [dict(zip(wanted, row, strict=True)) for row in values], options)
    return list_both_ways(edges) if options.directed and not graph.is_directed() else edges
