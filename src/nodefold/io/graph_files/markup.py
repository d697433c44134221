"""GraphML, GEXF and GML, parsed by NetworkX.

Each is handed over as a directed multigraph. NetworkX then keeps every edge as it was listed,
and the rules for direction and repeats are the same as for any other file.
"""

import io
import re
import warnings
from typing import Any
from xml.etree.ElementTree import Element, tostring

import networkx as nx
import numpy as np
import polars as pl
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from nodefold.data.nodes import Nodes
from nodefold.errors import InputError
from nodefold.io.edges import Edges, apply_direction
from nodefold.io.infer.weights import take_weights, weight_column
from nodefold.io.objects.networkx import listed_edges
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source, refusing
from nodefold.io.tables.table import Table, distinct_ids

# The attributes that give the direction: the graph's default, and an edge's own.
_DIRECTION = {"graphml": ("edgedefault", "directed"), "gexf": ("defaultedgetype", "type")}
_IS_ARC = "nodefold_arc"

# NetworkX remarks on ports and untyped attributes, which do not bear on the edges.
warnings.filterwarnings("ignore", module=r"networkx\.readwrite\.graphml")


def read(source: Source, options: ReadOptions) -> Edges:
    with refusing(source.path, source.format.name):
        graph, arcs = _parse_gml(source.data.decode()) if source.format.key == "gml" else _parse_xml(source)
    edges, attributes = listed_edges(graph, Nodes.of(_ids(graph, source)))
    edges.locate = lambda edge: source.path
    _add_weights(edges, attributes, graph.graph.get("edge_default", {}), source, options)
    return apply_direction(edges, np.array(arcs, bool), options)


def _parse_gml(text: str) -> tuple[Any, list[bool]]:
    # NetworkX would take 1e-05, as igraph writes it, for the integer 1 and a key e.
    text = re.sub(r'("[^"]*")|(?<=\s)([+-]?\d+)(?=[eE][+-]?\d+\b)', lambda m: m[1] or f"{m[2]}.0", text)
    declaration = r'("[^"]*"|#.*)|\bdirected\s+(\d)\b'
    is_directed = any(match[2] == "1" for match in re.finditer(declaration, text))
    opening = r'\A(?:"[^"]*"|#.*\n|[^"#])*?\bgraph\s*\['
    text = re.sub(opening, r"\g<0> directed 1 multigraph 1 ", text, count=1)
    graph = nx.parse_gml(text.split("\n"), label=None)
    return graph, [is_directed] * graph.number_of_edges()


def _parse_xml(source: Source) -> tuple[Any, list[bool]]:
    try:
        root = fromstring(source.data)
    except DefusedXmlException:
        raise InputError(f"{source.path} declares XML entities, which can expand without limit.") from None
    graphs = _named(root, "graph")
    count = len(_named(root, "edge"))
    for graph in graphs:
        _mark_arcs(graph, *_DIRECTION[str(source.format.key)])
    file = io.BytesIO(tostring(root))
    parsed = (
        nx.read_gexf(file) if source.format.key == "gexf" else nx.read_graphml(file, force_multigraph=True)
    )
    if parsed.number_of_edges() != count or len(parsed) < len(_named(root, "node")):
        raise InputError(
            f"{source.path} has several or nested graphs, or repeats a node's id.", "Save one graph."
        )
    labels = parsed.edges(keys=True, data="id") if parsed.is_multigraph() else parsed.edges(data="id")
    return parsed, [str(edge[-1] or edge[2]).startswith(_IS_ARC) for edge in labels]


def _mark_arcs(graph: Element, default_name: str, own_name: str) -> None:
    """Move each edge's direction into its id, which also makes the ids distinct."""
    default = graph.get(default_name)
    graph.set(default_name, "directed")
    for number, edge in enumerate(_named(graph, "edge")):
        if not edge.get("id", "").startswith("nodefold_"):
            is_arc = edge.attrib.pop(own_name, default) in ("directed", "true", "1")
            edge.set("id", f"{_IS_ARC if is_arc else 'nodefold_edge'}{number}")


def _named(parent: Element, tag: str) -> list[Element]:
    return parent.findall(f".//{{*}}{tag}")


def _ids(graph: Any, source: Source) -> np.ndarray:
    """Return the ids. GML's are only serial numbers, so its labels are used if they are distinct."""
    labels = [label for _, label in graph.nodes(data="label") if label is not None]
    use_labels = source.format.key == "gml" and len(set(map(str, labels))) == len(graph)
    return distinct_ids(
        pl.Series(list(map(str, labels if use_labels else graph)), dtype=pl.String), source.path
    )


def _add_weights(
    edges: Edges, listed: list[dict], defaults: dict[str, Any], source: Source, options: ReadOptions
) -> None:
    """Choose among the attributes as among a table's columns. An edge that lacks the chosen one weighs 1."""
    header = ["source", "target", *dict.fromkeys([*(name for edge in listed for name in edge), *defaults])]
    columns = [pl.Series(edges.sources), pl.Series(edges.targets)]
    for name in header[2:]:
        values = (edge.get(name, defaults.get(name)) for edge in listed)
        columns.append(
            pl.Series([None if value in (None, "") else str(value) for value in values], dtype=pl.String)
        )
    table = Table(source.path, columns, header, edges.describe)
    is_standard = "weight" in header and options.weight is None and not options.ignores_weights
    column = header.index("weight") if is_standard else weight_column(table, (0, 1), options)
    if column is not None:
        columns[column] = columns[column].fill_null("1")
        take_weights(edges, table, column, options)
