"""Random walks with the users' ids, and the parameters that define them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nodefold.cluster import connected
from nodefold.errors import InputError
from nodefold.gpu import on_device
from nodefold.graph import Graph
from nodefold.ids import require_rows
from nodefold.io import as_graph
from nodefold.methods.adjacency import unit_weights
from nodefold.methods.estimator import Configured, estimator
from nodefold.methods.parameters import checked_values, param
from nodefold.methods.placement import require_room_beside
from nodefold.runtime import blocks, phase, threads, uses_polars
from nodefold.runtime.limits import MEMORY_HELP, budget, require_room
from nodefold.runtime.random import stream

if TYPE_CHECKING:
    from nodefold.gpu.device import Device
    from nodefold.gpu.walker import TensorWalker
    from nodefold.walks import Walker

MAX_WALK_LENGTH = 100_000
_LISTED_VISITS, _CLUSTER_VISITS = 2**17, 2**20  # At a time.
_PER_NODE, _PER_WEIGHT, _PER_SET_ENTRY, _PER_THRESHOLD_ENTRY = 64, 12, 12, 24  # Bytes.
_PER_SAVED_ID, _SAVED_BLOCKS = 200, 6e7


@estimator
class Walking(Configured):
    """Walks whose steps follow the weights."""

    num_walks: int = param(10, "Walks from each node.", low=1, high=10**6, flags=("--number-walks",))
    walk_length: int = param(80, "Nodes in a walk.", low=2, high=MAX_WALK_LENGTH)

    def _walker(self, graph: Graph, device: "Device | None") -> "Walker | TensorWalker":
        from nodefold.walks import Walker, prepare_bias, prepare_edges

        biases, is_weighted = self._bias(graph), graph.weights is not None
        per_entry = _PER_WEIGHT * is_weighted
        if not biases["p"] == biases["q"] == 1:  # Sets of neighbours, after the sums that node2vec+ needs.
            per_entry += (
                _PER_SET_ENTRY if biases["gamma"] is None or not is_weighted else _PER_THRESHOLD_ENTRY
            )
        require_room_beside(
            graph, per_entry * len(graph.indices) + _PER_NODE * graph.n_nodes, "Walking this graph"
        )
        edges = prepare_edges(graph.indptr, graph.indices, unit_weights(graph) if is_weighted else None)
        bias = prepare_bias(edges, graph.directed, **biases)
        if device is None:
            return Walker(edges, bias)
        from nodefold.gpu.walker import TensorWalker

        return TensorWalker(device, edges, bias)

    def _bias(self, graph: Graph) -> dict[str, Any]:
        return {"p": 1, "q": 1, "gamma": None}


@estimator
class BiasedWalking(Walking):
    """After t → v, a step to x has weight w_vx × (1/p if x = t; 1 if t → x is an edge; 1/q otherwise)."""

    p: float = param(1.0, "Return parameter: under 1 a walk tends to step back.", above=0)
    q: float = param(1.0, "In-out parameter: under 1 a walk tends outward, over 1 it stays near.", above=0)
    extend: bool = param(False, "Use node2vec+, in which a weak edge counts partly as no edge.")
    gamma: float = param(0.0, "For node2vec+: an edge is weak under its node's mean + gamma × deviation.")

    def resolved_params(self) -> dict[str, Any]:
        parameters = super().resolved_params()
        if self.gamma and not self.extend:
            raise InputError(
                "gamma (--gamma) belongs to node2vec+. Give extend (--extend) too, or leave it out."
            )
        return parameters

    def _bias(self, graph: Graph) -> dict[str, Any]:
        if self.extend and graph.directed:
            raise InputError("node2vec+ (extend) needs an undirected graph. Read it with --undirected.")
        return {"p": self.p, "q": self.q, "gamma": self.gamma if self.extend else None}


DRAWING_PARAMETERS = {each.name for each in fields(BiasedWalking)} - {
    each.name for each in fields(Configured)
}


@estimator
class WalkSettings(BiasedWalking):
    """The parameters of `random_walks`."""

    name = "walks"
    _uses_cluster = _uses_gpu = True

    memory: str | None = param(None, MEMORY_HELP)


class NumberedWalks(NamedTuple):
    """Given walks, once read: the ids, every visit as a position in them, and each walk's length."""

    ids: np.ndarray
    visits: np.ndarray
    lengths: np.ndarray


class Walks:
    """Walks that are drawn as they are read, the same each time. Iterating gives each as a list of ids."""

    def __init__(self, graph: Graph, starts: np.ndarray, settings: WalkSettings) -> None:
        self.ids, self._starts, self._settings = graph.ids, starts, settings
        with threads(settings.workers), on_device(settings.device) as device:
            self._walker = settings._walker(graph, device)

    def __len__(self) -> int:
        return len(self._starts) * self._settings.num_walks

    def __iter__(self) -> Iterator[list[Any]]:
        for batch in self.batches():
            for part in blocks(len(batch), 1 + _LISTED_VISITS // batch.shape[1]):
                lengths = np.count_nonzero(batch[part] >= 0, axis=1).tolist()
                for walk, length in zip(self.ids[batch[part]].tolist(), lengths, strict=True):
                    yield walk if length == len(walk) else walk[:length]

    def batches(self) -> Iterator[np.ndarray]:
        """Yield matrices with a walk to a row, as positions in `ids`. −1 follows a walk that stopped."""
        settings, length, numbers = self._settings, self._settings.walk_length, range(len(self))
        draw = partial(self._walker.on_host, self._starts, length=length, key=stream(settings.seed, 10))
        with connected(settings.client) as cluster:
            visits = _CLUSTER_VISITS if cluster else self._walker.batch_visits
            batches = [numbers[part] for part in blocks(len(numbers), 1 + visits // length)]
            run = partial(_on_threads, 1 if cluster else settings.workers, draw)
            for drawn in (cluster.map if cluster else map)(run, batches):
                yield from drawn

    @uses_polars
    def save(self, path: Any) -> None:
        """Write a walk to a line: .txt or .walks with spaces, .tsv with tabs, .parquet as lists."""
        from nodefold.io.walks import write_walks

        per_id = _PER_SAVED_ID if self.ids.dtype == object else 32
        with budget(self._settings.memory):
            require_room(per_id * len(self.ids) + _SAVED_BLOCKS, "Saving the walks")
        with phase("walks", len(self)) as advance:
            write_walks(path, self.ids, self.batches(), advance)


def _on_threads(
    workers: int | None, draw: Callable[[range], list[np.ndarray]], numbers: range
) -> list[np.ndarray]:
    with threads(workers):
        return draw(numbers)


def random_walks(graph: Any, nodes: Iterable[Any] | None = None, **parameters: Any) -> Walks:
    """Return `num_walks` rounds of walks, one from each of `nodes` (default: all) in order.

    A walk stops early at a node with no way out. `parameters` are node2vec's `num_walks`, `walk_length`,
    `p`, `q`, `extend`, `gamma`, `seed`, `workers`, `memory` and `device`.

    >>> chain = as_graph([("a", "b"), ("b", "c")], directed=True)
    >>> list(random_walks(chain, ["a", "c"], num_walks=1))
    [['a', 'b', 'c'], ['c']]
    """
    settings = WalkSettings(**checked_values(WalkSettings(**parameters)))
    settings.resolved_params()
    with budget(settings.memory):
        graph = as_graph(graph)
        starts = np.arange(graph.n_nodes) if nodes is None else require_rows(graph.ids, nodes)
        return Walks(graph, starts, settings)
