"""M-NMF (Wang, Cui, Wang, Pei, Zhu and Yang, AAAI 2017)."""

from functools import partial
from typing import Any, Literal

import numpy as np

from nodefold.errors import InputError
from nodefold.graph import Graph
from nodefold.linalg import Backend, Tall, unit_rows
from nodefold.linalg.rows import unit_block
from nodefold.linalg.sparse import Csr
from nodefold.methods.adjacency import adjacency_matrix
from nodefold.methods.components import in_tiny_component
from nodefold.methods.estimator import Estimator, estimator, symmetric
from nodefold.methods.factorisation import Factorisation
from nodefold.methods.louvain import by_falling_size, merged_in_pairs, modularity, partition_into
from nodefold.methods.mnmf_start import first_factors, natural_partition, smooth_start, strongest
from nodefold.methods.mnmf_updates import Factors, Weights
from nodefold.methods.parameters import param, redeclared
from nodefold.methods.placement import require_device_memory
from nodefold.runtime import log
from nodefold.runtime.limits import require_room

_HIGHEST_WEIGHT = 1e6
_PER_ENTRY = 20  # Bytes of the operators made from an edge.
_PRODUCTS_PER_SWEEP = 7
_TRIAL_SURPLUS = 3
_START_SHARE = 0.05
# A row of U may lie along one axis, and so nearer to a small component's random direction than to any
# neighbour. Where there is room, such components get columns of their own.
_RESERVED_COLUMNS, _ROOM_TO_RESERVE = 24, 64
# λ over β times the mean degree. Much less, and columns leave sparse communities to crowd around hubs.
_STIFFNESS = 20


