"""What the factorisation methods share: which nodes are factorised, and what the others get."""

import math
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

import numpy as np

from nodefold.graph import Graph
from nodefold.io import as_graph
from nodefold.linalg import Backend, Tall, open_backend, sketch_width
from nodefold.linalg.sparse import Csr, restricted
from nodefold.methods.adjacency import FOR_NORMALISED, LevelLimits, adjacency_matrix, moderated
from nodefold.methods.components import node_keys, without_missed
from nodefold.methods.estimator import Estimator, estimator, notice_rank, symmetric
from nodefold.methods.placement import Placed, device_job, fixed_bytes
from nodefold.methods.unreached import complete
from nodefold.runtime import phase
from nodefold.runtime.limits import require_memory

_MATRICES_APART = 3.5  # Those of `component_vectors`, and their operators.


@estimator
class Factorisation(Estimator):
    """A method that factorises a matrix made from the graph.

    Only the main components are factorised. The others follow the rule in `components`.
    """

    _uses_gpu = True
    _tall_matrices: ClassVar[int] = 3
    _level_limits: ClassVar[LevelLimits] = FOR_NORMALISED
    _follows_direction: ClassVar[bool] = False
    _remedy: ClassVar[str] = "Try fewer dimensions, or auto or prone, which can work on disk."

    def _factorise(self, ops: Backend, adjacency: Csr) -> Tall:
        """Return the factor, its rows not yet normalised. Every node of `adjacency` has an edge."""
        raise NotImplementedError

    def _finish(self, ops: Backend, adjacency: Csr, factor: list[Tall]) -> Tall:
        """Return the vectors. Popping the factor from its list lets its memory go early."""
        return factor.pop()

    def _products(self, nodes: int) -> float:
        """Return about how many sparse products a fit takes, for the progress line."""
        raise NotImplementedError

    def _embed(self, graph: Graph) -> np.ndarray:
        graph = graph if self._follows_direction else symmetric(graph, self.name)
        self._directed = graph.directed
        with self._job(graph) as (ops, vectors):
            adjacency, components = adjacency_matrix(graph), graph.components()
            nodes = np.flatnonzero(self._factorised(components))
            if len(nodes):
                with phase(self.name, self._products(len(nodes))):
                    core = restricted(adjacency, nodes)
                    core = core if graph.weights is None else moderated(core, self._level_limits)
                    factor = [without_missed(ops, self._factorise(ops, core), components[nodes])]
                    if factor[0].shape[1]:
                        ops.write(self._finish(ops, core, factor), vectors, nodes)
            adjacency = adjacency_matrix(graph.undirected()) if graph.directed else adjacency
            self._complete(ops, graph, adjacency, vectors)
            notice_rank(vectors)
        return vectors

    def _factorised(self, components: np.ndarray) -> np.ndarray:
        """Return a mask of the nodes to factorise."""
        return self._own_nodes(components)

    def _complete(self, ops: Backend, graph: Graph, adjacency: Csr, vectors: np.ndarray) -> np.ndarray:
        """Give vectors to the nodes that have none, and return those of the components that had none at all."""
        return complete(ops, adjacency, graph.components(), vectors, self.seed, graph.ids)

    def _job(self, graph: Graph) -> AbstractContextManager[tuple[Backend, np.ndarray]]:
        """Return the backend and zeros for the output, or refuse a job that cannot fit."""
        job, output = f"{self.name} on this graph", (graph.n_nodes, self.dimensions)
        held = self._small_bytes(graph) + 4 * graph.n_nodes * self._columns(graph)
        if self._device:
            return nullcontext(device_job(self._device, job, graph, held, output))
        require_memory(fixed_bytes(graph) + held, job, self._remedy)
        return nullcontext((open_backend(), np.zeros(output, np.float32)))

    def _columns(self, graph: Graph) -> int:
        """Return the peak width of the tall matrices: in factorising, or in filling the other components."""
        components = graph.components()
        apart = float(np.mean(~self._factorised(components) & ~graph.isolated))
        factorising = (1 - apart) * self._tall_matrices * sketch_width(self.dimensions, graph.n_nodes)
        filling = (1 + _MATRICES_APART * apart) * self.dimensions
        return math.ceil(max(factorising + apart * self.dimensions, filling))

    def _small_bytes(self, graph: Graph) -> float:
        """Return the memory needed apart from the graph and `_tall_matrices` as wide as the output."""
        return 64 * sketch_width(self.dimensions, graph.n_nodes) ** 2


@estimator
class Streaming(Placed, Factorisation):
    """A factorisation that can also work on disk or on a cluster, and resume."""

    def write_parts(self, graph: Any, folder: Any) -> None:
        """Have the cluster's workers write the vectors as Parquet parts in a new folder, without gathering them."""
        with self._writing_parts(folder) as save:
            graph = as_graph(graph)
            save(self._embed(graph), graph.ids, self.resolved_params(), graph.reading)

    def _job(self, graph: Graph) -> AbstractContextManager[tuple[Backend, np.ndarray]]:
        # Where nothing is factorised, a checkpoint holds noise that was drawn from the ids.
        fits_any = self._factorised(graph.components()).any()
        keys = [] if fits_any else [node_keys(graph.ids, np.arange(graph.n_nodes))]
        output = (graph.n_nodes, self.dimensions)
        return self._placed(graph, self._columns(graph), output, self._small_bytes(graph), *keys)
