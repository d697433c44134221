"""Three views of a graph at three scales, and its degrees."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebdiv

from nodefold.engines.graphs.voronoi import grow_cells
from nodefold.engines.linalg import Backend, Operator, Tall, principal_axes
from nodefold.engines.linalg.eigen import factored_eigenpairs
from nodefold.engines.linalg.precision import require_precision
from nodefold.engines.linalg.projection import log_of_one_plus, projection
from nodefold.engines.linalg.rows import unit_block
from nodefold.engines.linalg.sparse import relabelled, weighted_sums
from nodefold.fitting.components import unit_factor
from nodefold.fitting.problem import Problem
from nodefold.methods.walk_matrix import SLAB, factored_edges, window_series
from nodefold.runtime import blocks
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
        self._walk = ops.prepare(problem.walk)
        self._sampled = None
        if problem.size > SAMPLE_ROWS:
            chosen = np.random.default_rng(stream(seed, 42)).choice(problem.size, SAMPLE_ROWS, replace=False)
            self._sampled = np.flatnonzero(np.isin(problem.keys, chosen, kind="table"))

    def far(self, window: int) -> Tall:
        """Return ln(1 + NetMF's matrix) with its columns pooled by cell, which keeps it narrow and loses no walk."""
        ops = self._ops
        slabs = self._pooled_walks(window)
        sample = ops.map_rows(
            lambda xp, *parts: log_of_one_plus(xp, xp.concat(parts, axis=1)), *self.sampled(slabs)
        )
        values, axes = principal_axes(ops, sample, self._rank)
        mean = self._mean(sample)
        del sample
        small = axes / np.sqrt(values)
        shift = mean @ small
        x = projection(slabs, small, shift=shift, takes_logs=True, length=1, shortest=_rounding_of(shift))
        return x.made(ops, self._problem.itemsize)

    def middle(self) -> Tall:
        """Return the leading eigenvectors of the normalised adjacency, times the roots of their eigenvalues."""
        ops, problem = self._ops, self._problem
        roots = (problem.degrees + _REGULARISATION * problem.degrees.mean()) ** -0.5
        step = ops.prepare(Operator(problem.adjacency, roots, roots))
        start = partial(ops.random, problem.keys, seed=stream(self._seed, 43), itemsize=problem.itemsize)
        basis, rotation, values = factored_eigenpairs(
            ops, step, start, self._rank, _EIGEN_PRODUCTS, roughly=True
        )
        positive = values > 1e-5 * values[0]
        return self._unit_rows(basis, rotation[:, positive] * np.sqrt(values[positive]))

    def near(self) -> Tall:
        """Return the SVD of the edges' pointwise mutual information, averaged over neighbours."""
        ops = self._ops
        basis, small, _ = factored_edges(ops, self._problem, 1, self._rank, _EDGE_ITERATIONS, self._seed)
        x = self._unit_rows(basis, small)
        del basis
        if not x.shape[1]:
            return x
        x = ops.product(self._walk, x)
        mean = self._mean(*self.sampled([x]))
        shortest = _rounding_of(mean)
        return ops.map_rows(
            lambda xp, block, shift: unit_block(xp, block - shift, shortest),
            x,
            mean[None],
            itemsize=x.itemsize,
        )

    def popularity(self) -> Tall:
        """Return each node's √degree plus its neighbours', so that a user is near items as popular as its own."""
        degrees = self._problem.degrees
        roots = np.sqrt(degrees)
        level = roots + weighted_sums(self._problem.adjacency, roots) / degrees
        return self._ops.tall(
            (level / np.average(level, weights=degrees))[:, None], itemsize=self._problem.itemsize
        )

    def sampled(self, parts: list[Tall]) -> list[Tall]:
        """Return the same random rows of each part. Of a small graph they are all of its rows."""
        if self._sampled is None:
            return parts
        return [
            self._ops.tall(self._ops.gather(part, self._sampled), itemsize=part.itemsize) for part in parts
        ]

    def _pooled_walks(self, window: int) -> list[Tall]:
        """Return, in slabs of cells, how much likelier than by chance a walk from each node ends in each cell."""
        ops, problem = self._ops, self._problem
        degrees = problem.degrees
        count = cell_count(problem.size, self._rank)
        cells = grow_cells(problem.adjacency, degrees, problem.components, count, self._seed, problem.keys)
        lifts = np.diag(degrees.sum() / np.bincount(cells, degrees))
        # The last step of a walk leads to a cell. As a product it reads a table that stays in cache.
        to_cells = ops.prepare(Operator(relabelled(problem.adjacency, cells, count), rows=problem.walk.rows))
        earlier_steps = chebdiv(window_series(window, _TOLERANCE), [0, 1])[0].tolist()
        tables = (ops.tall(lifts[:, slab], itemsize=problem.itemsize) for slab in blocks(count, SLAB))
        return [ops.filter(self._walk, earlier_steps, ops.product(to_cells, table)) for table in tables]

    def _unit_rows(self, basis: Tall, small: np.ndarray) -> Tall:
        """Return basis · small with rows of length 1, or of 0 in a component that it misses."""
        return unit_factor(self._ops, basis, small, self._problem.components).made(self._ops, basis.itemsize)

    def _mean(self, sample: Tall) -> np.ndarray:
        """Return the mean row. If the rows hardly differ from it, 16-bit storage is not enough."""

        def sums(xp: Any, empty: Any, block: Any) -> tuple[Any, Any, Any]:
            return empty, xp.sum(block, axis=0), xp.sum(xp.linalg.vecdot(block, block))

        count = sample.shape[0]
        # Only the sums are wanted, so the matrix that is updated has no columns.
        total, squares = self._ops.update_rows(sums, self._ops.tall(np.zeros((count, 0))), sample)[1]
        if self._problem.itemsize == 2:
            require_precision(np.sqrt(squares / max(squares - total @ total / count, 1e-30)))
        return total / count


def _rounding_of(mean: np.ndarray) -> float:
    """Return the length under which only rounding is left of a row once the mean is taken out."""
    return 1e-4 * float(np.linalg.norm(mean))


def products(nodes: int, dimensions: int, window: int) -> int:
    """Return about how many sparse products the three views take."""
    slabs = math.ceil(cell_count(nodes, dimensions) / SLAB)
    return slabs * len(window_series(window, _TOLERANCE)) + _EIGEN_PRODUCTS + 2 * _EDGE_ITERATIONS + 4


def cell_count(nodes: int, dimensions: int) -> int:
    """Return the number of cells that the far view pools its columns into."""
    return min(nodes, max(_FEWEST_CELLS, _CELLS_PER_DIMENSION * dimensions))
