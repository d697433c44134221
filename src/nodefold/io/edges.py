"""What every reader hands over, and the one place where it becomes a `Graph`."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nodefold.data.graph import Graph
from nodefold.data.ids import pair_up, printed
from nodefold.data.repeats import DisagreementError, Pairs, merge_repeats
from nodefold.errors import InputError
from nodefold.io.options import OF_ONE_INPUT, ReadOptions
from nodefold.runtime.limits import require_room

MAX_NODES = 2**31 - 1
_PER_PAIR = 128  # Bytes of a (side, id) tuple, its id, and the arrays and lists that hold them.


@dataclass
class Edges:
    """Edges as the input lists them, their ends given as rows of `ids`.

    Attributes:
        directed: What the input declares. The user's flag overrides it.
        weights_from: Where the weights came from, for the summary.
        are_scores: Whether the weights are scores or ratings, which make no sense added.
        columns: The reading options that the reader worked out.
        locate: Says where in the input the edge at a position is.
    """

    ids: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None = None
    directed: bool = False
    sides: tuple[str, str] | None = None
    weights_from: str = "the input"
    are_scores: bool = False
    columns: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    locate: Callable[[int], str] | None = None

    def describe(self, edge: int) -> str:
        ends = " – ".join(printed(self.ids[end[edge]]) for end in (self.sources, self.targets))
        return f"{self.locate(edge)}: the edge {ends}" if self.locate else f"The edge {ends}"


def two_sided_ids(sides: tuple[str, str], first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the (side, id) pairs of a bipartite graph, the first side first."""
    require_room(_PER_PAIR * (len(first) + len(second)), "Naming the nodes of two sides")
    return np.concatenate(
        [pair_up(itertools.repeat(sides[0]), first), pair_up(itertools.repeat(sides[1]), second)]
    )


def require_nodes(count: int, claimant: str) -> None:
    """Refuse a declared number of nodes before anything of that size is made."""
    if count > MAX_NODES:
        raise InputError(f"{claimant} claims {count:,} nodes, and the limit is {MAX_NODES:,}.")
    require_room(48 * count, f"A graph of {count:,} nodes", f"Check the size that {claimant} claims.")


def list_both_ways(edges: Edges, chosen: Any = True) -> Edges:
    """An undirected edge has no first end, so in a directed graph it must lead both ways."""
    require_room(64 * len(edges.sources), "Listing the edges both ways")
    again = np.flatnonzero((edges.sources != edges.targets) & chosen)
    origins, locate = np.append(np.arange(len(edges.sources)), again), edges.locate
    return replace(
        edges,
        sources=np.append(edges.sources, edges.targets[again]),
        targets=np.append(edges.targets, edges.sources[again]),
        weights=None if edges.weights is None else edges.weights[origins],
        locate=locate and (lambda edge: locate(origins[edge])),
    )


def apply_direction(edges: Edges, is_arc: np.ndarray, options: ReadOptions) -> Edges:
    """For formats in which each edge says whether it has a direction: one arc makes the graph directed."""
    edges.directed = bool(is_arc.any())
    is_directed = edges.directed if options.directed is None else options.directed
    return list_both_ways(edges, ~is_arc) if is_directed and not is_arc.all() else edges


def build_graph(edges: Edges, options: ReadOptions) -> Graph:
    """Apply the rules for direction, weights and repeats."""
    from nodefold.data.csr import to_csr

    if options.bipartite and edges.sides is None:
        raise InputError("--bipartite needs a table of edges from one side to the other, or a matrix.")
    if options.node_list is not None:
        from nodefold.io.node_list import with_listed_nodes

        edges = with_listed_nodes(edges, options.node_list)
    if not 0 < len(edges.ids) <= MAX_NODES:
        raise InputError(f"The graph has {len(edges.ids):,} nodes; it needs between 1 and {MAX_NODES:,}.")
    directed = bool(edges.directed if options.directed is None else options.directed)
    weights, weights_note = _chosen_weights(edges, options)
    pairs = _merge(edges, weights, directed, options)
    pairs, dropped_note = _drop_weak(pairs, options.min_weight)
    indptr, indices, weights = to_csr(pairs, len(edges.ids), directed)
    resolved = {"directed": directed, "weighted": weights is not None, "bipartite": edges.sides is not None}
    rules = options.given() | edges.columns | resolved
    reading = {
        "id_type": _id_type(edges),
        "sides": list(edges.sides) if edges.sides else None,
        "options": {name: rule for name, rule in rules.items() if name not in OF_ONE_INPUT},
    }
    notes = tuple(filter(None, [weights_note, *edges.notes, pairs.merged, dropped_note]))
    return Graph(edges.ids, indptr, indices, weights, directed, edges.sides, reading, notes)


def _chosen_weights(edges: Edges, options: ReadOptions) -> tuple[np.ndarray | None, str]:
    if options.repeats == "count":
        return np.ones(len(edges.sources)), "weights from counting repeats"
    if edges.weights is None or options.weighted is False:
        if options.weighted or options.weight is not None:
            raise InputError(
                "Weights were asked for, but the input has none. Leave out --weighted and --weight."
            )
        if options.min_weight is not None:
            raise InputError("--min-weight needs weights. Name them with --weight, or use --repeats count.")
        return None, "unweighted"
    weights = np.asarray(edges.weights, dtype=np.float64)
    if len(weights) and not (weights.min() >= 0 and np.isfinite(weights.max())):
        edge = int(np.argmin((weights >= 0) & np.isfinite(weights)))
        raise InputError(
            f"{edges.describe(edge)} has weight {weights[edge]:g}. Weights are strengths, so they must be "
            "finite and not negative. Mend it, or ignore all weights with --unweighted."
        )
    return weights, f"weights from {edges.weights_from}"


def _merge(edges: Edges, weights: np.ndarray | None, directed: bool, options: ReadOptions) -> Pairs:
    rule = "sum" if options.repeats == "count" else options.repeats or ("agree" if edges.are_scores else None)
    sources, targets = (np.require(end, np.int32, ["C", "W"]) for end in (edges.sources, edges.targets))
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            pairs = merge_repeats(sources, targets, weights, directed, rule)
    except DisagreementError as clash:
        assert weights is not None
        raise InputError(
            f"{edges.describe(clash.second)} is listed with both {weights[clash.first]:g} and "
            f"{weights[clash.second]:g} in {edges.weights_from}. Choose with --repeats sum, max, mean or last"
            + ("." if directed else ", or use --directed if the order of the ends matters.")
        ) from None
    if pairs.merged and pairs.weights is not None and not np.isfinite(pairs.weights).all():
        raise InputError("The weights of a repeated pair add up to infinity. Scale all the weights down.")
    return pairs


def _drop_weak(pairs: Pairs, least: float | None) -> tuple[Pairs, str]:
    if pairs.weights is None:
        return pairs, ""
    least = max(least or 0, 0)
    kept = pairs.weights >= least if least else pairs.weights > 0
    if kept.all():
        return pairs, ""
    note = f"{len(kept) - kept.sum():,} of weight {f'under {least:g}' if least else '0'} dropped"
    return Pairs(pairs.keys[kept], pairs.weights[kept], pairs.merged), note


def _id_type(edges: Edges) -> str:
    if edges.ids.dtype != object:
        return "integer"
    kinds = {type(node) for _, node in edges.ids} if edges.sides else set(map(type, edges.ids))
    return "integer" if kinds == {int} else "text" if kinds == {str} else "object"
