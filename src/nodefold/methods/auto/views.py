"""Three views of a graph at three scales, and its degrees."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from nodefold.engines.graphs.voronoi import grow_cells
from nodefold.engines.linalg import Backend, Operator, Tall, principal_axes, unit_rows
from nodefold.engines.linalg.eigen import eigenpairs
from nodefold.engines.linalg.rows import unit_block
from nodefold.fitting.components import without_missed
from nodefold.fitting.problem import Problem
from nodefold.methods.walk_matrix import SLAB, factorise_edges, pooled_columns, window_series
from nodefold.runtime.random import stream

SAMPLE_ROWS = 2**15  # Enough to find the principal axes of rows of similar length.
_CELLS_PER_DIMENSION, _FEWEST_CELLS = 4, 256
_TOLERANCE = 5e-3
_EIGEN_PRODUCTS = 24
_EDGE_ITERATIONS = 4
# This share of the mean degree is added to each, to keep eigenvectors off dangling chains.
_REGULARISATION = 0.15


class Views:
    """Each view has rows of length 1, and at most `rank` columns."""

    def __init__(self, ops: Backend, problem: Problem, rank: int, seed: int) -> None:
        self._ops = ops
        self._problem = problem
        self._rank = rank
        self._seed = seed
        self._walk = problem.walk.formed()
        random = np.random.default_rng(stream(seed, 42))
        self._sampled = np.sort(random.choice(problem.size, min(problem.size, SAMPLE_ROWS), replace=False))

    def far(self, window: int) -> Tall:
        """Return ln(1 + NetMF's matrix) with its columns pooled by cell, which keeps it narrow and loses no walk."""
        ops = self._ops
        degrees = self._problem.degrees
        count = cell_count(len(degrees), self._rank)
        cells = grow_cells(self._problem.adjacency, degrees, self._problem.components, count, self._seed)
        lifts = (degrees.sum() / np.bincount(cells, degrees))[cells]
        walk = ops.prepare(Operator(self._walk))
        series = window_series(window, _TOLERANCE)
        slabs = pooled_columns(ops, walk, series, cells, lifts, lambda xp, block: xp.log(1 + xp.abs(block)))
        sample = self.sample(slabs)
        values, axes = principal_axes(ops, ops.tall(sample), self._rank)
        return self._centred(slabs, sample, axes / np.sqrt(values))

    def middle(self) -> Tall:
        """Return the leading eigenvectors of the normalised adjacency, times the roots of their eigenvalues."""
        ops = self._ops
        roots = (self._problem.degrees + _REGULARISATION * self._problem.degrees.mean()) ** -0.5
        step = ops.prepare(Operator(self._problem.adjacency, roots, roots))
        values, x = eigenpairs(ops, step, self._rank, stream(self._seed, 43), _EIGEN_PRODUCTS)
        positive = values > 1e-5 * values[0]
        x = ops.times(x, np.eye(len(values))[:, positive] * np.sqrt(values[positive]))
        x = without_missed(ops, x, self._problem.components)
        return unit_rows(ops, x)

    def near(self) -> Tall:
        """Return the SVD of the edges' pointwise mutual information, averaged over neighbours."""
        ops = self._ops
        x = factorise_edges(ops, self._problem, 1, self._rank, _EDGE_ITERATIONS, self._seed)
        if not x.shape[1]:
            return x
        x = unit_rows(ops, without_missed(ops, x, self._problem.components))
        x = ops.product(ops.prepare(Operator(self._walk)), x)
        return self._centred([x], self.sample([x]), np.eye(x.shape[1]))

    def popularity(self) -> Tall:
        """Return each node's √degree plus its neighbours', so that a user is near items as popular as its own."""
        roots = np.sqrt(self._problem.degrees)
        level = roots + self._walk @ roots.astype(np.float32)
        return self._ops.tall((level / np.average(level, weights=self._problem.degrees))[:, None])

    def sample(self, parts: list[Tall]) -> np.ndarray:
        """Return the same random rows of each part, side by side."""
        return np.hstack([self._ops.gather(part, self._sampled) for part in parts])

    def _centred(self, parts: list[Tall], sample: np.ndarray, axes: np.ndarray) -> Tall:
        """Project, take out the mean, and scale rows to length 1 unless only rounding is left of them."""
        mean = (sample.mean(axis=0, dtype=np.float64) @ axes).astype(np.float32)
        floor = 1e-4 * float(np.linalg.norm(mean))

        def finish(xp: Any, block: Any) -> Any:
            return unit_block(xp, block - xp.asarray(mean), floor)

        return projected(self._ops, parts, axes, finish)


def products(nodes: int, dimensions: int, window: int) -> int:
    """Return about how many sparse products the three views take."""
    slabs = math.ceil(cell_count(nodes, dimensions) / SLAB)
    return slabs * len(window_series(window, _TOLERANCE)) + _EIGEN_PRODUCTS + 2 * _EDGE_ITERATIONS + 4


def cell_count(nodes: int, dimensions: int) -> int:
    """Return the number of cells that the far view pools its columns into."""
    return min(nodes, max(_FEWEST_CELLS, _CELLS_PER_DIMENSION * dimensions))


def projected(ops: Backend, parts: list[Tall], axes: np.ndarray, finish: Callable[[Any, Any], Any]) -> Tall:
    """Return finish([parts] · axes) in one pass, without a matrix as wide as all the parts."""
    cuts = np.cumsum([part.shape[1] for part in parts])[:-1]
    pieces = np.split(np.ascontiguousarray(axes, np.float32), cuts)

    def project(xp: Any, *rows: Any) -> Any:
        total = rows[0] @ xp.asarray(pieces[0])
        for block, piece in zip(rows[1:], pieces[1:], strict=True):
            total += block @ xp.asarray(piece)
        return finish(xp, total)

    return ops.map_rows(project, *parts)
