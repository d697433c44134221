"""Vectors for the nodes that came after an embedding was made."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.engines.graphs.hops import search_from
from nodefold.engines.linalg import open_backend
from nodefold.engines.linalg.sparse import Csr, row_normalised, row_sums
from nodefold.errors import InputError
from nodefold.fitting.adjacency import adjacency_matrix, components_of
from nodefold.fitting.components import columns_apart, component_vectors, node_keys
from nodefold.fitting.problem import symmetric
from nodefold.fitting.unreached import nonzero_rows, usual_length
from nodefold.runtime import blocks, log, parallel_map, threads
from nodefold.runtime.limits import budget, require_room
from nodefold.runtime.random import stream
from nodefold.tasks.checks import checked_workers, finite_embedding, whole_number
from nodefold.tasks.extend.from_neighbours import (
    Cloud,
    Neighbourhoods,
    apart,
    by_example,
    by_mean,
    choose_examples,
    cohort_share,
    plain_mean,
    polar,
)
from nodefold.tasks.extend.later_edges import read_like, typed_like
from nodefold.tasks.extend.provenance import fitted_rows, mark_as_added
from nodefold.tasks.inputs import listing, shared_rows

Placed = tuple[np.ndarray, np.ndarray]  # Nodes, and their vectors.

_SAMPLE_ROWS = 2**11
_MATRICES_OF_NEW, _MATRICES_OF_NEIGHBOURS, _PER_ENTRY = 14, 2, 32  # Measured.
_EXAMPLE_NEIGHBOURS = 2**15


def extend(
    embedding: Any,
    graph: Any,
    *,
    fill_isolated: bool = False,
    seed: int = 0,
    workers: int | None = None,
    memory: str | None = None,
    **reading: Any,
) -> Embedding:
    """Return an `Embedding`, or a file of vectors, with the new nodes of `graph` after the old ones.

    `graph` is the new edges or, better, the whole newer graph. It is read by the rules stored with the
    embedding, which the keywords of `ReadOptions` override. Old vectors stay as they are, even zero ones
    unless `fill_isolated`. The result's `parameters["extended"]` counts the graph's nodes: `known`, `new`,
    and the new ones that are `unreachable` from any known one.
    A job that cannot stay within `memory`, such as "6GB", is refused.

    >>> emb = extend(Embedding(["a", "b"], [[2, 0], [0, 2]]), [("b", "c")])
    >>> emb["c"].tolist(), emb.parameters["extended"]
    ([0.0, 2.0], {'known': 1, 'new': 1, 'unreachable': 0})
    """
    seed = whole_number("seed", seed, 0)
    with threads(checked_workers(workers)), budget(memory):
        old = finite_embedding(embedding)
        graph = symmetric(read_like(old, graph, reading), "extend")
        rows = shared_rows(old.ids, graph.ids, "The vectors and the graph")
        is_new = rows < 0
        ids = _joined(old.ids, typed_like(old.ids, graph.ids[is_new], graph.ids[~is_new]))
        rows[is_new] = np.arange(len(old), len(ids))
        require_room(_peak_bytes(old, graph, is_new), "extend", inputs=old.vectors.nbytes)
        vectors = _with_room(old.vectors, len(ids))
        fitted = fitted_rows(old)
        placer = _Placer(graph, vectors, rows, fitted)
        was_zero = ~is_new & ~placer.known & ~graph.isolated
        # Keyed by size, or each day's first stray component would get the same direction.
        reached = placer.place(stream(seed, len(old)))
    mark_as_added(vectors[len(old) :])
    if not fill_isolated:
        _restore_zeros(old, vectors, rows[was_zero])
    counts = _report(is_new, graph.ids[is_new & ~reached])
    parameters = old.parameters | {"extended": counts, "fitted_rows": fitted}
    return Embedding(ids, vectors, old.method, parameters, reading=old.reading)


class _Placer:
    """Fills in the zero rows of `vectors`, of which `rows` are the graph's nodes and the first `fitted` a method's."""

    def __init__(self, graph: Graph, vectors: np.ndarray, rows: np.ndarray, fitted: int) -> None:
        self.graph, self.vectors, self.rows = graph, vectors, rows
        self.adjacency = adjacency_matrix(graph)
        self.degrees = row_sums(self.adjacency)
        self.nonzero = nonzero_rows(vectors)
        self.known = self.nonzero[rows]
        if not self.known.any():
            raise InputError(
                "The graph shares only isolated nodes with the vectors, so nothing can be placed."
            )
        self.placed, self.fitted = self.known.copy(), self.known & (rows < fitted)
        sample = np.flatnonzero(self.nonzero)
        self.old = Cloud.of(polar(vectors[sample[:: len(sample) // _SAMPLE_ROWS + 1]])[0])

    def place(self, seed: int) -> np.ndarray:
        """Return a mask of the nodes that a path joins to a known one."""
        hops, order = search_from(self.adjacency, self.known)
        # First vectors, so that the edges among new nodes can count too.
        for ring in np.split(order, np.flatnonzero(np.diff(hops[order])) + 1):
            self._write(*self._by_rule(plain_mean, ring))
        cohort = cohort_share(
            self.adjacency[order], ~self.known, len(order) / (len(order) + self.nonzero.sum())
        )
        spread = partial(by_mean, old=self.old, cohort=cohort)
        sides = [order[self.graph.node_sides[order] == side] for side in (0, 1)]
        # Two rounds, so that the second has new neighbours whose vectors are no longer blurred.
        for nodes, vectors in [self._by_rule(spread, nodes) for nodes in sides]:
            self._write(nodes, vectors)
        for nodes, vectors in [self._by_example(nodes) or self._by_rule(spread, nodes) for nodes in sides]:
            self._write(nodes, vectors)
        self._fill_strays(seed)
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
        """Return fitted nodes with fitted neighbours, of which a file of only the new nodes' edges has none."""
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

    def _fill_strays(self, seed: int) -> None:
        """Treat as a missed component what is unreachable, or lies between neighbours that cancel."""
        if not len(nodes := np.flatnonzero(~self.placed & ~self.graph.isolated)):
            return
        among, ops = self.adjacency[nodes][:, nodes], open_backend()
        components = components_of(among)
        columns = columns_apart(self.vectors.shape[1], len(nodes), len(nodes) / len(self.vectors))
        keys = node_keys(self.graph.ids, nodes)
        fill = ops.gather(component_vectors(ops, among, components, keys, columns, seed))
        self.vectors[self.rows[nodes]] = apart(fill, self.old) * usual_length(self.vectors, self.nonzero)


