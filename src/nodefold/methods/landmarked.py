"""What SepNE and Nyström share: landmarks, and embedding only the nodes asked for."""

import copy
import threading
from collections.abc import Iterable, Iterator
from typing import Any, Literal, Self
from weakref import WeakKeyDictionary

import numpy as np

from nodefold.embedding import Embedding
from nodefold.errors import InputError
from nodefold.graph import Graph
from nodefold.ids import IdIndex, selected
from nodefold.linalg import open_backend
from nodefold.linalg.rows import unit_block
from nodefold.linalg.sparse import reciprocal, restricted, row_sums, scaled
from nodefold.methods.adjacency import adjacency_matrix, moderated
from nodefold.methods.components import columns_apart, component_vectors, node_keys
from nodefold.methods.estimator import Estimator, estimator, notice_rank, symmetric
from nodefold.methods.kept import Kept
from nodefold.methods.landmarks import choose_landmarks
from nodefold.methods.parameters import param
from nodefold.methods.placement import fixed_bytes
from nodefold.methods.reach import Reach
from nodefold.runtime import blocks, current_workers, log, parallel_map, phase, threads
from nodefold.runtime.limits import FEWER_DIMENSIONS, require_memory, require_room
from nodefold.runtime.random import fill_random, stream
from nodefold.separated import Landmarks, Polynomial, Proximity

SMALL_NODES, SMALL_PATHS = 20_000, 2e7
_TERMS = {"I+P": (1, 1, 0), "P+P2": (0, 1, 1)}
_PER_ENTRY = 24  # Bytes of the scaled copies of an edge.
_MOST_LANDMARKS = 1000  # By default. Each block solves two systems of this size.
_FAINT = 1e-6  # A landmark with less of the mean length is outside the leading singular vectors.
_STEP = 0.1  # How far a node beyond the landmarks' reach lies from the mean of its nearer neighbours.

# Requests to one model take turns, since each adds to its vectors. A lock inside it could not be copied.
_locks: WeakKeyDictionary[Any, threading.Lock] = WeakKeyDictionary()


