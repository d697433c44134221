"""Walklets (Perozzi, Kulkarni, Chen and Skiena, ASONAM 2017)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from nodefold.data.model import Model
from nodefold.engines.linalg import open_backend, principal_axes
from nodefold.engines.linalg.rows import unit_part
from nodefold.errors import InputError, option, option_name
from nodefold.fitting.abilities import SKIP_GRAM
from nodefold.fitting.configured import declared
from nodefold.fitting.estimator import Estimator, method
from nodefold.fitting.problem import Problem
from nodefold.fitting.sampling import Schedule, Training
from nodefold.fitting.session import Session
from nodefold.fitting.unreached import nonzero_rows
from nodefold.fitting.walking import Walking
from nodefold.methods.dividing import shares
from nodefold.methods.spectral_start import spectral_start
from nodefold.runtime.parameters import param, redeclared

_RATE = 0.05


@declared
class Walklets(Estimator):
    """One skip-gram model for each scale s, on the pairs exactly s steps apart, which stand for P^s.

    All scales learn from one pass of walks, and each has rows of length 1.

    Attributes
    ----------
    loss_, losses_, pairs_
        As for `DeepWalk`.
    scales_ : dict
        The `Embedding` of each scale alone.

    Examples
    --------
    >>> ring = [(node, (node + 1) % 20) for node in range(20)]
    >>> Walklets(scales=[1, 3], dimensions=8).fit(ring).scales_[3].vectors.shape
    (20, 4)
    """

    name = "walklets"
    abilities = replace(
        SKIP_GRAM,
        walks=True,
        tuning={"scales": [[1], [2], [3], [1, 2], [2, 3], [1, 2, 3], [1, 2, 3, 4], [2, 4, 8]]},
    )

    scales: Sequence[int] = param((1, 2, 3), "The distances to learn, in steps.", low=1, high=1000)
    combine: Literal["concatenate", "pca"] = param(
        "concatenate",
        "Share the dimensions among the scales, or give each all of them and reduce by PCA.",
        paper="pca",
    )
    num_walks: int = redeclared(Walking, "num_walks", paper=1000)
    walk_length: int = redeclared(Walking, "walk_length", paper=11)
    p: float = redeclared(Walking, "p")
    q: float = redeclared(Walking, "q")
    extend: bool = redeclared(Walking, "extend")
    gamma: float = redeclared(Walking, "gamma")
    start: Literal["spectral", "random"] | None = redeclared(Schedule, "start")
    negatives: int = redeclared(Schedule, "negatives")
    learning_rate: float | None = redeclared(Schedule, "learning_rate", paper=0.025)
    epochs: int | None = redeclared(Schedule, "epochs")

    def _check(self) -> None:
        Walking.check(self)
        if len(set(self.scales)) < len(self.scales):
            raise InputError(f"{option_name('scales')} lists a scale twice: {self.scales}.", option="scales")
        if self.combine == "concatenate" and self.dimensions < len(self.scales):
            remedy = f"Give more, or {option('combine', 'pca')}."
            raise InputError(
                f"{len(self.scales)} scales need at least as many dimensions.", remedy, "dimensions"
            )


@method(Walklets)
def walklets(session: Session, problem: Problem, parameters: Walklets) -> Model:
    """Train a table for each scale, and put their vectors side by side."""
    from nodefold.engines.skipgram import Table

    scales = parameters.scales
    dimensions = parameters.dimensions
    by_pca = parameters.combine == "pca"
    if not problem.walks and max(scales) >= parameters.walk_length:
        least = f"{option_name('walk_length')} of at least {max(scales) + 1}"
        raise InputError(f"Scale {max(scales)} needs a {least}.", option="walk_length")
    if by_pca and problem.start is not None:
        raise InputError(f"{option('init')} cannot go with {option('combine', 'pca')}: its scales are mixed.")
    widths = [dimensions] * len(scales) if by_pca else shares(dimensions, len(scales))
    start = partial(spectral_start, session, problem, max(widths), len(scales))
    training = Training(session, problem, start, _RATE, sum(widths), scales=len(scales))
    tables = [Table(width, scale, scale) for width, scale in zip(widths, scales, strict=True)]
    if training.has_pairs:
        vectors = training.run(training.walks(), tables, parameters.seed)
    else:
        vectors = np.zeros((problem.graph.n_nodes, sum(widths)), np.float32)
    parts = np.split(vectors, np.cumsum(widths)[:-1], axis=1)
    for part in parts:
        part[:] = unit_part(training.completed(part))
    model = training.model(
        _principal_components(vectors, dimensions) if by_pca and len(scales) > 1 else vectors
    )
    model.learned["scales"] = {
        s: model.with_vectors(part, scale=s) for s, part in zip(scales, parts, strict=True)
    }
    return model


def _principal_components(vectors: np.ndarray, dimensions: int) -> np.ndarray:
    ops = open_backend()
    rows = np.flatnonzero(nonzero_rows(vectors))
    reduced = np.zeros((len(vectors), dimensions), np.float32)
    if len(rows):
        centred = ops.tall(vectors[rows] - vectors[rows].mean(axis=0, dtype=np.float64).astype(np.float32))
        ops.write(ops.times(centred, principal_axes(ops, centred, dimensions)[1]), reduced, rows)
    return reduced
