"""The factors from which M-NMF starts."""

from typing import Any

import numpy as np

from nodefold.engines.graphs.leiden import leiden, merged_down
from nodefold.engines.graphs.smooth_noise import SmoothNoise
from nodefold.engines.linalg import Backend, Operator, Tall
from nodefold.engines.linalg.rows import unit_block
from nodefold.engines.linalg.sparse import Csr
from nodefold.fitting.adjacency import components_of
from nodefold.methods.mnmf.updates import Factors, Weights
from nodefold.runtime.random import stream

# Beside a node's 1 in its own community. A multiplicative update is slow to raise an entry from nothing.
_NEIGHBOURS_SHARE, _NOISE_SHARE = 0.9, 0.02
# H is dense, so a number of communities that we choose is held to this many entries, within these limits.
_MEMBERSHIP_CELLS, _COMMUNITY_LIMITS = 2**25, (128, 512)


def natural_partition(adjacency: Csr, seed: int) -> np.ndarray:
    """Return Leiden's communities, the smallest merged if there are too many to hold."""
    most = int(np.clip(_MEMBERSHIP_CELLS // adjacency.shape[0], *_COMMUNITY_LIMITS))
    return merged_down(adjacency, leiden(adjacency, seed), most)


def first_factors(
    ops: Backend,
    adjacency: Csr,
    weights: Weights,
    width: int,
    seed: int,
    count: int,
    labels: np.ndarray | None = None,
    earlier: Factors | None = None,
) -> Factors:
    """Start H from `labels`, and M and U from `earlier` factors. What is not given starts from noise.

    With `labels`, the noise for M and U is smoothed over the graph.
    """
    n = adjacency.shape[0]
    h = _noise(ops, n, count, stream(seed, 5))
    if labels is not None:
        h = _around_partition(ops, adjacency, labels, h)
    h = ops.times(h, np.diag(np.diag(ops.gram(h)) ** -0.5))
    if earlier:
        m, u = earlier.m, earlier.u
    elif labels is None:
        m, u = (_noise(ops, n, width, stream(seed, key)) for key in (3, 4))
    else:
        m = u = smooth_start(ops, adjacency, width, seed)
    c = ops.gram(h, u) / ops.gram(u).sum(axis=0)  # So that UC' starts at the scale of H.
    return Factors(ops, adjacency, weights, m, u, c, h)


def strongest(ops: Backend, h: Tall) -> np.ndarray:
    """Return the column of each row's largest entry."""
    return ops.gather(ops.map_rows(lambda xp, block: xp.argmax(block, axis=1)[:, None], h))[:, 0].astype(int)


def _noise(ops: Backend, rows: int, columns: int, key: int) -> Tall:
    """Return values spread evenly between 0 and 1."""
    return ops.map_rows(lambda xp, block: xp.abs(block) / 3**0.5, ops.random(rows, columns, key))


def smooth_start(ops: Backend, adjacency: Csr, columns: int, seed: int) -> Tall:
    """Return positive random rows that are alike for nodes that are near each other.

    Where the graph has fewer strong directions than U has columns, as a matrix of correlations has, many U fit
    it equally well, and the rows keep most of their start. From independent noise they would mean nothing.
    """
    keys = np.arange(adjacency.shape[0])
    noise = SmoothNoise(ops, adjacency, components_of(adjacency), keys, columns, stream(seed, 3))

    def positive(xp: Any, own: Any, mean: Any) -> Any:
        return xp.exp((own + unit_block(xp, mean)) * (columns**0.5 / 2)) / 3

    return ops.map_rows(positive, noise.within_components(), noise.component_means())


def _around_partition(ops: Backend, adjacency: Csr, labels: np.ndarray, noise: Tall) -> Tall:
    """Put each node in its own community, and partly in those of its neighbours."""

    def mix(xp: Any, own: Any, of_neighbours: Any, noise: Any) -> Any:
        return own + _NEIGHBOURS_SHARE * of_neighbours + _NOISE_SHARE / noise.shape[1] * noise

    columns = np.arange(noise.shape[1])[None]
    own, _ = ops.update_rows(lambda xp, _, label, column: (1.0 * (label == column),), noise, labels, columns)
    return ops.map_rows(mix, own, ops.product(ops.prepare(Operator.walk(adjacency)), own), noise)
