"""A fitted ranker as a .nodefold file: the singular vectors, with the edges and the networks as its state."""

import os
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.model import require_model_path
from nodefold.engines.linalg.sparse import Csr, csr
from nodefold.engines.links.network import Network
from nodefold.engines.links.scorer import Scorer
from nodefold.engines.links.signals import Signals
from nodefold.engines.links.spectrum import FILTERS, Spectrum
from nodefold.errors import InputError
from nodefold.io import PathLike
from nodefold.io.sources import refusing
from nodefold.runtime import log
from nodefold.tasks.links.fitted import Fitted, Picks, arranged_edges

METHOD = "link_ranker"
# The networks only suit the features that they were trained on. Raise this number when those change. An older
# file is then fitted again from the edges that it holds.
FEATURES_VERSION = 1


def save(fitted: Fitted, path: PathLike) -> None:
    require_model_path(path)
    graph = fitted.graph
    state = _matrix_arrays("edges", graph.indptr, graph.indices, graph.weights)
    if (context := fitted.context) is not None:
        state |= _matrix_arrays("context", context.indptr, context.indices, context.data)
    for side, network in fitted.scorer.networks.items():
        for part, arrays in network._asdict().items():
            state |= {f"network/{side}/{part}/{layer}": array for layer, array in enumerate(arrays)}
    vectors = np.zeros((graph.n_nodes, 0), np.float32)
    if spectrum := fitted.scorer.signals.spectrum:
        vectors = spectrum.vectors[fitted.numbers[:-1]]
        state |= {f"spectrum/{name}": getattr(spectrum, name) for name in Spectrum._fields[1:]}
    parameters = {
        "seed": fitted.seed,
        "features": FEATURES_VERSION,
        "directed": graph.directed,
        "sides": graph.sides,
    }
    Embedding(graph.nodes, vectors, METHOD, parameters, reading=graph.reading, state=state).save(path)


def restore(stored: Embedding, path: PathLike) -> Fitted:
    """Return the ranker that `save` wrote to `path`, from the embedding that the file opens as."""
    state, parameters = stored.state, stored.parameters
    with refusing(os.fspath(path), "a saved ranker"):
        if parameters["features"] > FEATURES_VERSION:
            raise InputError(f"{path} holds a ranker from a newer nodefold.", "Upgrade nodefold.")
        sides = parameters["sides"] and tuple(parameters["sides"])
        arrays = state["edges/indptr"], state["edges/indices"], state.get("edges/weights")
        graph = Graph(stored.nodes, *arrays, parameters["directed"], sides, stored.reading)
        context = None
        _check_edges(graph.to_scipy(), graph.n_nodes)
        if "context/indptr" in state:
            context = csr(state["context/weights"], state["context/indices"], state["context/indptr"])
            _check_edges(context, graph.n_nodes)
        if parameters["features"] < FEATURES_VERSION:
            log.warning(
                f"{path} is from an older nodefold, so it is fitted again. Save it to do that only once."
            )
            return Fitted.of(graph, context, parameters["seed"])
        edges = arranged_edges(graph, context)
        networks = {side: _network(state, side) for side in range(2) if f"network/{side}/weights/0" in state}
        spectrum = None
        if networks:
            spectrum = Spectrum(
                stored.vectors[edges.rows], *(state[f"spectrum/{name}"] for name in Spectrum._fields[1:])
            )
            _check_spectrum(spectrum)
        fitted = Fitted(graph, context, Scorer(Signals(edges, spectrum), networks), parameters["seed"])
        # A network whose layers do not suit the features fails here, and not in service.
        for side in networks:
            fitted.top_for(np.empty(0, np.int64), side, Picks(1))
        return fitted


def _check_edges(matrix: Csr, n_nodes: int) -> None:
    """The kernels do not check their indices, so a file's arrays are checked before they get there."""
    matrix.check_format()
    if matrix.shape[0] != n_nodes or not (np.isfinite(matrix.data) & (matrix.data > 0)).all():
        raise ValueError("its edges are not those of a graph of its nodes")


def _check_spectrum(spectrum: Spectrum) -> None:
    n_nodes, rank = spectrum.vectors.shape
    shapes = [(n_nodes, rank), (n_nodes,), (rank, FILTERS), (n_nodes, FILTERS)]
    if [(array.shape, array.dtype) for array in spectrum] != [(shape, np.float32) for shape in shapes]:
        raise ValueError("its singular vectors and their scales do not match")


def _matrix_arrays(
    name: str, indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray | None
) -> dict[str, Any]:
    arrays = {"indptr": indptr, "indices": indices, "weights": weights}
    return {f"{name}/{part}": array for part, array in arrays.items() if array is not None}


def _network(state: dict[str, np.ndarray], side: int) -> Network:
    return Network(
        *(
            [array for name, array in state.items() if name.startswith(f"network/{side}/{part}/")]
            for part in Network._fields
        )
    )
