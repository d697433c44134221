"""The default method: three views of a graph at three scales, and its degrees, blended by density."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from nodefold.data.graph import Graph
from nodefold.engines.graphs.voronoi import grow_cells
from nodefold.engines.linalg import Backend, Tall, principal_axes, unit_rows
from nodefold.engines.linalg.eigen import eigenpairs
from nodefold.engines.linalg.rows import unit_block
from nodefold.engines.linalg.sparse import Csr, row_normalised, row_sums, scaled
from nodefold.fitting.adjacency import components_of
from nodefold.fitting.components import without_missed
from nodefold.fitting.estimator import estimator
from nodefold.fitting.factorising import Streaming
from nodefold.methods.baselines.netmf import SLAB, factorise_edges, pooled_columns, window_series
from nodefold.runtime.parameters import param
from nodefold.runtime.random import stream

_CELLS_PER_DIMENSION, _FEWEST_CELLS = 4, 256
_TOLERANCE = 5e-3
_EIGEN_PRODUCTS, _EDGE_ITERATIONS = 24, 4
_REGULARISATION = 0.15  # Of the mean degree, added to each. It keeps eigenvectors off dangling chains.
_SAMPLE_ROWS = 2**15  # Enough to find the principal axes of rows of similar length.
_LENGTH = 2.0  # Of every row. At 1, a classifier's usual regularisation is too strong.


@estimator
class Auto(Streaming):
    """Principal components of three views, which need no tuning.

    - Far: the logarithm of how much more than by chance walks lead to each of a few hundred cells.
    - Middle: the leading eigenvectors of the normalised adjacency.
    - Near: the SVD of the edges' pointwise mutual information, averaged over neighbours.

    >>> Auto(dimensions=4).fit_transform([(node, (node + 1) % 20) for node in range(20)]).shape
    (20, 4)
    """

    name = "auto"
    _tall_matrices = 6

    window_size: int = param(10, "The longest walk of the far view.", low=1, high=30)
    balance: float = param(
        15.0,
        "The mean degree at which the far view weighs as much as each other. It leads below that.",
        low=0,
    )
    popularity: float = param(
        0.7, "The weight of degree. At 0, cosines do not favour popular nodes.", low=0, high=100
    )

    def _factorise(self, ops: Backend, adjacency: Csr) -> Tall:
        views = _Views(ops, adjacency, self.dimensions, self.seed)
        mean_degree = adjacency.nnz / adjacency.shape[0]
        blend = np.array([self.balance, mean_degree, mean_degree])
        weights = [*(blend / np.linalg.norm(blend)).tolist(), self.popularity]
        parts = [views.far(self.window_size), views.middle(), views.near(), views.popularity()]
        scale = np.repeat(weights, [part.shape[1] for part in parts])
        sample = ops.tall(views.sample(parts) * scale.astype(np.float32))
        axes = principal_axes(ops, sample, self.dimensions)[1]
        del sample
        return _project(ops, parts, scale[:, None] * axes, lambda xp, block: _LENGTH * unit_block(xp, block))

    def _small_bytes(self, graph: Graph) -> float:
        cells = _cell_count(graph.n_nodes, self.dimensions)
        return 16 * cells * min(graph.n_nodes, _SAMPLE_ROWS) + 64 * cells**2

    def _products(self, nodes: int) -> float:
        slabs = math.ceil(_cell_count(nodes, self.dimensions) / SLAB)
        return (
            slabs * len(window_series(self.window_size, _TOLERANCE))
            + _EIGEN_PRODUCTS
            + 2 * _EDGE_ITERATIONS
            + 4
        )


class _Views:
    """Each view has rows of length 1."""

    def __init__(self, ops: Backend, adjacency: Csr, rank: int, seed: int) -> None:
        self._ops, self._adjacency, self._rank, self._seed = ops, adjacency, rank, seed
        self._degrees, self._walk = row_sums(adjacency), row_normalised(adjacency)
        self._components = components_of(adjacency)
        n = adjacency.shape[0]
        self._sampled = np.sort(
            np.random.default_rng(stream(seed, 42)).choice(n, min(n, _SAMPLE_ROWS), replace=False)
        )

    def far(self, window: int) -> Tall:
        """ln(1 + NetMF's matrix) with its columns pooled by cell, which keeps it narrow and loses no walk."""
        ops, degrees = self._ops, self._degrees
        count = _cell_count(len(degrees), self._rank)
        cells = grow_cells(self._adjacency, degrees, self._components, count, self._seed)
        lifts = (degrees.sum() / np.bincount(cells, degrees))[cells]
        walk, series = ops.operator(self._walk), window_series(window, _TOLERANCE)
        slabs = pooled_columns(ops, walk, series, cells, lifts, lambda xp, block: xp.log(1 + xp.abs(block)))
        sample = self.sample(slabs)
        values, axes = principal_axes(ops, ops.tall(sample), self._rank)
        return self._centred(slabs, sample, axes / np.sqrt(values))

    def middle(self) -> Tall:
        ops, roots = self._ops, (self._degrees + _REGULARISATION * self._degrees.mean()) ** -0.5
        step = ops.operator(scaled(self._adjacency, roots, roots))
        values, x = eigenpairs(ops, step, self._rank, stream(self._seed, 43), _EIGEN_PRODUCTS)
        positive = values > 1e-5 * values[0]
        x = ops.times(x, np.eye(len(values))[:, positive] * np.sqrt(values[positive]))
        x = without_missed(ops, x, self._components)
        return unit_rows(ops, x)

    def near(self) -> Tall:
        ops = self._ops
        x = factorise_edges(ops, self._adjacency, 1, self._rank, _EDGE_ITERATIONS, self._seed)
        if not x.shape[1]:
            return x
        x = unit_rows(ops, without_missed(ops, x, self._components))
        x = ops.product(ops.operator(self._walk), x)
        return self._centred([x], self.sample([x]), np.eye(x.shape[1]))

    def popularity(self) -> Tall:
        """A node's own √degree plus its neighbours', so that a user lies towards items as popular as its own."""
        roots = np.sqrt(self._degrees)
        level = roots + self._walk @ roots.astype(np.float32)
        return self._ops.tall((level / np.average(level, weights=self._degrees))[:, None])

    def sample(self, parts: list[Tall]) -> np.ndarray:
        return np.hstack([self._ops.gather(part, self._sampled) for part in parts])

    def _centred(self, parts: list[Tall], sample: np.ndarray, axes: np.ndarray) -> Tall:
        """Project, take out the mean, and scale rows to length 1 unless only rounding is left of them."""
        mean = (sample.mean(axis=0, dtype=np.float64) @ axes).astype(np.float32)
        floor = 1e-4 * float(np.linalg.norm(mean))

        def finish(xp: Any, block: Any) -> Any:
            return unit_block(xp, block - xp.asarray(mean), floor)

        return _project(self._ops, parts, axes, finish)


def _cell_count(nodes: int, dimensions: int) -> int:
    return min(nodes, max(_FEWEST_CELLS, _CELLS_PER_DIMENSION * dimensions))


def _project(ops: Backend, parts: list[Tall], axes: np.ndarray, finish: Callable[[Any, Any], Any]) -> Tall:
    """Return finish([parts] · axes) in one pass, without a matrix as wide as all the parts."""
    pieces = np.split(
        np.ascontiguousarray(axes, np.float32), np.cumsum([part.shape[1] for part in parts])[:-1]
    )

    def project(xp: Any, *rows: Any) -> Any:
        total = rows[0] @ xp.asarray(pieces[0])
        for block, piece in zip(rows[1:], pieces[1:], strict=True):
            total += block @ xp.asarray(piece)
        return finish(xp, total)

    return ops.map_rows(project, *parts)
