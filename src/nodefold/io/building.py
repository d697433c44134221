"""The one place where the edges that a reader found become a `Graph`."""

from dataclasses import replace

import numpy as np

from nodefold.data.graph import Graph
from nodefold.data.repeats import DisagreementError, Pairs, merge_repeats
from nodefold.data.schema import Schema
from nodefold.errors import InputError, asking, option, option_name
from nodefold.io.edges import MAX_NODES, Edges, bad_weight
from nodefold.io.node_list import with_listed_nodes
from nodefold.io.options import OF_ONE_INPUT, ReadOptions

_MOST_NAMED = 50  # The summary is one line. `nodefold info` lists every column.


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
    given = edges.schema.given | options.given()
    schema = replace(
        edges.schema,
        directed=directed,
        weighted=weights is not None,
        bipartite=edges.sides is not None,
        sides=edges.sides,
        id_type=_id_type(edges),
        given={name: value for name, value in given.items() if name not in OF_ONE_INPUT},
    )
    notes = tuple(filter(None, [weights_note, *edges.notes, _unused(schema), pairs.merged, dropped_note]))
    return Graph(edges.nodes, indptr, indices, weights, directed, edges.sides, schema.as_dict(), notes)


def _unused(schema: Schema) -> str:
    unused = [column for column in schema.columns if column.role == "unused"]
    if not unused:
        return ""
    noun = ("column" if unused[0].number else "attribute") + "s" * (len(unused) > 1)
    more = f" and {len(unused) - _MOST_NAMED:,} more" * (len(unused) > _MOST_NAMED)
    return f"{noun} {', '.join(column.title for column in unused[:_MOST_NAMED])}{more} not used"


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
        _refuse_bad_weights(edges, weights, options)
    return weights, f"weights from {edges.weights_from}"


def _refuse_bad_weights(edges: Edges, weights: np.ndarray, options: ReadOptions) -> None:
    """Refuse all but negative weights under a threshold, which drops them with the other weak ones."""
    is_bad = ~np.isfinite(weights)
    if options.min_weight is None or options.min_weight < 0:
        is_bad |= weights < 0
    if not is_bad.any():
        return
    edge = int(np.argmax(is_bad))
    rule = "Weights are strengths, so they must be finite and not negative."
    problem = f"{edges.describe(edge)} has weight {weights[edge]:g}. {rule}"
    if not np.isfinite(weights[edge]):
        raise bad_weight(problem)
    # Without its weights, a table of all pairs, such as correlations, would join every node to every other.
    is_full = 4 * len(weights) > len(edges.nodes) ** 2 and len(weights) > len(edges.nodes)
    note = (
        f"To keep only the edges of at least some strength, give {option('min_weight')} with that strength."
    )
    raise asking(problem, [] if is_full else [{"unweighted": True}], "weighted", note)


def _merge(edges: Edges, weights: np.ndarray | None, directed: bool, options: ReadOptions) -> Pairs:
    rule = (
        "sum"
        if options.repeats == "count"
        else options.repeats or ("agree" if edges.schema.are_scores else None)
    )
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
