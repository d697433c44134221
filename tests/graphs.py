"""Small named graphs, and the measures that many tests take on their vectors."""

import os
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import nodefold as nf

SHARED = Path(__file__).parents[2] / "shared"


def shared_file(name):
    """Return the path of a public graph's file. Without it a test is skipped, except in CI, where it fails."""
    if not (SHARED / name).exists():
        stop = pytest.fail if os.environ.get("NODEFOLD_CI") else pytest.skip
        stop(f"{name} is not in the folder of public graphs, ../shared")
    return SHARED / name


def micro_f1(embedding, name, **options):
    return nf.classify(embedding, shared_file(f"graphs/{name}/labels.tsv.gz"), **options).micro_f1


def clique(nodes):
    return list(combinations(nodes, 2))


def ring(size, first=0):
    return [(first + node, first + (node + 1) % size) for node in range(size)]


def star(leaves):
    return [(leaf, leaves) for leaf in range(leaves)]


def barbell():
    return [*clique(range(5)), *clique(range(5, 10)), (4, 5)]


def planted(groups=4, size=40, inside=0.3, outside=0.02, seed=0, weighted=False):
    """Return a connected graph as a dense matrix, and each node's group."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(groups), size)
    chance = np.where(labels[:, None] == labels, inside, outside)
    upper = np.triu((rng.random(chance.shape) < chance) | np.eye(len(labels), k=1, dtype=bool), 1)
    upper = upper * (rng.lognormal(size=chance.shape) if weighted else 1.0)
    return upper + upper.T, labels


def from_dense(matrix, **options):
    from scipy.sparse import csr_array

    return nf.as_graph(csr_array(matrix), **options)


def edges_of(graph):
    """Return each edge's weight by its ends. An undirected edge is listed once, its earlier row first."""
    entries, ids = graph.to_scipy().tocoo(), graph.ids.tolist()
    listed = zip(entries.row, entries.col, entries.data, strict=True)
    return {
        (ids[row], ids[column]): value for row, column, value in listed if graph.directed or row <= column
    }


def unit(rows):
    rows = np.asarray(rows, np.float64)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)


def cosines(rows):
    return unit(rows) @ unit(rows).T


def within_and_across(vectors, groups):
    """Return each node's mean cosine to the rest of its group, and to all other nodes."""
    similar, groups = cosines(vectors), np.asarray(groups)
    same = groups[:, None] == groups
    own = same & ~np.eye(len(groups), dtype=bool)
    return (similar * own).sum(1) / own.sum(1), (similar * ~same).sum(1) / (~same).sum(1)


# A main component, a large one and a small one, and every form of every factorisation.
MIXED = [*nx.barabasi_albert_graph(1200, 3, seed=0).edges, *ring(300, 2000), (3000, 3001)]
FACTORISATIONS = [
    *((name, {}) for name in ("auto", "prone", "netmf", "grarep", "hope", "spectral", "arope", "fastrp")),
    ("netmf", {"exact": False, "rank": 32}),
    ("netmf", {"window_size": 1, "propagate": True}),
    ("mnmf", {"iterations": 4}),
    ("mnmf", {"iterations": 2, "start": "random", "trial_sweeps": 2, "communities": 3}),
]
