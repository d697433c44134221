"""NetMF (Qiu, Dong, Ma, Li, Wang and Tang, WSDM 2018), sketched as in SketchNE (Xie et al., 2023) when large."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebval

from nodefold.data.graph import Graph
from nodefold.engines.linalg import (
    Backend,
    Prepared,
    Tall,
    orthonormalise,
    randomized_svd,
    sketch_width,
    unit_rows,
)
from nodefold.engines.linalg.decompose import dense_svd, symmetric_eigen
from nodefold.engines.linalg.eigen import eigenpairs
from nodefold.engines.linalg.filters import chebyshev_series
from nodefold.engines.linalg.rows import log_above_one, side_by_side
from nodefold.engines.linalg.sparse import Csr, row_normalised, row_sums, scaled, with_values
from nodefold.fitting.estimator import estimator
from nodefold.fitting.factorising import Factorisation
from nodefold.fitting.propagation import Propagating
from nodefold.methods.baselines.spectral import count_components
from nodefold.runtime import blocks, log, parallel_map
from nodefold.runtime.parameters import param, redeclared
from nodefold.runtime.random import stream

_EXACT_NODES = 12_000
_EIGEN_PRODUCTS = 40
SLAB = 128  # Columns diffused at a time, which keeps their rows in cache.
_SKETCH_EXTRA, _SKETCH_ENTRIES, _CORE_NODES = 100, 8, 6000


@estimator
class NetMF(Propagating, Factorisation):
    """U√Σ of ln max(1, vol/(bT) Σ_{r=1..T} P^r D⁻¹), the matrix that DeepWalk factorises implicitly.

    >>> NetMF(dimensions=4).fit_transform([(node, (node + 1) % 20) for node in range(20)]).shape
    (20, 4)
    """

    name = "netmf"

    dimensions: int = redeclared(Factorisation, "dimensions", low=1)
    window_size: int = param(10, "T. At 1 the matrix is sparse, and exact at any size.", low=1, high=96)
    negatives: float = param(1.0, "b.", above=0)
    exact: bool | None = param(None, "Form the n×n matrix, or else sketch it. Default: up to 12,000 nodes.")
    rank: int = param(256, "The eigenpairs that the sketch starts from.", low=1, high=8192)
    iterations: int = param(5, "Power iterations of the randomized SVD.", low=0, high=1000)
    propagate: bool = param(False, "Finish with ProNE's propagation, as SketchNE does.")

    def resolved_params(self) -> dict[str, Any]:
        parameters = super().resolved_params()
        if self.exact or self.window_size == 1:
            self._refuse_ignored(
                ["rank"], "Only the sketch has a rank, and this matrix is factorised exactly."
            )
        return parameters

    def _embed(self, graph: Graph) -> np.ndarray:
        # Decided once, from the nodes that are factorised, so that the memory estimate and the fit agree.
        nodes = np.count_nonzero(self._factorised(graph.components()))
        self._exact = self.window_size == 1 or (nodes <= _EXACT_NODES if self.exact is None else self.exact)
        if self._exact and self._changed(["rank"]):
            log.warning(
                f"rank has no effect: up to {_EXACT_NODES:,} nodes, the matrix is not sketched unless exact is off."
            )
        return super()._embed(graph)

    def _store(self, ids: np.ndarray, vectors: np.ndarray, reading: dict[str, Any], **chosen: Any) -> None:
        super()._store(ids, vectors, reading, exact=bool(self._exact), **chosen)

    def _factorise(self, ops: Backend, adjacency: Csr) -> Tall:
        n, degrees = adjacency.shape[0], row_sums(adjacency)
        scale = degrees.sum() / self.negatives
        if self.window_size == 1:
            return factorise_edges(
                ops, adjacency, self.negatives, self.dimensions, self.iterations, self.seed
            )
        if not self._exact:
            return self._sketch(ops, adjacency, degrees, scale)
        walk, series = ops.operator(row_normalised(adjacency)), window_series(self.window_size)
        x = side_by_side(ops, pooled_columns(ops, walk, series, np.arange(n), scale / degrees, log_above_one))
        return dense_svd(ops, x, self.dimensions, self.iterations, stream(self.seed), symmetric=True)

    def _sketch(self, ops: Backend, adjacency: Csr, degrees: np.ndarray, scale: float) -> Tall:
        """With the matrix as ln max(1, L diag(w) L'), a few of its columns give a basis and a sample the core."""
        n, rng = adjacency.shape[0], np.random.default_rng(stream(self.seed, 30))
        step = ops.operator(scaled(adjacency, degrees**-0.5, degrees**-0.5))
        values, left = eigenpairs(
            ops, step, self.rank + count_components(adjacency), stream(self.seed), _EIGEN_PRODUCTS
        )
        left = ops.map_rows(lambda xp, block, factor: block * factor, left, np.sqrt(scale / degrees))
        weights = chebval(values, window_series(self.window_size)).astype(np.float32)
        width = min(n, self.dimensions + _SKETCH_EXTRA)
        sample = rng.permutation(n)[: max(_CORE_NODES, 2 * _SKETCH_ENTRIES * width)]
        rows = ops.gather(left, sample)
        touched = min(_SKETCH_ENTRIES, n // width) * width
        columns = np.ascontiguousarray((rows[:touched] * weights).T)
        signs = rng.choice([-1, 1], touched).astype(np.float32)

        def sketched(xp: Any, block: Any) -> Any:
            logs = log_above_one(xp, block @ xp.asarray(columns)) * xp.asarray(signs)
            return xp.sum(xp.reshape(logs, (len(block), -1, width)), axis=1)

        basis = orthonormalise(ops, ops.map_rows(sketched, left))
        solver = np.linalg.pinv(ops.gather(basis, sample).astype(np.float64), 1e-4).T.astype(np.float32)
        parts = parallel_map(
            lambda some: log_above_one(np, rows[some] * weights @ rows.T) @ solver, blocks(len(rows), 256)
        )
        values, axes = symmetric_eigen(solver.T.astype(np.float64) @ np.vstack(parts))
        best = np.argsort(-np.abs(values), kind="stable")[: self.dimensions]
        best = best[np.abs(values[best]) > 1e-5 * np.abs(values).max()]
        return ops.times(basis, axes[:, best] * np.sqrt(np.abs(values[best])))

    def _finish(self, ops: Backend, adjacency: Csr, factor: list[Tall]) -> Tall:
        return (
            self._propagate(ops, adjacency, unit_rows(ops, factor.pop())) if self.propagate else factor.pop()
        )

    def _products(self, nodes: int) -> float:
        first = 2 * self.iterations + 2
        if self.window_size > 1:
            first = self.window_size * -(-nodes // SLAB) if self._exact else _EIGEN_PRODUCTS
        return first + self.propagate * len(self._series())

    def _small_bytes(self, graph: Graph) -> float:
        n = int(np.count_nonzero(self._factorised(graph.components())))
        columns = 0 if self.window_size == 1 else n if self._exact else 1.25 * self.rank - self.dimensions
        return super()._small_bytes(graph) + 12 * n * max(0, columns)


def window_series(window: int, tolerance: float = 1e-12) -> list[float]:
    """Return the Chebyshev series of the mean of x, x² and so on to the power `window`."""
    series = chebyshev_series(np.polynomial.Polynomial([0] + [1 / window] * window), tolerance)
    series[0] -= chebval(0, series)  # A cut series has a constant term, which would set twin nodes apart.
    return series.tolist()


def pooled_columns(
    ops: Backend,
    walk: Prepared,
    series: list[float],
    pools: np.ndarray,
    lifts: np.ndarray,
    finish: Callable[[Any, Any], Any],
) -> list[Tall]:
    """Return, in slabs, finish(series(walk) · X), where row i of X has only `lifts[i]`, in column `pools[i]`."""
    slabs = []
    for slab in blocks(int(pools.max()) + 1, SLAB):
        numbers = np.arange(slab.start, slab.stop, dtype=np.float32)
        x = ops.map_rows(lambda xp, pool, lift, own=numbers: (pool == xp.asarray(own)) * lift, pools, lifts)
        x = ops.filter(walk, series, x)
        slabs.append(ops.map_rows(finish, x))
        del x
    return slabs


def factorise_edges(
    ops: Backend, adjacency: Csr, negatives: float, rank: int, iterations: int, seed: int
) -> Tall:
    """Return U√Σ of the matrix for window 1, which is non-zero only on edges."""
    n, degrees = adjacency.shape[0], row_sums(adjacency)
    ratios = scaled(adjacency, degrees.sum() / negatives / degrees, 1 / degrees)
    apply = partial(ops.product, ops.operator(with_values(ratios, log_above_one(np, ratios.data))))
    return randomized_svd(
        ops, apply, apply, ops.random(n, sketch_width(rank, n), stream(seed)), rank, iterations
    )[0]
