"""Low-rank reconstructions of the adjacency matrix, which see further than short paths do."""

from functools import partial
from typing import NamedTuple

import numpy as np

from nodefold.engines.linalg import Operator, open_backend, randomized_svd, sketch_width
from nodefold.engines.linalg.eigen import eigenpairs
from nodefold.engines.linalg.sparse import scaled, spectral_radius
from nodefold.engines.links.edges import Edges, pattern
from nodefold.engines.links.lists import Lists
from nodefold.runtime import blocks, kernel
from nodefold.runtime.jit.simd import full, item, load, prefetch, store

FILTERS = 8
_PRODUCTS = 24
_ITERATIONS = 8


class Spectrum(NamedTuple):
    """The leading singular vectors V of the normalised adjacency matrix, and eight ways to choose among them.

    A query with the neighbours a is reconstructed as a·S·V·F·V′·S⁻¹, for the `scales` S and each diagonal filter F.
    So it needs no vector of its own, and may be a node outside the graph.
    """

    vectors: np.ndarray
    scales: np.ndarray
    filters: np.ndarray  # A column for each filter, and a row for each singular vector.
    lengths: np.ndarray  # The length of each node's vector under each filter.

    def compare(self, neighbours: Lists, pairs: Lists) -> tuple[np.ndarray, np.ndarray]:
        """Return, for each pair and filter, the reconstructed entry and the cosine."""
        entries, cosines = np.empty((2, len(pairs.nodes), FILTERS), np.float32)
        _compare(tuple(self), tuple(neighbours), tuple(pairs), entries, cosines)
        return entries, cosines


def rank_for(n_nodes: int, smaller_side: int) -> int:
    """Return the number of singular vectors: fewer on a small graph, and on a large one, where they say less."""
    return max(1, min(smaller_side // 4, 256 if n_nodes < 2**17 else 128 if n_nodes < 2**19 else 64))


def spectrum(edges: Edges, seed: int) -> Spectrum:
    """Factorise a graph's edges, without their weights."""
    adjacency = pattern(edges.matrix)
    boundary = edges.boundary
    rank = rank_for(edges.n_nodes, min(map(len, edges.sides)))
    # Adding the mean degree keeps small components and long tails from taking the leading vectors.
    mean = adjacency.nnz / edges.n_nodes
    sources, targets = (edges.degrees().T[:2] + mean + 1) ** -0.5
    matrix = scaled(adjacency, sources, targets)
    ops = open_backend()
    places = np.arange(rank)[:, None]
    if edges.directed or boundary:
        block = matrix[:boundary, boundary:] if boundary else matrix
        forward, backward = (
            partial(ops.product, ops.prepare(Operator(each))) for each in (block, block.T.tocsr())
        )
        start = ops.random(block.shape[0], sketch_width(rank, min(block.shape)), seed)
        right, values = randomized_svd(ops, backward, forward, start, rank, _ITERATIONS)
        right = ops.times(right, np.diag(values**-0.5))
        vectors = ops.gather(right)
        if boundary:
            vectors = np.vstack([ops.gather(forward(right)) / values.astype(np.float32), vectors])
        filters = places < rank / 2.0 ** np.arange(FILTERS)
    else:
        # The filters work best if the largest value is near 1.
        matrix.data /= min(1.0, 1.05 * spectral_radius(matrix))
        values, found = eigenpairs(ops, ops.prepare(Operator(matrix)), rank, seed, _PRODUCTS, by_size=True)
        vectors = ops.gather(found)
        # Positive eigenvalues describe groups that link within themselves, and negative ones groups that link across.
        leading = places[: len(values)] < rank / 4.0 ** np.arange(FILTERS // 2)
        filters = np.hstack([leading, leading & (values[:, None] > 0)])
    filters = filters[: len(values)].astype(np.float32)
    vectors = np.ascontiguousarray(vectors)
    squares = [np.square(vectors[rows]) @ filters for rows in blocks(len(vectors), 2**12)]
    return Spectrum(vectors, targets.astype(np.float32), filters, np.sqrt(np.vstack(squares)))


@kernel
def _compare(
    spectrum: tuple, neighbours: tuple, pairs: tuple, entries: np.ndarray, cosines: np.ndarray
) -> None:
    vectors, scales, filters, lengths = spectrum
    rank = vectors.shape[1]
    own = np.empty(rank, np.float32)
    filtered = np.empty((rank, FILTERS), np.float32)
    length = np.empty(FILTERS, np.float32)
    starts, nodes = pairs
    for query in range(len(starts) - 1):
        own[:] = 0
        for node in neighbours[1][neighbours[0][query] : neighbours[0][query + 1]]:
            for column in range(rank):
                own[column] += scales[node] * vectors[node, column]
        squares = full(0, FILTERS)
        for column in range(rank):
            weights = load(filters, FILTERS * column, FILTERS) * own[column]
            store(filtered, FILTERS * column, weights)
            squares += weights * own[column]
        store(length, 0, squares)
        for lane in range(FILTERS):
            length[lane] = np.sqrt(length[lane])
        last = starts[query + 1] - 1
        # Four pairs at a time, so that their sums do not wait for one another.
        for pair in range(starts[query], last + 1, 4):
            places = pair, min(pair + 1, last), min(pair + 2, last), min(pair + 3, last)
            for ahead in range(pair + 4, min(pair + 8, last + 1)):
                for column in range(0, rank, 16):
                    prefetch(vectors, rank * nodes[ahead] + column)
            a, b, c, d = nodes[places[0]], nodes[places[1]], nodes[places[2]], nodes[places[3]]
            first = second = third = fourth = full(0, FILTERS)
            for column in range(rank):
                weights = load(filtered, FILTERS * column, FILTERS)
                first += weights * item(vectors, rank * a + column)
                second += weights * item(vectors, rank * b + column)
                third += weights * item(vectors, rank * c + column)
                fourth += weights * item(vectors, rank * d + column)
            for turn, products in enumerate((first, second, third, fourth)):
                node = nodes[places[turn]]
                both = load(length, 0, FILTERS) * load(lengths, FILTERS * node, FILTERS)
                store(entries, FILTERS * places[turn], products / scales[node])
                store(cosines, FILTERS * places[turn], products / (both + 1e-12))
