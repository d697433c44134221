"""The rule for graphs of several components: which ones a method fits, and what the others get.

A factorisation shares its dimensions among the components. One that gets only a few collapses to a point,
and one that gets none is left with rounding error. So only the main components are factorised together, and
any other large one is fitted alone. The rest get smoothed random vectors, which need no dimensions of their
own and so serve any number of components.
"""

import re
from hashlib import blake2b
from typing import Any

import numpy as np

from nodefold.data.nodes import PLAIN_INTEGER, Nodes
from nodefold.engines.graphs.smooth_noise import SmoothNoise
from nodefold.engines.linalg import Backend, Deferred, Tall
from nodefold.engines.linalg.projection import projection
from nodefold.engines.linalg.rows import unit_block
from nodefold.engines.linalg.sparse import Csr
from nodefold.runtime.random import stream

_INTEGER = re.compile(PLAIN_INTEGER)
_FEWEST_NODES = 8
LARGE = 256  # From this many nodes, a component is worth a fit of its own.
# Each has a fixed cost. With more components than this, a classifier gains nothing from the fits.
_MOST_FITS = 64
_LEAST_SHARE_TRAINED = 1 / 16
_COLUMNS_TO_FACTORISE = 16  # With fewer, smoothed noise describes a component better.
_LEAST_SHARE_HELD = 0.25  # Of the columns that a component's size entitles it to.
_FEWEST_COLUMNS = 24  # Enough to tell thousands of components apart.
_FIXED_SHARE = 0.2  # Of the columns, on top of these nodes' share of the rest.
# While such nodes are few, a classifier can learn each component by heart, and a further share of columns helps it.
_SPARE_SHARE, _FEW_NODES_PER_COLUMN = 1 / 8, 16
_COLUMNS_PER_DOUBLING = 2.5  # Of the number of nodes to tell apart.
_NODES_AT_EQUAL_WEIGHT = 33  # At this size, a node's place weighs as much as its component's direction.
_MOST_OWN_WEIGHT = 1.5
# Beside rows of length 1, an offset of 0.3 gives unrelated components a cosine of 0.08.
_OFFSET_BY_COLUMNS = ((40, 56), (0.0, 0.3))


def in_main_component(components: np.ndarray, dimensions: int) -> np.ndarray:
    """Return a mask of the nodes whose component is large enough, beside the others, to be factorised.

    A component's share is that of the pairs of nodes that a path joins. Counting pairs keeps a large component
    among any number of tiny ones, and treats components of equal size alike.
    """
    return _with_share(components, min(0.25, _COLUMNS_TO_FACTORISE / dimensions))


def in_trained_component(components: np.ndarray) -> np.ndarray:
    """Return a mask of the nodes that keep the vectors that a skip-gram method trains.

    Training does not divide the dimensions among the components, so it also suits those that are not main.
    But every walk covers much of a small one, whose nodes then all have the same contexts.
    """
    is_large = (np.bincount(components) >= LARGE)[components]
    return is_large | _with_share(components, _LEAST_SHARE_TRAINED)


def large_components(components: np.ndarray) -> list[np.ndarray]:
    """Return the rows of each large component, or of the largest few dozen. Those of equal size are treated alike."""
    sizes = np.bincount(components)
    largest_left_out = np.partition(sizes, -_MOST_FITS - 1)[-_MOST_FITS - 1] if len(sizes) > _MOST_FITS else 0
    labels = np.flatnonzero(sizes > max(LARGE - 1, largest_left_out))
    return [np.flatnonzero(components == label) for label in labels]


def _with_share(components: np.ndarray, least: float) -> np.ndarray:
    sizes = np.bincount(components)
    pairs = sizes * (sizes - 1.0)
    return (pairs >= least * pairs.sum())[components] & ~in_tiny_component(components)


def in_tiny_component(components: np.ndarray) -> np.ndarray:
    """Return a mask of the isolated nodes and, if several components have edges, of those with under 8 nodes."""
    sizes = np.bincount(components)
    fewest = _FEWEST_NODES if np.count_nonzero(sizes > 1) > 1 else 2
    return (sizes < fewest)[components]