@estimator
class Landmarked(Estimator):
    """After `fit`, `embed` gives further nodes in the same space, `landmarks_` has the landmarks' ids, and
    `unreached_` is the share of the nodes last asked for that no landmark reaches.
    """

    _uses_cluster = True

    proximity: Literal["P+P2", "I+P"] | None = param(
        None, "The matrix to factorise. Default: P+P2 on a small graph, I+P on a large one."
    )
    landmarks: int | None = param(None, "How many. Default: follows the graph's size.", low=1, high=20_000)
    landmark_rule: Literal["degree", "dominating"] | None = param(
        None, "Top degree, or a greedy dominating set. Default: dominating with P+P2, degree with I+P."
    )

    def fit(self, graph: Any, y: Any = None, *, nodes: Iterable[Any] | None = None) -> Self:
        """Factorise the landmarks of a graph, and embed `nodes` (default: all)."""
        with self._running():
            graph = self._graph_to_fit(graph, y)
            self._index, self._reading = IdIndex(graph.ids), graph.reading
            rows = np.arange(graph.n_nodes) if nodes is None else self._rows(nodes)
            require_memory(
                fixed_bytes(graph) + 16 * len(rows) * self.dimensions, self.name, "Ask for fewer nodes."
            )
            self._fitted_with = self.resolved_params()
            self._start(symmetric(graph, self.name))
            self._store(graph.ids[rows], self._vectors(rows), graph.reading, **self._chosen)
        notice_rank(self.embedding_.vectors)
        return self

    def embed(self, nodes: Iterable[Any]) -> Embedding:
        """Return the vectors of any nodes of the fitted graph. One embedded before keeps its vector."""
        if not hasattr(self, "embedding_"):
            raise InputError("Call fit first.")
        rows = self._rows(nodes)
        with _locks.setdefault(self, threading.Lock()), self._using(self._fitted_with), threads(self.workers):
            vectors = self._vectors(rows)
        return Embedding(
            self._index.ids[rows], vectors, self.name, self.embedding_.parameters, reading=self._reading
        )

    def transform(self, nodes: Iterable[Any]) -> np.ndarray:
        """Return a row for each of `nodes`, as `embed` does."""
        if not hasattr(self, "embedding_"):
            raise InputError("Call fit first.")
        wanted = selected(self._index.ids, nodes)
        return self.embed(wanted)[wanted]

    def _radius(self) -> int:
        """Return how many hops from a landmark a node gets a vector of its own."""
        raise NotImplementedError

    def _blocks(self, rows: np.ndarray) -> list[np.ndarray]:
        raise NotImplementedError

    def _solve(self, rows: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _rows(self, nodes: Iterable[Any]) -> np.ndarray:
        rows = self._index.require(selected(self._index.ids, nodes))
        return rows[np.sort(np.unique(rows, return_index=True)[1])]

    def _start(self, graph: Graph) -> None:
        adjacency, self._components = adjacency_matrix(graph), graph.components()
        self._adjacency = adjacency if graph.weights is None else moderated(adjacency)
        self._kept = Kept(graph.n_nodes, self.dimensions)
        candidates = self._own_nodes(self._components)
        self._chosen = self._choose(int(candidates.sum()))
        count = self._chosen["landmarks"]
        require_room(100 * count**2 + _PER_ENTRY * self._adjacency.nnz, f"{count:,} landmarks", "Try fewer.")
        nodes = choose_landmarks(self._adjacency, candidates, count, self._chosen["landmark_rule"], self.seed)
        self.landmarks_, sources = graph.ids[nodes], nodes
        if len(nodes):
            self._first = Landmarks(nodes, *self._proximities(nodes), self.dimensions)
            lengths = np.linalg.norm(self._first.phi, axis=1)
            clear = lengths > _FAINT * lengths.mean()
            sources = nodes[clear]
            self._kept.add(sources, self._first.phi[clear])
        self._reach = Reach(self._adjacency, nodes, sources, self._radius())
        linked = np.diff(self._adjacency.indptr) > 0
        apart = max(1, int(self._reach.apart[linked].sum()))
        self._columns_apart = columns_apart(self.dimensions, apart, apart / max(1, linked.sum()))

    def _choose(self, nodes: int) -> dict[str, Any]:
        paths = np.sum(np.diff(self._adjacency.indptr).astype(np.float64) ** 2)
        proximity = self.proximity or ("P+P2" if nodes <= SMALL_NODES and paths <= SMALL_PATHS else "I+P")
        usual = max(self.dimensions * 3 // 2, min(nodes // 16, _MOST_LANDMARKS))
        return {
            "proximity": proximity,
            "landmarks": min(nodes, self.landmarks or usual),
            "landmark_rule": self.landmark_rule or ("dominating" if proximity == "P+P2" else "degree"),
        }

    def _proximities(self, landmarks: np.ndarray) -> tuple[Proximity, Proximity]:
        """Return M and M'."""
        inverse, terms = reciprocal(row_sums(self._adjacency)), _TERMS[self._chosen["proximity"]]
        both = parallel_map(lambda side: scaled(self._adjacency, **{side: inverse}), ("rows", "columns"))
        m, transposed = parallel_map(lambda i: Polynomial(both[i], both[1 - i], terms, landmarks), (0, 1))
        return m, transposed

    def _vectors(self, rows: np.ndarray) -> np.ndarray:
        linked = self._adjacency.indptr[rows + 1] > self._adjacency.indptr[rows]
        unreached = linked & ~self._reach.reached[rows]
        self.unreached_ = float(unreached.sum() / max(1, linked.sum()))
        if self.unreached_:
            log.info(
                f"No landmark reaches {self.unreached_:.1%} of the nodes; they follow their nearest reached ones."
            )
        self._embed_new(self._kept.lacking(rows[linked]))
        return self._kept[rows]

    def _embed_new(self, rows: np.ndarray) -> None:
        self._kept.reserve(len(rows))
        apart = self._reach.apart[rows]
        self._embed_components(rows[apart])
        reached, rings = self._reach.ways(rows[~apart], self._kept)
        if len(reached):
            parts = self._blocks(reached)
            with phase(self.name, len(reached)) as advance:
                for block, vectors in zip(parts, self._solved(parts), strict=True):
                    solved = vectors.any(axis=1)
                    self._kept.add(block[solved], vectors[solved])
                    advance(len(block))
        if len(failed := self._kept.lacking(reached)):
            # The landmarks near these nodes are all outside the leading singular vectors.
            self._reach.reached[failed] = False
            self._embed_new(failed)
        for ring, nearer in rings:
            new = np.isin(ring, self._kept.lacking(ring)) if len(failed) else slice(None)
            self._kept.add(ring[new], self._stepped(ring[new], self._kept.sums(nearer)[new]))

    def _stepped(self, rows: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """Move each node a random step from a direction that it would otherwise share with others."""
        steps = np.empty_like(sums)
        fill_random(steps, rows.astype(np.int64), stream(self.seed, 21), 1.0)
        return unit_block(np, sums) + _STEP * unit_block(np, steps)

    def _block_bytes(self, rows: np.ndarray) -> float:
        """Return the memory of solving one block, which reads the edges and vectors of the nodes in its reach."""
        indptr = self._adjacency.indptr
        entries, square = int((indptr[rows + 1] - indptr[rows]).sum()), 0
        if self._chosen["proximity"] == "P+P2":
            entries, square = self._adjacency.nnz, len(rows) * (len(rows) + len(self.landmarks_))
        reach = min(len(indptr), entries) + 6 * len(rows)
        return _PER_ENTRY * entries + 24 * square + 16 * self.dimensions * reach

    def _solved(self, parts: list[np.ndarray]) -> Iterator[np.ndarray]:
        if self._cluster:
            # Workers get the landmarks and the graph, but none of what only this process uses.
            solver = copy.copy(self)
            local = ("client", "_cluster", "_index", "_kept", "_reach", "_components", "embedding_")
            vars(solver).update(dict.fromkeys(local))
            yield from self._cluster.map(solver._solve, parts)
            return
        at_once = min(len(parts), current_workers())
        needed = at_once * max(map(self._block_bytes, parts)) + 8 * self.dimensions * sum(map(len, parts))
        require_room(needed, f"{self.name}'s blocks", "Raise memory (--memory), or use fewer workers.")
        for some in blocks(len(parts), 16 * current_workers()):
            yield from parallel_map(self._solve, parts[some])

    def _embed_components(self, rows: np.ndarray) -> None:
        """Embed, whole, the components that have no landmark."""
        if len(rows):
            nodes = np.flatnonzero(np.isin(self._components, self._components[rows], kind="table"))
            needed = 4 * len(nodes) * (2 * self.dimensions + 4 * self._columns_apart)
            require_room(needed, "Placing the small components", FEWER_DIMENSIONS)
            vectors = np.zeros((len(nodes), self.dimensions), np.float32)
            ops, columns = open_backend(), self._columns_apart
            part, keys = restricted(self._adjacency, nodes), node_keys(self._index.ids, nodes)
            vectors[:, -columns:] = ops.gather(
                component_vectors(ops, part, self._components[nodes], keys, columns, self.seed)
            )
            self._kept.add(nodes, vectors)
