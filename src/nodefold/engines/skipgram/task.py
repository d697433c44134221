"""One task: learn from a run of visits in sequence, a mini-batch at a time.

The run is cut into four quarters, which advance together. Four neighbouring visits of one quarter form a mini-batch
against their contexts, most of which they share. One visit from each quarter forms a mini-batch against negatives.
Those four are unrelated, so their pushes on a negative partly cancel, where neighbours' would throw it far.
"""

from typing import Any, NamedTuple

import numpy as np

from nodefold.engines.skipgram.minibatch import BATCH, SEEN, Batch, descend
from nodefold.engines.skipgram.plan import Plan, padded_visits, pool_size
from nodefold.engines.skipgram.rules import Rules
from nodefold.runtime import inline
from nodefold.runtime.buffers import LINE
from nodefold.runtime.jit import simd
from nodefold.runtime.random import STRIDE, fraction, hashed

_AHEAD = 6  # A row is prefetched this many rows before it is copied.
_PLACES = np.arange(BATCH, dtype=np.float32)


class _Sweep(NamedTuple):
    """One task's rows, and the table that it is training."""

    centres: np.ndarray
    contexts: np.ndarray
    negatives: np.ndarray
    before: np.ndarray
    after: np.ndarray
    pairs_within: np.ndarray
    quarter: int  # The number of visits in each.
    stride: int  # A row starts at the flat offset row × stride + column.
    column: int
    nearest: int
    farthest: int


@inline
def learn(
    matrix: np.ndarray, rules: Rules, plan: Plan, number: int, task: int, batch: Batch
) -> tuple[float, float]:
    """Do a task of round `number`. Return its summed loss and its number of positive pairs."""
    tasks = plan.tasks
    _copy_in(matrix, tasks.copies[number, task], tasks.copy_counts[number, task])
    visits, rate = tasks.visits[number, task], plan.rates[number]
    losses, pairs = simd.full(0, 16), 0.0
    for table in range(len(rules.tables)):
        sweep = _Sweep(
            tasks.centres[number, task],
            tasks.contexts[number, task],
            tasks.negatives[number, task][: pool_size(visits, rules.shared)],
            tasks.before[number, task],
            tasks.after[number, task],
            rules.pairs_within[table],
            padded_visits(visits) // BATCH,
            matrix.shape[1],
            rules.tables[table, 0],
            rules.tables[table, 2],
            rules.tables[table, 3],
        )
        width = rules.tables[table, 1]
        # Multiples of the golden ratio spread the windows' sizes more evenly than independent draws.
        phase = tasks.keys[number, task]
        for turn in range(sweep.quarter):
            phase += STRIDE
            first = turn % BATCH * sweep.quarter + turn // BATCH * BATCH
            count = _list_contexts(sweep, first, fraction(phase), rules.least_weight, batch)
            for at in range(count, 2 * BATCH):  # A step prefetches only as many rows as it has.
                for line in range(0, width, LINE):
                    simd.prefetch_to_write(matrix, batch.coming[at] + line)
            losses += descend(matrix, batch, count, width, 1, rate, rules.shift)
            pairs += _list_negatives(sweep, turn, rules, batch)
            losses += descend(matrix, batch, rules.shared, width, -1, rate, rules.shift)
    simd.store(batch.weights, 0, losses)
    loss = 0.0
    for lane in range(16):
        loss += batch.weights[lane]
    return loss, pairs


@inline
def _copy_in(matrix: np.ndarray, copies: np.ndarray, count: int) -> None:
    width = matrix.shape[1]
    for at in range(count):
        coming = min(at + _AHEAD, count - 1)
        row, spare = copies[at, 0] * width, copies[at, 1] * width
        coming_row, coming_spare = copies[coming, 0] * width, copies[coming, 1] * width
        for column in range(0, width, LINE):
            simd.prefetch(matrix, coming_row + column)
            simd.prefetch_to_write(matrix, coming_spare + column)
            simd.store(matrix, spare + column, simd.load(matrix, row + column, LINE))


