"""What the factorisation methods share: which nodes are factorised, and what the others get."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

import numpy as np

from nodefold.graph import Graph
from nodefold.io import as_graph
from nodefold.linalg import Backend, Tall, open_backend, row_lengths, sketch_width
from nodefold.linalg.sparse import Csr, restricted
from nodefold.methods.adjacency import adjacency_matrix
from nodefold.methods.estimator import Estimator, estimator, notice_rank, symmetric
from nodefold.methods.placement import Placed, device_job, graph_bytes
from nodefold.methods.unreached import complete, in_tiny_components
from nodefold.runtime import phase
from nodefold.runtime.limits import require_memory

_MISSED_BELOW = 0.05  # Of the energy of an average column.


@estimator
class Factorisation(Estimator):
    """A method that factorises a matrix made from the graph.

    Leading singular vectors say nothing about a component that they miss. So a component with less than
    one dimension's share of the nodes is not factorised, and it and any other that is missed follow the
    rule in `unreached.complete`.
    """

    _uses_gpu = True
    _tall_matrices: ClassVar[int] = 3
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
            nodes = np.flatnonzero(~in_tiny_components(components, self.dimensions))
            if len(nodes):
                with phase(self.name, self._products(len(nodes))):
                    core = restricted(adjacency, nodes)
                    factor = [without_missed(ops, self._factorise(ops, core), components[nodes])]
                    if factor[0].shape[1]:
                        ops.write(self._finish(ops, core, factor), vectors, nodes)
            adjacency = adjacency_matrix(graph.undirected()) if graph.directed else adjacency
            complete(ops, adjacency, components, vectors, self.seed)
            notice_rank(vectors)
        return vectors

    def _job(self, graph: Graph) -> AbstractContextManager[tuple[Backend, np.ndarray]]:
        """Return the backend and zeros for the output, or refuse a job that cannot fit."""
        job, output = f"{self.name} on this graph", (graph.n_nodes, self.dimensions)
        held = self._small_bytes(graph) + 4 * graph.n_nodes * self._columns(graph)
        if self._device:
            return nullcontext(device_job(self._device, job, graph, held, output))
        require_memory(graph_bytes(graph) + held, job, self._remedy)
        return nullcontext((open_backend(), np.zeros(output, np.float32)))

    def _columns(self, graph: Graph) -> int:
        return self._tall_matrices * sketch_width(self.dimensions, graph.n_nodes)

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
        return self._placed(
            graph, self._columns(graph), (graph.n_nodes, self.dimensions), self._small_bytes(graph)
        )


def without_missed(ops: Backend, factor: Tall, components: np.ndarray) -> Tall:
    """Zero the components that hold only what the iteration had not yet removed."""
    if components.min() == components.max() or not factor.shape[1]:
        return factor
    energy = np.bincount(components, row_lengths(ops, factor).astype(np.float64) ** 2)
    caught = energy > _MISSED_BELOW * energy.sum() / factor.shape[1]
    return ops.map_rows(lambda xp, block, keep: block * keep, factor, caught[components])
