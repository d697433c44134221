"""Deciding where a job's matrices live: in memory if they fit the budget, else in files."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from nodefold.graph import Graph
from nodefold.linalg import Backend, open_backend
from nodefold.methods.estimator import Budgeted
from nodefold.runtime import log
from nodefold.runtime.buffers import LINE, padded
from nodefold.runtime.limits import fits_in_memory, require_memory, usable_memory
from nodefold.runtime.mapped import evicting, mapped_zeros

_LIBRARIES = 4.5e8  # Python, Numba and Polars, and the blocks in flight.
_PER_ENTRY, _PER_WEIGHT, _PER_NODE, _PER_OBJECT_ID = 24, 8, 90, 80
_STRIPS = 3


def graph_bytes(graph: Graph) -> float:
    """Estimate what the process needs apart from tall matrices: the graph, and the operators made from it."""
    per_entry = _PER_ENTRY + _PER_WEIGHT * (graph.weights is not None)
    per_node = _PER_NODE + _PER_OBJECT_ID * (graph.ids.dtype == object)
    return _LIBRARIES + per_entry * len(graph.indices) + per_node * graph.n_nodes


@contextmanager
def resumable_job(
    method: Budgeted,
    graph: Graph,
    columns: int,
    output: tuple[int, int],
    small: float = 0,
    *inputs: np.ndarray,
) -> Iterator[tuple[Backend, np.ndarray]]:
    """Yield a backend that checkpoints, and zeros for the output.

    The job holds `columns` in all of tall matrices at its peak, and `small` bytes that cannot go to disk.
    """
    from nodefold.linalg.disk import DiskBackend
    from nodefold.linalg.resumable import Resumable

    job, fixed, strip = f"{method.name} on this graph", graph_bytes(graph) + small, 0
    tall_bytes, line_bytes = 4 * graph.n_nodes * columns, _STRIPS * 4 * graph.n_nodes * LINE
    if not fits_in_memory(fixed + tall_bytes):
        require_memory(
            fixed + min(line_bytes, tall_bytes), f"Even with its matrices on disk, {job}", "Allow it more."
        )
        strip = min(padded(output[1]) + LINE, LINE * int((usable_memory() - fixed) // line_bytes))
    with method._scratch([*graph.arrays(), *inputs], directed=graph.directed, strip=strip) as scratch:
        if strip:
            scratch.require_space(
                tall_bytes * (2 if method.checkpoint else 1) + 4 * output[0] * output[1], job
            )
            log.info(
                f"The matrices ({tall_bytes / 1e9:,.1f} GB) do not fit in memory, and go to {scratch.root}."
            )
        backend: Any = Resumable(DiskBackend(scratch.folder, strip) if strip else open_backend(), scratch)
        vectors = mapped_zeros(scratch.folder, *output) if strip else np.zeros(output, np.float32)
        with evicting(vectors):
            yield backend, vectors