def without_missed(ops: Backend, factor: Tall, components: np.ndarray) -> Tall:
    """Zero the rows of the components that got far fewer of the factor's columns than their size calls for.

    This happens to a sparse component beside a dense one, whose singular values are all larger.
    """
    if components.min() == components.max() or not factor.shape[1]:
        return factor
    energies = np.diag(ops.gram(factor))
    weights = np.divide(1, energies, out=np.zeros_like(energies), where=energies > 0).astype(np.float32)
    leverage = ops.map_rows(lambda xp, block: (block * block) @ xp.asarray(weights[:, None]), factor)
    held = np.bincount(components, ops.gather(leverage)[:, 0])
    due = np.bincount(components) / len(components) * held.sum()
    kept = held > _LEAST_SHARE_HELD * due
    return ops.map_rows(
        lambda xp, block, keep: block * keep, factor, kept[components], itemsize=factor.itemsize
    )


def unit_factor(ops: Backend, basis: Tall, small: np.ndarray, components: np.ndarray) -> Deferred:
    """Return basis · small with rows of length 1, or of 0 where `without_missed` finds a component missed."""
    if components.min() == components.max():
        return projection([basis], small, length=1)
    factor = without_missed(ops, ops.times(basis, small), components)
    return Deferred(unit_block, (factor,), factor.shape[1])


def columns_apart(dimensions: int, nodes: int, share: float) -> int:
    """Return how many of the last columns go to `nodes` outside the main components, a `share` of all nodes.

    The last columns say least about the other nodes. Using all columns would cost a classifier two points.
    """
    needed = _COLUMNS_PER_DOUBLING * np.log2(nodes)
    spare = _SPARE_SHARE * min(1, _FEW_NODES_PER_COLUMN * dimensions / nodes)
    due = (_FIXED_SHARE + spare + (1 - _FIXED_SHARE) * share) * dimensions
    return min(dimensions, round(max(_FEWEST_COLUMNS, needed, due)))


def node_keys(nodes: Nodes) -> np.ndarray:
    """Return an int64 for each node that depends on its id, and so is the same in a later graph."""
    keys = nodes.keys
    if keys.dtype == object:
        keys = np.fromiter(map(_key, keys.tolist(), range(len(keys))), np.int64, len(keys))
    return keys ^ np.array([_key(name, 0) for name in nodes.kind_names] or [0])[nodes.kinds]


def _key(node: object, row: int) -> int:
    """7 and "7" have one key, since one new id can turn a file's integers into text.

    An arbitrary object has no text that is the same in every process, so its position stands in.
    """
    if isinstance(node, tuple):
        text = repr([_key(part, row) for part in node])
    else:
        text = str(node) if isinstance(node, str | int | np.integer) else f"row {row}"
    if _INTEGER.fullmatch(text):
        return int(text)
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def component_vectors(
    ops: Backend, adjacency: Csr, components: np.ndarray, keys: np.ndarray, columns: int, seed: int
) -> Tall:
    """Return rows of length 1 that depend only on the seed and on each component's own edges and `node_keys`.

    Every node draws random noise. A component's mean is its direction, which is unrelated to any other's.
    The rest, smoothed along the edges at two scales, places the nodes within it. That part weighs more in a
    larger component, so the two nodes of a pair stay together while a long chain spreads out.

    All rows share an offset in the last column, from which a classifier learns the labels that are usual in small
    components. It fades out with few columns, where chance already brings unrelated components near.
    """
    offset = np.eye(1, columns) * np.interp(columns, *_OFFSET_BY_COLUMNS)
    noise = SmoothNoise(ops, adjacency, components, keys, columns, stream(seed, 1))
    weights = (np.bincount(components)[components] - 1) / (_NODES_AT_EQUAL_WEIGHT - 1)

    def combined(xp: Any, own: Any, mean: Any, weight: Any) -> Any:
        # A single column of unit rows would hold only signs.
        rows = unit_block(xp, unit_block(xp, mean) + weight * own) if columns > 1 else mean + own
        if offset.any():
            rows = unit_block(xp, rows + xp.asarray(offset.astype(np.float32)))
        # The first column drawn comes last, so that the last columns are the same at any width.
        return xp.flip(rows, (1,))

    weights = np.minimum(weights, _MOST_OWN_WEIGHT)
    return ops.map_rows(combined, noise.within_components(), noise.component_means(), weights)
