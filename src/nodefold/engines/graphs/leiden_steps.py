"""The three steps of the Leiden algorithm (Traag, Waltman and van Eck, 2019), on a symmetric CSR matrix.

`volumes` has each node's weighted degree, and `penalty` is the resolution over their sum. Putting a node in a
group then raises modularity in proportion to: its weight to the group − penalty × its volume × the group's.
"""

import numpy as np

from nodefold.runtime import inline, kernel

# A matrix's row pointers (int64), columns (int32) and weights (float32).
Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]

_LEAST_GAIN = 1e-6  # Of a node's volume. Less may be rounding error, on which moves could go round for ever.
# The most work that moving nodes may take, in passes over the graph. Along a chain of rising weights, each move
# makes another one pay, so the moves would grow faster than the square of its length. The next level goes on.
_MOST_PASSES = 50


@kernel
def move_nodes(
    graph: Arrays, volumes: np.ndarray, penalty: float, order: np.ndarray, labels: np.ndarray
) -> float:
    """Move each node to its best community, and return the gain. A move puts its neighbours back in the queue."""
    indptr, indices, weights = graph
    n = len(labels)
    totals, sizes = np.zeros(n), np.zeros(n, np.int32)
    for node in range(n):
        totals[labels[node]] += volumes[node]
        sizes[labels[node]] += 1
    unused, spare = np.empty(n, np.int32), 0
    for label in range(n):
        if not sizes[label]:
            unused[spare] = label
            spare += 1
    links, linked = np.zeros(n), np.empty(n + 1, np.int32)
    queue, is_queued = order.copy(), np.ones(n, np.bool_)
    head, waiting, gained = 0, n, 0.0
    allowance = _MOST_PASSES * len(indices) + n
    while waiting and allowance > 0:
        node = queue[head]
        head = head + 1 if head + 1 < n else 0
        waiting -= 1
        allowance -= indptr[node + 1] - indptr[node]
        is_queued[node] = False
        own, volume = labels[node], volumes[node]
        count = 0
        for entry in range(indptr[node], indptr[node + 1]):
            count = _tally(links, linked, count, labels[indices[entry]], weights[entry])
        staying = links[own] - penalty * volume * (totals[own] - volume)
        best, gain = _best(links, linked, count, totals, penalty * volume, own)
        if gain - staying <= _LEAST_GAIN * volume and -staying <= _LEAST_GAIN * volume:
            continue
        if best == own or gain < 0:  # It is better off alone.
            if sizes[own] == 1:
                continue
            spare -= 1
            best, gain = unused[spare], 0.0
        gained += gain - staying
        labels[node] = best
        totals[own] -= volume
        totals[best] += volume
        sizes[own] -= 1
        sizes[best] += 1
        if not sizes[own]:
            totals[own] = 0
            unused[spare] = own
            spare += 1
        for entry in range(indptr[node], indptr[node + 1]):
            other = indices[entry]
            if not is_queued[other] and labels[other] != best:
                queue[head + waiting - n * (head + waiting >= n)] = other
                is_queued[other] = True
                waiting += 1
    return gained


@kernel
def refine(
    graph: Arrays, volumes: np.ndarray, penalty: float, order: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, int]:
    """Cut communities into connected parts. Return each node's part, numbered from 0, and the number of parts.

    Nodes start alone. One that is still alone at its turn joins the best part of its community, if that gains.
    """
    indptr, indices, weights = graph
    n = len(labels)
    parts, totals, is_alone = np.empty(n, np.int32), volumes.copy(), np.ones(n, np.bool_)
    for node in range(n):
        parts[node] = node
    links, linked = np.zeros(n), np.empty(n + 1, np.int32)
    for node in order:
        if is_alone[node]:
            count = 0
            for entry in range(indptr[node], indptr[node + 1]):
                if labels[indices[entry]] == labels[node]:
                    count = _tally(links, linked, count, parts[indices[entry]], weights[entry])
            best, gain = _best(links, linked, count, totals, penalty * volumes[node], node)
            if gain > 0:
                parts[node] = best
                totals[best] += volumes[node]
                is_alone[best] = False
    return parts, renumber(parts)


@kernel
def aggregate(graph: Arrays, parts: np.ndarray, size: int) -> Arrays:
    """Return the graph that has a node for each of `size` parts, without the edges inside them."""
    indptr, indices, weights = graph
    first, following = np.full(size, -1, np.int32), np.empty(len(parts), np.int32)
    for node in range(len(parts)):
        following[node], first[parts[node]] = first[parts[node]], node
    room = min(len(indices), size * size)
    pointers, columns, sums = (
        np.zeros(size + 1, np.int64),
        np.empty(room, np.int32),
        np.empty(room, np.float32),
    )
    links, linked = np.zeros(size), np.empty(size + 1, np.int32)
    end = 0
    for part in range(size):
        count, node = 0, first[part]
        while node >= 0:
            for entry in range(indptr[node], indptr[node + 1]):
                count = _tally(links, linked, count, parts[indices[entry]], weights[entry])
            node = following[node]
        for other in linked[:count]:
            if other != part:
                columns[end], sums[end] = other, links[other]
                end += 1
            links[other] = 0
        pointers[part + 1] = end
    return pointers, columns[:end], sums[:end]


@kernel
def renumber(labels: np.ndarray) -> int:
    """Number the labels from 0 in the order in which they appear, in place, and return how many there are."""
    numbers, count = np.full(labels.max() + 1, -1, np.int32), 0
    for node in range(len(labels)):
        if numbers[labels[node]] < 0:
            numbers[labels[node]] = count
            count += 1
        labels[node] = numbers[labels[node]]
    return count


@inline
def _tally(links: np.ndarray, linked: np.ndarray, count: int, group: int, weight: float) -> int:
    """Add a positive weight to a group's, list the group if it is new, and return the length of the list."""
    linked[np.uint64(count)] = group
    count += links[np.uint32(group)] == 0
    links[np.uint32(group)] += weight
    return count


@inline
def _best(
    links: np.ndarray, linked: np.ndarray, count: int, totals: np.ndarray, price: float, own: int
) -> tuple[int, float]:
    """Return the best listed group other than `own`, and the gain of joining it. The tallies are cleared."""
    best, most = own, -np.inf
    for place in range(count):
        group = linked[place]
        gain = links[np.uint32(group)] - price * totals[np.uint32(group)]
        links[np.uint32(group)] = 0
        if gain > most and group != own:
            best, most = group, gain
    return best, most
