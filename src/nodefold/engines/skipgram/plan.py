"""Planning rounds: which visits and negatives each task takes, and which rows it must copy.

The tasks of a round run at the same time. A row that only one of them touches is changed in place. Of any other,
each gets a copy in the spare rows at the end of the matrix, and the copies are merged afterwards. None of this
depends on the vectors, so many rounds are planned at once, ahead of training.
"""

from typing import Any, NamedTuple

import numpy as np

from nodefold.engines.skipgram.merge import Merges, damping, removed_share
from nodefold.engines.skipgram.minibatch import BATCH
from nodefold.engines.skipgram.rules import Rules
from nodefold.engines.walks import END
from nodefold.runtime import inline, kernel
from nodefold.runtime.alias import draw
from nodefold.runtime.jit import simd
from nodefold.runtime.random import below, fraction, hashed, random_bits

_AHEAD = 32  # A number is prefetched this many steps before it is used.
_NONE = 0  # No claim.
# Negatives for each UNIT of visits. More gain no F1, and push the task's rows out of the cache.
_MOST_DRAWN = 8
UNIT = BATCH * BATCH  # A task has four quarters of whole mini-batches.


class Tasks(NamedTuple):
    """What each task works on, as rows of the matrix. The first two axes are the round's and the task's."""

    visits: np.ndarray  # Their number.
    keys: np.ndarray  # For drawing the windows.
    centres: np.ndarray
    contexts: np.ndarray  # The same visits, with a margin on each side as wide as the widest window.
    negatives: np.ndarray
    before: np.ndarray  # For each visit, how many of the earlier ones may be its contexts.
    after: np.ndarray
    copy_counts: np.ndarray
    copies: np.ndarray  # Pairs of a row and the spare row that stands for it.


class Plan(NamedTuple):
    tasks: Tasks
    merges: Merges
    rates: np.ndarray  # One for each round.
    first_spare: int


class _Claims(NamedTuple):
    """Within one round, a claim for each row in each task that touches it. They are numbered from 1."""

    latest: np.ndarray  # A hash table of each row's last claim.
    rows: np.ndarray
    first: np.ndarray  # The first claim on the same row.
    # For a first claim, the number of later ones; once placed, the number of its merge from 1.
    rivals: np.ndarray
    exposure: np.ndarray  # The weight of the task's pairs that the row is in.
    places: np.ndarray  # The row that the task is to use.


