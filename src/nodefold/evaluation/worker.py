"""The process that `measuring` starts. Its argument is the folder of the graph and the results.

For each line of its input it runs one fit in a child, and prints `status`, a tab and the child's exit status.
"""

import gc
import json
import logging
import multiprocessing
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from nodefold.embedding import Embedding
from nodefold.errors import InputError
from nodefold.evaluation.peak_memory import added_memory
from nodefold.graph import Graph
from nodefold.ids import pair_up
from nodefold.io import as_graph
from nodefold.methods import embed
from nodefold.runtime import log, threads

_WARM_UP_NODES = 200
# Enough to reach the code that a full run needs.
_WARM_UP_LIMITS = {"epochs": 1, "num_walks": 1, "samples": 1000}
# A fit that spent more of its time than this on loading kernels is measured again.
_LOADING_SHARE = 0.03


def main(folder: Path) -> None:
    # Loading the libraries takes longer than a small fit. Where forking is safe, children inherit them.
    children: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    gc.disable()
    with threads():
        as_graph(np.array([[0, 1]])).info()
    gc.freeze()  # Or each child's collections would walk, and so copy, all of the libraries' objects.
    gc.enable()
    signal.signal(signal.SIGTERM, _end_with_children)
    for job in sys.stdin:
        child = children.Process(target=_run, args=(folder, *json.loads(job)), daemon=True)
        child.start()
        child.join()
        print(f"\nstatus\t{child.exitcode}", flush=True)


def _end_with_children(*_: object) -> None:
    """An exception or a second signal could be lost in the middle of a fork, so neither is relied on."""
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            child.kill()
            child.wait()
    os._exit(1)


def _run(folder: Path, method: str, parameters: dict[str, Any]) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    logging.basicConfig(format="%(levelno)d\t%(message)s")
    try:
        graph = _read_graph(folder)
        _warm_up(graph, method, parameters)
        log.setLevel(logging.INFO)
        fit = _undisturbed_fit(graph, method, parameters)
        embedding, figures = fit or _timed_fit(graph, method, parameters)
        np.save(folder / "vectors.npy", embedding.vectors)
        result = figures | {"parameters": embedding.parameters}
    except (InputError, MemoryError) as error:
        result = {"refusal": str(error) or "Out of memory."}
    (folder / "result.json").write_text(json.dumps(result))


def _read_graph(folder: Path) -> Graph:
    """Return the graph with its rows for ids, which no method looks at."""
    with np.load(folder / "graph.npz") as arrays:
        (directed, names), sides = json.loads(arrays["kind"].item()), arrays["node_sides"]
        ids = np.arange(len(sides))
        if names:
            ids = pair_up([names[side] for side in sides.tolist()], ids)
        edges = arrays["indptr"], arrays["indices"], arrays.get("weights")
    return Graph(ids, *edges, directed, names and tuple(names))


def _warm_up(graph: Graph, method: str, parameters: dict[str, Any]) -> None:
    """Load the method's libraries and kernels on a small graph of the same kind."""
    from scipy.sparse import csr_array

    chances = np.random.default_rng(0).random((_WARM_UP_NODES, _WARM_UP_NODES))
    matrix = (chances < 0.03) * (1.0 if graph.weights is None else chances)
    limits = {name: limit for name, limit in _WARM_UP_LIMITS.items() if name in parameters}
    log.setLevel(logging.ERROR)
    with suppress(InputError):  # Only the real graph decides whether the method refuses.
        small = as_graph(csr_array(matrix), directed=graph.directed, unweighted=graph.weights is None)
        embed(small, method, **parameters | limits)
    graph.summary()  # Reading a graph loads these kernels for any caller.


def _timed_fit(graph: Graph, method: str, parameters: dict[str, Any]) -> tuple[Embedding, dict[str, Any]]:
    with added_memory() as memory:
        started = time.perf_counter()
        embedding = embed(graph, method, **parameters)
        seconds = time.perf_counter() - started
    return embedding, {"seconds": seconds, "peak_bytes": memory.peak}


def _undisturbed_fit(
    graph: Graph, method: str, parameters: dict[str, Any]
) -> tuple[Embedding, dict[str, Any]] | None:
    """Measure a fit, or return None if kernels that the warm-up did not reach spoiled the figures."""
    from numba.core import event

    loading: list[float] = []
    with (
        event.install_recorder("numba:compile") as compiled,
        event.install_timer("numba:compiler_lock", loading.append),
    ):
        embedding, figures = _timed_fit(graph, method, parameters)
    return (
        None
        if compiled.buffer or sum(loading) > _LOADING_SHARE * figures["seconds"]
        else (embedding, figures)
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
