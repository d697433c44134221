"""The steps around skip-gram training: its corpus, epochs and rate, and the nodes that it leaves out."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from nodefold.data.model import Model
from nodefold.engines.linalg import open_backend
from nodefold.errors import InputError, option
from nodefold.fitting.adjacency import adjacency_matrix
from nodefold.fitting.cost import require_room_beside
from nodefold.fitting.problem import Problem
from nodefold.fitting.session import Session
from nodefold.fitting.unreached import complete, nonzero_rows
from nodefold.fitting.walking import WALK_PARAMETERS, Walking
from nodefold.runtime import log
from nodefold.runtime.limits import FEWER_DIMENSIONS, require_room
from nodefold.runtime.parameters import param

if TYPE_CHECKING:
    from nodefold.engines.skipgram import Corpus, Table

_FEWEST_VISITS = 400_000
_VISITS_IF_COMPLETE = 16_000  # To each node of a weighted graph in which all pairs are linked.
_MOST_EPOCHS = 10_000
# A spectral start leaves less to learn, and smaller steps leave less noise in the vectors.
_TIMES_SLOWER_IF_WARM = 5
_FEWEST_COLUMNS_IF_WARM = 4  # Narrower tables that go side by side would all start the same, and stay so.
# Filling in the nodes that training missed takes these bytes for each edge, and these matrices of their rows.
_PER_ENTRY, _MISSED_MATRICES = 24, 4


@dataclass(frozen=True)
class Schedule:
    """The parameters of training, which the skip-gram methods share."""

    start: Literal["spectral", "random"] | None = param(
        None,
        "What training starts from: the default method's vectors, which need far fewer walks, or random ones. "
        "Default: spectral, but random in line, for given walks, and under 4 dimensions (for each scale in walklets).",
        paper="random",
    )
    negatives: int = param(5, "The number of negative samples for each positive pair.", low=1, high=1000)
    learning_rate: float | None = param(
        None,
        "The first step size, which falls linearly. Default: 0.025 (0.05 in walklets and line), "
        "a fifth of that from the spectral start, or less where it would overshoot.",
        above=0,
        high=1,
    )
    epochs: int | None = param(
        None,
        "The number of passes of training. Default: 1, or more on a tiny graph, on a nearly complete weighted one, "
        "or where walks stop early.",
        low=1,
        high=10**6,
        flags=("--iter",),
    )


class Training:
    """The training of one fit, which may take several runs. It refuses at once a job that cannot fit.

    A run has `tables` of vectors that are `width` wide. `held` is the memory that the method keeps beside it.
    That width is shared by so many `scales`. `spectral_start` returns each one's rows to start from, and
    `usual_rate` is the learning rate for a random start.
    """

    def __init__(
        self,
        session: Session,
        problem: Problem,
        spectral_start: Callable[[], list[np.ndarray]],
        usual_rate: float,
        width: int,
        tables: int = 2,
        held: float = 0,
        scales: int = 1,
    ) -> None:
        from nodefold.engines.skipgram.trainer import training_bytes

        self._session = session
        self._problem = problem
        self._schedule = session.parameters.group(Schedule)
        self._fewest_visits: float = _FEWEST_VISITS
        # Given walks may hold more than their single steps show, as when items alternate with actions.
        suits_warm = not problem.walks and width >= _FEWEST_COLUMNS_IF_WARM * scales
        wanted = self._schedule.start or ("spectral" if suits_warm else "random")
        is_warm = wanted == "spectral" and problem.start is None
        session.chosen["start"] = "spectral" if is_warm else "random"
        self._guess = spectral_start if is_warm else None
        self._rate = usual_rate / _TIMES_SLOWER_IF_WARM if is_warm else usual_rate
        self._losses: list[float] = []
        self._pairs = 0
        n = problem.graph.n_nodes
        training = held + training_bytes(n, tables * n, width, on_cpu=not session.device)
        filling = 4 * session.dimensions * (n + _MISSED_MATRICES * int(problem.left_out.sum()))
        job = f"{session.parameters.name} on this graph"
        require_room_beside(problem.graph, max(training, filling), job, FEWER_DIMENSIONS)

    def walks(self) -> "Corpus":
        """Return the walks that were given, or else those that the method's parameters define."""
        from nodefold.engines.skipgram import GivenWalks, RandomWalks

        parameters = self._session.parameters
        graph = self._problem.graph
        if given := self._problem.walks:
            return GivenWalks(given.visits, given.lengths, graph.n_nodes, parameters.seed)
        starts = np.flatnonzero(~graph.isolated)
        walking = parameters.group(Walking)
        if graph.weights is not None:
            # Where nearly all pairs are linked, as by correlations, a step says little, so it takes many more.
            density = len(graph.indices) / len(starts) ** 2
            visits = walking.num_walks * walking.walk_length
            asked = min(1, visits / (Walking.num_walks * Walking.walk_length))
            self._fewest_visits += _VISITS_IF_COMPLETE * asked * len(starts) * density**2
        walker = walking.walker(graph, self._session.device)
        return RandomWalks(walker, starts, walking.num_walks, walking.walk_length, parameters.seed)

    def run(self, corpus: "Corpus", tables: list["Table"], seed: int, **options: Any) -> np.ndarray:
        """Train the tables on the corpus, and return their vectors side by side. `options` are those of `train`."""
        from nodefold.engines.skipgram import train

        problem = self._problem
        graph = problem.graph
        schedule = self._schedule
        wanted = max(self._fewest_visits, corpus.planned_visits / 4)
        usual = min(_MOST_EPOCHS, math.ceil(wanted / corpus.visits))
        epochs = self._session.chosen["epochs"] = schedule.epochs or usual
        rate = self.stable_rate(corpus, tables, options.get("subsample", 0))
        if not problem.size and problem.start is None:  # `completed` will replace every row.
            return np.zeros((graph.n_nodes, sum(table.dimensions for table in tables)), np.float32)
        options = {
            "negatives": schedule.negatives,
            "rate": rate,
            "start": problem.start,
            "guess": self._guess,
            **options,
        }
        if device := self._session.device:
            from nodefold.engines.skipgram.torch_learner import TensorLearner

            options["new_learner"] = partial(TensorLearner, device)
        inputs = [*problem.walks[1:]] if problem.walks else [*graph.arrays(), np.array(graph.directed)]
        inputs += [] if problem.start is None else [problem.start]
        with self._session.scratch(inputs, stream=int(seed)) as scratch:
            trained = train(corpus, tables, epochs=epochs, seed=seed, scratch=scratch, **options)
        self._pairs += trained.pairs
        share = trained.pairs / max(1, self._pairs)
        both = zip(self._losses or trained.losses, trained.losses, strict=True)
        self._losses = [(1 - share) * earlier + share * latest for earlier, latest in both]
        return trained.vectors

    def stable_rate(self, corpus: "Corpus", tables: list["Table"], subsample: float = 0) -> float:
        """Return a rate that is stable on this corpus and on the fit's earlier ones. A given rate is never changed."""
        from nodefold.engines.skipgram.rules import largest_stable_rate

        # A preset's rate is a default too, and so may be lowered.
        wanted = self._schedule.learning_rate or math.inf
        given = wanted if self._session.parameters.changed(["learning_rate"]) else None
        stable = largest_stable_rate(corpus.counts, tables, self._schedule.negatives, subsample)
        if given and given > stable:
            unit = 10 ** (math.floor(math.log10(stable)) - 1)
            raise InputError(
                f"{option('learning_rate', given)} would overshoot on this input with this window and these negatives.",
                f"Give at most {stable // unit * unit:.2g}, or leave it out.",
                "learning_rate",
            )
        self._rate = self._session.chosen["learning_rate"] = float(given or min(wanted, self._rate, stable))
        return self._rate

    def completed(self, vectors: np.ndarray) -> np.ndarray:
        """Zero the isolated nodes, and fill in the small components and the nodes that training missed."""
        graph = self._problem.graph
        if self._problem.walks:
            return vectors
        dropped = self._problem.left_out
        start = self._problem.start
        if start is not None:  # A component that had earlier vectors goes on from them.
            dropped &= (np.bincount(graph.components(), nonzero_rows(start)) == 0)[graph.components()]
        vectors[dropped | graph.isolated] = 0
        if missed := np.count_nonzero(~nonzero_rows(vectors) & ~graph.isolated):
            needed = _PER_ENTRY * len(graph.indices) + _MISSED_MATRICES * 4 * missed * vectors.shape[1]
            require_room(needed, "Placing the nodes that training missed", FEWER_DIMENSIONS)
            adjacency = adjacency_matrix(graph.undirected())
            seed = self._session.parameters.seed
            complete(open_backend(), adjacency, graph.components(), vectors, seed, graph.nodes)
        return vectors

    @property
    def has_pairs(self) -> bool:
        """Whether there is anything to train on."""
        return bool(self._problem.walks) or not self._problem.graph.isolated.all()

    def model(self, vectors: np.ndarray | None = None) -> Model:
        """Return the result, which is all zeros if no vectors are given."""
        graph = self._problem.graph
        loss = self._losses[-1] if self._losses else math.nan
        if self._pairs:
            log.info(f"Trained on {self._pairs:,} pairs; mean loss {loss:.4f}.")
        if vectors is None:
            vectors = np.zeros((graph.n_nodes, self._session.dimensions), np.float32)
        learned = {"loss": loss, "losses": self._losses, "pairs": self._pairs}
        model = self._session.model(graph.nodes, vectors, graph.reading, **learned)
        for name in WALK_PARAMETERS if self._problem.walks else []:
            model.embedding.parameters.pop(name, None)
        return model
