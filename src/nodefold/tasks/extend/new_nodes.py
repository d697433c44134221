"""Vectors for the nodes that came after an embedding was made."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.nodes import Nodes
from nodefold.engines.graphs.hops import search_from
from nodefold.engines.linalg import open_backend
from nodefold.engines.linalg.sparse import Csr, row_normalised, row_sums
from nodefold.errors import InputError, option
from nodefold.fitting.adjacency import adjacency_matrix, components_of
from nodefold.fitting.components import columns_apart, component_vectors, node_keys
from nodefold.fitting.problem import symmetric
from nodefold.fitting.unreached import nonzero_rows, usual_length
from nodefold.io import GraphLike, VectorsLike
from nodefold.runtime import blocks, log, parallel_map
from nodefold.runtime.docstrings import RESOURCE_ENTRIES, with_entries
from nodefold.runtime.limits import require_room
from nodefold.runtime.parameters import checked
from nodefold.runtime.random import stream
from nodefold.tasks.checks import finite_embedding, limited_to, notice_metric
from nodefold.tasks.extend.by_least_squares import can_solve, solve_new
from nodefold.tasks.extend.from_neighbours import (
    Moments,
    Neighbourhoods,
    by_example,
    by_mean,
    choose_examples,
    homogeneity_of,
    neutral_directions,
    plain_mean,
    polar,
)
from nodefold.tasks.extend.later_edges import read_like, typed_like
from nodefold.tasks.inputs import listing, shared_rows

Placed = tuple[np.ndarray, np.ndarray]  # Nodes, and their vectors.

_SAMPLE_ROWS = 2**11
# The measured peak memory: copies of each new node's vector and of each neighbour's, and bytes for each edge.
_MATRICES_OF_NEW = 14
_MATRICES_OF_NEIGHBOURS = 2
_PER_ENTRY = 32
_EXAMPLE_NEIGHBOURS = 2**15


@with_entries(RESOURCE_ENTRIES)
def extend(
    embedding: VectorsLike,
    graph: GraphLike,
    *,
    fill_isolated: bool = False,
    seed: int = 0,
    workers: int | None = None,
    memory: str | float | None = None,
    **reading: Any,
) -> Embedding:
    """Add vectors for the new nodes of a graph, and keep the old vectors as they are.

    New nodes are placed near their neighbours. Among the vectors of `CF`, they are solved for by its own loss.

    Parameters
    ----------
    embedding : Embedding or path
        The old vectors, from any method or tool.
    graph : Graph, path, or anything that `as_graph` takes
        The new edges or, for a better result, the whole newer graph.
    fill_isolated : bool, default False
        Also place the old nodes whose vector is zero and which now have edges.
    seed : int, default 0
        The random seed for the nodes that no path joins to an old one.
    {entries}
    **reading
        Keywords of `read_graph`. They override the rules for reading that are stored with the embedding.

    Returns
    -------
    Embedding
        The old nodes, and then the new ones. ``parameters["extended"]`` counts the graph's nodes: `known`, `new`,
        and the new ones that are `unreachable` from any known one.

    Examples
    --------
    >>> import nodefold as nf
    >>> emb = nf.extend(nf.Embedding(["a", "b"], [[2, 0], [0, 2]]), [("b", "c")])
    >>> emb["c"].round(3).tolist(), emb.parameters["extended"]
    ([0.0, 2.0], {'known': 1, 'new': 1, 'unreachable': 0})
    """
    seed = checked("seed", seed, int, low=0)
    with limited_to(workers, memory):
        old = finite_embedding(embedding)
        graph = symmetric(read_like(old, graph, reading), "extend")
        rows = shared_rows(old.nodes, graph.nodes, "The vectors and the graph")
        is_new = rows < 0
        added = typed_like(old.nodes, graph.nodes.take(is_new), graph.nodes.take(~is_new))
        nodes = Nodes.joined(old.nodes, added)
        rows[is_new] = np.arange(len(old), len(nodes))
        require_room(_peak_bytes(old, graph, is_new), "extend", inputs=old.vectors.nbytes)
        vectors = _with_room(old.vectors, len(nodes))
        fitted = int(old.parameters.get("fitted_rows", len(old)))
        was_zero = ~is_new & ~nonzero_rows(vectors)[rows] & ~graph.isolated
        if can_solve(old, graph):
            solve_new(old, graph, nodes, vectors, rows)
        else:
            notice_metric(old, "new nodes are only placed near their neighbours. Fit again for their scores.")
        placer = _Placer(graph, vectors, rows, fitted)
        # The stream depends on the size, so that each call in a chain gives unreachable nodes other directions.
        reached = placer.place(stream(seed, len(old)))
    if not fill_isolated:
        _restore_zeros(old, vectors, rows[was_zero])
    counts = _report(is_new, graph.nodes.take(is_new & ~reached))
    extended = old.with_rows(nodes, vectors)
    extended.parameters |= {"extended": counts, "fitted_rows": fitted}
    return extended


class _Placer:
    """Fills in the zero rows of `vectors`.

    `rows` has the row of each of the graph's nodes. The first `fitted` rows came from a method, not from `extend`.
    """

    def __init__(self, graph: Graph, vectors: np.ndarray, rows: np.ndarray, fitted: int) -> None:
        self.graph = graph
        self.vectors = vectors
        self.rows = rows
        self.adjacency = adjacency_matrix(graph)
        self.degrees = row_sums(self.adjacency)
        self.nonzero = nonzero_rows(vectors)
        self.known = self.nonzero[rows]
        if not self.known.any():
            raise InputError(
                "The graph shares only isolated nodes with the vectors, so nothing can be placed."
            )
        self.placed = self.known.copy()
        self.fitted = self.known & (rows < fitted)
        sample = np.flatnonzero(self.nonzero)
        self.old = Moments.of(polar(vectors[sample[:: len(sample) // _SAMPLE_ROWS + 1]])[0])

    def place(self, seed: int) -> np.ndarray:
        """Fill in the vectors, and return a mask of the nodes that a path joins to a known one."""
        hops, order = search_from(self.adjacency, self.known)
        # Give each node a rough vector, in breadth-first order, so that edges among new nodes can count too.
        for level in np.split(order, np.flatnonzero(np.diff(hops[order])) + 1):
            self._write(*self._by_rule(plain_mean, level))
        new_share = len(order) / (len(order) + self.nonzero.sum())
        homogeneity = homogeneity_of(self.adjacency[order], ~self.known, new_share)
        spread = partial(by_mean, old=self.old, homogeneity=homogeneity)
        sides = [order[self.graph.node_sides[order] == side] for side in (0, 1)]
        # Refine them twice. In the second round, the new neighbours no longer have only their rough vectors.
        for nodes, vectors in [self._by_rule(spread, nodes) for nodes in sides]:
            self._write(nodes, vectors)
        for nodes, vectors in [self._by_example(nodes) or self._by_rule(spread, nodes) for nodes in sides]:
            self._write(nodes, vectors)
        self._fill_unreachable(seed)
        return hops >= 0

    def _by_rule(self, rule: Callable[[Neighbourhoods], np.ndarray], nodes: np.ndarray) -> Placed:
        nodes, edges = self._edges(nodes, self.placed)
        return nodes, rule(self._neighbourhoods(edges)) if len(nodes) else self.vectors[:0]

    def _by_example(self, nodes: np.ndarray) -> Placed | None:
        """Place nodes of one side, unless there are too few examples to learn from."""
        from scipy.sparse import vstack

        nodes, edges = self._edges(nodes, self.placed)
        if not len(nodes):
            return None
        examples, their_edges = self._edges(self._examples(self.graph.node_sides[nodes[0]]), self.fitted)
        if not len(examples):
            return None
        # Applied to its own results day after day, the correction would compound its errors.
        anchored = row_normalised(edges) @ self.fitted.astype(np.float32)
        both = self._neighbourhoods(vstack([their_edges, edges], format="csr"))
        return nodes, by_example(both, self.old, self.vectors[self.rows[examples]], anchored[:, None])

    def _examples(self, side: int) -> np.ndarray:
        """Return a sample of the fitted nodes that have fitted neighbours. A file of only new edges has none."""
        counts = np.diff(self.adjacency.indptr)
        to_others = np.bincount(self.adjacency[np.flatnonzero(~self.fitted)].indices, minlength=len(counts))
        nodes = np.flatnonzero(self.fitted & (counts > to_others) & (self.graph.node_sides == side))
        return choose_examples(nodes, counts, self.vectors.shape[1])

    def _edges(self, nodes: np.ndarray, usable: np.ndarray) -> tuple[np.ndarray, Csr]:
        """Return those of `nodes` that have edges to `usable` ones, and those edges."""
        edges = self.adjacency[nodes]
        edges.data *= usable[edges.indices]
        edges.eliminate_zeros()
        linked = np.flatnonzero(np.diff(edges.indptr))
        return nodes[linked], edges[linked]

    def _neighbourhoods(self, edges: Csr) -> Neighbourhoods:
        return Neighbourhoods(edges, self.vectors, self.rows, self.degrees)

    def _write(self, nodes: np.ndarray, vectors: np.ndarray) -> None:
        self.vectors[self.rows[nodes]] = vectors
        self.placed[nodes] = self.vectors[self.rows[nodes]].any(axis=1)

    def _fill_unreachable(self, seed: int) -> None:
        """Give vectors of their own to the nodes that are unreachable, or whose neighbours' vectors cancel."""
        if not len(nodes := np.flatnonzero(~self.placed & ~self.graph.isolated)):
            return
        among = self.adjacency[nodes][:, nodes]
        ops = open_backend()
        components = components_of(among)
        columns = columns_apart(self.vectors.shape[1], len(nodes), len(nodes) / len(self.vectors))
        keys = node_keys(self.graph.nodes.take(nodes))
        fill = ops.gather(component_vectors(ops, among, components, keys, columns, seed))
        length = usual_length(self.vectors, self.nonzero)
        self.vectors[self.rows[nodes]] = neutral_directions(fill, self.old) * length


