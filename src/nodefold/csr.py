"""From a list of numbered edges to CSR arrays, by the rule for repeats."""

from typing import NamedTuple

import numpy as np

from nodefold.runtime import kernel


class Pairs(NamedTuple):
    """Distinct pairs in ascending order, each as row << 32 | column. Undirected ones have row <= column."""

    keys: np.ndarray
    weights: np.ndarray | None
    merged: str = ""


class DisagreementError(Exception):
    """Two listings of one pair, at these positions, differ where they had to agree."""

    def __init__(self, first: int, second: int) -> None:
        self.first, self.second = first, second


def merge_repeats(
    sources: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, directed: bool, rule: str | None
) -> Pairs:
    """Return each pair once. `rule` is sum, max, mean, last, agree, or None for the default rule."""
    keys = np.empty(len(sources), np.int64)
    _pack(sources, targets, directed, keys)
    if weights is None:
        keys.sort()
        firsts = _run_starts(keys)
        repeats = len(keys) - np.count_nonzero(firsts)
        return Pairs(keys[firsts], None, _merged(repeats, "dropped")) if repeats else Pairs(keys, None)
    keys, order = _sort_stably(keys)
    weights, firsts = weights[order], _run_starts(keys)
    if firsts.all():
        return Pairs(keys, weights)
    starts = np.flatnonzero(firsts)
    if rule is None and not directed:
        weights, how = _add_unless_mirrored(weights, starts, (sources > targets)[order])
    elif rule == "agree":
        if len(differing := np.flatnonzero(~firsts[1:] & ~_agree(weights[1:], weights[:-1]))):
            raise DisagreementError(int(order[differing[0]]), int(order[differing[0] + 1]))
        weights, how = weights[starts], "equal, taken once"
    else:
        weights, how = _reduce(weights, starts, rule or "sum")
    return Pairs(keys[starts], weights, _merged(len(keys) - len(starts), how))


def to_csr(pairs: Pairs, n_nodes: int, directed: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Return row pointers, column indices and weights, with both directions of an undirected pair."""
    indptr = np.zeros(n_nodes + 1, np.int64)
    _count_rows(pairs.keys, directed, indptr[1:])
    np.cumsum(indptr, out=indptr)
    indices = np.empty(indptr[-1], np.int32)
    given = np.empty(0) if pairs.weights is None else pairs.weights
    weights = np.empty(len(indices) if len(given) else 0)
    _fill_rows(pairs.keys, given, directed, indptr[:-1].copy(), indices, weights)
    return indptr, indices, None if pairs.weights is None else weights


def _merged(repeats: int, how: str) -> str:
    return f"{repeats:,} repeat{'s' * (repeats != 1)} merged ({how})"


def _run_starts(keys: np.ndarray) -> np.ndarray:
    firsts = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=firsts[1:])
    return firsts


def _sort_stably(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted keys and where each came from."""
    position_bits = len(keys).bit_length()
    node_bits = int(np.bitwise_or.reduce(keys.view(np.int32), initial=0)).bit_length()
    if 2 * node_bits + position_bits > 64:
        order = np.argsort(keys, kind="stable")
        return keys[order], order
    # NumPy sorts plain integers ten times faster than it finds their order, so each carries its position.
    packed = np.empty_like(keys)
    _attach_positions(keys, node_bits, position_bits, packed)
    packed.view(np.uint64).sort()
    _detach_positions(packed, node_bits, position_bits, keys)
    return keys, packed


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
def _pack(sources: np.ndarray, targets: np.ndarray, directed: bool, keys: np.ndarray) -> None:
    for edge in range(len(keys)):
        row, column = np.int64(sources[edge]), np.int64(targets[edge])
        keys[edge] = row << 32 | column if directed or row <= column else column << 32 | row


@kernel
def _attach_positions(keys: np.ndarray, node_bits: int, position_bits: int, packed: np.ndarray) -> None:
    for edge in range(len(keys)):
        pair = (keys[edge] >> 32) << node_bits | keys[edge] & 0xFFFFFFFF
        packed[edge] = pair << position_bits | edge


@kernel
def _detach_positions(packed: np.ndarray, node_bits: int, position_bits: int, keys: np.ndarray) -> None:
    node_mask = (1 << node_bits) - 1
    for edge in range(len(keys)):
        pair = packed[edge] >> position_bits
        keys[edge] = (pair >> node_bits & node_mask) << 32 | pair & node_mask
        packed[edge] &= (1 << position_bits) - 1


@kernel
def _count_rows(keys: np.ndarray, directed: bool, counts: np.ndarray) -> None:
    for key in keys:
        row, column = key >> 32, key & 0xFFFFFFFF
        counts[row] += 1
        if not directed and row != column:
            counts[column] += 1


@kernel
def _fill_rows(
    keys: np.ndarray,
    given: np.ndarray,
    directed: bool,
    cursors: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Rows come out sorted: a row's lower neighbours all arrive, in order, before its own pairs do."""
    for pair in range(len(keys)):
        row, column = keys[pair] >> 32, keys[pair] & 0xFFFFFFFF
        for _ in range(1 if directed or row == column else 2):
            indices[cursors[row]] = column
            if len(given):
                weights[cursors[row]] = given[pair]
            cursors[row] += 1
            row, column = column, row
