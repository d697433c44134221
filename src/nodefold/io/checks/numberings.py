"""Whether an edge list's two ends are numbered separately, as users and items are."""

import numpy as np

from nodefold.io.checks.edge_measures import degrees, has_directed_cycle, sorted_pairs
from nodefold.io.edges import Edges

ENOUGH = 100  # With fewer rows, a pattern needs a second sign before it is believed.

_LAST = 10  # How many of an end's largest ids show how closely its ids follow each other.
_PATHS = 20_000  # How many edges are followed, at most.
_EACH = 16  # How many of them may lead to one node, so that a hub's luck does not decide.
_TRIES = 4  # How many ways onward are tried for each.


def seem_numbered_separately(edges: Edges, signs: int) -> bool:
    """Tell whether the ends stop at different numbers, and meet only as often as chance makes them.

    Within one kind of node, chance explains little: there are no self-loops or many, and a node's neighbours
    tend to be joined. The more other `signs` there are, such as stars for weights, the less is needed of this.
    """
    sources, targets = edges.sources, edges.targets
    if not edges.nodes.are_integers or len(sources) < (6 if signs else ENOUGH):
        return False
    # The nodes are sorted by id, so this many lie beyond the last of one end.
    beyond = abs(int(sources.max()) - int(targets.max()))
    if beyond < (1 if signs else _LAST) or (sources <= targets).all() or (sources >= targets).all():
        return False
    out, into = degrees(sources, edges), degrees(targets, edges)
    short, long = sorted((edges.nodes.keys[end > 0] for end in (out, into)), key=lambda ids: ids[-1])
    by_chance = out @ into / len(sources)
    if not by_chance or not _stops_short(short, long, signs):
        return False
    loops, *beside = (np.count_nonzero(sources == targets + step) for step in (0, 1, -1))
    # Ids that are given out as they first appear keep near each other, which makes more of them equal.
    if loops > 3 * max(by_chance, min(beside)) + 3:
        return False
    if loops < by_chance / 4 - 0.75 * (signs > 1):
        # Where chance makes only a few self-loops it may make none, so another sign must stand in for them.
        are_complete = by_chance < 5 and len(short) >= ENOUGH and _is_count(short) and _is_full(long)
        if not (_overlap_by_chance(short, long) or (are_complete and has_directed_cycle(edges))):
            return False
    return not _paths_close(edges, out)


def _is_full(ids: np.ndarray) -> bool:
    return bool(ids[0] >= 0 and len(ids) >= 0.9 * ids[-1])


def _is_count(ids: np.ndarray) -> bool:
    return ids[0] in (0, 1) and bool(ids[-1] == ids[0] + len(ids) - 1)


def _stops_short(short: np.ndarray, long: np.ndarray, signs: int) -> bool:
    """Tell whether one end's ids stop abruptly. Those of a sample from one numbering would run on, or thin out."""
    if signs and _is_count(short):
        return signs > 1 or _is_full(long)
    last = short[-_LAST:].tolist()
    span = last[-1] - last[0] + 1
    is_even = span * len(short) <= 5 * len(last) * (last[-1] - int(short[0]) + 1)
    return is_even and int(long[-1]) - last[-1] > 2 * span


def _overlap_by_chance(short: np.ndarray, long: np.ndarray) -> bool:
    """Tell whether ids with wide gaps are at both ends about as often as they would be if one end's were 1 more."""
    low, high = int(max(short[0], long[0])), int(short[-1])
    if 2 * sum(np.count_nonzero((ids >= low) & (ids <= high)) for ids in (short, long)) > high - low:
        return False
    shared, shifted = (np.count_nonzero(np.isin(short + step, long)) for step in (0, 1))
    return bool(shifted > 0 and abs(shared - shifted) <= 3 * np.sqrt(shared + shifted))


def _paths_close(edges: Edges, out: np.ndarray) -> bool:
    """Tell whether an edge from u to v makes it likelier that v leads to u, or to another of u's targets.

    For comparison, v is replaced by the next source. That changes nothing if the numberings are unrelated.
    """
    size, pairs = len(out), sorted_pairs(edges.sources, edges.targets, len(out))
    random = np.random.default_rng(0)
    sources, targets = np.divmod(pairs[:: 1 + len(pairs) // _PATHS], size)
    kept = np.unique(targets * _EACH + np.arange(len(targets)) % _EACH, return_index=True)[1]
    kept = kept[(out[targets[kept]] > 0) & (sources[kept] != targets[kept])]
    sources, targets = sources[kept], targets[kept]
    starts, heads = pairs.searchsorted(np.arange(size + 1) * size), np.flatnonzero(out)

    def are_edges(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        keys = first * size + second
        return pairs[pairs.searchsorted(keys) % len(pairs)] == keys

    def closed(middles: np.ndarray) -> np.ndarray:
        onward = pairs[random.integers(starts[middles], starts[middles + 1], (_TRIES, len(middles)))] % size
        has_triangle = (are_edges(sources, onward) & (onward != targets)).any(axis=0) & (middles != sources)
        return np.array([are_edges(middles, sources).sum(), has_triangle.sum()])

    found, by_chance = closed(targets), closed(heads[heads.searchsorted(targets, "right") % len(heads)])
    spread = np.sqrt(found * [2, 1] + by_chance)  # A pair that is there both ways is counted twice.
    return bool((found > 1.5 * by_chance + 3 * spread).any())
