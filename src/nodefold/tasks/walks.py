"""Random walks, with the user's ids."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from nodefold.data.graph import Graph
from nodefold.fitting.abilities import Abilities
from nodefold.fitting.configured import Configured, declared
from nodefold.fitting.walking import Walking
from nodefold.io import GraphLike, PathLike, as_graph
from nodefold.runtime import blocks, threads
from nodefold.runtime.cluster import connected
from nodefold.runtime.device import on_device
from nodefold.runtime.limits import budget, require_room
from nodefold.runtime.parameters import redeclared
from nodefold.runtime.random import stream

_LISTED_VISITS = 2**17  # Turned into lists at a time.
_CLUSTER_VISITS = 2**20  # In one task of a cluster.
_PER_SAVED_ID = 200  # Bytes.
_SAVED_BLOCKS = 6e7  # Bytes.


@declared
class WalkSettings(Configured):
    """The parameters of `random_walks`."""

    name = "walks"
    abilities = Abilities(follows_direction=True, gpu=True, cluster=True)

    num_walks: int = redeclared(Walking, "num_walks")
    walk_length: int = redeclared(Walking, "walk_length")
    p: float = redeclared(Walking, "p")
    q: float = redeclared(Walking, "q")
    extend: bool = redeclared(Walking, "extend")
    gamma: float = redeclared(Walking, "gamma")

    def _check(self) -> None:
        Walking.check(self)


class Walks:
    """Walks that are drawn as they are read, the same each time. Iterating gives each as a list of ids.

    Attributes
    ----------
    ids : numpy.ndarray
        The graph's nodes.

    Examples
    --------
    >>> walks = random_walks([("a", "b")], num_walks=1, walk_length=3)
    >>> len(walks), list(walks)
    (2, [['a', 'b', 'a'], ['b', 'a', 'b']])
    """

    def __init__(self, graph: Graph, starts: np.ndarray, settings: WalkSettings) -> None:
        self._nodes = graph.nodes
        self._starts = starts
        self._settings = settings
        with threads(settings.workers), on_device(settings.device) as device:
            self._walker = settings.group(Walking).walker(graph, device)

    @property
    def ids(self) -> np.ndarray:
        """The graph's nodes."""
        return self._nodes.ids

    def __len__(self) -> int:
        return len(self._starts) * self._settings.num_walks

    def __iter__(self) -> Iterator[list[Any]]:
        for batch in self.batches():
            for part in blocks(len(batch), 1 + _LISTED_VISITS // batch.shape[1]):
                lengths = np.count_nonzero(batch[part] >= 0, axis=1).tolist()
                for walk, length in zip(self.ids[batch[part]].tolist(), lengths, strict=True):
                    yield walk if length == len(walk) else walk[:length]

    def batches(self) -> Iterator[np.ndarray]:
        """Draw the walks as arrays, which is quicker than iterating.

        Yields
        ------
        numpy.ndarray
            A walk to a row, as positions in ``ids``. A walk that stopped early is padded with −1.
        """
        settings = self._settings
        length = self._settings.walk_length
        numbers = range(len(self))
        draw = partial(self._walker.on_host, self._starts, length=length, key=stream(settings.seed, 10))
        with connected(settings.client) as cluster:
            visits = _CLUSTER_VISITS if cluster else self._walker.batch_visits
            batches = [numbers[part] for part in blocks(len(numbers), 1 + visits // length)]
            run = partial(_on_threads, 1 if cluster else settings.workers, draw)
            for drawn in (cluster.map if cluster else map)(run, batches):
                yield from drawn

    def save(self, path: PathLike) -> None:
        """Write a walk to a line.

        Parameters
        ----------
        path : str or path
            It ends in .txt or .walks for ids between spaces, .tsv for tabs, or .parquet for lists.
        """
        from nodefold.io.walk_files import write_walks

        per_id = _PER_SAVED_ID if not self._nodes.are_integers else 32
        with budget(self._settings.memory):
            require_room(per_id * len(self._nodes) + _SAVED_BLOCKS, "Saving the walks")
        write_walks(path, self._nodes, len(self), self.batches)


def _on_threads(
    workers: int | None, draw: Callable[[range], list[np.ndarray]], numbers: range
) -> list[np.ndarray]:
    with threads(workers):
        return draw(numbers)


def random_walks(graph: GraphLike, nodes: Iterable[Any] | None = None, **parameters: Any) -> Walks:
    """Draw ``num_walks`` rounds of walks, with one walk from each node in a round.

    Steps follow weights and direction. A walk stops early at a node with no way out.

    Parameters
    ----------
    graph : Graph, path, or anything that `as_graph` takes
        The graph to walk on.
    nodes : list of ids, or mask, optional
        The nodes to start from, in order. Default: all.
    **parameters
        ``num_walks``, ``walk_length``, ``p``, ``q``, ``extend``, ``gamma``, ``seed``, ``workers``, ``memory``,
        ``device`` and ``client``, as for `Node2Vec`.

    Returns
    -------
    Walks

    Examples
    --------
    >>> chain = as_graph([("a", "b"), ("b", "c")], directed=True)
    >>> list(random_walks(chain, ["a", "c"], num_walks=1))
    [['a', 'b', 'c'], ['c']]
    """
    settings = WalkSettings(**parameters).checked_copy()
    with budget(settings.memory):
        graph = as_graph(graph)
        starts = np.arange(graph.n_nodes) if nodes is None else graph.nodes.require(nodes)
        return Walks(graph, starts, settings)
