"""What runs in the process that measures a fit. It reads a `Job`, and sends `Notice`s and then the outcome."""

import gc
import logging
import os
import pickle
import signal
import socket
import threading
import time
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.errors import InputError, as_flags
from nodefold.evaluation.ordering import in_graph_order
from nodefold.evaluation.peak_memory import added_memory
from nodefold.io import as_graph
from nodefold.runtime import log, threads

_WARM_UP_NODES = 200
# Enough to reach the code that a full run needs.
_WARM_UP_LIMITS = {"epochs": 1, "num_walks": 1, "samples": 1000}
# A fit that spent more of its time than this on loading kernels is measured again.
_LOADING_SHARE = 0.03


@dataclass(frozen=True)
class Job:
    estimator: bytes  # Pickled, so that the warm-up and each fit start from a copy of their own.
    graph: Graph
    log_level: int
    flags: Mapping[str, str] | None  # From `flag_names`, so that messages spell options as the caller's do.


@dataclass(frozen=True)
class Notice:
    level: int
    message: str


@dataclass(frozen=True)
class MeasuredFit:
    embedding: Embedding  # In the order of the graph's rows.
    seconds: float
    peak_bytes: int


def send(connection: socket.socket, value: Any) -> None:
    """Pickle straight into the socket, so that a large array is not copied first."""
    import cloudpickle

    with connection.makefile("wb") as stream:
        cloudpickle.dump(value, stream)


def serve(caller: socket.socket) -> None:
    """Load the libraries, wait for one job, and reply with its `MeasuredFit` or with why there is none."""

    class Forwarder(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            send(caller, Notice(record.levelno, record.getMessage()))

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The caller gets it too, and ends this process.
    caller.settimeout(None)
    log.addHandler(Forwarder())
    log.propagate = False
    log.setLevel(logging.ERROR)
    gc.disable()  # Collecting among the libraries' long-lived objects is wasted time.
    with threads():
        as_graph(np.array([[0, 1]])).info()
    gc.freeze()
    gc.enable()
    outcome: MeasuredFit | str
    try:
        with caller.makefile("rb") as stream:
            job = pickle.load(stream)
        threading.Thread(target=_end_with, args=(caller,), daemon=True).start()
        with nullcontext() if job.flags is None else as_flags(job.flags):
            outcome = _measure(job)
    except (InputError, MemoryError) as error:
        outcome = str(error) or "Out of memory."
    except Exception as error:
        outcome = f"It failed with {type(error).__name__}: {error}"
    with suppress(ConnectionError):
        print(end="", flush=True)  # What a subclass printed. The process is killed once it has replied.
        send(caller, outcome)


def _end_with(caller: socket.socket) -> None:
    """Exit when the caller does. It sends nothing after the job, so reading returns only once it has gone."""
    with suppress(OSError):
        caller.recv(1)
    os._exit(1)


def _measure(job: Job) -> MeasuredFit:
    """Measure a fit, and again if kernels that the warm-up did not reach spoiled the figures."""
    from numba.core import event

    _warm_up(job)
    log.setLevel(job.log_level)
    loading: list[float] = []
    with (
        event.install_recorder("numba:compile") as compiled,
        event.install_timer("numba:compiler_lock", loading.append),
    ):
        fit = _timed_fit(job)
    if not compiled.buffer and sum(loading) <= _LOADING_SHARE * fit.seconds:
        return fit
    del fit
    return _timed_fit(job)


def _warm_up(job: Job) -> None:
    """Load the method's libraries and kernels on a small graph of the same kind."""
    from scipy.sparse import csr_array

    estimator = pickle.loads(job.estimator)
    graph = job.graph
    chances = np.random.default_rng(0).random((_WARM_UP_NODES, _WARM_UP_NODES))
    matrix = (chances < 0.03) * (1.0 if graph.weights is None else chances)
    vars(estimator).update(
        {name: limit for name, limit in _WARM_UP_LIMITS.items() if hasattr(estimator, name)}
    )
    kind: dict[str, Any] = {
        "directed": graph.directed,
        "unweighted": graph.weights is None,
        "bipartite": bool(graph.sides),
    }
    with suppress(Exception):  # Only the real graph decides whether the method refuses or fails.
        estimator.fit(as_graph(csr_array(matrix), **kind))
    graph.summary()  # Reading a graph loads these kernels for any caller.


def _timed_fit(job: Job) -> MeasuredFit:
    estimator = pickle.loads(job.estimator)
    with added_memory() as memory:
        started = time.perf_counter()
        estimator.fit(job.graph)
        seconds = time.perf_counter() - started
    embedding = in_graph_order(estimator.embedding_, job.graph)
    embedding.parameters = embedding.parameters or estimator.recorded_params()
    embedding.ids = np.arange(len(embedding))  # The caller has the real ones, which may be slow to send.
    return MeasuredFit(embedding, seconds, memory.peak)
