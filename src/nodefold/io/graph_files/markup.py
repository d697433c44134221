"""GraphML and GEXF, from the parsed XML. Only what a graph needs is looked at, whatever the namespace."""

import re
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from nodefold.errors import InputError
from nodefold.io.edges import Edges
from nodefold.io.graph_files.attributed import Listing, from_listing
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source, refusing

_ARCS = ("directed", "true", "1")


def read(source: Source, options: ReadOptions) -> Edges:
    with refusing(source.path, source.format.name):
        try:
            root = fromstring(source.data)
        except DefusedXmlException:
            raise InputError(
                f"{source.path} declares XML entities, which can expand without limit."
            ) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    graphs = list(root.iter("graph"))
    if len(graphs) != 1:
        raise InputError(
            f"{source.path} has {'several or nested graphs' if graphs else 'no graph'}.", "Save one graph."
        )
    if graphs[0].find("hyperedge") is not None:
        raise InputError(f"{source.path} has hyperedges, but an edge has two ends.", "Save them as pairs.")
    listing = Listing(source.path)
    (_list_gexf if source.format.key == "gexf" else _list_graphml)(root, graphs[0], listing)
    return from_listing(listing, options)


def _list_graphml(root: Element, graph: Element, listing: Listing) -> None:
    titles = {}
    for key in root.findall("key"):
        if key.get("yfiles.type") is None:  # yEd's keys hold drawings.
            titles[key.get("id")] = title = key.get("attr.name") or key.get("id", "")
            if key.get("for", "all") in ("edge", "all") and (default := key.findtext("default")):
                listing.defaults[title] = default

    def attributes(element: Element) -> dict[str, Any]:
        return {titles[key]: data.text for data in element if (key := data.get("key")) and key in titles}

    for node in graph.findall("node"):
        listing.add_node(node.get("id"), attributes(node))
    default = graph.get("edgedefault")
    for edge in graph.findall("edge"):
        is_arc = edge.get("directed", default) in _ARCS
        listing.edges.append((edge.get("source"), edge.get("target"), is_arc, attributes(edge)))
    if all(node == f"n{row}" for row, node in enumerate(listing.nodes)):  # igraph's ids only count the nodes.
        listing.usual_names = ("name",)


def _list_gexf(root: Element, graph: Element, listing: Listing) -> None:
    titles: dict[str, dict[Any, str]] = {"node": {}, "edge": {}}
    for group in graph.findall("attributes"):
        for attribute in group.findall("attribute"):
            title = attribute.get("title") or attribute.get("id", "")
            title = "weight" if title.lower() == "weight" else title
            titles.setdefault(kind := group.get("class", "node"), {})[attribute.get("id")] = title
            if kind == "edge" and (default := attribute.findtext("default")):
                listing.defaults[title] = default

    def values(element: Element) -> list[tuple[str, Any]]:
        """Return an element's attributes, the values of one that changes in the order of their times."""
        listed = [value for group in element.findall("attvalues") for value in group]
        keys = [
            (value.get("for") or value.get("id", ""), value.get("value"))
            for value in sorted(listed, key=_start)
        ]
        own = [(name, element.get(name)) for name in ("label", "weight") if name in element.attrib]
        found = [(titles[element.tag].get(key, key), value) for key, value in keys]
        return [pair for pair in own if pair[0] not in dict(found)] + found

    for node in graph.iter("node"):
        listing.add_node(node.get("id"), dict(values(node)))
    default = graph.get("defaultedgetype")
    for edge in graph.iter("edge"):
        attributes = dict(found := values(edge))
        attributes.pop("networkx_key", None)
        ends = edge.get("source"), edge.get("target"), edge.get("type", default) in _ARCS
        weights = [{"weight": value} for name, value in found if name == "weight"]
        listing.has_changing_weights |= len(weights) > 1
        listing.edges += [(*ends, attributes | weight) for weight in weights or [{}]]


def _start(value: Element) -> tuple[float, str]:
    """Order times, which are numbers or dates that start with the year."""
    time = value.get("start") or value.get("startopen") or value.get("timestamp") or "-inf"
    with suppress(ValueError):
        return float(time), ""
    return 0, re.sub(r"\b(\d)\b", r"0\1", time)
