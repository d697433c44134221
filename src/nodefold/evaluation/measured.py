"""A fit in a process of its own, where neither the caller's memory nor another method's can hide its peak."""

import json
import math
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nodefold.embedding import Embedding
from nodefold.errors import InputError
from nodefold.graph import Graph
from nodefold.methods.estimator import Estimator
from nodefold.runtime import current_workers, log
from nodefold.runtime.limits import parse_size, usable_memory


@dataclass(frozen=True)
class MeasuredFit:
    embedding: Embedding
    seconds: float
    peak_bytes: int


def measured_fit(estimator: Estimator, graph: Graph) -> MeasuredFit:
    """Fit, or raise an `InputError` that says why the method refused or how its process ended."""
    parameters = estimator.resolved_params() | {
        "workers": estimator.workers or current_workers(),
        "memory": min(usable_memory(), parse_size(estimator.memory) if estimator.memory else math.inf),
        "scratch": estimator.scratch and os.fspath(estimator.scratch),
        "checkpoint": 0,  # Writing one, or resuming from one, would falsify the time.
    }
    if estimator.client is not None:
        raise InputError("Time and memory are measured in one process, so leave out client.")
    job = {
        "method": estimator.name,
        "parameters": parameters,
        "directed": graph.directed,
        "sides": graph.sides,
    }
    arrays: dict[str, Any] = {
        "indptr": graph.indptr,
        "indices": graph.indices,
        "node_sides": graph.node_sides,
    }
    with tempfile.TemporaryDirectory(prefix="nodefold-") as name:
        folder = Path(name)
        weights: dict[str, Any] = {} if graph.weights is None else {"weights": graph.weights}
        np.savez(folder / "job.npz", job=json.dumps(job), **arrays, **weights)
        result = _run_worker(folder)
        if "refusal" in result:
            raise InputError(result["refusal"])
        embedding = Embedding(
            graph.ids, np.load(folder / "vectors.npy"), estimator.name, result["parameters"]
        )
    return MeasuredFit(embedding, result["seconds"], result["peak_bytes"])


def _run_worker(folder: Path) -> dict[str, Any]:
    """Pass on the worker's notices and progress as they come, and return its result."""
    # Not multiprocessing, which would run an unguarded script again.
    command = [sys.executable, "-P", "-m", "nodefold.evaluation.worker", str(folder)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    last_words = ""
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment,
        text=True,
        errors="replace",
    ) as worker:
        try:
            for line in worker.stdout or ():
                level, _, message = line.rstrip().partition("\t")
                if level.isdecimal():
                    log.log(int(level), message)
                else:
                    last_words = line.strip()
        except BaseException:
            worker.kill()
            raise
    if worker.returncode:
        cause = last_words or "it may have run out of memory"
        return {"refusal": f"Its process ended with status {worker.returncode}: {cause}."}
    return json.loads((folder / "result.json").read_text())
