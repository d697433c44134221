"""Anything in memory to a `Graph`. Another library's type is known by its name, without importing it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from nodefold.data.graph import Graph
from nodefold.errors import InputError, option
from nodefold.io.boundary import call, call_here
from nodefold.io.building import build_graph
from nodefold.io.edges import Edges
from nodefold.io.options import OF_COLUMNS, ReadOptions

# By the package and name of the class, or of one of its bases. A converter is imported when first needed.
CONVERTERS = {
    ("igraph", "Graph"): "objects.igraph.from_igraph",
    ("networkx", "Graph"): "objects.networkx.from_networkx",
    ("networkx", "OutMultiEdgeView"): "objects.arrays.from_keyed_edges",
    ("numpy", "ndarray"): "objects.arrays.from_array",
    ("pandas", "DataFrame"): "tables.frames.from_pandas",
    ("polars", "DataFrame"): "tables.frames.from_polars",
    ("polars", "LazyFrame"): "tables.frames.from_polars",
    ("pyarrow", "RecordBatch"): "tables.frames.from_arrow",
    ("pyarrow", "Table"): "tables.frames.from_arrow",
    ("scipy", "sparray"): "objects.matrices.from_matrix",
    ("scipy", "spmatrix"): "objects.matrices.from_matrix",
    ("torch", "Tensor"): "objects.geometric.from_tensor",
    ("torch_geometric", "Data"): "objects.geometric.from_geometric",
    ("torch_geometric", "HeteroData"): "objects.geometric.refuse_heterogeneous",
}


def graph_of(value: Any, options: ReadOptions) -> Graph:
    """Return the graph that an object holds. The object is never changed."""
    if isinstance(value, Graph):
        options = options.only(("weight",), "a Graph, which is read already")
        return _reread(value, options) if options.given() else value
    converter = _converter(value)
    takes = (*OF_COLUMNS, "format") if converter.startswith("tables.") else ("weight",)
    options = options.only(takes, f"a {type(value).__name__}")
    run = call if converter.startswith("tables.") else call_here
    return run("objects.dispatch.converted", converter, value, options)


def converted(converter: str, value: Any, options: ReadOptions) -> Graph:
    """Return the graph of the edges that one of `CONVERTERS` finds."""
    return build_graph(call_here(converter, value, options), options)


def are_paths(value: Any) -> bool:
    listed = value if isinstance(value, list | tuple) and value else [value]
    return all(isinstance(item, str | os.PathLike) for item in listed)


def is_library_graph(value: Any) -> bool:
    libraries = ("networkx", "igraph", "torch_geometric")
    return any(kind.__module__.startswith(libraries) for kind in type(value).__mro__)


def _converter(graph: Any) -> str:
    for kind in type(graph).__mro__:
        if converter := CONVERTERS.get((kind.__module__.partition(".")[0], kind.__name__)):
            return converter
    is_edge_view = type(graph).__module__.startswith("networkx.")
    # Tables and mappings iterate too, but not over edges.
    is_keyed = isinstance(graph, Mapping | bytes) or hasattr(graph, "columns") or hasattr(graph, "keys")
    if isinstance(graph, Iterable) and (is_edge_view or not is_keyed):
        return "objects.arrays.from_rows"
    raise InputError(
        f"A {type(graph).__name__} cannot be read as a graph.",
        "Pass a path, a list, array or table of edges, a matrix, a NetworkX or igraph graph, or PyTorch "
        "Geometric's Data.",
    )


def _reread(graph: Graph, options: ReadOptions) -> Graph:
    """Apply the options that still mean something once a graph is built."""
    if options.bipartite not in (None, graph.sides is not None):
        raise InputError("A Graph's sides are fixed when it is read.", f"Give {option('bipartite')} there.")
    rows = graph.entry_rows()
    kept = slice(None) if graph.directed or options.directed else rows <= graph.indices
    weights = None if graph.weights is None else graph.weights[kept]
    edges = Edges(graph.nodes, rows[kept], graph.indices[kept], weights, graph.directed, graph.sides)
    schema = graph.schema
    given = schema.given | options.given()
    if options.ignores_weights:
        given.pop("weight", None)
        columns = [replace(each, role="unused") if each.role == "weight" else each for each in schema.columns]
        schema = replace(schema, columns=tuple(columns))
    edges.schema = replace(schema, given=given)
    return build_graph(edges, replace(options, weight=None))
