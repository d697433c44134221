"""A graph's communities, by Leiden or by M-NMF."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from nodefold.data.graph import Graph
from nodefold.engines.graphs.leiden import by_falling_size, leiden, modularity, partition_into, weight_inside
from nodefold.engines.linalg.sparse import reciprocal, row_sums
from nodefold.fitting.adjacency import LevelLimits
from nodefold.fitting.components import in_main_component
from nodefold.fitting.configured import RESOURCES
from nodefold.fitting.cost import require_room_beside
from nodefold.fitting.problem import Problem, symmetric
from nodefold.io import GraphLike, PathLike, as_graph
from nodefold.io.result_tables import Columns, to_frame, write_table
from nodefold.methods.mnmf import MNMF
from nodefold.methods.mnmf.memberships import labels_of_all
from nodefold.runtime import log
from nodefold.tasks.checks import limited_to

if TYPE_CHECKING:
    import polars as pl

_OF_LEIDEN = {"communities", "seed", "device", *RESOURCES}  # Any other parameter is one of the factorisation.
_ITERATIONS = 4  # Of Leiden. Further ones add little to the modularity.
_PER_ENTRY, _PER_NODE = 36, 60  # Bytes, for making the adjacency matrix and moderating its weights.
# Modularity is about the weights as they are, so only a part heavy enough to swamp all others is scaled down.
_WEIGHT_LIMITS = LevelLimits(100.0, 8.0)


@dataclass(frozen=True, repr=False, eq=False)
class Communities:
    """Each node's community, as `communities` returns them.

    Attributes
    ----------
    ids : numpy.ndarray
        The nodes.
    labels : numpy.ndarray
        The community of each node, or −1 for an isolated one.
    strengths : numpy.ndarray
        The share of each node's edge weight that is inside its community. From M-NMF, the share of its membership.
    modularity : float
        The modularity of the communities in the graph.
    count : int
        The number of communities that have a node.
    method : {'leiden', 'mnmf'}
        What found them.
    parameters : dict
        The parameters that they depend on. Given to `communities`, they repeat the result.
    model : MNMF
        An estimator fitted to the graph, with vectors and soft memberships. If Leiden found the communities, it
        is fitted when first used, and its ``communities_`` differ somewhat from `labels`.

    Examples
    --------
    >>> import nodefold as nf
    >>> found = nf.communities([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 3)])
    >>> found.count, round(found.modularity, 3)
    (2, 0.357)
    """

    labels: np.ndarray
    strengths: np.ndarray
    modularity: float
    method: str
    parameters: dict[str, Any]
    _graph: Graph
    _estimator: MNMF

    @property
    def ids(self) -> np.ndarray:
        return self._graph.ids

    @cached_property
    def model(self) -> MNMF:
        return self._estimator if self.method == "mnmf" else self._estimator.fit(self._graph)

    @property
    def count(self) -> int:
        return len(np.unique(self.labels[self.labels >= 0]))

    def __repr__(self) -> str:
        return f"<Communities: {self.count:,} among {len(self.labels):,} nodes, modularity {self.modularity:.3f}>"

    def to_polars(self) -> "pl.DataFrame":
        """Return the communities as a table.

        Returns
        -------
        polars.DataFrame
            The columns `node`, `community` and `strength`, after `side` if the nodes have kinds.
            Isolated nodes have nulls.

        Examples
        --------
        >>> import nodefold as nf
        >>> found = nf.communities([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 3)])
        >>> found.to_polars().columns
        ['node', 'community', 'strength']
        """
        return to_frame(self._columns())

    def save(self, path: PathLike) -> None:
        """Write the table that `to_polars` returns.

        Parameters
        ----------
        path : str or path
            The file to write. It ends in .csv, .tsv or .parquet.

        Examples
        --------
        >>> import nodefold as nf
        >>> found = nf.communities([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 3)])
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     found.save(f"{folder}/communities.csv")
        """
        write_table(self._columns(), path)

    def _columns(self) -> Columns:
        isolated = self.labels < 0
        return self._graph.nodes.columns("node") | {
            "community": np.ma.array(self.labels, mask=isolated),
            "strength": np.ma.array(self.strengths, mask=isolated),
        }


def communities(graph: GraphLike, **parameters: Any) -> Communities:
    """Find the communities of a graph.

    They are Leiden's, unless a parameter of the factorisation is given. Weights are used; self-loops and
    direction are dropped.

    Parameters
    ----------
    graph : Graph, path, or anything that `as_graph` takes
        The graph to divide.
    **parameters
        Parameters of `MNMF`. The number of ``communities``, ``seed`` and the resources apply to Leiden too.
        With any other, such as ``start`` or ``alpha``, the communities are M-NMF's.

    Returns
    -------
    Communities
        Each node's community, and their modularity.

    Examples
    --------
    >>> import nodefold as nf
    >>> nf.communities([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 3)])
    <Communities: 2 among 6 nodes, modularity 0.357>
    """
    estimator = MNMF(**parameters)
    chosen = estimator.checked_copy()
    with limited_to(chosen.workers, chosen.memory):
        graph = as_graph(graph)
        if all(name in _OF_LEIDEN or value is None for name, value in parameters.items()):
            return _by_leiden(symmetric(graph, "communities"), chosen, estimator)
    model = estimator.fit(graph)
    found = model.communities_, model.strengths_, model.modularity_
    return Communities(*found, "mnmf", model.embedding_.parameters, graph, model)


def _by_leiden(graph: Graph, chosen: MNMF, estimator: MNMF) -> Communities:
    """Divide an undirected graph. `chosen` is the checked copy of `estimator`, which is left unfitted."""
    require_room_beside(
        graph, _PER_ENTRY * len(graph.indices) + _PER_NODE * graph.n_nodes, "Finding communities"
    )
    if chosen.communities is None:
        problem = Problem(graph, np.flatnonzero(~graph.isolated), _WEIGHT_LIMITS)
    else:  # The number is for the components that M-NMF would divide.
        main = np.flatnonzero(in_main_component(graph.components(), chosen.dimensions))
        problem = Problem(graph, main, _WEIGHT_LIMITS).widened(1 / chosen.dimensions)
    if not problem.size:
        found = np.zeros(0, np.int64)
        if chosen.communities:
            log.warning("No component is large enough to divide, so each is one community.")
    elif chosen.communities is None:
        found = leiden(problem.adjacency, chosen.seed, iterations=_ITERATIONS)
    else:
        count = min(chosen.communities, problem.size)
        found = by_falling_size(partition_into(problem.adjacency, count, chosen.seed, _ITERATIONS))
    count = int(found.max(initial=-1)) + 1
    if 0 < count < (chosen.communities or 0):
        log.warning(
            f"The graph would divide into only {count:,} of the {chosen.communities:,} communities asked for."
        )
    labels = labels_of_all(problem, found, count)
    adjacency = problem.whole_adjacency
    strengths = (weight_inside(adjacency, labels) * reciprocal(row_sums(adjacency))).astype(np.float32)
    parameters = {"seed": chosen.seed, "communities": chosen.communities}
    return Communities(
        labels, strengths, modularity(adjacency, labels), "leiden", parameters, graph, estimator
    )
