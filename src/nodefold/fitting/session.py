"""The threads, memory, device, cluster, scratch folder and progress of one job."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.model import Model
from nodefold.data.nodes import Nodes
from nodefold.engines.linalg import Backend, open_backend
from nodefold.errors import InputError, option, option_name
from nodefold.fitting.configured import Configured
from nodefold.fitting.cost import Cost, fixed_bytes, graph_bytes, least_strip_bytes, strip_width
from nodefold.io import check_writable
from nodefold.runtime import log, phase, threads
from nodefold.runtime.cluster import Cluster, connected
from nodefold.runtime.device import on_device
from nodefold.runtime.limits import budget, fits_in_memory, require_memory, shown_size
from nodefold.runtime.mapped import evicting, mapped_zeros
from nodefold.runtime.parameters import param
from nodefold.runtime.scratch import Scratch


@dataclass(frozen=True)
class Storage:
    """The parameters of a job that may write to a scratch folder."""

    scratch: str | os.PathLike[str] | None = param(
        None,
        "The folder for checkpoints, and for matrices that do not fit in memory. Default: the user's cache.",
    )
    checkpoint: float = param(60.0, "The fewest seconds between checkpoints; 0 for none.", low=0)

    def __post_init__(self) -> None:
        if not isinstance(self.scratch, str | os.PathLike | None):
            problem = f"{option_name('scratch')} must be a folder's path, not {self.scratch!r}."
            raise InputError(problem, option="scratch")


class Session(ExitStack):
    """A `with` block in which a job has the resources that its checked `parameters` allow.

    With `parts`, the vectors stay on a cluster's workers, which write them into that new folder.
    """

    ops: Backend  # Set by `place`.
    output: Any  # Set by `place`: zeros for the vectors, as an array or on the cluster.

    def __init__(self, parameters: Configured, parts: str | os.PathLike[str] | None = None) -> None:
        super().__init__()
        self.parameters = parameters
        self.chosen: dict[str, Any] = {}  # The method's values for parameters that follow the graph.
        self._storage = parameters.group(Storage)
        self._placement = ExitStack()
        self._fixed_bytes = 0.0
        self._parts = None if parts is None else _new_folder(parts, parameters)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(threads(self.parameters.workers))
            stack.enter_context(budget(self.parameters.memory))
            self.cluster = stack.enter_context(connected(self.parameters.client))
            self.device = stack.enter_context(on_device(self.parameters.device))
            stack.enter_context(self._placement)
            self.push(stack.pop_all())
        return self

    @property
    def dimensions(self) -> int:
        """The width of an estimator's output."""
        return self.parameters.get_params()["dimensions"]

    def scratch(self, inputs: Sequence[np.ndarray], layout: int = 0, **settings: Any) -> Scratch:
        """Return the scratch folder of the job that has these inputs and further settings."""
        job = self.parameters
        storage = self._storage
        settings[job.name] = job.recorded_params()
        variant = [layout, self.device and self.device.identity()]
        return Scratch(storage.scratch, storage.checkpoint, settings, inputs, variant, type(job))

    def place(self, graph: Graph, cost: Cost, shape: tuple[int, int], *inputs: np.ndarray) -> Backend:
        """Decide where the tall matrices live, or refuse a job that cannot fit, and start the progress bar.

        `shape` is the output's. `inputs` are whatever the result depends on besides the graph and the parameters.
        A second call abandons the first placement.
        """
        self._placement.close()
        job = f"{self.parameters.name} on this graph"
        if self.device:
            self._place_on_device(job, graph, cost, shape)
        else:
            self._place_on_processors(job, graph, cost, shape, inputs)
        self._placement.enter_context(phase(self.parameters.name, cost.products))
        return self.ops

    def model(self, nodes: Nodes, vectors: Any, reading: dict[str, Any], **learned: Any) -> Model:
        """Return the result, with a record of the parameters that were used.

        If the workers write parts, they do so now, and the model has no vectors.
        """
        method = self.parameters.name
        parameters = self.parameters.recorded_params() | self.chosen
        if self._parts:
            vectors.save(self._parts, nodes, method=method, parameters=parameters, reading=reading)
            nodes, vectors = nodes.take(slice(0)), np.zeros((0, vectors.shape[1]))
        return Model(Embedding(nodes, vectors, method, parameters, reading=reading), learned)

    def _place_on_device(self, job: str, graph: Graph, cost: Cost, shape: tuple[int, int]) -> None:
        from nodefold.engines.linalg.backends.torch_backend import TorchBackend, backend_bytes

        assert self.device
        held = 4 * graph.n_nodes * cost.columns + cost.resident
        self.device.require_memory(held + backend_bytes(graph.n_nodes, len(graph.indices), shape[1]), job)
        require_memory(
            fixed_bytes(graph) + cost.resident + 4 * shape[0] * shape[1], job, "Try fewer dimensions."
        )
        self.ops = TorchBackend(self.device)
        self.output = np.zeros(shape, np.float32)

    def _place_on_processors(
        self, job: str, graph: Graph, cost: Cost, shape: tuple[int, int], inputs: Sequence[np.ndarray]
    ) -> None:
        from nodefold.engines.linalg.backends.disk import DiskBackend
        from nodefold.engines.linalg.backends.resumable import Resumable

        loaded = min(cost.resident, sum(array.nbytes for array in inputs))  # The process holds these already.
        # By a second call the process holds some of the operators, which would be counted twice.
        self._fixed_bytes = self._fixed_bytes or fixed_bytes(graph, loaded)
        fixed = self._fixed_bytes + cost.resident - loaded
        tall_bytes = 4 * graph.n_nodes * cost.columns
        output_bytes = 4 * shape[0] * shape[1]
        strip = 0 if self.cluster else strip_width(job, fixed, graph.n_nodes, cost, shape[1])
        known_to_fit = 0 if self.cluster else tall_bytes  # Reading the limits again would slow a small fit.
        scratch = self.scratch(
            [*graph.arrays(), *inputs], strip, directed=graph.directed, itemsize=cost.itemsize
        )
        self._placement.enter_context(scratch)
        if strip:
            copies = 2 if cost.resumes and self._storage.checkpoint else 1
            # Rows in another order are sorted in two float32 matrices before they are written.
            scratch.require_space(copies * tall_bytes + output_bytes * (3 if cost.itemsize == 2 else 1), job)
            log.info(
                f"The matrices ({shown_size(tall_bytes)}) do not fit in memory, and go to {scratch.root}."
            )
        if self.cluster:
            self.ops = _on_cluster(self.cluster, graph, fixed)
        else:
            local = DiskBackend(scratch.folder, strip) if strip else open_backend()
            self.ops = Resumable(local, scratch) if cost.resumes else local
        if self._parts:
            from nodefold.fitting.parts import SpreadVectors

            self.output = SpreadVectors(self.ops, shape)
        elif strip or (output_bytes > known_to_fit and not fits_in_memory(fixed + output_bytes)):
            self.output = mapped_zeros(scratch.folder, *shape)
            self._placement.enter_context(evicting(self.output))
        else:
            self.output = np.zeros(shape, np.float32)


def _on_cluster(cluster: Cluster, graph: Graph, on_client: float) -> Backend:
    from nodefold.engines.linalg.backends.dask import DaskBackend

    require_memory(on_client, "Preparing this graph for a cluster")
    if (needed := graph_bytes(graph) + least_strip_bytes(graph.n_nodes)) > cluster.memory:
        raise InputError(
            f"Each worker holds the whole graph, and needs about {shown_size(needed)}; "
            f"one has {shown_size(cluster.memory)}.",
            "Start fewer workers, with more memory each.",
        )
    return DaskBackend(cluster)


def _new_folder(folder: str | os.PathLike[str], parameters: Configured) -> Path:
    if parameters.client is None:
        raise InputError("Parts are written by a cluster's workers.", f"Give {option('client')}.", "client")
    if os.path.lexists(target := Path(folder).absolute()):
        raise InputError(f"{folder} exists already.", "Parts need a new folder.")
    check_writable(target)
    return target
