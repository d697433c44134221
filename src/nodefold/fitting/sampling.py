"""What the methods that train skip-gram on samples share."""

import math
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.ids import find_rows
from nodefold.engines.linalg import open_backend
from nodefold.errors import InputError
from nodefold.fitting.adjacency import adjacency_matrix
from nodefold.fitting.components import in_trained_component
from nodefold.fitting.cost import require_room_beside
from nodefold.fitting.estimator import Estimator, estimator
from nodefold.fitting.unreached import complete, nonzero_rows
from nodefold.fitting.walking import DRAWING_PARAMETERS, Walking
from nodefold.io import load
from nodefold.runtime import log
from nodefold.runtime.limits import FEWER_DIMENSIONS, require_room
from nodefold.runtime.parameters import param

if TYPE_CHECKING:
    from nodefold.engines.skipgram import Corpus, SkipGram

_FEWEST_VISITS = 400_000
_VISITS_IF_COMPLETE = 16_000  # To each node of a weighted graph in which all pairs are linked.
_MOST_EPOCHS = 10_000
_PER_ENTRY, _MISSED_MATRICES = 24, 4  # In filling in the nodes that training missed.


@estimator
class Sampled(Estimator):
    """After `fit`, `loss_` is the last epoch's mean loss for a positive pair with its negatives,
    `losses_` has that of each epoch, and `pairs_` counts the positive pairs.
    """

    negatives: int = param(5, "Negative samples for each positive pair.", low=1, high=1000)
    learning_rate: float | None = param(
        None,
        "The first step size, which falls linearly. Default: 0.025 (0.05 in walklets and line), "
        "or less where that would overshoot.",
        above=0,
        high=1,
    )
    epochs: int | None = param(
        None,
        "Passes of training. Default: 1, or more on a tiny graph, on a nearly complete weighted one, "
        "or where walks stop early.",
        low=1,
        high=10**6,
        flags=("--iter",),
    )

    _uses_gpu = True
    _usual_rate: ClassVar[float] = 0.025

    def fit(self, graph: Any, y: Any = None, *, init: Any = None) -> Self:
        """Embed a graph. `init` is an earlier `Embedding`, or its file, to start from; ids are matched."""
        with self._running():
            graph = self._graph_to_fit(graph, y)
            self._begin(graph.ids, init, [*graph.arrays(), np.array(graph.directed)])
            needed = self._peak_bytes(graph)
            require_room_beside(graph, needed, f"{self.name} on this graph", FEWER_DIMENSIONS)
            empty = graph.isolated.all()
            vectors = np.zeros((graph.n_nodes, self.dimensions), np.float32) if empty else self._embed(graph)
        self._end(graph.ids, vectors, graph.reading)
        return self

    def _own_nodes(self, components: np.ndarray) -> np.ndarray:
        return in_trained_component(components, self.dimensions)

    def _peak_bytes(self, graph: Graph) -> float:
        """Return the least that a fit adds, so as to refuse at once. Each step checks its own need again."""
        return 3 * 4 * graph.n_nodes * self.dimensions

    def _begin(self, ids: np.ndarray, init: Any, inputs: list[np.ndarray]) -> None:
        self.losses_: list[float] = []
        self.pairs_ = 0
        self._fewest_visits: float = _FEWEST_VISITS
        self._chosen: dict[str, Any] = {}
        self._start = None if init is None else _rows_to_start_from(init, ids, self.dimensions)
        self._inputs = inputs + ([] if self._start is None else [self._start])

    def _end(self, ids: np.ndarray, vectors: np.ndarray, reading: dict[str, Any]) -> None:
        self.loss_, self._start = self.losses_[-1] if self.losses_ else math.nan, None
        del self._inputs
        log.info(f"Trained on {self.pairs_:,} pairs; mean loss {self.loss_:.4f}.")
        self._store(ids, vectors, reading, **self._chosen)

    def _train(self, corpus: "Corpus", models: list["SkipGram"], seed: int, **options: Any) -> np.ndarray:
        from nodefold.engines.skipgram import train

        wanted = max(self._fewest_visits, corpus.planned_visits / 4)
        epochs = self.epochs or min(_MOST_EPOCHS, math.ceil(wanted / corpus.visits))
        self._chosen["epochs"] = epochs
        rate = self._choose_rate(corpus, models, options.get("subsample", 0))
        options = {"negatives": self.negatives, "rate": rate, "start": self._start, **options}
        if self._device:
            from nodefold.engines.skipgram.torch_learner import TensorLearner

            options["new_learner"] = partial(TensorLearner, self._device)
        with self._scratch(self._inputs, stream=int(seed)) as scratch:
            trained = train(corpus, models, epochs=epochs, seed=seed, scratch=scratch, **options)
        earlier, share = self.losses_ or trained.losses, trained.pairs / max(1, self.pairs_ + trained.pairs)
        self.losses_ = [(1 - share) * a + share * b for a, b in zip(earlier, trained.losses, strict=True)]
        self.pairs_ += trained.pairs
        return trained.vectors

    def _choose_rate(self, corpus: "Corpus", models: list["SkipGram"], subsample: float = 0) -> float:
        """Return a rate that is stable on this corpus and on the fit's earlier ones. A given rate is never changed."""
        from nodefold.engines.skipgram.rules import largest_stable_rate

        stable = largest_stable_rate(corpus.counts, models, self.negatives, subsample)
        if self.learning_rate and self.learning_rate > stable:
            unit = 10 ** (math.floor(math.log10(stable)) - 1)
            raise InputError(
                f"learning_rate (--learning-rate) {self.learning_rate:g} would overshoot on this input with this "
                f"window and these negatives. Give at most {stable // unit * unit:.2g}, or leave it out."
            )
        wanted = self.learning_rate or self._chosen.get("learning_rate", self._usual_rate)
        self._chosen["learning_rate"] = float(min(wanted, stable))
        return self._chosen["learning_rate"]

    def _complete(self, graph: Graph, vectors: np.ndarray) -> np.ndarray:
        """Zero the isolated nodes, and fill in the small components and the nodes that training missed."""
        vectors[~self._own_nodes(graph.components())] = 0
        if missed := np.count_nonzero(~nonzero_rows(vectors) & ~graph.isolated):
            needed = _PER_ENTRY * len(graph.indices) + _MISSED_MATRICES * 4 * missed * vectors.shape[1]
            require_room(needed, "Placing the nodes that training missed", FEWER_DIMENSIONS)
            adjacency = adjacency_matrix(graph.undirected())
            complete(open_backend(), adjacency, graph.components(), vectors, self.seed, graph.ids)
        return vectors


