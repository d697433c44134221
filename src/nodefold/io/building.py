"""The one place where the edges that a reader found become a `Graph`."""

import numpy as np

from nodefold.data.graph import Graph
from nodefold.data.repeats import DisagreementError, Pairs, merge_repeats
from nodefold.errors import InputError, option, option_name
from nodefold.io.edges import MAX_NODES, Edges, bad_weight
from nodefold.io.node_list import with_listed_nodes
from nodefold.io.options import OF_ONE_INPUT, ReadOptions


def build_graph(edges: Edges, options: ReadOptions) -> Graph:
    """Apply the rules for direction, weights and repeats."""
    from nodefold.data.csr import to_csr  # It loads Numba, which is slow to import.

    if options.bipartite and edges.sides is None:
        raise InputError(
            f"{option('bipartite', True)} needs a table of edges from one side to the other, or a matrix.",
            option="bipartite",
        )
    if options.node_list is not None:
        edges = with_listed_nodes(edges, options.node_list)
    if not 0 < len(edges.nodes) <= MAX_NODES:
        raise InputError(f"The graph has {len(edges.nodes):,} nodes; it needs between 1 and {MAX_NODES:,}.")
    directed = bool(edges.directed if options.directed is None else options.directed)
    weights, weights_note = _chosen_weights(edges, options)
    pairs = _merge(edges, weights, directed, options)
    pairs, dropped_note = _drop_weak(pairs, options.min_weight)
    indptr, indices, weights = to_csr(pairs, len(edges.nodes), directed)
    resolved = {"directed": directed, "weighted": weights is not None, "bipartite": edges.sides is not None}
    rules = options.given() | edges.columns | resolved
    reading = {
        "id_type": _id_type(edges),
        "sides": list(edges.sides) if edges.sides else None,
        "options": {name: rule for name, rule in rules.items() if name not in OF_ONE_INPUT},
    }
    notes = tuple(filter(None, [weights_note, *edges.notes, pairs.merged, dropped_note]))
    return Graph(edges.nodes, indptr, indices, weights, directed, edges.sides, reading, notes)


def _chosen_weights(edges: Edges, options: ReadOptions) -> tuple[np.ndarray | None, str]:
    if options.repeats == "count":
        return np.ones(len(edges.sources)), "weights from counting repeats"
    if edges.weights is None or options.weighted is False:
        if options.weighted or options.weight is not None:
            raise InputError(
                "Weights were asked for, but the input has none.",
                f"Leave out {option('weighted', True)} and {option('weight')}.",
                option="weighted",
            )
        if options.min_weight is not None:
            raise InputError(
                f"{option_name('min_weight')} needs weights.",
                f"Name them with {option('weight')}, or use {option('repeats', 'count')}.",
                option="min_weight",
            )
        return None, "unweighted"
    weights = np.asarray(edges.weights, dtype=np.float64)
    if len(weights) and not (weights.min() >= 0 and np.isfinite(weights.max())):
        edge = int(np.argmin((weights >= 0) & np.isfinite(weights)))
        rule = "Weights are strengths, so they must be finite and not negative."
        raise bad_weight(f"{edges.describe(edge)} has weight {weights[edge]:g}. {rule}")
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
            f"{weights[clash.second]:g} in {edges.weights_from}.",
            f"Choose with {option('repeats', 'sum')}, max, mean or last"
            + ("." if directed else f", or use {option('directed', True)} if the order of the ends matters."),
            option="repeats",
        ) from None
    if pairs.merged and pairs.weights is not None and not np.isfinite(pairs.weights).all():
        raise InputError("The weights of a repeated pair add up to infinity.", "Scale all the weights down.")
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
    types = edges.nodes.key_types
    if edges.nodes.kind_names and not edges.sides:  # The ids are tuples that the input gave.
        return "object"
    return "integer" if types == {int} else "text" if types == {str} else "object"
