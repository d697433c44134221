"""Each fit in a process of its own, where neither the caller's memory nor another method's can hide its peak."""

import json
import math
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nodefold.embedding import Embedding
from nodefold.errors import InputError
from nodefold.graph import Graph
from nodefold.methods.estimator import Estimator
from nodefold.runtime import current_workers, log
from nodefold.runtime.forks import start_python
from nodefold.runtime.limits import parse_size, usable_memory


@dataclass(frozen=True)
class MeasuredFit:
    embedding: Embedding
    seconds: float
    peak_bytes: int


@contextmanager
def measuring(graph: Graph) -> Iterator["Meter"]:
    """Yield the meter of a graph. Its worker and files last for the body."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with tempfile.TemporaryDirectory(prefix="nodefold-") as folder:
        _write_graph(graph, Path(folder))
        worker = start_python(
            "-m", "nodefold.evaluation.worker", folder, text=True, errors="replace", **pipes
        )
        with worker:
            try:
                yield Meter(graph.ids, Path(folder), worker)
            finally:
                worker.terminate()


def _write_graph(graph: Graph, folder: Path) -> None:
    arrays: dict[str, Any] = dict(zip(("indptr", "indices", "weights"), graph.arrays(), strict=False))
    kind = json.dumps([graph.directed, graph.sides])
    np.savez(folder / "graph.npz", kind=kind, node_sides=graph.node_sides, **arrays)


class Meter:
    """Has a worker fit methods on one graph."""

    def __init__(self, ids: np.ndarray, folder: Path, worker: Any) -> None:
        self._ids, self._folder, self._worker = ids, folder, worker

    def fit(self, estimator: Estimator) -> MeasuredFit:
        """Fit, or raise an `InputError` that says why the method refused or how its process ended."""
        if estimator.client is not None:
            raise InputError("Time and memory are measured in one process, so leave out client.")
        parameters = estimator.resolved_params() | {
            "workers": estimator.workers or current_workers(),
            "memory": min(usable_memory(), parse_size(estimator.memory) if estimator.memory else math.inf),
            "scratch": estimator.scratch and os.fspath(estimator.scratch),
            "checkpoint": 0,  # Writing one, or resuming from one, would falsify the time.
        }
        result = self._ask(json.dumps([estimator.name, parameters]))
        if "refusal" in result:
            raise InputError(result["refusal"])
        vectors = np.load(self._folder / "vectors.npy")
        embedding = Embedding(self._ids, vectors, estimator.name, result["parameters"])
        return MeasuredFit(embedding, result["seconds"], result["peak_bytes"])

    def _ask(self, job: str) -> dict[str, Any]:
        """Pass on a fit's notices and progress as they come, and return its result."""
        with suppress(BrokenPipeError):  # The worker has died, as the end of its output will show.
            os.write(self._worker.stdin.fileno(), f"{job}\n".encode())
        last_words = ""
        for line in self._worker.stdout:
            level, _, message = line.rstrip().partition("\t")
            if level == "status":
                status = int(message)
                break
            if level.isdecimal():
                log.log(int(level), message)
            else:
                last_words = line.strip() or last_words
        else:
            status = self._worker.wait() or 1
        if status:
            cause = last_words or "it may have run out of memory"
            return {"refusal": f"Its process ended with status {status}: {cause}."}
        return json.loads((self._folder / "result.json").read_text())