@estimator
class OnWalks(Walking, Sampled):
    """Skip-gram on random walks, or on a user's own."""

    def fit_walks(self, walks: Any, *, init: Any = None) -> Self:
        """Train on lists of ids, or on a file as `Walks.save` writes it. Walk parameters are refused."""
        from nodefold.engines.skipgram import GivenWalks
        from nodefold.io.walk_files import as_walks

        drawing = [declared for declared in fields(self) if declared.name in DRAWING_PARAMETERS]
        with self._running():
            for declared in drawing:
                if getattr(self, declared.name) not in (declared.default, declared.metadata.get("paper")):
                    raise InputError(
                        f"{declared.name} has no effect on walks that are already drawn. Leave it out."
                    )
            ids, visits, lengths = as_walks(walks)
            self._begin(ids, init, [visits, lengths])
            vectors = self._learn(GivenWalks(visits, lengths, len(ids), self.seed), None)
        self._end(ids, vectors, {})
        for embedding in (self.embedding_, *getattr(self, "scales_", {}).values()):
            for declared in drawing:
                del embedding.parameters[declared.name]
        return self

    def _embed(self, graph: Graph) -> np.ndarray:
        from nodefold.engines.skipgram import RandomWalks

        starts = np.flatnonzero(~graph.isolated)
        if graph.weights is not None:
            # Where nearly all pairs are linked, as by correlations, a step says little, so it takes many more.
            density = len(graph.indices) / len(starts) ** 2
            self._fewest_visits += _VISITS_IF_COMPLETE * len(starts) * density**2
        walks = RandomWalks(
            self._walker(graph, self._device), starts, self.num_walks, self.walk_length, self.seed
        )
        return self._learn(walks, graph)

    def _learn(self, corpus: "Corpus", graph: Graph | None) -> np.ndarray:
        raise NotImplementedError


def _rows_to_start_from(init: Any, ids: np.ndarray, dimensions: int) -> np.ndarray:
    earlier = init if isinstance(init, Embedding) else load(init)
    if earlier.dimensions != dimensions:
        raise InputError(
            f"init has {earlier.dimensions} dimensions, not {dimensions}. Set dimensions to match."
        )
    require_room(8 * len(ids) * dimensions, "Starting from init", FEWER_DIMENSIONS)
    rows = find_rows(earlier.ids, ids)
    if (rows < 0).all():
        raise InputError("init shares no id with the graph.")
    return earlier.vectors[rows] * (rows >= 0)[:, None]
