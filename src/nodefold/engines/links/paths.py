"""Weighted counts of the short paths that leave a node, and the candidates that they propose.

A step takes the counts of the step before it across one more matrix. It carries eight counts at once, which
discount the nodes in the middle of a path in eight ways. Each step may read only so many entries, and spends them
on the nodes that have the most to pass on, so a query's cost does not grow with the graph.

Nodes must be numbered by falling degree. A hub's row is then cut to its best-connected neighbours.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from nodefold.engines.linalg.sparse import Csr, row_sums
from nodefold.engines.links.lists import Lists
from nodefold.runtime import inline, kernel
from nodefold.runtime.jit.simd import if_positive, item, load, prefetch, store

LANES = 8
# For each lane: a path through nodes of degrees d₁ and d₂ counts (d₁ + 1)^−α (d₂ + 1)^−β, and the total that
# reaches the second node is raised to a power, which favours the nodes most like the query.
#                 α    β   power
DISCOUNTS = [
    (0.0, 0.0, 1),  # The number of paths. After two steps, common neighbours.
    (0.5, 0.5, 1),
    (1.0, 1.0, 1),  # A random walk. After two steps, resource allocation.
    (0.5, 1.0, 1),
    (1.5, 0.5, 1),
    (0.0, 0.5, 2),
    (0.0, 0.5, 4),
    (0.5, 0.5, 2),
]
_PRIORITY = 1  # The lane that decides which nodes a step passes through.
_BINS = 256  # Eight for each halving of the priority.
_KNOWN = np.float32(-1)  # The blend of a node that may not be proposed.


class Step(NamedTuple):
    """One step of a family of paths."""

    after: int  # The step that it continues, or −1 if it starts at the query.
    matrix: int  # The matrix that it crosses.
    share: float = 1.0  # Its part of the entries that a step may read.
    lanes: tuple[int, ...] = ()  # The counts that are reported as signals.
    proposes: float = 0.0  # The weight of its first signal in the blend that picks the candidates.
    outgoing: bool = True  # Whether a first step follows edges that leave the query.


class Pool(NamedTuple):
    """The nodes that may be proposed."""

    nodes: np.ndarray  # Ascending, so the most popular come first.
    mask: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray) -> "Pool":
        return cls(np.flatnonzero(mask).astype(np.int32), mask)


class Found(NamedTuple):
    """Pairs of a query and a node, grouped by query."""

    pairs: Lists
    counts: np.ndarray  # Each pair's signals.
    blend: np.ndarray  # Each pair's fixed blend of the signals that propose.
    peaks: np.ndarray  # Each query's greatest value of each signal, among the nodes that it has no edge to.

    def where(self, mask: np.ndarray) -> "Found":
        """Return some of the pairs."""
        places = np.flatnonzero(mask)
        pairs = Lists(np.searchsorted(places, self.pairs.starts), self.pairs.nodes[places])
        return Found(pairs, self.counts[places], self.blend[places], self.peaks)


class Paths:
    """The families of paths over some square matrices."""

    def __init__(self, matrices: Sequence[Csr], steps: Sequence[Step], entries: int) -> None:
        firsts = np.cumsum([0] + [matrix.nnz for matrix in matrices])
        self._matrices = (
            np.stack(
                [
                    matrix.indptr.astype(np.int64) + first
                    for matrix, first in zip(matrices, firsts, strict=False)
                ]
            ),
            np.concatenate([matrix.indices for matrix in matrices], dtype=np.int32),
            np.concatenate([matrix.data for matrix in matrices], dtype=np.float32),
            np.stack([(row_sums(matrix) + 1) ** -0.5 for matrix in matrices], dtype=np.float32),
        )
        depths: list[int] = []
        for step in steps:
            depths.append(depths[step.after] + 1 if step.after >= 0 else 0)
        self._steps = (
            np.array(
                [(step.after, step.matrix, step.share * entries, step.outgoing) for step in steps], np.int64
            ),
            np.array([step.proposes for step in steps], np.float32),
            np.stack([_lane_coefficients(depth) for depth in depths]),
            np.array([(number, lane) for number, step in enumerate(steps) for lane in step.lanes], np.int64),
        )
        self._reach = int(self._steps[0][:, 2].sum())
        self._total = sum(step.proposes for step in steps)
        self.n_signals = len(self._steps[3])
        self._idle: list[tuple] = []  # Workspaces, which a search leaves as clean as it found them.

    def __getstate__(self) -> dict[str, object]:
        """Leave the workspaces out of a copy."""
        return vars(self) | {"_idle": []}

    def find(
        self, queries: np.ndarray, own: Lists, given: Lists, excluded: Lists, pool: Pool, most: int
    ) -> Found:
        """Return each query's `given` nodes, and then up to `most` others from the `pool` that are not `excluded`.

        `own` has the queries' neighbours, which are never proposed. A query of −1 is a node outside the graph.
        """
        n_nodes = len(pool.mask)
        listed = int(sum(lists.sizes.max() for lists in (own, given, excluded)))
        workspace = self._workspace(n_nodes, min(n_nodes, self._reach + listed + 1))
        size = len(given.nodes) + most * len(queries)
        starts = np.zeros(len(queries) + 1, np.int64)
        nodes = np.empty(size, np.int32)
        counts = np.empty((size, self.n_signals), np.float32)
        blend = np.empty(size, np.float32)
        peaks = np.zeros((len(queries), self.n_signals), np.float32)
        lists = tuple(own), tuple(given), tuple(excluded)
        out = starts, nodes, counts, blend, peaks
        _find(self._matrices, self._steps, queries, lists, tuple(pool), most, workspace, out)
        self._idle.append(workspace)
        size = starts[-1]
        return Found(
            Lists(starts, nodes[:size]), counts[:size], blend[:size] / np.float32(self._total), peaks
        )

    def _workspace(self, n_nodes: int, room: int) -> tuple:
        """Return the arrays for one thread's queries, each of which meets at most `room` nodes.

        The nodes that a query meets get consecutive slots, from 1, so that its tables stay in the cache.
        """
        with suppress(IndexError):
            if len((workspace := self._idle.pop())[1]) > room + 1:
                return workspace
        size = min(n_nodes, room + room // 4) + 2
        n_steps = len(self._steps[0])
        slots = np.zeros(n_nodes, np.int32)
        met = np.zeros(size, np.int32)  # The number of slots in use, and then the node in each.
        table = np.zeros((n_steps, size, LANES), np.float32)
        reached = np.empty((n_steps, size), np.int32)  # The slots that each step has counts in.
        choice = np.empty(size, np.float32), *np.empty((2, size), np.int32), np.empty(_BINS, np.int64)
        return slots, met, table, reached, np.zeros(size, np.float32), choice


def _lane_coefficients(depth: int) -> np.ndarray:
    """Return `DISCOUNTS` as the coefficients of two cubic polynomials in each lane, which need no branches.

    The first, in (d + 1)^−½, is the discount. The second, in the discounted count, is its further factor.
    """
    coefficients = np.zeros((2, 4, LANES), np.float32)
    for lane, (first, second, power) in enumerate(DISCOUNTS):
        coefficients[0, int(2 * (first if depth % 2 else second)), lane] = 1
        coefficients[1, power - 1 if depth == 2 else 0, lane] = 1
    return coefficients.ravel()


@kernel
def _find(
    matrices: tuple,
    steps: tuple,
    queries: np.ndarray,
    lists: tuple,
    pool: tuple,
    most: int,
    workspace: tuple,
    out: tuple,
) -> None:
    plan, proposes, coefficients, signals = steps
    own, given, excluded = lists
    starts, found, counts, blends, peaks = out
    slots, met, table, reached, blend, choice = workspace
    sizes = np.zeros(len(plan), np.int64)
    for number, query in enumerate(queries):
        for step in range(len(plan)):
            target = (slots, met, table[step], reached[step])
            if plan[step, 0] < 0:
                sizes[step] = _start(matrices, plan[step], query, _listed(own, number), target)
            else:
                before = plan[step, 0]
                source = (table[before], reached[before, : sizes[before]])
                sizes[step] = _spread(matrices, plan[step], coefficients[step], query, source, target, choice)
        if query >= 0:
            blend[_slot(slots, met, query)] = _KNOWN
        for node in _listed(own, number):
            blend[_slot(slots, met, node)] = _KNOWN
        _measure(table, reached, sizes, signals, proposes, blend, peaks[number])

        end = starts[number]
        for node in _listed(given, number):
            slot = _slot(slots, met, node)
            found[end], blends[end] = node, max(blend[slot], 0)
            end += 1
        for node in _listed(excluded, number):
            blend[_slot(slots, met, node)] = _KNOWN
        if most:
            end += _propose(
                slots, met, blend, pool, choice, found[end : end + most], blends[end : end + most]
            )
        starts[number + 1] = end
        for pair in range(starts[number], end):
            for signal in range(len(signals)):
                counts[pair, signal] = table[signals[signal, 0], slots[found[pair]], signals[signal, 1]]

        for step in range(len(plan)):
            counted = table[step]
            for slot in reached[step, : sizes[step]]:
                # Slot 0 is never used, and holds zeros.
                store(counted, LANES * slot, load(counted, 0, LANES))
        for slot in range(1, met[0] + 1):
            slots[met[slot]] = 0
            blend[slot] = 0
        met[0] = 0


@kernel
def _listed(lists: tuple, number: int) -> np.ndarray:
    return lists[1][lists[0][number] : lists[0][number + 1]]


@inline
def _slot(slots: np.ndarray, met: np.ndarray, node: int) -> int:
    slot, met[0] = _claim(slots, met, met[0], node)
    return slot


@inline
def _claim(slots: np.ndarray, met: np.ndarray, used: int, node: int) -> tuple[int, int]:
    """Return a node's slot, and the number now in use. It has no branch, which would often be mispredicted."""
    slot = slots[np.uint32(node)]
    is_new = slot == 0
    met[np.uint64(used + 1)] = node
    used += is_new
    slot += used * is_new
    slots[np.uint32(node)] = slot
    return slot, used


