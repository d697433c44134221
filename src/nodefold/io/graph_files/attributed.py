"""What GraphML, GEXF, GML and node-link JSON share: nodes and edges that have attributes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from nodefold.data.nodes import Nodes
from nodefold.data.schema import Column, Schema
from nodefold.errors import InputError, option
from nodefold.io.edges import Edges, apply_direction
from nodefold.io.infer import names
from nodefold.io.infer.weights import decimal_mark, weight_column
from nodefold.io.options import ReadOptions
from nodefold.io.tables.numbers import read_weights
from nodefold.io.tables.table import Table, id_array


@dataclass
class Listing:
    """A graph as its file lists it.

    Attributes
    ----------
    nodes : dict
        Each node's attributes, by the id that the edges use.
    edges : list of (source, target, is_arc, attributes)
    defaults : dict
        The values of the attributes that an edge lacks.
    usual_names : tuple of str
        The node attributes that are taken for the ids, if every node has a value of its own. The first wins.
    is_typed : bool
        Whether the ids have types, so that text stays text.
    has_changing_weights : bool
        Whether an edge is listed once for each weight that it had.
    """

    path: str
    nodes: dict[Any, dict[str, Any]] = field(default_factory=dict)
    edges: list[tuple[Any, Any, bool, dict[str, Any]]] = field(default_factory=list)
    defaults: dict[str, Any] = field(default_factory=dict)
    usual_names: tuple[str, ...] = ()
    is_typed: bool = False
    has_changing_weights: bool = False

    def add_node(self, node: Any, attributes: dict[str, Any]) -> None:
        if node is None or node in self.nodes:
            raise InputError(
                f"{self.path} has {'a node without an id' if node is None else f'more than one node called {node!r}'}."
            )
        self.nodes[node] = attributes


def from_listing(listing: Listing, options: ReadOptions) -> Edges:
    for source, target, _, _ in listing.edges:
        if source is None or target is None:
            raise InputError(f"{listing.path} has an edge without a source or a target.")
        if source not in listing.nodes or target not in listing.nodes:
            listing.nodes |= {end: {} for end in (source, target) if end not in listing.nodes}
    row_of = {node: row for row, node in enumerate(listing.nodes)}
    sources, targets = (np.array([row_of[edge[end]] for edge in listing.edges], np.int32) for end in (0, 1))
    name, ids = _ids(listing, options.id_attribute)
    nodes = Nodes.of(ids if listing.is_typed else id_array(pl.Series(list(map(str, ids)), dtype=pl.String)))
    edges = Edges(nodes, sources, targets, locate=lambda edge: listing.path)
    edges.notes = [f"ids from the attribute {name!r}"] if name else []
    _add_weights(edges, listing, options)
    return apply_direction(edges, np.array([edge[2] for edge in listing.edges], bool), options)


def _ids(listing: Listing, wanted: str | None) -> tuple[str | None, list[Any]]:
    """Return the attribute that holds the ids, if any does, and the ids."""
    for name in listing.usual_names if wanted is None else [wanted]:
        values = [attributes.get(name) for attributes in listing.nodes.values()]
        if len({str(value) for value in values if value not in (None, "")}) == len(values):
            return name, values
    if wanted in (None, "id"):
        return None, list(listing.nodes)
    known = dict.fromkeys(["id", *(name for attributes in listing.nodes.values() for name in attributes)])
    fault = "is missing or repeated for some nodes" if wanted in known else "is not an attribute of the nodes"
    problem = f"{listing.path}: {option('id_attribute', wanted)} {fault}."
    raise InputError(problem, f"The attributes are {', '.join(known)}.", "id_attribute")


def _add_weights(edges: Edges, listing: Listing, options: ReadOptions) -> None:
    """Choose among the attributes as among a table's columns. An edge that lacks the chosen one weighs 1."""
    listed = [edge[3] for edge in listing.edges]
    found = list(dict.fromkeys([*(name for attributes in listed for name in attributes), *listing.defaults]))
    columns = [pl.Series(edges.sources), pl.Series(edges.targets)]
    for name in found:
        values = (attributes.get(name, listing.defaults.get(name)) for attributes in listed)
        texts = [None if value is None else str(value).strip() or None for value in values]
        columns.append(pl.Series(texts, dtype=pl.String))
    table = Table(listing.path, columns, ["source", "target", *found], edges.describe)
    is_standard = "weight" in found and options.weight is None and not options.ignores_weights
    chosen = 2 + found.index("weight") if is_standard else weight_column(table, (0, 1), options)
    if chosen is not None:
        edges.weights = read_weights(table, chosen, decimal_mark(table, chosen, options), 1)
        edges.weights_from = f"the attribute {found[chosen - 2]!r}"
    edges.schema = Schema(
        columns=tuple(
            Column(
                None,
                name,
                "weight" if at == chosen else "unused",
                "number" if table.is_numeric(at) else "text",
            )
            for at, name in enumerate(found, 2)
        ),
        are_scores=listing.has_changing_weights or (chosen is not None and names.is_score(found[chosen - 2])),
    )