def _peak_bytes(old: Embedding, graph: Graph, is_new: np.ndarray) -> float:
    """Return the memory of the output, and of the matrices that place the new nodes from their neighbours."""
    new = int(np.count_nonzero(is_new))
    neighbours = min(graph.n_nodes, np.diff(graph.indptr)[is_new].sum() + _EXAMPLE_NEIGHBOURS * bool(new))
    rows = len(old) + _MATRICES_OF_NEW * new + _MATRICES_OF_NEIGHBOURS * neighbours
    return 4 * rows * old.dimensions + _PER_ENTRY * len(graph.indices)


def _with_room(vectors: np.ndarray, count: int) -> np.ndarray:
    out = np.zeros((count, vectors.shape[1]), np.float32)
    parallel_map(lambda part: np.copyto(out[part], vectors[part]), blocks(len(vectors), 2**14))
    return out


def _restore_zeros(old: Embedding, vectors: np.ndarray, rows: np.ndarray) -> None:
    vectors[rows] = old.vectors[rows]
    if len(rows):
        log.warning(
            f"Old nodes that were isolated and now have edges keep their zeros, "
            f"unless you give {option('fill_isolated', True)}: {listing(old.nodes.take(rows))}."
        )


def _report(is_new: np.ndarray, unreachable: Nodes) -> dict[str, int]:
    counts = {"known": int((~is_new).sum()), "new": int(is_new.sum()), "unreachable": len(unreachable)}
    template = "The graph's nodes: {known:,} known, {new:,} new, {unreachable:,} of them unreachable."
    log.info(template.format(**counts))
    if len(unreachable):
        log.warning(
            f"No path leads from a known node to {listing(unreachable)}. Their vectors say nothing of the others."
        )
    return counts
