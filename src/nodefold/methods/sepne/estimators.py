"""SepNE (Li, Zhang and Song, AAAI 2019 and TKDE 2020), and the Nyström method that it improves on."""

from typing import Any, Literal

import numpy as np

from nodefold.data.graph import Graph
from nodefold.engines.graphs.leiden import louvain
from nodefold.engines.linalg import open_backend
from nodefold.engines.linalg.eigen import eigenpairs
from nodefold.engines.linalg.neu import neu
from nodefold.engines.linalg.rows import unit_block
from nodefold.engines.linalg.sparse import pick_columns, reciprocal, row_sums, scaled
from nodefold.fitting.estimator import estimator
from nodefold.methods.sepne.kept import Kept
from nodefold.methods.sepne.proximity import LowRank, Proximity
from nodefold.methods.sepne.requests import Landmarked
from nodefold.runtime import blocks
from nodefold.runtime.parameters import param
from nodefold.runtime.random import stream

_AROPE_ORDERS, _AROPE_PRODUCTS = 5, 40
_SMOOTHING_STEPS = 2


@estimator
class SepNE(Landmarked):
    """Factorise the landmarks' proximities, then solve for each block of nodes on its own.

    >>> ring = [(node, (node + 1) % 40) for node in range(40)]
    >>> model = SepNE(dimensions=4).fit(ring, nodes=[3, 7])
    >>> model.embedding_.ids.tolist(), model.embed([7, 21]).vectors.shape
    ([3, 7], (2, 4))
    """

    name = "sepne"

    partition: Literal["louvain", "random", "requested"] | None = param(
        None,
        "Blocks are Louvain communities, random sets, or runs in the graph's order, of the nodes asked for. "
        "Default: louvain for the whole graph, else random.",
    )
    block_size: int = param(2000, "The most nodes in a block.", low=1, high=50_000)
    global_weight: float = param(
        0.8, "λ, the weight of proximities to nodes outside the block.", low=0, paper=0.4
    )
    regularisation: float = param(0.1, "η.", low=1e-9)
    iterations: int = param(5, "Alternating sweeps in each block.", low=1, high=100_000)
    smooth: bool = param(
        True, "Add to each vector those of its neighbours in its block or among the landmarks.", paper=False
    )
    high_order: Literal["neu", "arope"] | None = param(
        None, "Add longer paths, by NEU afterwards or by eigenpairs before. Each passes over the whole graph."
    )

    def resolved_params(self) -> dict[str, Any]:
        parameters = super().resolved_params()
        if self.high_order == "arope":
            self._refuse_ignored(["proximity"], "With high_order='arope', the matrix is P + … + P⁵.")
        return parameters

    def _radius(self) -> int:
        if self.high_order == "arope":
            return self._adjacency.shape[0]
        return (2 if self._chosen["proximity"] == "P+P2" else 1) * (2 if self.global_weight else 1)

    def _start(self, graph: Graph) -> None:
        self._communities: np.ndarray | None = None
        super()._start(graph)
        if self.high_order == "neu":
            everyone, ops = np.arange(graph.n_nodes), open_backend()
            smooth = ops.gather(neu(ops, self._adjacency, ops.tall(self._vectors(everyone))))
            self._kept = Kept(graph.n_nodes, self.dimensions)
            self._kept.add(everyone, smooth)

    def _vectors(self, rows: np.ndarray) -> np.ndarray:
        whole = len(rows) == self._adjacency.shape[0]
        self._partition = self.partition or ("louvain" if whole else "random")
        self._chosen.setdefault("partition", self._partition)
        return super()._vectors(rows)

    def _blocks(self, rows: np.ndarray) -> list[np.ndarray]:
        self._first.prepare(self.global_weight, self.regularisation)
        if self._partition != "requested":
            # Or a file's order, which may follow classes, would show in the vectors.
            rows = np.random.default_rng(stream(self.seed, 20)).permutation(rows)
        if self._partition == "louvain":
            if self._communities is None:
                self._communities = louvain(self._adjacency, self.seed)
            return _packed(rows, self._communities[rows], self.block_size)
        return [np.sort(part) for part in np.array_split(rows, -(-len(rows) // self.block_size))]

    def _solve(self, rows: np.ndarray) -> np.ndarray:
        vectors = _directions(self._first.solve(rows, self.iterations)[0])
        if not self.smooth:
            return vectors
        edges = self._adjacency[rows]
        landmarks = pick_columns(edges, self._first.nodes) @ unit_block(np, self._first.phi)
        inside = pick_columns(edges, rows)
        for _ in range(_SMOOTHING_STEPS):
            vectors = unit_block(np, vectors + inside @ vectors + landmarks)
        return vectors.astype(np.float32)

    def _proximities(self, landmarks: np.ndarray) -> tuple[Proximity, Proximity]:
        if self.high_order != "arope":
            return super()._proximities(landmarks)
        # AROPE's reweighting: a polynomial in P has P's eigenvectors, which follow from D^−½AD^−½'s.
        roots, ops = np.sqrt(row_sums(self._adjacency)), open_backend()
        inverse = reciprocal(roots) * np.isin(self._components, self._components[landmarks])
        step = ops.operator(scaled(self._adjacency, inverse, inverse))
        values, vectors = eigenpairs(ops, step, 2 * self.dimensions, stream(self.seed), _AROPE_PRODUCTS)
        weights, basis = sum(values**order for order in range(1, _AROPE_ORDERS + 1)), ops.gather(vectors)
        left = basis * inverse.astype(np.float32)[:, None] * np.float32(weights)
        basis *= roots.astype(np.float32)[:, None]
        return LowRank(left, basis, landmarks), LowRank(basis, left, landmarks)


def _directions(vectors: np.ndarray) -> np.ndarray:
    """Return float32 unit rows of float64 ones, which very uneven weights can make far too short for float32."""
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    return unit_block(np, (vectors / np.where(largest > 0, largest, 1)).astype(np.float32))


def _packed(rows: np.ndarray, communities: np.ndarray, size: int) -> list[np.ndarray]:
    """Cut the communities that exceed `size`, and pool the others up to it."""
    order = np.argsort(communities, kind="stable")
    pools: list[list[np.ndarray]] = []
    room = 0
    for members in np.split(rows[order], np.flatnonzero(np.diff(communities[order])) + 1):
        for part in np.array_split(members, -(-len(members) // size)):
            if len(part) > room:
                pools.append([])
                room = size
            pools[-1].append(part)
            room -= len(part)
    return [np.sort(np.concatenate(pool)) for pool in pools]


@estimator
class Nystrom(Landmarked):
    """Project each node's proximities to the landmarks: M[:, 0] V Σ^−½, for M₀₀ ≈ UΣV'.

    >>> ring = [(node, (node + 1) % 40) for node in range(40)]
    >>> Nystrom(dimensions=4).fit(ring, nodes=[3, 7]).embedding_.vectors.shape
    (2, 4)
    """

    name = "nystrom"

    def _radius(self) -> int:
        return 2 if self._chosen["proximity"] == "P+P2" else 1

    def _blocks(self, rows: np.ndarray) -> list[np.ndarray]:
        return [rows[part] for part in blocks(len(rows), 2**12)]

    def _solve(self, rows: np.ndarray) -> np.ndarray:
        vectors = _directions(self._first.nystrom(rows)[0])
        # All the nodes that are near only one landmark have that landmark's direction.
        alike = (self._first.count_near(rows) == 1) & vectors.any(axis=1)
        vectors[alike] = self._stepped(rows[alike], vectors[alike])
        return vectors
