"""Random walks with the users' ids, and the parameters that define them."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from nodefold.cluster import connected
from nodefold.errors import InputError
from nodefold.graph import Graph
from nodefold.ids import require_rows
from nodefold.io import as_graph
from nodefold.methods.adjacency import unit_weights
from nodefold.methods.estimator import Configured, estimator
from nodefold.methods.parameters import checked_values, param
from nodefold.runtime import blocks, parallel_map, phase, threads
from nodefold.runtime.random import stream

if TYPE_CHECKING:
    from nodefold.walks import Walker

MAX_WALK_LENGTH = 100_000
_TASK_VISITS, _BATCH_TASKS = 2**17, 32


@estimator
class Walking(Configured):
    """Walks whose steps follow the weights."""

    num_walks: int = param(10, "Walks from each node.", low=1, high=10**6, flags=("--number-walks",))
    walk_length: int = param(80, "Nodes in a walk.", low=2, high=MAX_WALK_LENGTH)

    def _walker(self, graph: Graph) -> "Walker":
        from nodefold.walks import Walker

        weights = None if graph.weights is None else unit_weights(graph)
        return Walker(graph.indptr, graph.indices, weights, graph.directed, **self._bias(graph))

    def _bias(self, graph: Graph) -> dict[str, Any]:
        return {}


@estimator
class BiasedWalking(Walking):
    """After t → v, a step to x has weight w_vx × (1/p if x = t; 1 if t → x is an edge; 1/q otherwise)."""

    p: float = param(1.0, "Return parameter: under 1 a walk tends to step back.", above=0)
    q: float = param(1.0, "In-out parameter: under 1 a walk tends outward, over 1 it stays near.", above=0)
    extend: bool = param(False, "Use node2vec+, in which a weak edge counts partly as no edge.")
    gamma: float = param(0.0, "For node2vec+: an edge is weak under its node's mean + gamma × deviation.")

    def _bias(self, graph: Graph) -> dict[str, Any]:
        if self.extend and graph.directed:
            raise InputError("node2vec+ (extend) needs an undirected graph. Read it with --undirected.")
        return {"p": self.p, "q": self.q, "gamma": self.gamma if self.extend else None}


@estimator
class WalkSettings(BiasedWalking):
    """The parameters of `random_walks`."""

    name = "walks"
    _uses_cluster = True


class Walks:
    """Walks that are drawn as they are read, the same each time. Iterating gives each as a list of ids."""

    def __init__(self, graph: Graph, starts: np.ndarray, settings: WalkSettings) -> None:
        self.ids, self._starts, self._settings = graph.ids, starts, settings
        with threads(settings.workers):
            self._walker = settings._walker(graph)

    def __len__(self) -> int:
        return len(self._starts) * self._settings.num_walks

    def __iter__(self) -> Iterator[list[Any]]:
        for batch in self.batches():
            for part in blocks(len(batch), 1 + _TASK_VISITS // batch.shape[1]):
                lengths = np.count_nonzero(batch[part] >= 0, axis=1).tolist()
                for walk, length in zip(self.ids[batch[part]].tolist(), lengths, strict=True):
                    yield walk if length == len(walk) else walk[:length]

    def batches(self) -> Iterator[np.ndarray]:
        """Yield matrices with a walk to a row, as positions in `ids`. −1 follows a walk that stopped."""
        settings, per_task = self._settings, 1 + _TASK_VISITS // self._settings.walk_length
        draw = partial(_draw, self._walker, self._starts, settings.walk_length, stream(settings.seed, 10))
        with connected(settings.client) as cluster:
            if cluster:
                yield from cluster.map(draw, blocks(len(self), 8 * per_task))
                return
        for batch in range(0, len(self), _BATCH_TASKS * per_task):
            firsts = range(batch, min(batch + _BATCH_TASKS * per_task, len(self)), per_task)
            with threads(settings.workers):
                drawn = parallel_map(
                    draw, [slice(first, min(first + per_task, len(self))) for first in firsts]
                )
            yield from drawn

    def save(self, path: Any) -> None:
        """Write a walk to a line: .txt or .walks with spaces, .tsv with tabs, .parquet as lists."""
        from nodefold.io.walks import write_walks

        with phase("walks", len(self)) as advance:
            write_walks(path, self.ids, self.batches(), advance)


def _draw(walker: "Walker", starts: np.ndarray, length: int, key: int, numbers: slice) -> np.ndarray:
    return walker.walks(starts, range(numbers.start, numbers.stop), length, key)[:, :-1]


def random_walks(graph: Any, nodes: Iterable[Any] | None = None, **parameters: Any) -> Walks:
    """Return `num_walks` rounds of walks, one from each of `nodes` (default: all) in order.

    A walk stops early at a node with no way out. `parameters` are node2vec's `num_walks`, `walk_length`,
    `p`, `q`, `extend`, `gamma`, `seed` and `workers`.

    >>> chain = as_graph([("a", "b"), ("b", "c")], directed=True)
    >>> list(random_walks(chain, ["a", "c"], num_walks=1))
    [['a', 'b', 'c'], ['c']]
    """
    settings = WalkSettings(**checked_values(WalkSettings(**parameters)))
    settings.resolved_params()
    graph = as_graph(graph)
    return Walks(
        graph, np.arange(graph.n_nodes) if nodes is None else require_rows(graph.ids, nodes), settings
    )