@inline
def _add(target: tuple, sizes: tuple[int, int], node: int, counts: np.ndarray) -> tuple[int, int]:
    """Add a vector of counts to a node's. `sizes` counts the slots in use, and those that the step has reached."""
    slots, met, table, reached = target
    slot, used = _claim(slots, met, sizes[0], node)
    reached[np.uint64(sizes[1])] = slot
    size = sizes[1] + (item(table, LANES * slot) == 0)
    store(table, LANES * slot, load(table, LANES * slot, LANES) + counts)
    return used, size


@kernel
def _start(matrices: tuple, step: np.ndarray, query: int, own: np.ndarray, target: tuple) -> int:
    indptr, indices, values, _ = matrices
    _, matrix, entries, outgoing = step
    zeros = load(target[2], 0, LANES)
    sizes = np.int64(target[1][0]), 0
    if query < 0:
        for node in own[max(0, len(own) - entries * outgoing) :]:
            sizes = _add(target, sizes, node, zeros + 1)
    else:
        first, last = indptr[matrix, query], indptr[matrix, query + 1]
        # A hub's least popular neighbours say the most.
        for entry in range(max(first, last - entries), last):
            sizes = _add(target, sizes, indices[entry], zeros + values[entry])
    target[1][0] = sizes[0]
    return sizes[1]


