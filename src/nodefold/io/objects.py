"""Anything in memory to a `Graph`. Another library's type is known by its name, without importing it."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from nodefold.errors import InputError
from nodefold.graph import Graph
from nodefold.io.arrays import from_array, from_rows
from nodefold.io.edges import Edges, build_graph
from nodefold.io.files import read_graph
from nodefold.io.matrix import from_matrix
from nodefold.io.networkx import from_networkx
from nodefold.io.options import ReadOptions

Converter = Callable[[Any, ReadOptions], Edges]

# By the package and name of the class, or of one of its bases.
CONVERTERS: dict[tuple[str, str], Converter] = {
    ("networkx", "Graph"): from_networkx,
    ("numpy", "ndarray"): from_array,
    ("scipy", "sparray"): from_matrix,
    ("scipy", "spmatrix"): from_matrix,
}


def as_graph(graph: Any, **options: Any) -> Graph:
    """Return a `Graph` from a path, a SciPy or dense matrix, an array or list of edges, or NetworkX.

    The keywords are those of `ReadOptions`. The argument is never changed.

    >>> as_graph([("a", "b"), ("b", "c"), ("b", "a")])
    <Graph: 3 nodes, 2 edges, undirected, unweighted, 1 repeat merged (dropped)>
    """
    if isinstance(graph, str | os.PathLike):
        return read_graph(graph, **options)
    chosen = ReadOptions.from_keywords(options)
    if isinstance(graph, Graph):
        return _reread(graph, chosen) if chosen.given() else graph
    return _convert(graph, chosen)


def _convert(graph: Any, options: ReadOptions) -> Graph:
    edges = _converter(graph)(graph, options)
    if options.bipartite and edges.sides is None:
        raise InputError("bipartite=True needs edges listed from one side to the other, or a matrix.")
    return build_graph(edges, options)


def _converter(graph: Any) -> Converter:
    for kind in type(graph).__mro__:
        if converter := CONVERTERS.get((kind.__module__.partition(".")[0], kind.__name__)):
            return converter
    is_edge_view = type(graph).__module__.startswith("networkx.")
    # Tables and mappings iterate too, but not over edges.
    is_keyed = isinstance(graph, Mapping | bytes) or hasattr(graph, "columns") or hasattr(graph, "keys")
    if isinstance(graph, Iterable) and (is_edge_view or not is_keyed):
        return from_rows
    raise InputError(
        f"A {type(graph).__name__} cannot be read as a graph. Pass a path, a list or array of edges, "
        "a SciPy or NumPy matrix, or a NetworkX graph."
    )


def _reread(graph: Graph, options: ReadOptions) -> Graph:
    """Apply the options that still mean something once a graph is built."""
    if options.bipartite not in (None, graph.sides is not None):
        raise InputError("A Graph's sides are fixed when it is read. Give bipartite= there.")
    rows = graph.entry_rows()
    kept = slice(None) if graph.directed or options.directed else rows <= graph.indices
    weights = None if graph.weights is None else graph.weights[kept]
    edges = Edges(graph.ids, rows[kept], graph.indices[kept], weights, graph.directed, graph.sides)
    edges.columns = graph.reading.get("options", {}) | options.given()
    if options.ignores_weights:
        edges.columns.pop("weight", None)
    return build_graph(edges, replace(options, weight=None))
