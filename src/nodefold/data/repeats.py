"""From a list of numbered edges to distinct pairs, by the rule for repeats."""

from typing import NamedTuple

import numpy as np

from nodefold.errors import counted
from nodefold.runtime import blocks, kernel, parallel_map
from nodefold.runtime.limits import require_room

_BLOCK = 2**20
_JOB = "Sorting the edges"


class Pairs(NamedTuple):
    """Distinct pairs in ascending order, each as row << 32 | column. Undirected ones have row <= column."""

    keys: np.ndarray
    weights: np.ndarray | None
    merged: str = ""


class DisagreementError(Exception):
    """Two listings of one pair, at these positions, differ where they had to agree."""

    def __init__(self, first: int, second: int) -> None:
        self.first = first
        self.second = second


def merge_repeats(
    sources: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, directed: bool, rule: str | None
) -> Pairs:
    """Return each pair once. `rule` is sum, max, mean, last, agree, or None for the default rule."""
    require_room(len(sources) * (9 if weights is None else 24), _JOB)
    if weights is None:
        keys = _pack_pairs(sources, targets, directed, 32, 0)
        keys.sort()
        firsts = _run_starts(keys)
        repeats = len(keys) - int(np.count_nonzero(firsts))
        return (
            Pairs(_compact(keys, firsts), None, _merged(repeats, "dropped")) if repeats else Pairs(keys, None)
        )
    keys, order = _sort_stably(sources, targets, directed)
    firsts = _run_starts(keys)
    if firsts.all():
        return Pairs(keys, _gather(weights, order))
    # Repeats are usually few, so the rule sees only them.
    require_room(11 * len(keys) + 96 * (len(keys) - int(np.count_nonzero(firsts))), _JOB)
    repeated = np.flatnonzero(~firsts | np.append(~firsts[1:], False))
    starts = np.flatnonzero(firsts[repeated])
    listed = order[repeated]
    if rule is None and not directed:
        merged, how = _add_unless_mirrored(weights[listed], starts, sources[listed] > targets[listed])
    elif rule == "agree":
        merged = _require_agreement(weights, starts, listed)
        how = "equal, taken once"
    else:
        merged, how = _reduce(weights[listed], starts, rule or "sum")
    weights = _gather(weights, _compact(order, firsts))
    weights[repeated[starts] - (starts - np.arange(len(starts)))] = merged  # Earlier repeats are gone.
    return Pairs(_compact(keys, firsts), weights, _merged(len(repeated) - len(starts), how))


def _merged(repeats: int, how: str) -> str:
    return f"{counted(repeats, 'repeat')} merged ({how})"


def _gather(weights: np.ndarray, order: np.ndarray) -> np.ndarray:
    gathered = np.empty(len(order))
    parallel_map(
        lambda part: weights.take(order[part], out=gathered[part], mode="clip"), blocks(len(order), 2**16)
    )
    return gathered


def _compact(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Return `values[kept]`, reusing the memory of `values`, which is faster than allocating new pages."""
    count = 0
    for part in blocks(len(values), 2**15):
        chosen = values[part][kept[part]]
        values[count : count + len(chosen)] = chosen
        count += len(chosen)
    return values[:count]


def _run_starts(keys: np.ndarray) -> np.ndarray:
    firsts = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=firsts[1:])
    return firsts


def _pack_pairs(
    sources: np.ndarray, targets: np.ndarray, directed: bool, node_bits: int, position_bits: int
) -> np.ndarray:
    keys = np.empty(len(sources), np.int64)
    parallel_map(
        lambda part: _pack(sources, targets, part.start, part.stop, directed, node_bits, position_bits, keys),
        blocks(len(keys), _BLOCK),
    )
    return keys


def _sort_stably(sources: np.ndarray, targets: np.ndarray, directed: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted keys and where each came from."""
    position_bits = len(sources).bit_length()
    node_bits = int(max(sources.max(initial=0), targets.max(initial=0))).bit_length()
    if 2 * node_bits + position_bits > 64:
        keys = _pack_pairs(sources, targets, directed, 32, 0)
        order = np.argsort(keys, kind="stable")
        return keys[order], order
    # NumPy sorts plain integers ten times faster than it finds their order, so each carries its position.
    keys = _pack_pairs(sources, targets, directed, node_bits, position_bits)
    keys.view(np.uint64).sort()
    order = np.empty(len(keys), np.int32 if position_bits < 32 else np.int64)
    parallel_map(
        lambda part: _unpack(keys[part], node_bits, position_bits, order[part]), blocks(len(keys), _BLOCK)
    )
    return keys, order


def _require_agreement(weights: np.ndarray, starts: np.ndarray, listed: np.ndarray) -> np.ndarray:
    differs = ~_agree(weights[listed[1:]], weights[listed[:-1]])
    differs[starts[1:] - 1] = False
    if differs.any():
        raise DisagreementError(int(listed[differs.argmax()]), int(listed[differs.argmax() + 1]))
    return weights[listed[starts]]


def _agree(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Compare to float32 rounding, and relatively, so that the weights' scale does not matter."""
    return np.abs(first - second) <= 1e-6 * np.maximum(first, second)


def _add_unless_mirrored(
    weights: np.ndarray, starts: np.ndarray, is_backward: np.ndarray
) -> tuple[np.ndarray, str]:
    forward = np.add.reduceat(np.where(is_backward, 0.0, weights), starts)
    backward = np.add.reduceat(np.where(is_backward, weights, 0.0), starts)
    both = (forward > 0) & (backward > 0)
    if not both.any() or not _agree(forward[both], backward[both]).all():
        return forward + backward, "weights added"
    only_mirrors = len(weights) - len(starts) == np.count_nonzero(both)
    how = "listed from both ends, taken once" + ("" if only_mirrors else "; other weights added")
    return np.maximum(forward, backward), how


def _reduce(weights: np.ndarray, starts: np.ndarray, rule: str) -> tuple[np.ndarray, str]:
    stops = np.append(starts[1:], len(weights))
    if rule == "last":
        return weights[stops - 1], "last weight kept"
    if rule == "max":
        return np.maximum.reduceat(weights, starts), "largest weight kept"
    sums = np.add.reduceat(weights, starts)
    return (sums / (stops - starts), "weights averaged") if rule == "mean" else (sums, "weights added")


@kernel
def _pack(
    sources: np.ndarray,
    targets: np.ndarray,
    start: int,
    stop: int,
    directed: bool,
    node_bits: int,
    position_bits: int,
    keys: np.ndarray,
) -> None:
    for edge in range(start, stop):
        source, target = np.int64(sources[edge]), np.int64(targets[edge])
        row = source if directed else min(source, target)
        pair = row << node_bits | (source + target - row)
        keys[edge] = pair << position_bits | edge & ((1 << position_bits) - 1)


@kernel
def _unpack(keys: np.ndarray, node_bits: int, position_bits: int, order: np.ndarray) -> None:
    node_mask = (1 << node_bits) - 1
    for edge in range(len(keys)):
        order[edge] = keys[edge] & ((1 << position_bits) - 1)
        pair = keys[edge] >> position_bits
        keys[edge] = (pair >> node_bits & node_mask) << 32 | pair & node_mask