@kernel
def _spread(
    matrices: tuple,
    step: np.ndarray,
    coefficients: np.ndarray,
    query: int,
    source: tuple,
    target: tuple,
    choice: tuple,
) -> int:
    indptr, indices, values, discounts = matrices
    _, matrix, entries, _ = step
    rows, discount = indptr[matrix], discounts[matrix]
    table, reached = source
    met = target[1]
    priorities, costs, chosen, _ = choice
    longest = max(1, entries // 4)
    for place, slot in enumerate(reached):
        node = np.uint32(met[np.uint32(slot)])
        priorities[place] = table[np.uint32(slot), _PRIORITY] * discount[node] * (node != query)
        costs[place] = min(rows[node + 1] - rows[node], longest)
    sizes = np.int64(met[0]), 0
    count = _choose(choice, len(reached), entries)
    for turn in range(count):
        ahead = rows[met[reached[chosen[min(turn + 4, count - 1)]]]]
        prefetch(indices, ahead)
        prefetch(values, ahead)
        slot = reached[chosen[turn]]
        counts = load(table, LANES * slot, LANES) * _cubic(coefficients, 0, discount[met[slot]])
        counts = counts * _cubic(coefficients, 4 * LANES, counts)
        first = np.uint64(rows[met[slot]])
        for entry in range(first, first + np.uint64(costs[chosen[turn]])):
            sizes = _add(target, sizes, indices[entry], counts * values[entry])
    met[0] = sizes[0]
    return sizes[1]


@inline
def _cubic(coefficients: np.ndarray, start: int, x: float) -> np.ndarray:
    total = load(coefficients, start + 3 * LANES, LANES)
    for power in range(2, -1, -1):
        total = total * x + load(coefficients, start + power * LANES, LANES)
    return total


@kernel
def _choose(choice: tuple, count: int, allowance: int) -> int:
    """List the places of the highest positive priorities whose costs fit the allowance, and return their number.

    A histogram of the priorities' leading bits takes the place of a sort. Within the last bin, earlier places win.
    """
    priorities, costs, chosen, histogram = choice
    bits = priorities[:count].view(np.int32)
    top = 0
    for place in range(count):
        top = max(top, bits[place] >> 20)
    histogram[:] = 0
    for place in range(count):
        histogram[np.uint32(min(top - (bits[place] >> 20), _BINS - 1))] += costs[place] * (bits[place] > 0)
    last = 0
    while last < _BINS and histogram[last] <= allowance:
        allowance -= histogram[last]
        last += 1
    size = 0
    for place in range(count):
        level = min(top - (bits[place] >> 20), _BINS - 1)
        if level <= last and bits[place] > 0 and (level < last or costs[place] <= allowance):
            allowance -= costs[place] * (level == last)
            chosen[size] = place
            size += 1
    return size


@kernel
def _measure(
    table: np.ndarray,
    reached: np.ndarray,
    sizes: np.ndarray,
    signals: np.ndarray,
    proposes: np.ndarray,
    blend: np.ndarray,
    peaks: np.ndarray,
) -> None:
    """Find each signal's peak among the nodes that are not known, and add the proposing ones to the blend."""
    greatest = np.zeros(LANES, np.float32)
    for signal in range(len(signals)):
        step, lane = signals[signal]
        if signal == 0 or step != signals[signal - 1, 0]:
            counted, met = table[step], reached[step, : sizes[step]]
            peak = load(counted, 0, LANES)
            for slot in met:
                counts = load(counted, LANES * slot * (blend[np.uint32(slot)] >= 0), LANES)
                peak = if_positive(counts - peak, counts, peak)
            store(greatest, 0, peak)
            if proposes[step] and greatest[lane] > 0:
                scale = proposes[step] / greatest[lane]
                for slot in met:
                    at = np.uint32(slot)
                    blend[at] += scale * counted[at, lane] * (blend[at] >= 0)
        peaks[signal] = greatest[lane]


@kernel
def _propose(
    slots: np.ndarray,
    met: np.ndarray,
    blend: np.ndarray,
    pool: tuple,
    choice: tuple,
    found: np.ndarray,
    blends: np.ndarray,
) -> int:
    """Fill `found` with the nodes of the highest blend and then with the most popular, and return their number."""
    popular, allowed = pool
    priorities, costs, chosen, _ = choice
    for place in range(met[0]):
        priorities[place] = max(blend[place + 1], 0) * allowed[np.uint32(met[place + 1])]
        costs[place] = 1
    size = _choose(choice, met[0], len(found) - len(found) // 8)
    for place in range(size):
        slot = chosen[place] + 1
        found[place], blends[place] = met[slot], blend[slot]
        blend[slot] = _KNOWN
    for node in popular:
        if size == len(found):
            break
        if blend[slots[node]] >= 0:
            found[size], blends[size] = node, blend[slots[node]]
            size += 1
    return size
