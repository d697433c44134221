"""Reading edges so that their ids and sides match those of an embedding made earlier."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.nodes import PLAIN_INTEGER, Nodes, as_ids, printed, printed_forms
from nodefold.errors import InputError, option
from nodefold.io.graphs import read_with, with_weight_none
from nodefold.io.objects.dispatch import are_paths, is_library_graph
from nodefold.io.options import InheritedOptions, ReadOptions
from nodefold.tasks.inputs import shared_rows

_COLUMNS = ("source", "target", "weight")


def read_like(
    embedding: Embedding | Graph, source: Any, overrides: dict[str, Any], without: Collection[str] = ()
) -> Graph:
    """Return a graph read by the embedding's schema, with its sides' names.

    `overrides` replace some of the schema's rules, and those named in `without` are left out.
    """
    given = ReadOptions.from_keywords(with_weight_none(source, overrides)).given()
    sides = _sides_of(embedding)
    rules = {} if isinstance(source, Graph) else _rules(embedding, source, sides, given)
    rules = {name: rule for name, rule in rules.items() if name not in without}
    try:
        graph = read_with(source, InheritedOptions(**rules | given, inherited=rules.keys() - given.keys()))
    except InputError as error:
        if error.option not in rules or error.option in given:
            raise
        rule = option(error.option, rules[error.option])
        stored = f"The vectors were made with {rule}, which you can override."
        if isinstance(embedding, Graph):
            stored = f"It is read with {rule}, as the graph was."
        raise InputError(error.problem, f"{error.remedy} {stored}".lstrip(), error.option) from None
    return _with_sides(graph, sides) if sides else graph


def further_edges(
    graph: Graph, source: Any, without: Collection[str] = ("min_weight",), **overrides: Any
) -> Graph:
    """Read edges by the graph's schema, but for the rules in `without` and for the columns that they lack."""
    try:
        return read_like(graph, source, overrides, without)
    except InputError as error:
        if error.option not in graph.schema.keywords().keys() & set(_COLUMNS) - set(without):
            raise
        lacking = ["weight"] if error.option == "weight" else ["source", "target"]
        edges = further_edges(graph, source, [*without, *lacking], **overrides)
        own_sides = set(edges.schema.sides or ()) - {"source", "target"}
        if "source" in lacking and graph.sides and own_sides and own_sides.isdisjoint(graph.sides):
            raise  # Nothing tells which of `product` and `customer` is `user`.
        return edges


def with_nodes(
    graph: Graph, nodes: Nodes, subjects: str, argument: str | None = None
) -> tuple[Graph, np.ndarray]:
    """Return the graph with those of `nodes` that it lacks added as isolated ones, and the row of each of `nodes`."""
    rows = shared_rows(graph.nodes, nodes, subjects, argument)
    if (is_new := rows < 0).any():
        new = typed_like(graph.nodes, nodes.take(is_new), nodes.take(~is_new))
        rows[is_new] = graph.n_nodes + np.arange(len(new))
        indptr = np.pad(graph.indptr, (0, len(new)), "edge")
        graph = replace(graph, nodes=Nodes.joined(graph.nodes, new), indptr=indptr)
    return graph, rows


def typed_like(old: Nodes, new: Nodes, known: Nodes) -> Nodes:
    """Return `new` nodes with keys of the `old` ones' type, which a file with few rows may not show by itself.

    `known` are the nodes that came with them and have been matched.
    """
    if not new.kind_names:
        return new if old.kind_names else Nodes(_retyped(old, new, known))
    if not old.kind_names:  # A word2vec file has text such as `user:7`.
        return Nodes.of(new.printed()) if isinstance(old.id_at(0), str) else new
    keys = new.keys.astype(object)
    for kind in new.kind_names:
        keys[new.is_of_kind(kind)] = _retyped(
            *(each.take(each.is_of_kind(kind)) for each in (old, new, known))
        )
    return Nodes(as_ids(keys), new.kinds, new.kind_names)


def _retyped(old: Nodes, new: Nodes, known: Nodes) -> np.ndarray:
    """Return the keys of `new`. A source of mixed types, with 1 beside "1", means them as they are."""
    found = new.key_types | known.key_types
    if old.key_types == {str} and found == {int}:
        return as_ids(printed_forms(new.keys))
    if int in old.key_types and found == {str}:
        return as_ids([int(key) if re.fullmatch(PLAIN_INTEGER, key) else key for key in new.keys])
    return new.keys


def _sides_of(embedding: Embedding | Graph) -> tuple[str, ...]:
    if embedding.reading:
        return embedding.schema.sides or ()
    sides = embedding.nodes.kind_names
    return sides if len(sides) == 2 else ()


def _rules(
    embedding: Embedding | Graph, source: Any, sides: tuple[str, ...], given: dict[str, Any]
) -> dict[str, Any]:
    """Return the stored options that apply to this kind of input and do not contradict those `given`."""
    rules = embedding.schema.keywords() or ({"bipartite": True} if sides else {})
    is_library = is_library_graph(source)
    dropped = set()
    if rules.get("weighted") or given.keys() & {"weight", "min_weight", "repeats"}:
        dropped.add("weighted")  # Later edges need not have weights, unless a column was named.
    if given.get("weighted") is False or given.get("repeats") == "count":
        dropped |= {"weight", "min_weight", "repeats"}
    if "weight" in given and rules.get("repeats") == "count":
        dropped.add("repeats")
    if is_library or _has_pairs(source, sides):
        dropped.add("bipartite")
    if are_paths(source):
        if str(rules.get("source")).isdecimal():  # A few rows cannot show that they have no header.
            rules.setdefault("header", False)
    elif not hasattr(source, "columns") and not (is_library and "source" not in rules):
        dropped.update(_COLUMNS)
    return {name: rule for name, rule in rules.items() if name not in dropped}


def _has_pairs(source: Any, sides: tuple[str, ...]) -> bool:
    first = source[0] if isinstance(source, list | tuple) and source else None
    return isinstance(first, list | tuple) and any(kind in sides for kind in Nodes.of(first[:1]).kind_names)


def _with_sides(graph: Graph, sides: tuple[str, ...]) -> Graph:
    if graph.sides is None:
        if graph.nodes.kind_names and set(graph.nodes.kind_names) <= set(sides):
            return replace(graph, sides=(sides[0], sides[1]))
        raise InputError(
            f"The nodes are of two sides, {' and '.join(sides)}, "
            f"but the edges' {printed(graph.nodes.id_at(0))} has none.",
            "Give a table of edges from one side to the other, or (side, id) pairs.",
        )
    if set(graph.sides) == set(sides):
        return graph
    is_swapped = graph.sides[0] == sides[1] or graph.sides[1] == sides[0]
    first, second = sides[::-1] if is_swapped else sides
    nodes = graph.nodes.renamed({graph.sides[0]: first, graph.sides[1]: second})
    return replace(graph, nodes=nodes, sides=(first, second))
