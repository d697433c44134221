"""Two coordinates for each vector: a sample is laid out, and the rest go beside their neighbours in it."""

from importlib.util import find_spec
from typing import Literal

import numpy as np

from nodefold.errors import InputError, option
from nodefold.runtime import current_workers, log, phase

Layout = Literal["tsne", "pca"]

LAYOUTS = {"tsne": "t-SNE", "pca": "PCA"}
PLOT_EXTRA = "install nodefold with its plot extra"

_PERPLEXITY = 30
_FEWEST_FOR_TSNE = 10
_EARLY_STEPS = 125
_LATE_STEPS = 275
_ROWS_PER_THREAD = 1000  # With fewer, threads spend their time waiting for one another.
_ANCHORS = 6  # The sampled neighbours that place a node outside the sample.
_REACH = 0.02  # A neighbour further than this share of the map's width from the nearest one counts little.


def chosen_layout(layout: Layout | None) -> Layout:
    """Return the layout asked for, or else the best that is installed."""
    if layout == "pca" or find_spec("openTSNE"):
        return layout or "tsne"
    if layout:
        problem = f"The t-SNE layout needs openTSNE: {PLOT_EXTRA}."
        raise InputError(problem, f"Or use {option('layout', 'pca')}.", "layout")
    log.warning(f"The layout is PCA, in which groups overlap. For t-SNE, {PLOT_EXTRA}.")
    return "pca"


def lay_out(
    units: np.ndarray, sample: np.ndarray, layout: Layout | None, seed: int
) -> tuple[np.ndarray, str]:
    """Return the positions of unit vectors, and the layout used. It is fitted to the rows in `sample`."""
    positions = _principal_plane(units, sample)
    if layout == "pca" or len(units) < _FEWEST_FOR_TSNE:
        return positions, "pca"
    fitted = _tsne(units[sample], positions[sample], seed)
    if len(sample) < len(units):
        positions = _beside_neighbours(units, units[sample], fitted)
    positions[sample] = fitted
    return positions, "tsne"


def _principal_plane(units: np.ndarray, sample: np.ndarray) -> np.ndarray:
    centre = units[sample].mean(axis=0)
    centred = units[sample] - centre
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    return np.pad(units @ axes - centre @ axes, [(0, 0), (0, 2 - axes.shape[1])])


def _tsne(units: np.ndarray, start: np.ndarray, seed: int) -> np.ndarray:
    from openTSNE import TSNE
    from openTSNE.affinity import PerplexityBasedNN
    from openTSNE.nearest_neighbors import PrecomputedNeighbors

    from nodefold.engines.search.exact import nearest

    perplexity = min(_PERPLEXITY, (len(units) - 1) // 3)
    rows, cosines = nearest(units, units, 3 * perplexity, exclude=np.arange(len(units)))
    known = PrecomputedNeighbors(rows, np.sqrt(2 - 2 * cosines, dtype=np.float64))
    # The noise separates equal vectors, which would otherwise feel the same forces for ever.
    start = 1e-4 * (start / (start.std() or 1) + np.random.default_rng(seed).normal(0, 0.01, start.shape))
    with phase("t-SNE", _EARLY_STEPS + _LATE_STEPS) as advance:
        optimiser = TSNE(
            early_exaggeration_iter=_EARLY_STEPS,
            n_iter=_LATE_STEPS,
            n_jobs=min(current_workers(), 1 + len(units) // _ROWS_PER_THREAD),
            callbacks=lambda *_: advance(25),
            callbacks_every_iters=25,
        )
        affinities = PerplexityBasedNN(perplexity=perplexity, knn_index=known)
        return np.asarray(optimiser.fit(affinities=affinities, initialization=start))


def _beside_neighbours(units: np.ndarray, anchors: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Average the nearest anchors' positions. One far from the first counts little, so gaps stay empty."""
    from nodefold.engines.search.exact import nearest

    rows, cosines = nearest(units, anchors, _ANCHORS)
    around = positions[rows]
    apart = np.square((around - around[:, :1]) / (_REACH * np.ptp(positions))).sum(axis=2)
    weights = 1 / ((1.001 - cosines) * (1 + apart)) ** 2
    return np.einsum("ij,ijk->ik", weights / weights.sum(axis=1, keepdims=True), around)
