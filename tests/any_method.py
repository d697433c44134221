"""Lets the tests of all methods give one of two sides, such as `cf`, the graphs that they give the others."""

import numpy as np
from scipy import sparse

import nodefold as nf
from nodefold.data.nodes import Nodes
from nodefold.methods import METHODS

ONE_SIDED = [name for name, method in METHODS.items() if not method.abilities.two_sides]


def doubled(graph):
    """Return a graph in which each node is a user and an item, and is linked to itself as to its neighbours.

    It has the same components and groups. The users come first.
    """
    graph = nf.as_graph(graph).undirected()
    edges = sparse.csr_array(sparse.triu(graph.to_scipy(), 1) + sparse.tril(graph.to_scipy(), -1))
    edges = edges + sparse.diags_array(edges.sum(axis=1) / np.diff(edges.indptr).clip(1))
    both = sparse.block_array([[None, edges], [edges, None]], format="csr")
    both.eliminate_zeros()
    both.sort_indices()
    nodes = Nodes.joined(*(Nodes.of_kinds(side, graph.ids) for side in ("user", "item")))
    arrays = both.indptr.astype(np.int64), both.indices.astype(np.int32), both.data
    return nf.Graph(nodes, *arrays, sides=("user", "item"))


def suited(graph, method):
    """Return the graph, or its double if the method needs two sides and it lacks them."""
    return graph if method in ONE_SIDED or nf.as_graph(graph).sides else doubled(graph)


def embed(graph, method, **parameters):
    """Embed any graph by any method. A node that was doubled gets its vector as a user."""
    if method in ONE_SIDED or (graph := nf.as_graph(graph)).sides:
        return nf.embed(graph, method, **parameters)
    both = nf.embed(doubled(graph), method, **parameters)
    return nf.Embedding(graph.nodes, both.vectors[: graph.n_nodes], method, both.parameters)