@estimator
class MNMF(Factorisation):
    """Vectors and communities from one non-negative factorisation.

    It minimises ‖S − MU'‖² + α‖H − UC'‖² − β tr(H'BH) + λ‖H'H − I‖², where S is A plus η times the cosines
    of A's rows, and B is the modularity matrix. The vectors are unit(U). Weights are used; self-loops and
    direction are dropped.

    >>> triangles = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 3)]
    >>> MNMF(dimensions=4).fit(triangles).communities_.tolist()
    [0, 0, 0, 1, 1, 1]

    Attributes:
        communities_: Each node's community. A component too small to factorise is one community, numbered
            after the k fitted ones. An isolated node has −1.
        memberships_: n×k, the rows of H scaled to sum to 1. Zero for a node that was not factorised.
        strengths_: Each node's share in its own community.
        community_vectors_: k×dimensions, the rows of C.
        modularity_, start_modularity_: Of `communities_`, and of the communities before the first sweep.
        loss_history_: The objective in each sweep, less the constant ‖S‖².
        converged_: Whether `tolerance` ended the fit.
    """

    name = "mnmf"
    _tall_matrices = 5

    dimensions: int = redeclared(Estimator, "dimensions", paper=100)
    communities: int | None = param(
        None, "k, the number of communities. Default: as many as Louvain finds.", low=1, flags=("--clusters",)
    )
    alpha: float = param(1.0, "α, ties the vectors to the communities.", low=0, high=_HIGHEST_WEIGHT)
    beta: float = param(5.0, "β, the weight of modularity.", low=0, high=_HIGHEST_WEIGHT)
    eta: float = param(5.0, "η, the weight of shared neighbours.", low=0, high=_HIGHEST_WEIGHT)
    orthogonality: float | None = param(
        None,
        "λ, keeps communities apart; at least α/2. Default: follows α, β and the start.",
        low=1e-6,
        high=1e15,
        paper=1e9,
    )
    iterations: int = param(200, "The most sweeps.", low=1)
    tolerance: float = param(
        1e-4, "Stop when a sweep changes the loss by less than this share; 0 never does.", low=0, paper=0.0
    )
    start: Literal["informed", "random"] = param(
        "informed", "Start the memberships from Louvain's communities, or from noise.", paper="random"
    )
    trial_sweeps: int = param(
        60, "Sweeps that a random start first takes with surplus communities, to be merged.", low=0, paper=0
    )

    def resolved_params(self) -> dict[str, Any]:
        values = super().resolved_params()
        if self.orthogonality is not None and self.orthogonality < self.alpha / 2:
            raise InputError(
                f"orthogonality must be at least alpha / 2 = {values['alpha'] / 2:g}, or memberships would "
                f"turn negative; it is {values['orthogonality']:g}. Leave it out, and it follows alpha."
            )
        if self.start == "informed":
            self._refuse_ignored(["trial_sweeps"], "Only a random start has trial sweeps.")
        return values

    def _embed(self, graph: Graph) -> np.ndarray:
        graph = symmetric(graph, self.name)
        main = self._own_nodes(graph.components())
        others = ~main & ~graph.isolated
        reserve = main.any() and others.any() and self.dimensions >= _ROOM_TO_RESERVE
        self._width = self.dimensions - _RESERVED_COLUMNS * bool(reserve)
        # What stands if no component is large enough to factorise.
        self._h, self._c, self._started = np.zeros((0, 0), np.float32), np.zeros((0, 0)), np.zeros(0, int)
        self.loss_history_, self.converged_ = np.zeros(0), True
        vectors = super()._embed(graph)
        if reserve:
            vectors[others, : self._width] = 0
            vectors[others] = unit_block(np, vectors[others])
        fitted = self._factorised(graph.components())
        self._describe_communities(graph, fitted, ~fitted & ~graph.isolated)
        del self._h, self._c, self._started
        return vectors

    def _factorised(self, components: np.ndarray) -> np.ndarray:
        """Also factorise any component with a dimension's share of the nodes, to find the communities in it."""
        sizes = np.bincount(components)
        large = (sizes >= sizes[sizes > 1].sum() / self.dimensions)[components]
        return self._own_nodes(components) | (large & ~in_tiny_component(components))

    def _complete(self, ops: Backend, graph: Graph, adjacency: Csr, vectors: np.ndarray) -> np.ndarray:
        # Those further components have too few columns of U to keep their nodes apart.
        vectors[~self._own_nodes(graph.components())] = 0
        return super()._complete(ops, graph, adjacency, vectors)

    def _factorise(self, ops: Backend, adjacency: Csr) -> Tall:
        factors = self._first_factors(ops, adjacency)
        losses, self.converged_ = [factors.sweep()], False
        while len(losses) < self.iterations and not self.converged_:
            losses.append(factors.sweep())
            # The first part dwarfs the second, so each is watched on its own.
            self.converged_ = all(
                abs(new - old) < self.tolerance * max(abs(new), 1)
                for old, new in zip(*losses[-2:], strict=True)
            )
        self.loss_history_ = np.sum(losses, axis=1)
        self._h, self._c = ops.gather(factors.h), factors.c
        return factors.u

    def _finish(self, ops: Backend, adjacency: Csr, factor: list[Tall]) -> Tall:
        u = factor.pop()
        if self.start == "random":
            return unit_rows(ops, u)

        # Along a chain, many rows of U lie on one axis. A trace of the start keeps them apart and in order.
        def blended(xp: Any, fitted: Any, start: Any) -> Any:
            trace = _START_SHARE * unit_block(xp, start) * xp.any(fitted != 0, axis=1)[:, None]
            return unit_block(xp, unit_block(xp, fitted) + trace)

        return ops.map_rows(blended, u, smooth_start(ops, adjacency, u.shape[1], self.seed))

    def _products(self, nodes: int) -> float:
        return _PRODUCTS_PER_SWEEP * (self.iterations + self.trial_sweeps * (self.start == "random"))

    def _store(self, ids: np.ndarray, vectors: np.ndarray, reading: dict[str, Any], **chosen: Any) -> None:
        if count := len(self.community_vectors_):
            chosen |= {"communities": count, "orthogonality": self._weights.orthogonality}
        elif self.communities:
            log.warning("No component is large enough to factorise, so each is one community.")
            chosen["communities"] = None
        super()._store(ids, vectors, reading, **chosen)

    def _first_factors(self, ops: Backend, adjacency: Csr) -> Factors:
        n, width = adjacency.shape[0], min(self._width, adjacency.shape[0])
        labels = None if self.communities else natural_partition(adjacency, self.seed)
        count = min(self.communities or n, n) if labels is None else labels.max() + 1
        trial = self.start == "random" and self.trial_sweeps > 0
        columns = min(_TRIAL_SURPLUS * count, n) if trial else count
        needed = 4 * n * (4 * columns + self._tall_matrices * width) + 64 * columns**2
        words = f"mnmf with {count:,} communities", "Try fewer communities or dimensions."
        if self._device:
            require_device_memory(self._device, n, adjacency.nnz, max(width, columns), needed, *words)
        else:
            require_room(needed + _PER_ENTRY * adjacency.nnz, *words)
        self._weights = self._weights_for(adjacency)
        begin = partial(first_factors, ops, adjacency, self._weights, width, self.seed)
        if self.start == "informed":
            self._started = partition_into(adjacency, count, self.seed) if labels is None else labels
            return begin(count, self._started)
        factors = begin(columns)
        self._started = strongest(ops, factors.h)
        if not trial:
            return factors
        # From noise, some groups get two columns and others none, which no update can mend.
        for _ in range(self.trial_sweeps):
            factors.sweep()
        return begin(count, merged_in_pairs(adjacency, strongest(ops, factors.h), count), factors)

    def _weights_for(self, adjacency: Csr) -> Weights:
        stiffness = _STIFFNESS * self.beta * adjacency.nnz / adjacency.shape[0] * (self.start == "informed")
        orthogonality = self.orthogonality or max(self.alpha, stiffness, 1)
        return Weights(*map(float, (self.alpha, self.beta, self.eta, orthogonality)))

    def _describe_communities(self, graph: Graph, fitted: np.ndarray, apart: np.ndarray) -> None:
        count, labels = len(self._c), np.full(graph.n_nodes, -1)
        labels[apart] = count + by_falling_size(graph.components()[apart])
        adjacency = adjacency_matrix(graph)
        labels[fitted] = self._started
        self.start_modularity_ = modularity(adjacency, labels)
        self.memberships_ = np.zeros((graph.n_nodes, count), np.float32)
        self.community_vectors_ = np.zeros((count, self.dimensions), np.float32)
        self.strengths_ = apart.astype(np.float32)
        if count:
            self._h /= self._h.sum(axis=1, keepdims=True)
            own = self._h.argmax(axis=1)
            order = np.argsort(-np.bincount(own, minlength=count), kind="stable")
            labels[fitted], self.strengths_[fitted] = np.argsort(order)[own], self._h.max(axis=1)
            self.memberships_[fitted] = self._h[:, order]
            self.community_vectors_[:, : self._c.shape[1]] = self._c[order]
        self.communities_, self.modularity_ = labels, modularity(adjacency, labels)
