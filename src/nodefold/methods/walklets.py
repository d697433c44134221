"""Walklets (Perozzi, Kulkarni, Chen and Skiena, ASONAM 2017)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.engines.linalg import open_backend, principal_axes
from nodefold.engines.linalg.rows import unit_part
from nodefold.errors import InputError
from nodefold.fitting.estimator import estimator
from nodefold.fitting.sampling import OnWalks
from nodefold.fitting.unreached import nonzero_rows
from nodefold.fitting.walking import BiasedWalking
from nodefold.runtime.parameters import param, redeclared, shares

if TYPE_CHECKING:
    from nodefold.engines.skipgram import Corpus


@estimator
class Walklets(BiasedWalking, OnWalks):
    """One skip-gram model for each scale s, on the pairs exactly s steps apart, which stand for P^s.

    All scales learn from one pass of walks, and each has rows of length 1. After `fit`, `scales_[s]` is
    the `Embedding` of scale s alone.

    >>> ring = [(node, (node + 1) % 20) for node in range(20)]
    >>> Walklets(scales=[1, 3], dimensions=8).fit(ring).scales_[3].vectors.shape
    (20, 4)
    """

    name = "walklets"
    _usual_rate = 0.05

    num_walks: int = redeclared(OnWalks, "num_walks", paper=1000)
    walk_length: int = redeclared(OnWalks, "walk_length", paper=11)
    learning_rate: float | None = redeclared(OnWalks, "learning_rate", paper=0.025)
    scales: Sequence[int] = param((1, 2, 3), "The distances, in steps.", low=1, high=1000)
    combine: Literal["concatenate", "pca"] = param(
        "concatenate",
        "Share the dimensions among the scales, or give each all of them and reduce by PCA.",
        paper="pca",
    )

    def resolved_params(self) -> dict[str, Any]:
        parameters = super().resolved_params()
        scales = parameters["scales"]
        if len(set(scales)) < len(scales):
            raise InputError(f"scales lists a scale twice: {scales}.")
        if self.combine == "concatenate" and self.dimensions < len(scales):
            raise InputError(f"{len(scales)} scales need at least as many dimensions, or combine='pca'.")
        return parameters

    def _embed(self, graph: Graph) -> np.ndarray:
        if (farthest := max(self.resolved_params()["scales"])) >= self.walk_length:
            raise InputError(f"Scale {farthest} needs a walk_length of at least {farthest + 1}.")
        return super()._embed(graph)

    def _peak_bytes(self, graph: Graph) -> float:
        return super()._peak_bytes(graph) * (len(self.scales) if self.combine == "pca" else 1)

    def _learn(self, corpus: "Corpus", graph: Graph | None) -> np.ndarray:
        from nodefold.engines.skipgram import SkipGram

        scales, reduced = self.resolved_params()["scales"], self.combine == "pca"
        if reduced and self._start is not None:
            raise InputError("init cannot go with combine='pca': its scales are mixed.")
        widths = [self.dimensions] * len(scales) if reduced else shares(self.dimensions, len(scales))
        vectors = self._train(
            corpus, [SkipGram(w, s, s) for w, s in zip(widths, scales, strict=True)], self.seed
        )
        parts = np.split(vectors, np.cumsum(widths)[:-1], axis=1)
        self._parts = {
            s: self._complete(graph, part) if graph else part for s, part in zip(scales, parts, strict=True)
        }
        for part in parts:
            part[:] = unit_part(part)
        return _principal_components(vectors, self.dimensions) if reduced and len(scales) > 1 else vectors

    def _end(self, ids: np.ndarray, vectors: np.ndarray, reading: dict[str, Any]) -> None:
        super()._end(ids, vectors, reading)
        parameters = self.embedding_.parameters
        self.scales_ = {
            scale: Embedding(ids, part, self.name, parameters | {"scale": scale}, reading=reading)
            for scale, part in self.__dict__.pop("_parts", {}).items()
        }


def _principal_components(vectors: np.ndarray, dimensions: int) -> np.ndarray:
    ops, rows = open_backend(), np.flatnonzero(nonzero_rows(vectors))
    reduced = np.zeros((len(vectors), dimensions), np.float32)
    if len(rows):
        centred = ops.tall(vectors[rows] - vectors[rows].mean(axis=0, dtype=np.float64).astype(np.float32))
        ops.write(ops.times(centred, principal_axes(ops, centred, dimensions)[1]), reduced, rows)
    return reduced
