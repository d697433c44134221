"""Embedding only the nodes that are asked for, now or later."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from nodefold.data.graph import Graph
from nodefold.data.model import Model, without_repeats
from nodefold.data.nodes import Nodes
from nodefold.engines.linalg import Backend, Tall, open_backend
from nodefold.engines.linalg.sparse import Csr, restricted
from nodefold.fitting.components import columns_apart, component_vectors, node_keys
from nodefold.fitting.problem import Problem
from nodefold.fitting.session import Session
from nodefold.methods.sepne.kept import Kept
from nodefold.methods.sepne.landmarks import PER_ENTRY
from nodefold.methods.sepne.reach import Reach
from nodefold.methods.sepne.solvers import Solver, stepped
from nodefold.runtime import blocks, current_workers, log, parallel_map, phase
from nodefold.runtime.cluster import Cluster
from nodefold.runtime.limits import FEWER_DIMENSIONS, require_room

_FAINT = 1e-6  # A landmark with less of the mean length is outside the leading singular vectors.

# Requests to one model take turns, since each adds to its vectors. A lock inside it could not be copied.
_locks: WeakKeyDictionary[Any, threading.Lock] = WeakKeyDictionary()


class Requests:
    """Gives each node a vector when it is first asked for, and the same one ever after.

    A node within `radius` hops of a landmark is solved for. The proximity counts paths of up to `hops`.
    There is no `solver` if no component is large enough to have landmarks.
    """

    def __init__(
        self, session: Session, graph: Graph, adjacency: Csr, solver: Solver | None, radius: int, hops: int
    ) -> None:
        self.nodes = graph.nodes
        self.landmarks = sources = solver.first.nodes if solver else np.zeros(0, np.int64)
        self.unreached = 0.0
        self._adjacency = adjacency
        self._components = graph.components()
        self._solver = solver
        self._hops = hops
        self._dimensions = dimensions = session.dimensions
        self._seed = session.parameters.seed
        self._kept = Kept(graph.n_nodes, dimensions)
        if solver:
            lengths = np.linalg.norm(solver.first.phi, axis=1)
            clear = lengths > _FAINT * lengths.mean()
            sources = self.landmarks[clear]
            self._kept.add(sources, solver.first.phi[clear])
        self._reach = Reach(adjacency, self.landmarks, sources, radius)
        linked = np.diff(adjacency.indptr) > 0
        apart = max(1, int(self._reach.apart[linked].sum()))
        self._columns_apart = columns_apart(dimensions, apart, apart / max(1, linked.sum()))

    def vectors(self, rows: np.ndarray, cluster: Cluster | None = None) -> np.ndarray:
        """Return the vectors of distinct rows of the graph."""
        with _locks.setdefault(self, threading.Lock()):
            linked = self._adjacency.indptr[rows + 1] > self._adjacency.indptr[rows]
            self.unreached = float(np.sum(linked & ~self._reach.reached[rows]) / max(1, linked.sum()))
            if self.unreached:
                log.info(
                    f"No landmark reaches {self.unreached:.1%} of the nodes; they follow their nearest reached ones."
                )
            self._add(self._kept.lacking(rows[linked]), len(rows) == len(self._components), cluster)
            return self._kept[rows]

    def replace_all(self, change: Callable[[Backend, Tall], Tall], cluster: Cluster | None) -> None:
        """Embed every node, and keep a function of all their vectors instead."""
        everyone = np.arange(len(self._components))
        ops = open_backend()
        changed = ops.gather(change(ops, ops.tall(self.vectors(everyone, cluster))))
        self._kept = Kept(len(everyone), self._dimensions)
        self._kept.add(everyone, changed)

    def _add(self, rows: np.ndarray, is_whole_graph: bool, cluster: Cluster | None) -> None:
        self._kept.reserve(len(rows))
        apart = self._reach.apart[rows]
        if apart.any():
            self._add_components(rows[apart])
        reached, rings = self._reach.ways(rows[~apart], self._kept)
        if self._solver and len(reached):
            parts = self._solver.blocks(reached, is_whole_graph)
            solved = (cluster.map if cluster else self._on_threads)(self._solver.solve, parts)
            with phase("solving", len(reached)) as advance:
                for block, vectors in zip(parts, solved, strict=True):
                    nonzero = vectors.any(axis=1)
                    self._kept.add(block[nonzero], vectors[nonzero])
                    advance(len(block))
        if len(failed := self._kept.lacking(reached)):
            # The landmarks near these nodes are all outside the leading singular vectors.
            self._reach.reached[failed] = False
            self._add(failed, is_whole_graph, cluster)
        for ring, nearer in rings:
            new = np.isin(ring, self._kept.lacking(ring)) if len(failed) else slice(None)
            self._kept.add(ring[new], stepped(ring[new], self._kept.sums(nearer)[new], self._seed))

    def _on_threads(
        self, solve: Callable[[np.ndarray], np.ndarray], parts: list[np.ndarray]
    ) -> Iterator[np.ndarray]:
        at_once = min(len(parts), current_workers())
        needed = at_once * max(map(self._block_bytes, parts)) + 8 * self._dimensions * sum(map(len, parts))
        require_room(needed, "Solving the blocks", "Raise $memory, or use fewer workers.")
        for some in blocks(len(parts), 16 * current_workers()):
            yield from parallel_map(solve, parts[some])

    def _block_bytes(self, rows: np.ndarray) -> float:
        """Return the memory of solving one block, which reads the edges and vectors of the nodes in its reach."""
        indptr = self._adjacency.indptr
        entries = self._adjacency.nnz if self._hops > 1 else int((indptr[rows + 1] - indptr[rows]).sum())
        square = len(rows) * (len(rows) + len(self.landmarks)) if self._hops > 1 else 0
        reach = min(len(indptr), entries) + 6 * len(rows)
        return PER_ENTRY * entries + 24 * square + 16 * self._dimensions * reach

    def _add_components(self, rows: np.ndarray) -> None:
        """Embed, whole, the components of these rows, which have no landmark."""
        nodes = np.flatnonzero(np.isin(self._components, self._components[rows], kind="table"))
        columns = self._columns_apart
        needed = 4 * len(nodes) * (2 * self._dimensions + 4 * columns)
        require_room(needed, "Placing the small components", FEWER_DIMENSIONS)
        ops = open_backend()
        edges = restricted(self._adjacency, nodes)
        keys = node_keys(self.nodes.take(nodes))
        vectors = np.zeros((len(nodes), self._dimensions), np.float32)
        fill = component_vectors(ops, edges, self._components[nodes], keys, columns, self._seed)
        vectors[:, -columns:] = ops.gather(fill)
        self._kept.add(nodes, vectors)


@dataclass(eq=False, kw_only=True)
class LandmarkModel(Model):
    """A model that can embed any node of its graph."""

    requests: Requests

    @classmethod
    def of(cls, session: Session, problem: Problem, requests: Requests) -> "LandmarkModel":
        """Embed the nodes that the problem wants."""
        graph = problem.graph
        rows = np.arange(graph.n_nodes) if problem.wanted is None else without_repeats(problem.wanted)
        nodes = graph.nodes if problem.wanted is None else graph.nodes.take(rows)
        vectors = requests.vectors(rows, session.cluster)
        learned = {"landmarks": graph.nodes.take(requests.landmarks).ids, "unreached": requests.unreached}
        return cls(session.model(nodes, vectors, graph.reading).embedding, learned, requests=requests)

    @property
    def nodes(self) -> Nodes:
        """All of the graph's nodes."""
        return self.requests.nodes

    def _vectors(self, rows: np.ndarray) -> np.ndarray:
        distinct, places = np.unique(rows, return_inverse=True)
        vectors = self.requests.vectors(distinct)[places]
        self.learned["unreached"] = self.requests.unreached
        return vectors