@inline
def _list_contexts(sweep: _Sweep, first: int, draw: float, least_weight: float, batch: Batch) -> int:
    """Fill the mini-batch with the four visits from `first` and their contexts. Return the contexts' number.

    A pair's weight is its chance under word2vec's shrunk window, but at least `least_weight`. The window is shrunk
    by the uniform `draw` so that the pairs whose weight was raised are taken as much less often.
    """
    contexts = sweep.contexts
    own = (len(contexts) - len(sweep.centres)) // 2 + first
    following = min(BATCH, BATCH * (sweep.quarter - 1) - first)
    for at in range(BATCH):
        batch.centres[at] = _offset(sweep, sweep.centres[first + at])
        batch.coming[at] = _offset(sweep, sweep.centres[first + following + at])
        batch.coming[BATCH + at] = _offset(sweep, contexts[own + following + sweep.farthest + at])
    sizes = sweep.farthest + 1 - sweep.nearest
    window = sweep.farthest - int(draw * least_weight * sizes)
    places = simd.load(_PLACES, 0, BATCH)
    lowest = places - _at_most(simd.load(sweep.before, first, BATCH), window) - 0.5
    highest = places + _at_most(simd.load(sweep.after, first, BATCH), window) + 0.5
    count = 0
    for offset in range(-window, BATCH + window):
        here = simd.full(offset, BATCH)
        distance = simd.if_positive(here - places, here - places, places - here)
        chance = (sweep.farthest + 1 - distance) * (1 / sizes)
        weights = simd.if_positive(chance - least_weight, chance, least_weight)
        weights = simd.if_positive(distance - (sweep.nearest - 0.5), weights, 0)
        weights = simd.if_positive((here - lowest) * (highest - here), weights, 0)
        count = _add_other(batch, count, _offset(sweep, contexts[own + offset]), weights)
    simd.store(batch.weights, BATCH * count, simd.full(0, BATCH))
    batch.others[count] = batch.others[0]
    for at in range(2 * BATCH, count + 1):  # There is no more to fetch, so these ask for rows that are here.
        batch.coming[at] = batch.others[at]
    return count + count % 2


@inline
def _add_other(batch: Batch, count: int, row: int, weights: Any) -> int:
    """Add a row's weights to the mini-batch, and return the new count. Walks often return, and a row is listed once."""
    batch.others[count] = row
    simd.store(batch.weights, BATCH * count, simd.full(0, BATCH))
    slot = np.uint64(hashed(row, SEEN))
    place = min(int(batch.seen[slot]), count)
    place = batch.seen[slot] = place if batch.others[np.uint64(place)] == row else count
    simd.store(batch.weights, BATCH * place, simd.load(batch.weights, BATCH * place, BATCH) + weights)
    return count + (simd.any_positive(weights) & (place == count))


@inline
def _list_negatives(sweep: _Sweep, turn: int, rules: Rules, batch: Batch) -> float:
    """Fill the mini-batch with a visit from each quarter and the next negatives. Return those visits' pairs."""
    total = 0.0
    for at in range(BATCH):
        visit = at * sweep.quarter + turn
        batch.centres[at] = _offset(sweep, sweep.centres[visit])
        pairs = (
            sweep.pairs_within[np.uint32(sweep.before[visit])]
            + sweep.pairs_within[np.uint32(sweep.after[visit])]
        )
        batch.weights[at] = pairs * (rules.negatives / rules.shared)
        total += pairs
    weights = simd.load(batch.weights, 0, BATCH)
    first = np.int64(np.uint32(turn * rules.shared) % np.uint32(len(sweep.negatives)))
    following = first + rules.shared if first + rules.shared < len(sweep.negatives) else 0
    for at in range(rules.shared):
        batch.others[at] = _offset(sweep, sweep.negatives[first + at])
        batch.coming[at] = _offset(sweep, sweep.negatives[following + at])
        simd.store(batch.weights, BATCH * at, weights)
    return total


@inline
def _offset(sweep: _Sweep, row: int) -> int:
    return row * sweep.stride + sweep.column


@inline
def _at_most(values: Any, limit: int) -> Any:
    return simd.if_positive(values - limit, limit, values)
