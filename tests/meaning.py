"""Seeded families of awkward graphs, and measures of whether vectors mean anything on them."""

import networkx as nx
import numpy as np
from graphs import cosines
from scipy import sparse
from scipy.sparse.csgraph import connected_components, shortest_path


def matrix_of(graph):
    return sparse.csr_array(nx.to_scipy_sparse_array(graph, dtype=float))


def side_by_side(matrices):
    return sparse.csr_array(sparse.block_diag(matrices))


def small_world(size, seed):
    return matrix_of(nx.connected_watts_strogatz_graph(size, 4, 0.1, seed=seed))


def groups(count, size, seed, inside=9, outside=1.5):
    """Return a connected graph with about these degrees inside and outside its groups, and each node's group."""
    nodes = count * size
    graph = nx.planted_partition_graph(count, size, inside / size, outside / nodes, seed=seed)
    nx.add_path(graph, range(nodes))
    return matrix_of(graph), np.arange(nodes) // size


def reweighted(matrix, weigh):
    """Return the graph with the weights that `weigh(rows, columns)` gives its edges."""
    upper = sparse.triu(matrix).tocoo()
    upper.data = np.asarray(weigh(upper.row, upper.col), float)
    return sparse.csr_array(upper + upper.T)


def correlations(seed, series=240, sectors=8):
    """Return the absolute correlations of series that follow a common factor and their sector's, and the sectors."""
    rng, sector = np.random.default_rng(seed), np.arange(series) % sectors
    values = rng.normal(size=500) * rng.uniform(0.7, 1.3, (series, 1))
    values += 0.7 * rng.normal(size=(sectors, 500))[sector] + rng.normal(size=(series, 500))
    upper = np.triu(np.abs(np.corrcoef(values)), 1)
    return sparse.csr_array(upper + upper.T), sector


def nearest(vectors):
    """Return each row's nearest other row by cosine."""
    return (cosines(vectors) - 3 * np.eye(len(vectors))).argmax(axis=1)


def share_in_own_group(vectors, labels):
    return np.mean(labels[nearest(vectors)] == labels)


def neighbour_auc(matrix, vectors, hops=1, nodes=None):
    """Return how often a node ranks one `hops` away above a farther one of its component. Chance is a half."""
    nodes = np.arange(0, len(vectors), 1 + len(vectors) // 200) if nodes is None else nodes
    distances = shortest_path(matrix, unweighted=True, indices=nodes)
    similar, scores = cosines(vectors)[nodes], []
    for row, distance in zip(similar, distances, strict=True):
        near, far = row[distance == hops], row[(distance > hops) & np.isfinite(distance)]
        if len(near) and len(far):
            scores.append(np.mean(near[:, None] > far))
    return np.mean(scores)


def share_distinct(vectors):
    """Return the share of the rows whose direction no other row has."""
    return np.mean(cosines(vectors)[np.arange(len(vectors)), nearest(vectors)] < 1 - 1e-7)


def inner_and_outer_cosines(matrix, vectors):
    """Return the median cosine of two nodes of one component, and the highest of two nodes of different ones."""
    components, similar = connected_components(matrix)[1], cosines(vectors)
    same = components[:, None] == components
    return np.median(similar[same & ~np.eye(len(same), dtype=bool)]), similar[~same].max()
