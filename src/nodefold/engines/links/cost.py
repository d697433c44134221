"""The memory that fitting and ranking need. The constants bound what `python -m benchmarks memory` measures."""

from nodefold.engines.linalg import sketch_width
from nodefold.engines.links.examples import FOLDS, MOST_QUERIES
from nodefold.engines.links.signals import Signals, entries_per_step
from nodefold.engines.links.spectrum import rank_for
from nodefold.runtime import current_workers

_PER_ENTRY = 64  # For each matrix that paths cross: its copies, with and without the hidden edges.
_PER_NODE = 200
_TALL_MATRICES = 4.5  # Those of the factorisation, and the vectors of the fold before.
_PER_TRAINING_QUERY = 24_000  # About 90 examples, held twice while they are joined.
_PER_SLOT_AND_MATRIX = 200  # The counts of about five steps.
_PER_PAIR = 1500  # Its features at each stage, and the network's layers.
_PAIRS_PER_THREAD = 2**14


def fitting_bytes(n_nodes: int, n_entries: int, n_matrices: int, n_sides: int) -> int:
    """Return the most that fitting adds, if the paths cross `n_matrices` matrices of `n_entries` each."""
    width = sketch_width(rank_for(n_nodes, n_nodes), n_nodes)
    held = _PER_ENTRY * n_entries * (1 + n_matrices) // 2 + n_nodes * (_PER_NODE + _TALL_MATRICES * 4 * width)
    queries = min(n_sides * MOST_QUERIES, FOLDS * n_nodes, max(n_nodes, MOST_QUERIES // 2))
    slots = min(n_nodes, 3 * n_matrices * entries_per_step(n_nodes, n_entries))
    per_thread = _PER_SLOT_AND_MATRIX * n_matrices * slots + 4 * n_nodes + _PER_PAIR * _PAIRS_PER_THREAD
    return int(held + _PER_TRAINING_QUERY * queries * (2 + n_matrices) // 3 + current_workers() * per_thread)


def ranking_bytes(signals: Signals, n_queries: int, k: int) -> int:
    """Return what ranking needs beside its result."""
    pairs = max(signals.n_candidates, 2 * k)
    per_thread = _PER_PAIR * min(n_queries * pairs, max(pairs, _PAIRS_PER_THREAD // 2))
    neighbours = 16 * signals.edges.matrix.nnz * n_queries // signals.edges.n_nodes
    return min(n_queries, current_workers()) * per_thread + neighbours
