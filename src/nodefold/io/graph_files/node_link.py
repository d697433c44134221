"""JSON: the node-link form of NetworkX, D3, Cytoscape and graphology, or a table of edges as records."""

import json
from typing import Any

import polars as pl

from nodefold.errors import InputError
from nodefold.io.edges import Edges
from nodefold.io.graph_files.attributed import Listing, from_listing
from nodefold.io.infer import names
from nodefold.io.options import OF_COLUMNS, ReadOptions
from nodefold.io.sources import Source, refusing
from nodefold.io.tables.edgelist import from_table
from nodefold.io.tables.frames import series_of, typed_table


def read(source: Source, options: ReadOptions) -> Edges:
    document = parse(source)
    content = document.get("elements", document) if isinstance(document, dict) else document
    if isinstance(content, dict) and (
        key := next(filter(content.get, ("links", "edges", "adjacency")), None)
    ):
        options = options.only(
            ("weight", "decimal_comma", "id_attribute", "encoding", "format"), "node-link JSON"
        )
        with refusing(source.path, "node-link JSON"):
            listing = _listing(document, content, key, source.path)
        return from_listing(listing, options)
    records = [document] if isinstance(document, dict) and "source" in document else document
    if not isinstance(records, list) or not records or not all(_is_flat(record) for record in records):
        raise InputError(
            f"{source.path} is JSON, but holds no graph in a form that nodefold reads.",
            "It needs lists called nodes and links, or a list with a record for each edge.",
        )
    options = options.only((*OF_COLUMNS, "encoding", "format"), "a JSON list of edges")
    records = [each if isinstance(each, dict) else dict(enumerate(each)) for each in records]
    header = list(dict.fromkeys(name for record in records for name in record))
    columns: list[pl.Series] = [series_of([record.get(name) for record in records]) for name in header]
    return from_table(typed_table(source.path, list(map(str, header)), columns, 1), options)


def parse(source: Source) -> Any:
    """Return a JSON document, or the list of those on its lines."""
    with refusing(source.path, "JSON"):
        try:
            return json.loads(source.data)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
        return [json.loads(line) for line in source.data.split(b"\n") if line.strip()]


def _listing(document: dict[str, Any], content: dict[str, Any], key: str, path: str) -> Listing:
    nodes = list(map(_fields, content.get("nodes") or []))
    if key == "adjacency":
        lists = zip(nodes, content[key], strict=True)
        links = [
            {"source": node["id"], "target": link.pop("id")} | link for node, row in lists for link in row
        ]
    else:
        links = list(map(_fields, content[key]))
    is_directed = document.get("directed") is True or document.get("options", {}).get("type") == "directed"
    listing = Listing(path, is_typed=True)
    fields = ["source", "target"] if not links or {"source", "target"} <= links[0].keys() else list(links[0])
    if (named := names.named_ends(fields)) is None:
        problem = f"{path}: cannot tell a link's two ends among its fields {', '.join(fields)}."
        raise InputError(problem, "Call them source and target.")
    for link in links:
        ends = [_hashable(link.pop(fields[end], None)) for end in named]
        link.pop("key", None)
        listing.edges.append((ends[0], ends[1], is_directed, link))
    used = {end for edge in listing.edges for end in edge[:2]}
    # The links name the nodes by a field, or, as in early D3, by their places in the list.
    ids = {name: [_hashable(node.get(name)) for node in nodes] for name in ("id", "key", "name")}
    field = next((name for name, values in ids.items() if None not in values and used <= set(values)), None)
    if field is None and None not in ids["id"] and set(map(str, used)) <= set(ids["id"]):
        # NetworkX's Cytoscape form prints the nodes' ids, but not the ends.
        listing.edges = [(str(edge[0]), str(edge[1]), edge[2], edge[3]) for edge in listing.edges]
        listing.is_typed, field = False, "id"
    elif field is None and nodes and used <= set(range(len(nodes))):
        listing.usual_names = ("id", "name")
    elif field is None and nodes:
        raise InputError(f"{path} has links to nodes that are not among its nodes.")
    for row, node in enumerate(nodes):
        listing.add_node(
            ids[field][row] if field else row, {name: _hashable(value) for name, value in node.items()}
        )
    return listing


def _fields(entry: Any) -> dict[str, Any]:
    """Return a node's or a link's fields. Cytoscape keeps them under `data`, and graphology under `attributes`."""
    if not isinstance(entry, dict):
        return (
            dict(zip(("source", "target", "weight"), entry, strict=False))
            if isinstance(entry, list)
            else {"id": entry}
        )
    inner = [name for name in ("data", "attributes") if isinstance(entry.get(name), dict)]
    own = {name: value for name, value in entry.items() if name not in inner}
    return (
        entry["data"]
        if inner == ["data"] and not {"id", "source"} & own.keys()
        else (entry[inner[0]] if inner else {}) | own
    )


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if isinstance(value, list) else value


def _is_flat(record: Any) -> bool:
    values = record.values() if isinstance(record, dict) else record
    return isinstance(record, dict | list) and not any(isinstance(value, dict) for value in values)
