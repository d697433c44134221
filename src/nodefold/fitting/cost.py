"""Deciding where a job's matrices live: in memory if they fit the budget, else in files; or on a GPU or a cluster."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from nodefold.data.graph import Graph
from nodefold.engines.linalg import Backend, open_backend
from nodefold.errors import InputError
from nodefold.fitting.estimator import Budgeted, estimator
from nodefold.io import check_writable
from nodefold.runtime import log
from nodefold.runtime.buffers import LINE, padded
from nodefold.runtime.limits import (
    MORE_MEMORY,
    fits_in_memory,
    held_memory,
    require_memory,
    require_room,
    shown_size,
    usable_memory,
)
from nodefold.runtime.mapped import evicting, mapped_zeros
from nodefold.runtime.scratch import Scratch

if TYPE_CHECKING:
    from nodefold.runtime.torch_device import Device

_LIBRARIES = 4.5e8  # Python, Numba and Polars, and the blocks in flight.
_PER_ENTRY, _PER_WEIGHT, _PER_NODE, _PER_OBJECT_ID = 24, 8, 90, 80
_STRIPS = 3


def graph_bytes(graph: Graph) -> float:
    """Estimate what the process needs apart from tall matrices: the graph, and the operators made from it."""
    per_entry = _PER_ENTRY + _PER_WEIGHT * (graph.weights is not None)
    per_node = _PER_NODE + _PER_OBJECT_ID * (graph.ids.dtype == object)
    return _LIBRARIES + per_entry * len(graph.indices) + per_node * graph.n_nodes


def fixed_bytes(graph: Graph, inputs: float = 0) -> float:
    """Return `graph_bytes` and other `inputs`, or more if this process holds more, as it may after reading."""
    estimate = graph_bytes(graph)
    operators = estimate - _LIBRARIES - sum(array.nbytes for array in graph.arrays())
    return max(estimate + inputs, held_memory() + operators)


def require_room_beside(graph: Graph, added: float, job: str, remedy: str = MORE_MEMORY) -> None:
    """Refuse a step on a graph that would add more bytes than are left."""
    require_room(added, job, remedy, inputs=sum(array.nbytes for array in graph.arrays()))


def require_device_memory(
    device: "Device", nodes: int, entries: int, width: int, held: float, *words: str
) -> None:
    """Refuse a job that holds `held` bytes on the device, in matrices about `width` wide, if it cannot fit."""
    from nodefold.engines.linalg.backends.torch_backend import backend_bytes

    device.require_memory(held + backend_bytes(nodes, entries, width), *words)


def device_job(
    device: "Device", job: str, graph: Graph, held: float, output: tuple[int, int], on_host: float = 0
) -> tuple[Backend, np.ndarray]:
    """Return a backend on the device and zeros for the output, or refuse a job that either side cannot hold."""
    from nodefold.engines.linalg.backends.torch_backend import TorchBackend

    require_device_memory(device, graph.n_nodes, len(graph.indices), output[1], held, job)
    require_memory(fixed_bytes(graph) + on_host + 4 * output[0] * output[1], job, "Try fewer dimensions.")
    return TorchBackend(device), np.zeros(output, np.float32)


@estimator
class Placed(Budgeted):
    """A job whose tall matrices may be in memory, on disk, on a GPU or on a cluster."""

    _uses_cluster = _uses_gpu = True
    _keeps_spread: ClassVar[bool] = False

    @contextmanager
    def _placed(
        self, graph: Graph, columns: int, output: tuple[int, int], small: float, *inputs: np.ndarray
    ) -> Iterator[tuple[Any, Any]]:
        """Yield a backend, and zeros for the output.

        At its peak the job holds `columns` of tall matrices in all, and `small` bytes that cannot go to disk.
        """
        loaded = min(small, sum(array.nbytes for array in inputs))  # The process holds these already.
        job, fixed = f"{self.name} on this graph", fixed_bytes(graph, loaded) + small - loaded
        tall_bytes, output_bytes = 4 * graph.n_nodes * columns, 4 * output[0] * output[1]
        if self._device:
            yield device_job(self._device, job, graph, tall_bytes, output, on_host=small)
            return
        strip = 0 if self._cluster else _strip_width(job, fixed, graph.n_nodes, columns, output[1])
        with self._scratch([*graph.arrays(), *inputs], directed=graph.directed, layout=strip) as scratch:
            mapped = bool(strip) or not fits_in_memory(fixed + output_bytes)
            if strip:
                scratch.require_space(tall_bytes * (2 if self.checkpoint else 1) + output_bytes, job)
                log.info(
                    f"The matrices ({shown_size(tall_bytes)}) do not fit in memory, and go to {scratch.root}."
                )
            ops = self._backend(graph, scratch, strip)
            if self._keeps_spread:
                from nodefold.fitting.parts import SpreadVectors

                yield ops, SpreadVectors(ops, output)
                return
            vectors = mapped_zeros(scratch.folder, *output) if mapped else np.zeros(output, np.float32)
            with evicting(vectors):
                yield ops, vectors

    def _backend(self, graph: Graph, scratch: Scratch, strip: int) -> Any:
        from nodefold.engines.linalg.backends.disk import DiskBackend
        from nodefold.engines.linalg.backends.resumable import Resumable

        if not self._cluster:
            return Resumable(DiskBackend(scratch.folder, strip) if strip else open_backend(), scratch)
        from nodefold.engines.linalg.backends.dask import DaskBackend

        require_memory(fixed_bytes(graph), "Preparing this graph for a cluster")
        if (needed := graph_bytes(graph) + _STRIPS * 4 * graph.n_nodes * LINE) > self._cluster.memory:
            raise InputError(
                f"Each worker holds the whole graph, and needs about {shown_size(needed)}; "
                f"one has {shown_size(self._cluster.memory)}. Start fewer workers, with more memory each."
            )
        return DaskBackend(self._cluster)

    @contextmanager
    def _writing_parts(self, folder: Any) -> Iterator[Callable[..., None]]:
        """Run the body with its output left on the cluster. Yields the function that saves it."""
        if self.client is None:
            raise InputError("Parts are written by a cluster's workers. Give --scheduler, or client.")
        if os.path.lexists(target := Path(folder).absolute()):
            raise InputError(f"{folder} exists already. Parts need a new folder.")
        check_writable(target)

        def save(vectors: Any, ids: np.ndarray, parameters: dict[str, Any], reading: dict[str, Any]) -> None:
            vectors.save(target, ids, method=self.name, parameters=parameters, reading=reading)

        self.__dict__["_keeps_spread"] = True
        try:
            with self._running():
                yield save
        finally:
            del self.__dict__["_keeps_spread"]


def _strip_width(job: str, fixed: float, nodes: int, columns: int, dimensions: int) -> int:
    """Return 0 if the matrices fit in memory, else the columns that a product can hold at a time."""
    if fits_in_memory(fixed + 4 * nodes * columns):
        return 0
    line_bytes = _STRIPS * 4 * nodes * LINE
    require_memory(
        fixed + min(line_bytes, 4 * nodes * columns),
        f"Even with its matrices on disk, {job}",
    )
    return min(padded(dimensions) + LINE, LINE * int((usable_memory() - fixed) // line_bytes))
