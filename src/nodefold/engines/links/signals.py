"""What is known about a pair of nodes that has no edge, as the features that a ranking is learned from."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from nodefold.engines.linalg.sparse import Csr
from nodefold.engines.links.edges import Edges, pattern
from nodefold.engines.links.lists import Lists
from nodefold.engines.links.paths import Found, Paths, Pool, Step
from nodefold.engines.links.spectrum import Spectrum

_CANDIDATES = (160, 320)  # The nodes scored for each query, on a large graph and on a small one.
_FAINTEST = 1e-3  # Counts below this share of the query's greatest look alike.
_LEAST_PEAK = 1e-4
_ENTRY_SCALE = 30  # Reconstructed entries are compressed from about 1/30 upward.
_ALL = (3, 0, 1, 2, 4, 5, 6, 7)  # Lanes of `paths.DISCOUNTS`. A step's first lane is the one that proposes.
_TWO_STEPS = (2, 0, 1, 4)
_FEW = (3, 2, 5)


class Queries(NamedTuple):
    """Nodes whose links are wanted. One that is outside the graph is −1."""

    nodes: np.ndarray
    neighbours: Lists

    def part(self, places: slice) -> "Queries":
        return Queries(self.nodes[places], self.neighbours.part(places))


class Signals:
    """The paths, the low-rank reconstructions and the degrees of one graph."""

    def __init__(self, edges: Edges, spectrum: Spectrum | None) -> None:
        self.edges = edges
        self.spectrum = spectrum
        self.degrees = edges.degrees()
        self.linked = self.degrees.max(axis=1) > 0
        entries = entries_per_step(edges.n_nodes, edges.matrix.nnz)
        self.paths = Paths(*_families(edges), entries)
        self.n_candidates = int(np.clip(entries // 100, *_CANDIDATES))
        self._log_degrees = np.log1p(self.degrees, dtype=np.float32)
        self._pools = [self._pool(side, self.linked) for side in range(len(edges.sides))]

    @cached_property
    def incoming(self) -> tuple[np.ndarray, ...]:
        """The starts, sources and strengths of each node's incoming edges."""
        matrix = self.edges.matrix.T.tocsr() if self.edges.directed else self.edges.matrix
        return *Lists.of(matrix), matrix.data

    def queries(self, nodes: np.ndarray) -> Queries:
        """Return nodes of the graph as queries. The node −1 is one without edges."""
        neighbours = Lists.of(self.edges.matrix[nodes[nodes >= 0]])
        starts = neighbours.starts[np.concatenate([[0], np.cumsum(nodes >= 0)])]
        return Queries(nodes.astype(np.int32), Lists(starts, neighbours.nodes))

    def pool(self, side: int, among: np.ndarray | None = None) -> Pool:
        """Return the nodes that a side's links may go to. `among` is a mask."""
        return self._pools[side] if among is None else self._pool(side, self.linked & among)

    def _pool(self, side: int, allowed: np.ndarray) -> Pool:
        targets = self.edges.sides[-1 - side]
        mask = allowed.copy()
        mask[: targets.start] = mask[targets.stop :] = False
        return Pool.of(mask)

    def find(
        self,
        queries: Queries,
        pool: Pool,
        most: int,
        given: Lists | None = None,
        excluded: Lists | None = None,
    ) -> Found:
        """Count the paths to each query's `given` nodes, and to up to `most` candidates from the pool."""
        nothing = Lists.empty(len(queries.nodes))
        return self.paths.find(*queries, given or nothing, excluded or nothing, pool, most)

    def features(self, queries: Queries, found: Found) -> np.ndarray:
        """Return a row of features for each pair. None of them depends on the query's other pairs."""
        assert self.spectrum
        sizes = found.pairs.sizes
        entries, cosines = self.spectrum.compare(queries.neighbours, found.pairs)
        entries = np.copysign(np.log(1 + _ENTRY_SCALE * np.abs(entries)), entries)
        degrees = np.log1p(queries.neighbours.sizes, dtype=np.float32)
        own = np.column_stack([np.log(found.peaks + _LEAST_PEAK), degrees])
        shares = found.counts / np.maximum(found.peaks, 1e-30).repeat(sizes, axis=0)
        # Only a pair that has an edge can pass the peak, and nothing was learned about such values.
        np.log(np.minimum(shares, 1, out=shares) + _FAINTEST, out=shares)
        others = self._log_degrees.take(found.pairs.nodes, axis=0)
        return np.hstack(
            [
                self.prior(found)[:, None],
                shares,
                entries,
                cosines,
                others,
                own.repeat(sizes, axis=0),
            ]
        )

    @staticmethod
    def prior(found: Found) -> np.ndarray:
        """Return the fixed blend as log-odds. A network corrects them, and so is sound after few examples."""
        return np.log(found.blend + _FAINTEST)

    def popularity(self, nodes: np.ndarray) -> np.ndarray:
        """Return the share of all edges that end at each node, or a tiny one if none does."""
        n_edges = self.edges.matrix.nnz // (2 if self.edges.boundary else 1)
        return (self.degrees[nodes, 1] / max(n_edges, 1) + 1e-20).astype(np.float32)


