"""An order of the nodes in which neighbours are close, so that a sparse product finds their rows in cache.

Label propagation groups the nodes, then the groups, and so on, and the order follows that hierarchy. Only a few
neighbours of each node or group vote, so the cost is linear in the nodes. The order depends only on the graph.
"""

from functools import partial

import numpy as np

from nodefold.engines.graphs.leiden_steps import renumber
from nodefold.engines.linalg.sparse import Csr
from nodefold.runtime import blocks, kernel, parallel_map
from nodefold.runtime.random import below, random_bits

_VOTERS = 16
_ROUNDS = 3
_LEVELS = 3
_BLOCK = 2**13  # The nodes of one task, which see each other's new labels at once.
_FEWEST_NODES = 2**16  # The rows of fewer stay in cache in any order.
_NEAR = 2**11  # Rows this close are in a core's own cache together.
_PROBES, _WALKS = 1024, 16


def locality_order(adjacency: Csr) -> np.ndarray | None:
    """Return an order for a symmetric matrix in which every row has an entry, or None if that would not pay.

    A few short walks decide. If most steps stay near, the order is good already. If walks from one node meet
    no more often than by chance there are no communities, and the only gain is from putting any hubs together.
    """
    n = adjacency.shape[0]
    if n < _FEWEST_NODES:
        return None
    indptr, indices = adjacency.indptr.astype(np.int64), adjacency.indices
    random = np.random.default_rng(0)

    def step(nodes: np.ndarray) -> np.ndarray:
        return indices[random.integers(indptr[nodes], indptr[nodes + 1])]

    starts = np.repeat(random.integers(n, size=(_PROBES, 1)), _WALKS, axis=1)
    seconds = step(firsts := step(starts))
    if np.mean(np.abs(seconds - firsts) < _NEAR) > 0.75:
        return None
    ends = np.where(seconds == starts, -1, seconds)
    if _meetings(firsts, ends, ends) > 3 * _meetings(firsts, ends, np.roll(ends, 1, axis=0)) + _PROBES / 8:
        return _by_groups(indptr, indices, _LEVELS)
    degrees = np.diff(indptr)
    if np.mean(degrees[firsts] > 8 * degrees.mean()) < 0.1:
        return None
    most = 2**10
    return _members((most - np.minimum(degrees, most)).astype(np.int32), most + 1)[1]


def _meetings(firsts: np.ndarray, ends: np.ndarray, others: np.ndarray) -> int:
    """Count the pairs of walks in a row that set out differently, where the other ends on a node of the one."""
    meet = (others[:, None] == firsts[..., None]) | (others[:, None] == ends[..., None])
    return int(np.count_nonzero(meet & (others[:, None] >= 0) & (firsts[:, None] != firsts[..., None])))


def _by_groups(indptr: np.ndarray, indices: np.ndarray, levels: int) -> np.ndarray:
    """Group the nodes, order the groups in the same way, and list the members of each in turn."""
    n = len(indptr) - 1
    labels = np.arange(n, dtype=np.int32)
    for turn in range(_ROUNDS):
        earlier, labels = labels, labels.copy()
        parallel_map(partial(_vote, indptr, indices, earlier, labels, turn), range(0, n, _BLOCK))
    count = renumber(labels)
    starts, members = _members(labels, count)
    if levels == 1:
        return members
    coarse = np.empty(count * _VOTERS, np.int32)
    graph, groups = (indptr, indices, labels), (starts, members)
    parallel_map(
        lambda part: _sample(graph, groups, coarse, part.start, part.stop), blocks(count, _BLOCK // 4)
    )
    rank = np.empty(count, np.int32)
    rank[_by_groups(np.arange(count + 1) * _VOTERS, coarse, levels - 1)] = np.arange(count)
    return _members(rank[labels], count)[1]


@kernel
def _vote(
    indptr: np.ndarray, indices: np.ndarray, earlier: np.ndarray, labels: np.ndarray, key: int, start: int
) -> None:
    """Give each node of a block the commonest label among some of its neighbours. A random one wins a tie."""
    stop = min(start + _BLOCK, len(labels))
    votes = np.empty(_VOTERS, np.int32)
    for node in range(start, stop):
        first, degree = indptr[node], indptr[node + 1] - indptr[node]
        count = min(degree, _VOTERS)
        # The voters are evenly spaced among the neighbours. The step is in 256ths.
        step = (degree << 8) // _VOTERS if degree > _VOTERS else 256
        votes[:] = -1  # Counting over all the places takes a few vector instructions.
        for voter in range(count):
            other = indices[np.uint64(first + (voter * step >> 8))]
            mine, theirs = labels[np.uint32(other)], earlier[np.uint32(other)]
            votes[voter] = mine if np.uint64(other - start) < np.uint64(stop - start) else theirs
        best = np.int64(labels[node])
        for voter in range(count):
            label = votes[voter]
            same = np.int32(0)
            for other in range(_VOTERS):
                same = np.int32(same + (votes[other] == label))
            # From the high bits down: the votes, a hash, and the label.
            best = max(best, np.int64(same) << 48 | ((label + key) * 40503 >> 4 & 0xFFFF) << 32 | label)
        labels[node] = best & 0xFFFFFFFF


@kernel
def _members(labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Sort the nodes by label. Return where each label starts, and the nodes."""
    starts = np.zeros(count + 2, np.int64)
    for label in labels:
        starts[label + 2] += 1
    for label in range(count):
        starts[label + 2] += starts[label + 1]
    members = np.empty(len(labels), np.int32)
    for node in range(len(labels)):
        members[starts[labels[node] + 1]] = node
        starts[labels[node] + 1] += 1
    return starts[:-1], members


@kernel
def _sample(graph: tuple, groups: tuple, coarse: np.ndarray, start: int, stop: int) -> None:
    """List, for each group, the groups that some of its edges lead out to."""
    indptr, indices, labels = graph
    starts, members = groups
    for group in range(start, stop):
        found = 0
        for attempt in range(_VOTERS):
            bits = random_bits(group << 8, attempt)
            node = members[starts[group] + below(bits, starts[group + 1] - starts[group])]
            edge = indptr[node] + below(bits << np.uint64(32), indptr[node + 1] - indptr[node])
            other = labels[indices[edge]]
            coarse[group * _VOTERS + found] = other
            found += other != group
        for place in range(found, _VOTERS):
            coarse[group * _VOTERS + place] = coarse[group * _VOTERS + place - found] if found else group
