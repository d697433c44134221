"""DeepWalk (Perozzi, Al-Rfou and Skiena, KDD 2014) and node2vec (Grover and Leskovec, KDD 2016)."""

from typing import TYPE_CHECKING

import numpy as np

from nodefold.data.graph import Graph
from nodefold.fitting.estimator import estimator
from nodefold.fitting.sampling import OnWalks
from nodefold.fitting.walking import BiasedWalking
from nodefold.runtime.parameters import param, redeclared

if TYPE_CHECKING:
    from nodefold.engines.skipgram import Corpus

_SUBSAMPLE = 1e-3


@estimator
class DeepWalk(OnWalks):
    """Skip-gram with negative sampling on random walks. Weights, direction and self-loops are followed.

    >>> ring = [(node, (node + 1) % 20) for node in range(20)]
    >>> 3 <= DeepWalk(dimensions=8).fit(ring).embedding_.most_similar(5, k=1)[0][0] <= 7
    True
    """

    name = "deepwalk"

    dimensions: int = redeclared(OnWalks, "dimensions", low=1)
    window_size: int = param(
        10, "The farthest context. Nearer ones weigh more, as in word2vec.", low=1, high=1000
    )
    subsample: float | None = param(
        None,
        "Thin out the visits to nodes with more than about this share of them; 0 keeps all. "
        "Default: 0.001, or 0 under 1,000 nodes, where it would thin out every node.",
        low=0,
        high=1,
    )

    def _learn(self, corpus: "Corpus", graph: Graph | None) -> np.ndarray:
        from nodefold.engines.skipgram import SkipGram

        usual = _SUBSAMPLE if np.count_nonzero(corpus.counts) * _SUBSAMPLE >= 1 else 0.0
        subsample = self._chosen["subsample"] = usual if self.subsample is None else self.subsample
        vectors = self._train(
            corpus, [SkipGram(self.dimensions, 1, self.window_size)], self.seed, subsample=subsample
        )
        return self._complete(graph, vectors) if graph else vectors


@estimator
class Node2Vec(BiasedWalking, DeepWalk):
    """DeepWalk on walks that remember their last step.

    After t → v, a step to x has weight w_vx × (1/p if x = t; 1 if t → x is an edge; 1/q otherwise).

    >>> ring = [(node, (node + 1) % 20) for node in range(20)]
    >>> Node2Vec(p=0.25, q=4, dimensions=8).fit_transform(ring).shape
    (20, 8)
    """

    name = "node2vec"