def entries_per_step(n_nodes: int, n_entries: int) -> int:
    """Return the entries that one step of a query may read.

    A large graph gets fewer, so that ranking all of its nodes takes a time in proportion to its edges.
    A dense one gets more, or it could not finish even two steps.
    """
    return int(max(min(2**15, 2**32 // n_nodes), min(2**17, 300 * n_entries // n_nodes)))


def _families(edges: Edges) -> tuple[list[Csr], list[Step]]:
    """Return the matrices, and the paths across them that suit this kind of graph."""
    matrices: list[Csr] = []
    steps: list[Step] = []

    def both_ways(matrix: Csr) -> tuple[int, int]:
        matrices.extend([matrix, matrix.T.tocsr()] if edges.directed else [matrix])
        return len(matrices) - 1 - edges.directed, len(matrices) - 1

    def step(after: int, matrix: int, share: float, lanes: tuple[int, ...] = (), proposes: float = 0) -> int:
        steps.append(Step(after, matrix, share, lanes, proposes if lanes else 0))
        return len(steps) - 1

    def across(lanes: tuple[int, ...]) -> tuple[int, ...]:
        """An even number of steps cannot reach the other side."""
        return () if edges.boundary else lanes

    def short_paths(out: int, back: int, share: float, proposes: float, lanes: tuple[int, ...]) -> int:
        """Two steps, and three: to the nodes with the same neighbours, and on to their other neighbours."""
        first = step(-1, out, 1)
        if edges.directed:
            step(first, out, share / 4, _TWO_STEPS, proposes / 2)
        alike = step(first, back, share / 2, across(_TWO_STEPS), 0 if edges.directed else proposes)
        return step(alike, out, share, lanes, proposes)

    plain = pattern(edges.matrix)
    out, back = both_ways(plain)
    third = short_paths(out, back, 1, 0.5 if edges.weighted else 1, _ALL)
    if edges.directed:
        steps.append(Step(-1, back, 1, (0,), 0.5, outgoing=False))  # An edge the other way.
        incoming = len(steps) - 1
        step(incoming, out, 1 / 4, _TWO_STEPS[:2])
        step(incoming, back, 1 / 4, _TWO_STEPS[:2])
        matrices.append(pattern(matrices[out] + matrices[back]))
        either = len(matrices) - 1
        step(step(step(-1, either, 1), either, 1 / 4, _TWO_STEPS, 0.5), either, 1 / 4, _FEW, 0.5)
    else:
        step(step(third, out, 1 / 8, across(_FEW), 0.3), out, 1 / 4, _FEW, 0.3)
    if edges.weighted:
        short_paths(*both_ways(edges.matrix), 1 / 2, 1, _FEW)
    if edges.context is not None:
        step(-1, both_ways(edges.context)[0], 1, (0,), 1)
        third = short_paths(*both_ways(plain + edges.context), 1 / 2, 1, _FEW)
        step(steps[third].after, out, 1 / 2, _FEW, 0.5)
    return matrices, steps