def new_plan(rounds: int, tasks: int, visits: int, rules: Rules, rows: int) -> Plan:
    """Return room for rounds of `tasks`, each with up to so many `visits`, on a matrix that has `rows`."""
    farthest = int(rules.tables[:, 3].max())
    negatives = pool_size.py_func(visits, rules.shared)
    claims = min(rows, 2 * visits + 2 * farthest + negatives)

    def for_tasks(*shape: int, kind: type = np.uint32) -> np.ndarray:
        return np.zeros((rounds, tasks, *shape), kind)

    return Plan(
        Tasks(
            visits=for_tasks(kind=np.int64),
            keys=for_tasks(kind=np.uint64),
            centres=for_tasks(visits),
            contexts=for_tasks(visits + 2 * farthest),
            negatives=for_tasks(negatives),
            before=for_tasks(visits, kind=np.float32),
            after=for_tasks(visits, kind=np.float32),
            copy_counts=for_tasks(kind=np.int64),
            copies=for_tasks(claims + 1, 2),
        ),
        Merges.empty(rounds, min(rows, tasks * claims // 2)),
        np.zeros(rounds),
        rows,
    )


@inline
def padded_visits(visits: int) -> int:
    """Round a task's visits up to whole mini-batches. The added ones have no pairs."""
    return -(-visits // UNIT) * UNIT


@inline
def pool_size(visits: int, shared: int) -> int:
    """Return the number of negatives that a task draws. Each serves in four or more mini-batches."""
    return -(-visits * min(shared, _MOST_DRAWN) // (UNIT * shared)) * shared


@kernel
def plan_rounds(
    stream: np.ndarray, rules: Rules, plan: Plan, first: int, rounds: int, key: int, trained: np.ndarray
) -> None:
    """Spread a stream of visits evenly over the rounds from `first`. Mark the centres of pairs in `trained`."""
    nodes, before, after = _kept_visits(stream, rules, random_bits(key, 0))
    for table in range(len(rules.tables)):
        for at in range(len(nodes)):
            if not trained[table, nodes[at]] and max(before[at], after[at]) >= rules.tables[table, 2]:
                trained[table, nodes[at]] = True
    tasks = plan.tasks.visits.shape[1]
    size = padded_visits(-(-len(nodes) // (rounds * tasks)))
    room = tasks * plan.tasks.copies.shape[2] + 1
    claims = _Claims(
        np.empty(4 * room, np.int32),
        np.zeros(room, np.uint32),
        np.zeros(room, np.int32),
        np.zeros(room, np.int32),
        np.zeros(room, np.float32),
        np.zeros(room, np.uint32),
    )
    starts = np.ones(tasks + 1, np.int64)  # Each task's first claim.
    sums = np.empty((room, 2), np.float32)
    for number in range(first, first + rounds):
        claims.latest[:] = _NONE
        for task in range(tasks):
            low = min(((number - first) * tasks + task) * size, len(nodes))
            visits = (nodes, before, after, low, min(low + size, len(nodes)))
            own_key = random_bits(key, 1 + (number - first) * tasks + task)
            starts[task + 1] = _claim_rows(
                visits, rules, plan.tasks, number, task, claims, starts[task], own_key
            )
        _place_claims(plan, number, claims, starts, sums)
        for task in range(tasks):
            _name_rows(plan.tasks, rules, number, task, claims.places)


@kernel
def _kept_visits(
    stream: np.ndarray, rules: Rules, key: np.uint64
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Subsample the visits. Return their nodes, and how far each can look back and ahead in its walk."""
    nodes = np.empty(len(stream), np.int32)
    before = np.empty(len(stream), np.float32)
    after = np.empty(len(stream), np.float32)
    farthest = rules.tables[:, 3].max()
    count = first = 0
    for position in range(len(stream) + 1):
        node = stream[position] if position < len(stream) else END
        simd.prefetch(rules.keep, stream[min(position + _AHEAD, len(stream) - 1)])
        if node == END:
            for at in range(first, count):
                before[at] = 0 if rules.forward else min(at - first, farthest)
                after[at] = min(count - 1 - at, farthest)
            first = count
        else:
            nodes[count] = node
            count += fraction(random_bits(key, position)) < rules.keep[node]
    return nodes[:count], before, after


@inline
def _claim_rows(
    visits: tuple[np.ndarray, np.ndarray, np.ndarray, int, int],
    rules: Rules,
    tasks: Tasks,
    number: int,
    task: int,
    claims: _Claims,
    own: int,
    key: np.uint64,
) -> int:
    """Fill in one task, with claims in place of rows. Its claims start at `own`; return where they end."""
    nodes, before, after, low, high = visits
    tasks.visits[number, task], tasks.keys[number, task] = high - low, key
    if high == low:
        return own
    centres, contexts = tasks.centres[number, task], tasks.contexts[number, task]
    negatives = tasks.negatives[number, task]
    margin = (len(contexts) - len(centres)) // 2
    positive = np.float32(rules.pairs_per_visit)
    negative = np.float32(rules.pairs_per_visit * rules.negatives)
    end = own
    for at in range(high - low):
        tasks.before[number, task, at], tasks.after[number, task, at] = before[low + at], after[low + at]
        centres[at], end = _claim(claims, own, end, nodes[low + at], positive + negative)
    for at in range(high - low, padded_visits(high - low)):
        tasks.before[number, task, at] = tasks.after[number, task, at] = 0
        centres[at] = centres[0]
    first, stop = margin - int(before[low]), margin + high - low + int(after[high - 1])
    for at in range(first, stop):
        contexts[at], end = _claim(claims, own, end, rules.context_rows + nodes[low - margin + at], positive)
    for at in range(first):
        contexts[at] = contexts[first]
    for at in range(stop, len(contexts)):
        contexts[at] = contexts[first]
    drawn = pool_size(high - low, rules.shared)
    for at in range(drawn):
        simd.prefetch(rules.noise, 2 * below(random_bits(key, at + _AHEAD), len(rules.noise)))
        negatives[at] = rules.context_rows + draw(rules.noise, 0, len(rules.noise), random_bits(key, at))
    for at in range(drawn):
        negatives[at], end = _claim(
            claims, own, end, negatives[at], negative * np.float32((high - low) / drawn)
        )
    return end


@inline
def _claim(claims: _Claims, own: int, end: int, row: int, weight: np.float32) -> tuple[Any, Any]:
    """Return the task's claim on a row, and the new end of the claims.

    Whether a row is new is a toss-up, so the next claim is always written, and only counted if it is needed.
    """
    slot = hashed(row, len(claims.latest))
    latest = np.uint32(claims.latest[slot])
    while (latest != _NONE) & (claims.rows[latest] != row):
        slot = slot + 1 if slot + 1 < len(claims.latest) else 0
        latest = np.uint32(claims.latest[slot])
    fresh = np.uint32(end)
    is_new = latest < own
    first = np.uint32(claims.first[latest] + end * (latest == _NONE))
    claims.rows[fresh], claims.first[fresh], claims.exposure[fresh], claims.rivals[fresh] = row, first, 0, -1
    claims.rivals[first] += is_new
    claim = claims.latest[slot] = np.uint32(latest + (end - latest) * is_new)
    claims.exposure[claim] += weight
    return claim, end + is_new


@inline
def _place_claims(plan: Plan, number: int, claims: _Claims, starts: np.ndarray, sums: np.ndarray) -> None:
    """Give each claim its row or a spare one, and list the copies to make and to merge."""
    merges = plan.merges
    spare = plan.first_spare
    merged = 0
    for task in range(len(starts) - 1):
        copies = plan.tasks.copies[number, task]
        count = 0
        for claim in range(starts[task], starts[task + 1]):
            claims.places[claim] = claims.rows[claim]
            copies[count, 1] = claim
            count += claims.rivals[claims.first[claim]] > 0
        plan.tasks.copy_counts[number, task] = count
        for at in range(count):
            claim = copies[at, 1]
            first = claims.first[claim]
            if first == claim:  # A row's copies lie side by side, and `bounds` counts up through them.
                merges.rows[number, merged] = claims.rows[claim]
                merges.bounds[number, merged + 1] = spare
                sums[merged, 0] = sums[merged, 1] = 0
                spare += claims.rivals[claim] + 1
                merged += 1
                claims.rivals[claim] = merged
            merge = claims.rivals[first] - 1
            copies[at, 0] = claims.rows[claim]
            claims.places[claim] = copies[at, 1] = merges.bounds[number, merge + 1]
            merges.bounds[number, merge + 1] += 1
            sums[merge, 0] += claims.exposure[claim]
            sums[merge, 1] += removed_share(claims.exposure[claim], plan.rates[number])
    merges.bounds[number, 0] = plan.first_spare
    merges.counts[number] = merged
    for merge in range(merged):
        merges.factors[number, merge] = damping(sums[merge, 0], sums[merge, 1], plan.rates[number])


@inline
def _name_rows(tasks: Tasks, rules: Rules, number: int, task: int, places: np.ndarray) -> None:
    """Replace a task's claims by the rows that it is to use."""
    visits = tasks.visits[number, task]
    if visits > 0:
        _look_up(places, tasks.centres[number, task], padded_visits(visits))
        _look_up(places, tasks.contexts[number, task], tasks.contexts.shape[2])
        _look_up(places, tasks.negatives[number, task], pool_size(visits, rules.shared))


@inline
def _look_up(table: np.ndarray, keys: np.ndarray, count: int) -> None:
    for at in range(count):
        keys[at] = table[keys[at]]
