"""One task: learn from one chunk, on private copies of the rows that it touches."""

from typing import NamedTuple

import numpy as np

from nodefold.engines.skipgram.minibatch import BATCH, descend, score, to_gradients
from nodefold.engines.skipgram.rules import Rules
from nodefold.engines.walks import END
from nodefold.runtime import inline, kernel
from nodefold.runtime.alias import draw
from nodefold.runtime.buffers import LINE
from nodefold.runtime.jit import simd
from nodefold.runtime.random import below, fraction, hashed, random_bits

_AHEAD = 12  # A row is prefetched this many rows before it is used.
_ENTRIES_AHEAD = 32  # The same for a single number.
_BLANK = 0  # The slot of a zero row that pads mini-batches.


class Copies(NamedTuple):
    """A task's private rows. The first axis of each array is the task's, until `of_task` drops it."""

    values: np.ndarray
    rows: np.ndarray  # The matrix's row that each slot copies.
    exposure: np.ndarray  # The weight of the pairs that each slot takes part in.
    by_part: np.ndarray  # The slots, in order of the part of the matrix that their rows are in.
    part_starts: np.ndarray

    def of_task(self, task: int) -> "Copies":
        return Copies(*(array[task] for array in self))


@inline
def part_of(row: int, parts: int) -> int:
    """Deal runs of rows out to the parts, a power of two. That spreads hubs, and no two parts share a cache line."""
    return (row // LINE) & (parts - 1)


@kernel
def learn(
    chunk: np.ndarray,
    matrix: np.ndarray,
    rules: Rules,
    copies: Copies,
    rate: float,
    key: int,
    trained: np.ndarray,
) -> tuple[float, float]:
    """Return the summed loss and the number of positive pairs. Mark the centres of pairs in `trained`."""
    nodes, places = _kept_visits(chunk, rules, random_bits(key, 0))
    centres, contexts, negatives, used = _assign_slots(nodes, rules, copies, random_bits(key, 1))
    _copy_in(matrix, copies, used)
    _sort_by_part(copies, used)
    loss = pairs = 0.0
    for table in range(len(rules.tables)):
        visits = (nodes, places, centres, contexts, negatives)
        found = _sweep(copies.values, visits, rules, table, rate, trained[table])
        loss, pairs = loss + found[0], pairs + found[1]
    return loss, pairs


@kernel
def _kept_visits(chunk: np.ndarray, rules: Rules, key: np.uint64) -> tuple[np.ndarray, np.ndarray]:
    """Subsample the visits. Return their nodes and positions, with a gap wider than any window between walks."""
    nodes = np.empty(len(chunk), np.int32)
    places = np.empty(len(chunk) + BATCH, np.int64)
    count = place = 0
    for position in range(len(chunk)):
        node = chunk[position]
        simd.prefetch(rules.keep, chunk[min(position + _ENTRIES_AHEAD, len(chunk) - 1)])
        if node == END:
            place += 2**32
        elif rules.keep[node] >= 1 or fraction(random_bits(key, position)) < rules.keep[node]:
            nodes[count], places[count] = node, place
            count, place = count + 1, place + 1
    for padding in range(BATCH):
        places[count + padding] = place + 2**32
    return nodes[:count], places


@kernel
def _assign_slots(
    nodes: np.ndarray, rules: Rules, copies: Copies, key: np.uint64
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Return the slots of the visits as centres and as contexts, those of the negatives, and their number."""
    centres = np.zeros(len(nodes) + BATCH, np.int32)
    contexts = np.empty(len(nodes), np.int32)
    negatives = np.empty(len(nodes) // BATCH * BATCH + rules.shared, np.int32)
    for at in range(len(negatives)):
        simd.prefetch(rules.noise, 2 * below(random_bits(key, at + _ENTRIES_AHEAD), len(rules.noise)))
        negatives[at] = draw(rules.noise, 0, len(rules.noise), random_bits(key, at))
    index = np.zeros(4 * len(copies.rows), np.int32)
    used = _BLANK + 1
    positive, negative = rules.pairs_per_visit, rules.pairs_per_visit * rules.negatives
    for at in range(len(nodes)):
        centres[at], used = _slot(index, copies, used, nodes[at], positive + negative)
        contexts[at], used = _slot(index, copies, used, rules.context_rows + nodes[at], positive)
    for at in range(len(negatives)):
        row = rules.context_rows + negatives[at]
        negatives[at], used = _slot(index, copies, used, row, negative)
    return centres, contexts, negatives, used


@inline
def _slot(index: np.ndarray, copies: Copies, used: int, row: int, weight: float) -> tuple[int, int]:
    """Find a row's slot in the hash table `index`, or give it the next. Return it and the slots used."""
    at = hashed(row, len(index))
    while index[at] != _BLANK and copies.rows[index[at]] != row:
        at = at + 1 if at + 1 < len(index) else 0
    if index[at] == _BLANK:
        index[at] = used
        copies.rows[used] = row
        copies.exposure[used] = 0
        used += 1
    copies.exposure[index[at]] += weight
    return index[at], used


@inline
def _copy_in(matrix: np.ndarray, copies: Copies, used: int) -> None:
    width = matrix.shape[1]
    for slot in range(_BLANK + 1, used):
        source = copies.rows[slot] * width
        coming = copies.rows[min(slot + _AHEAD, used - 1)] * width
        for column in range(0, width, LINE):
            simd.prefetch(matrix, coming + column)
            simd.prefetch(copies.values, (slot + _AHEAD) * width + column)
            simd.store(copies.values, slot * width + column, simd.load(matrix, source + column, LINE))


@inline
def _sort_by_part(copies: Copies, used: int) -> None:
    starts = copies.part_starts
    parts = len(copies.part_starts) - 1
    for part in range(parts + 1):
        starts[part] = 0
    for slot in range(_BLANK + 1, used):
        starts[part_of(copies.rows[slot], parts)] += 1
    for part in range(parts):
        starts[part + 1] += starts[part]
    for slot in range(used - 1, _BLANK, -1):
        part = part_of(copies.rows[slot], parts)
        starts[part] -= 1
        copies.by_part[starts[part]] = slot


@kernel
def _sweep(
    values: np.ndarray,
    visits: tuple[np.ndarray, ...],
    rules: Rules,
    table: int,
    rate: float,
    trained: np.ndarray,
) -> tuple[float, float]:
    """Train one table on the chunk, a mini-batch at a time."""
    nodes, places, centres, contexts, negatives = visits
    column, width = rules.tables[table, 0], rules.tables[table, 1]
    nearest, farthest = rules.tables[table, 2], rules.tables[table, 3]
    stride = values.shape[1]
    most = 2 * (farthest + BATCH) + rules.shared
    others = np.empty(most, np.int64)
    weights = np.empty(BATCH * most, np.float32)
    steps = np.empty(BATCH * most, np.float32)
    offsets = np.empty(most, np.int64)
    of_centre = np.empty(BATCH, np.float32)
    losses = simd.full(0, 16)
    pairs = 0.0
    paired = 0
    was_inside = False
    for first in range(0, len(nodes), BATCH):
        low, high = first - farthest, first + BATCH + farthest
        # Mini-batches that are a whole window from their walk's ends all have the same weights.
        inside = low >= 0 and high <= len(nodes) and places[high - 1] - places[low] == high - 1 - low
        if not (inside and was_inside):
            reach = (max(0, low), min(len(nodes), high), nearest, farthest)
            paired = _weigh(places, first, reach, rules, offsets, weights, of_centre)
        was_inside = inside
        for centre in range(BATCH):
            pairs += of_centre[centre]
            if of_centre[centre] and not trained[nodes[first + centre]]:
                trained[nodes[first + centre]] = True
        positives = (paired + 3) // 4 * 4
        _prefetch_row(values, contexts, high, BATCH, column, width)
        _prefetch_row(values, centres, first + BATCH, BATCH, column, width)
        _prefetch_row(values, negatives, first + rules.shared, BATCH, column, width)
        if paired == 0:
            continue
        for at in range(positives):
            others[at] = contexts[first + offsets[at]] * stride + column if at < paired else _BLANK
        for at in range(rules.shared):
            others[positives + at] = negatives[first + at] * stride + column
        count = positives + rules.shared
        batch = (
            centres[first] * stride + column,
            centres[first + 1] * stride + column,
            centres[first + 2] * stride + column,
            centres[first + 3] * stride + column,
        )
        score(values, batch, others, count, width, steps)
        losses += to_gradients(steps, weights, positives, count, rate, rules.shift)
        descend(values, batch, others, count, width, steps)
    simd.store(steps, 0, losses)
    loss = 0.0
    for lane in range(16):
        loss += steps[lane]
    return loss, pairs


@inline
def _weigh(
    places: np.ndarray,
    first: int,
    reach: tuple[int, int, int, int],
    rules: Rules,
    offsets: np.ndarray,
    weights: np.ndarray,
    of_centre: np.ndarray,
) -> int:
    """Return how many visits are contexts of a mini-batch.

    Fill `offsets` with their distances from `first`, `weights` with those of their pairs, of the padding and of
    the negatives, and `of_centre` with each centre's sum over its contexts.
    """
    low, high, nearest, farthest = reach
    count = 0
    total = simd.full(0, BATCH)
    taper = np.float32(1 / (farthest + 1 - nearest))
    for at in range(low, high):
        paired = False
        for centre in range(BATCH):
            distance = places[at] - places[first + centre]
            distance = distance if rules.forward else abs(distance)
            within = nearest <= distance <= farthest
            weights[BATCH * count + centre] = np.float32(within * (farthest + 1 - distance)) * taper
            paired |= within
        offsets[count] = at - first
        count += paired
    for at in range(count):
        total += simd.load(weights, BATCH * at, BATCH)
    simd.store(of_centre, 0, total)
    positives = (count + 3) // 4 * 4
    for at in range(count, positives + rules.shared):
        simd.store(weights, BATCH * at, total * (rules.negatives / rules.shared if at >= positives else 0.0))
    return count


@inline
def _prefetch_row(
    values: np.ndarray, slots: np.ndarray, first: int, count: int, column: int, width: int
) -> None:
    for at in range(first, min(first + count, len(slots))):
        for line in range(column, column + width, LINE):
            simd.prefetch(values, slots[at] * values.shape[1] + line)
