"""Pajek networks.

NetworkX's parser is not used: it takes `*Arcslist` for weighted arcs, and any second section for more of
the first, both without an error.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from nodefold.data.nodes import Nodes
from nodefold.errors import InputError
from nodefold.io.edges import Edges, apply_direction, require_nodes, two_sided
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source, require_room_to_read
from nodefold.io.tables.table import id_array

_EDGE_SECTIONS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
_PROJECT_SECTIONS = ("partition", "vector", "permutation", "cluster", "hierarchy")
_BATCH = 2**18  # Edges between two checks of the memory.
_PER_LISTED = 260  # Bytes of an edge in Python's lists.
_PER_STORED = 48  # Bytes of an edge in arrays.


@dataclass
class _Network:
    """`first_side` is the size of the first side in a two-mode network, and otherwise 0."""

    size: int = 0
    first_side: int = 0
    labels: dict[int, str] = field(default_factory=dict)
    ends: list[tuple[int, int]] = field(default_factory=list)
    weights: list[float | None] = field(default_factory=list)
    arcs: list[bool] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)

    def row(self, word: str) -> int:
        if not word.isdecimal() or not 1 <= int(word) <= self.size:
            raise ValueError(f"{word!r} is not a vertex number from 1 to {self.size:,}")
        return int(word) - 1


def read(source: Source, options: ReadOptions) -> Edges:
    network = _parse(source.data.decode(), source.path)
    sources, targets = np.array(network.ends, np.int32).reshape(-1, 2).T
    ids = _ids(network)
    edges = Edges(Nodes.of(ids), sources, targets)
    edges.locate = lambda edge: f"{source.path}, line {network.lines[edge]}"
    if any(weight is not None for weight in network.weights):
        edges.weights = np.array([1.0 if weight is None else weight for weight in network.weights])
        edges.weights_from = "the lines' values"
    if first := network.first_side:
        edges.sides = ("row", "column")
        edges.nodes = two_sided(edges.sides, ids[:first], ids[first:])
    return apply_direction(edges, np.array(network.arcs, bool), options)


def _parse(text: str, path: str) -> _Network:
    network = _Network()
    section = ""
    position = 0
    for line_number, line in enumerate(map(str.strip, text.split("\n")), 1):
        try:
            if line.startswith("*"):
                section = _start_section(network, section, line.lower()[1:].split())
                position = 0
            elif line and not line.startswith("%") and section != "project":
                _add_line(network, section, position, line)
                network.lines += [line_number] * (len(network.ends) - len(network.lines))
                position += 1
        except (ValueError, IndexError) as error:
            reason = "a number is missing" if isinstance(error, IndexError) else str(error).rstrip(".")
            raise InputError(f"{path}, line {line_number}: {reason}.") from None
    return network


def _start_section(network: _Network, previous: str, words: list[str]) -> str:
    name = words[0]
    if name in _PROJECT_SECTIONS or (name == "vertices" and previous == "project"):
        return "project"
    if name in ("vertices", "network") and network.size:
        raise ValueError("a second network starts here. Save each in a file of its own")
    if name == "vertices":
        network.size = int(words[1])
        network.first_side = int(words[2]) if words[2:] else 0
        require_nodes(network.size, "the network")
    elif name not in ("network", *_EDGE_SECTIONS):
        raise ValueError(f"*{name} is not a section of a Pajek network")
    return name


def _add_line(network: _Network, section: str, position: int, line: str) -> None:
    words = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', line)]
    if section == "vertices":
        network.labels[network.row(words[0])] = words[1] if words[1:] else words[0]
        return
    if section not in _EDGE_SECTIONS:
        raise ValueError("this line is in no section")
    is_arc = section.startswith("arcs") or (section == "matrix" and not network.first_side)
    for source, target, weight in _links(network, section, position, words):
        network.ends.append((source, target))
        network.weights.append(weight)
        network.arcs.append(is_arc)
        if len(network.ends) % _BATCH == 0:
            require_room_to_read(_PER_LISTED * _BATCH + _PER_STORED * len(network.ends), "the network")


def _links(
    network: _Network, section: str, position: int, words: list[str]
) -> Iterator[tuple[int, int, float | None]]:
    if section == "matrix":
        first = network.first_side
        if len(words) != network.size - first or position >= (first or network.size):
            raise ValueError("this row does not fit the size of the matrix")
        yield from ((position, first + at, float(word)) for at, word in enumerate(words) if float(word))
    elif section.endswith("list"):
        yield from ((network.row(words[0]), network.row(word), None) for word in words[1:])
    else:
        # Drawing parameters, such as `c Blue`, may follow the value or stand in its place.
        has_value = len(words) == 3 or (len(words) > 3 and not words[2].isalpha())
        yield network.row(words[0]), network.row(words[1]), float(words[2]) if has_value else None


def _ids(network: _Network) -> np.ndarray:
    """Return the labels if they tell the vertices apart, and otherwise their numbers."""
    if network.labels:
        labels = [network.labels.get(row, str(row + 1)) for row in range(network.size)]
        sides = (labels[: network.first_side], labels[network.first_side :])
        if all(len(set(side)) == len(side) for side in sides):
            return id_array(pl.Series(labels))
    return np.arange(1, network.size + 1)
