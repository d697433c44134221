"""The second stage: the vectors of a block of nodes, from the landmarks' factors."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nodefold.engines.graphs.leiden import leiden
from nodefold.engines.linalg.rows import unit_block
from nodefold.engines.linalg.sparse import Csr, pick_columns
from nodefold.methods.sepne.separated import Landmarks
from nodefold.runtime import blocks
from nodefold.runtime.random import fill_random, stream

_SMOOTHING_STEPS = 2
_PROJECTED_ROWS = 2**12
_STEP = 0.1  # The length of a random step, where the vector that it starts from has 1.


@dataclass(frozen=True)
class BlockSettings:
    """Those of SepNE's parameters that its blocks need."""

    partition: str | None
    block_size: int
    global_weight: float
    regularisation: float
    iterations: int
    smooth: bool
    seed: int

    def partition_for(self, is_whole_graph: bool) -> str:
        """Return the partition that was given, or else the usual one for this request."""
        return self.partition or ("louvain" if is_whole_graph else "random")


@dataclass(eq=False)
class BlockSolver:
    """SepNE's solver. A cluster's workers are sent all that it holds."""

    first: Landmarks
    adjacency: Csr
    settings: BlockSettings

    def blocks(self, rows: np.ndarray, is_whole_graph: bool) -> list[np.ndarray]:
        """Cut ascending rows into blocks, and prepare what all blocks share."""
        settings = self.settings
        partition = self.settings.partition_for(is_whole_graph)
        self.first.prepare(settings.global_weight, settings.regularisation)
        if partition != "requested":
            # Otherwise a file's order, which may follow classes, would show in the vectors.
            rows = np.random.default_rng(stream(settings.seed, 20)).permutation(rows)
        if partition == "louvain":
            return _packed(rows, self._communities[rows], settings.block_size)
        return [np.sort(part) for part in np.array_split(rows, math.ceil(len(rows) / settings.block_size))]

    def solve(self, rows: np.ndarray) -> np.ndarray:
        """Return a block's unit rows."""
        vectors = _directions(self.first.solve(rows, self.settings.iterations, sides=1)[0])
        if not self.settings.smooth:
            return vectors
        edges = self.adjacency[rows]
        landmarks = pick_columns(edges, self.first.nodes) @ unit_block(np, self.first.phi)
        inside = pick_columns(edges, rows)
        for _ in range(_SMOOTHING_STEPS):
            vectors = unit_block(np, vectors + inside @ vectors + landmarks)
        return vectors.astype(np.float32)

    @cached_property
    def _communities(self) -> np.ndarray:
        return leiden(self.adjacency, self.settings.seed)


@dataclass(eq=False)
class Projector:
    """Nyström's solver, for which a node's vector does not depend on its block."""

    first: Landmarks
    seed: int

    def blocks(self, rows: np.ndarray, is_whole_graph: bool) -> list[np.ndarray]:
        """Cut rows into blocks."""
        return [rows[part] for part in blocks(len(rows), _PROJECTED_ROWS)]

    def solve(self, rows: np.ndarray) -> np.ndarray:
        """Return a block's directions."""
        vectors = _directions(self.first.nystrom(rows))
        # All the nodes that are near only one landmark have that landmark's direction.
        alike = (self.first.count_near(rows) == 1) & vectors.any(axis=1)
        vectors[alike] = stepped(rows[alike], vectors[alike], self.seed)
        return vectors


Solver = BlockSolver | Projector


def stepped(rows: np.ndarray, vectors: np.ndarray, seed: int) -> np.ndarray:
    """Move each node a random step from a direction that it would otherwise share with others."""
    steps = np.empty_like(vectors)
    fill_random(steps, rows.astype(np.int64), stream(seed, 21), 1.0)
    return unit_block(np, vectors) + _STEP * unit_block(np, steps)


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
