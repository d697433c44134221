"""Reading edges so that their ids and sides match those of an embedding made earlier."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.ids import PLAIN_INTEGER, as_ids, is_pair, pair_up, printed, printed_forms, split_pairs
from nodefold.errors import InputError, option
from nodefold.io import ReadOptions, as_graph
from nodefold.io.objects.dispatch import are_paths

_COLUMNS = ("source", "target", "weight")
_GRAPH_LIBRARIES = ("networkx", "igraph", "torch_geometric")


def read_like(embedding: Embedding, source: Any, overrides: dict[str, Any]) -> Graph:
    """Return a graph read by the embedding's rules, unless `overrides` say otherwise, with its sides' names."""
    given = ReadOptions.from_keywords(overrides).given()
    sides = _sides_of(embedding)
    rules = {} if isinstance(source, Graph) else _rules(embedding, source, sides, given)
    try:
        graph = as_graph(source, **rules | given)
    except InputError as error:
        if error.option not in rules or error.option in given:
            raise
        stored = (
            f"The vectors were made with {option(error.option, rules[error.option])}, which you can override."
        )
        raise InputError(error.problem, f"{error.remedy} {stored}".lstrip(), error.option) from None
    return _with_sides(graph, sides) if sides else graph


def typed_like(old: np.ndarray, new: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Return `new` ids in the type of the `old` ones, which a file with few rows may not show by itself.

    `known` are the ids that came with them and have been matched.
    """
    if not is_pair(old[0]):
        if len(new) and is_pair(new[0]) and isinstance(old[0], str):  # A word2vec file has `user:7`.
            return as_ids(printed_forms(new))
        return _retyped(new, _types(old), _types(known))
    if not (pairs := split_pairs(new)):
        return new
    typed = new.copy()
    for side in set(pairs[0]):
        own = np.array(pairs[0], dtype=object) == side
        bare = _retyped(as_ids(pairs[1][own]), _types(old, side), _types(known, side))
        typed[own] = pair_up([side] * len(bare), bare)
    return typed


def _types(ids: np.ndarray, side: str | None = None) -> set[type]:
    if side is not None:
        return {type(node[1]) for node in ids if is_pair(node) and node[0] == side}
    return set(map(type, ids if ids.dtype == object else ids[:1].tolist()))


def _retyped(ids: np.ndarray, wanted: set[type], beside: set[type]) -> np.ndarray:
    found = _types(ids) | beside  # A source of mixed types, with 1 beside "1", means them as they are.
    if wanted == {str} and found == {int}:
        return as_ids(printed_forms(ids))
    if int in wanted and found == {str}:
        return as_ids([int(node) if re.fullmatch(PLAIN_INTEGER, node) else node for node in ids])
    return ids


def _sides_of(embedding: Embedding) -> tuple[str, ...]:
    if embedding.reading:
        return tuple(embedding.reading.get("sides") or ())
    sides = tuple(dict.fromkeys(pairs[0])) if (pairs := split_pairs(embedding.ids)) else ()
    return sides if len(sides) == 2 else ()


def _rules(
    embedding: Embedding, source: Any, sides: tuple[str, ...], given: dict[str, Any]
) -> dict[str, Any]:
    """Return the stored options that apply to this kind of input and do not contradict those `given`."""
    rules = dict(embedding.reading.get("options") or ({"bipartite": True} if sides else {}))
    is_library = any(kind.__module__.startswith(_GRAPH_LIBRARIES) for kind in type(source).__mro__)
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
    return isinstance(first, list | tuple) and bool(first) and is_pair(first[0]) and first[0][0] in sides


def _with_sides(graph: Graph, sides: tuple[str, ...]) -> Graph:
    if graph.sides is None:
        if all(is_pair(node) and node[0] in sides for node in graph.ids):
            return replace(graph, sides=(sides[0], sides[1]))
        raise InputError(
            f"The vectors are of two sides, {' and '.join(sides)}, but the graph's {printed(graph.ids[0])} has "
            "none. Give a table of edges from one side to the other, or (side, id) pairs."
        )
    if set(graph.sides) == set(sides):
        return graph
    is_swapped = graph.sides[0] == sides[1] or graph.sides[1] == sides[0]
    first, second = sides[::-1] if is_swapped else sides
    ids = as_ids([(first if side == graph.sides[0] else second, node) for side, node in graph.ids])
    return replace(graph, nodes=ids, sides=(first, second))