def _peak_bytes(old: Embedding, graph: Graph, is_new: np.ndarray) -> float:
    """Return the memory of the output, and of the matrices that place the new nodes from their neighbours."""
    new = int(np.count_nonzero(is_new))
    neighbours = min(graph.n_nodes, np.diff(graph.indptr)[is_new].sum() + _EXAMPLE_NEIGHBOURS * bool(new))
    rows = len(old) + _MATRICES_OF_NEW * new + _MATRICES_OF_NEIGHBOURS * neighbours
    return 4 * rows * old.dimensions + _PER_ENTRY * len(graph.indices)


def _joined(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    return np.concatenate([old, new]) if len(new) else old


def _with_room(vectors: np.ndarray, count: int) -> np.ndarray:
    out = np.zeros((count, vectors.shape[1]), np.float32)
    parallel_map(lambda part: np.copyto(out[part], vectors[part]), blocks(len(vectors), 2**14))
    return out


def _restore_zeros(old: Embedding, vectors: np.ndarray, rows: np.ndarray) -> None:
    vectors[rows] = old.vectors[rows]
    if len(rows):
        log.warning(
            f"Old nodes that were isolated and now have edges keep their zeros, "
            f"unless you give --fill-isolated: {listing(old.ids[rows])}."
        )


def _report(is_new: np.ndarray, unreachable: np.ndarray) -> dict[str, int]:
    counts = {"known": int((~is_new).sum()), "new": int(is_new.sum()), "unreachable": len(unreachable)}
    log.info(
        "The graph's nodes: {known:,} known, {new:,} new, {unreachable:,} of them unreachable.".format(
            **counts
        )
    )
    if len(unreachable):
        log.warning(
            f"No path leads from a known node to {listing(unreachable)}. Their vectors say nothing of the others."
        )
    return counts
