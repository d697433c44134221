"""The graph that every method takes: ids and CSR arrays."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from nodefold.data.nodes import Nodes
from nodefold.data.repeats import merge_repeats
from nodefold.data.schema import Schema
from nodefold.errors import counted, printable
from nodefold.runtime import kernel

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A graph: its nodes, and its edges as the arrays of a CSR matrix. Treat the arrays as read-only.

    Make one with `read_graph` or `as_graph`, which check their input. The constructor takes the attributes below in
    their order, with plain ids allowed for `nodes`, and checks nothing.

    Attributes
    ----------
    nodes : Nodes
        The nodes, in the order of the rows. `ids` lists them.
    indptr : ndarray of int64
        The edges of row i are the entries ``indptr[i]:indptr[i + 1]``.
    indices : ndarray of int32
        Each entry's other end, ascending within a row. An undirected edge is in both rows, and a self-loop once.
    weights : ndarray of float64, or None
        Each entry's positive weight, or None if every edge weighs 1.
    directed : bool
        Whether edges have a direction.
    sides : tuple of two str, or None
        The names of a bipartite graph's two sides. Its ids are (side, id) pairs.
    reading : dict
        The `schema` as plain values, in which form it is stored with vectors.
    notes : tuple of str
        What the summary says about the reading, such as where the weights came from and what was merged.

    Examples
    --------
    >>> import nodefold as nf
    >>> graph = nf.as_graph([("a", "b", 2), ("b", "c", 1)])
    >>> graph.ids.tolist(), graph.n_edges
    (['a', 'b', 'c'], 2)
    """

    nodes: Nodes
    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray | None = None
    directed: bool = False
    sides: tuple[str, str] | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "nodes", Nodes.of(self.nodes))

    @property
    def ids(self) -> np.ndarray:
        """Each row's id: int64, or objects. A bipartite graph's are (side, id) pairs."""
        return self.nodes.ids

    @property
    def schema(self) -> Schema:
        """How the input was read: the format, each column's role, and the kind of graph."""
        return Schema.from_dict(self.reading)

    @property
    def n_nodes(self) -> int:
        """The number of nodes, including isolated ones."""
        return len(self.nodes)

    @property
    def n_edges(self) -> int:
        """The number of distinct edges, including self-loops. In a directed graph, a→b and b→a are two."""
        return len(self.indices) if self.directed else (len(self.indices) + len(self.loop_positions)) // 2

    @cached_property
    def node_sides(self) -> np.ndarray:
        """Each node's side, as an int8 index into `sides`. All zero in a graph of one kind of node."""
        if self.sides is None:
            return np.zeros(self.n_nodes, np.int8)
        return self.nodes.is_of_kind(self.sides[1]).view(np.int8)

    @cached_property
    def isolated(self) -> np.ndarray:
        """A mask of the nodes that have no edge to or from another node."""
        edge_ends = np.diff(self.indptr)
        if self.directed:
            edge_ends += np.bincount(self.indices, minlength=self.n_nodes)
        edge_ends[self.indices[self.loop_positions]] -= 2 if self.directed else 1
        return edge_ends == 0

    def components(self) -> np.ndarray:
        """Find the connected components, ignoring direction.

        Returns
        -------
        ndarray of int32
            Each node's component, numbered from 0 in the order of their first nodes.

        Examples
        --------
        >>> import nodefold as nf
        >>> nf.as_graph([(0, 1), (2, 3)]).components().tolist()
        [0, 0, 1, 1]
        """
        return self._components

    def arrays(self) -> list[np.ndarray]:
        """List the arrays that define the edges.

        Returns
        -------
        list of ndarray
            `indptr`, `indices` and, if there are any, `weights`.

        Examples
        --------
        >>> import nodefold as nf
        >>> [array.tolist() for array in nf.as_graph([(0, 1)]).arrays()]
        [[0, 1, 2], [1, 0]]
        """
        return [self.indptr, self.indices] + ([] if self.weights is None else [self.weights])

    def entry_rows(self) -> np.ndarray:
        """Find the row of each entry of `indices`.

        Returns
        -------
        ndarray of int32

        Examples
        --------
        >>> import nodefold as nf
        >>> nf.as_graph([(0, 1), (1, 2)]).entry_rows().tolist()
        [0, 1, 1, 2]
        """
        return np.repeat(np.arange(self.n_nodes, dtype=np.int32), np.diff(self.indptr))

    def undirected(self) -> "Graph":
        """Drop the direction of the edges.

        The weights of two opposite edges are added. If they are equal in every such pair, each is taken once.

        Returns
        -------
        Graph
            This graph itself, if it is undirected.

        Examples
        --------
        >>> import nodefold as nf
        >>> nf.as_graph([(0, 1, 2), (1, 0, 3)], directed=True).undirected().weights.tolist()
        [5.0, 5.0]
        """
        if not self.directed:
            return self
        from nodefold.data.csr import to_csr

        pairs = merge_repeats(self.entry_rows(), self.indices, self.weights, False, None)
        indptr, indices, weights = to_csr(pairs, self.n_nodes, False)
        notes = (*self.notes, "direction dropped", *filter(None, [pairs.merged]))
        return replace(self, indptr=indptr, indices=indices, weights=weights, directed=False, notes=notes)

    def to_scipy(self) -> "csr_array":
        """Copy the graph into an adjacency matrix.

        Returns
        -------
        scipy.sparse.csr_array of float64
            Row and column i belong to ``ids[i]``.

        Examples
        --------
        >>> import nodefold as nf
        >>> nf.as_graph([("a", "b", 2)]).to_scipy().toarray().tolist()
        [[0.0, 2.0], [2.0, 0.0]]
        """
        from scipy.sparse import csr_array

        weights = np.ones(len(self.indices)) if self.weights is None else self.weights.copy()
        # SciPy gives both index arrays the wider of their types.
        indptr = self.indptr.astype(np.int32 if len(self.indices) < 2**31 else np.int64)
        return csr_array((weights, self.indices.copy(), indptr), shape=(self.n_nodes, self.n_nodes))

    def info(self) -> dict[str, Any]:
        """Count what ``nodefold info`` prints.

        Returns
        -------
        dict
            ``nodes``, ``edges``, ``directed``, ``weighted``, ``total_weight``, ``self_loops``, ``isolated``,
            ``components`` and, if bipartite, the size of both ``sides``. An isolated node counts as a component.

        Examples
        --------
        >>> import nodefold as nf
        >>> nf.as_graph([(0, 1), (2, 3)]).info()["components"]
        2
        """
        counts = {
            "nodes": self.n_nodes,
            "edges": self.n_edges,
            "directed": self.directed,
            "weighted": self.weights is not None,
            "total_weight": self._total_weight(),
            "self_loops": len(self.loop_positions),
            "isolated": int(self.isolated.sum()),
            "components": int(self.components().max(initial=-1)) + 1,
        }
        return counts | ({"sides": self._side_sizes()} if self.sides else {})

    def summary(self) -> str:
        """Describe in one line what was read.

        Returns
        -------
        str

        Examples
        --------
        >>> import nodefold as nf
        >>> nf.as_graph([(0, 1), (1, 2)]).summary()
        '3 nodes, 2 edges, undirected, unweighted'
        """
        nodes = counted(self.n_nodes, "node")
        if self.sides:
            nodes += " (" + ", ".join(f"{size:,} {side}" for side, size in self._side_sizes().items()) + ")"
        parts = [nodes, counted(self.n_edges, "edge"), "directed" if self.directed else "undirected"]
        parts += self.notes or ["unweighted" if self.weights is None else "weighted"]
        if len(self.loop_positions):
            parts.append(counted(len(self.loop_positions), "self-loop"))
        if self.isolated.any():
            parts.append(f"{self.isolated.sum():,} isolated")
        return ", ".join(parts)

    def __repr__(self) -> str:
        return printable(f"<Graph: {self.summary()}>")

    @cached_property
    def _components(self) -> np.ndarray:
        return component_labels(self.indptr, self.indices)

    @cached_property
    def loop_positions(self) -> np.ndarray:
        """The positions in `indices` of the self-loops."""
        positions = np.empty(self.n_nodes, np.int64)
        return positions[: _find_loops(self.indptr, self.indices, positions)].copy()

    def _total_weight(self) -> float:
        if self.weights is None:
            return float(self.n_edges)
        total = self.weights.sum()
        return float(total if self.directed else (total + self.weights[self.loop_positions].sum()) / 2)

    def _side_sizes(self) -> dict[str, int]:
        return dict(zip(self.sides or (), np.bincount(self.node_sides, minlength=2).tolist(), strict=True))


@kernel
def component_labels(indptr: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Return int32 labels of the weak components, numbered from 0 in order of first row."""
    parents = np.empty(len(indptr) - 1, np.int32)
    for node in range(len(parents)):
        parents[node] = node
    for node in range(len(parents)):
        for entry in range(indptr[node], indptr[node + 1]):
            first, second = parents[node], parents[indices[entry]]
            # Rem's union-find: climb from whichever parent is larger, splicing the two paths on the way.
            while parents[first] != parents[second]:
                if parents[first] < parents[second]:
                    first, second = second, first
                above, parents[first] = parents[first], parents[second]
                first = above
    count = 0
    for node in range(len(parents)):  # A parent precedes its children, so it has its label already.
        if parents[node] == node:
            parents[node] = count
            count += 1
        else:
            parents[node] = parents[parents[node]]
    return parents


@kernel
def _find_loops(indptr: np.ndarray, indices: np.ndarray, positions: np.ndarray) -> int:
    count = 0
    for node in range(len(indptr) - 1):
        for entry in range(indptr[node], indptr[node + 1]):
            if indices[entry] == node:
                positions[count] = entry
                count += 1
    return count
