"""LINE (Tang, Qu, Wang, Zhang, Yan and Mei, WWW 2015)."""

from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from nodefold.data.graph import Graph
from nodefold.data.model import Model
from nodefold.engines.linalg.rows import unit_part
from nodefold.engines.linalg.sparse import of_rows
from nodefold.fitting.abilities import SKIP_GRAM
from nodefold.fitting.adjacency import adjacency_matrix
from nodefold.fitting.configured import declared
from nodefold.fitting.estimator import Estimator, method
from nodefold.fitting.problem import Problem, symmetric
from nodefold.fitting.sampling import Schedule, Training
from nodefold.fitting.session import Session
from nodefold.methods.dividing import shares
from nodefold.methods.spectral_start import spectral_start
from nodefold.runtime.limits import require_room
from nodefold.runtime.parameters import param, redeclared
from nodefold.runtime.random import stream

if TYPE_CHECKING:
    from nodefold.engines.skipgram import Corpus

_RATE = 0.05
_SAMPLES_PER_NODE, _SAMPLES_PER_EDGE = 400, 30
_MOST_NODES_WORTH = 50  # No edge is drawn more often than all the edges of so many nodes.
_PER_ENTRY = 56  # Bytes of the edges' ends, weights and alias table.


@declared
class LINE(Estimator):
    """Skip-gram on edges drawn in proportion to their weights.

    First order brings linked nodes together, with one table, and drops direction. Second order brings
    nodes with the same neighbours together, with a table of contexts, and follows direction. Each is scaled
    to length 1, and with both each has half of the dimensions.

    Attributes
    ----------
    loss_, losses_, pairs_
        As for `DeepWalk`.

    Examples
    --------
    >>> ring = [(node, (node + 1) % 20) for node in range(20)]
    >>> LINE(order="first", dimensions=8).fit(ring).embedding_.most_similar(5, k=1)[0][0] in (4, 6)
    True
    """

    name = "line"
    abilities = replace(SKIP_GRAM, tuning={"order": ["first", "second", "both"], "negatives": [2, 5, 10]})

    order: Literal["first", "second", "both"] = param(
        "both",
        "Whether to keep linked nodes together (first), nodes with the same neighbours (second), or both.",
    )
    samples: int | None = param(
        None,
        "The number of edges drawn in an epoch. Default: 400 for each node plus 30 for each edge.",
        low=1,
        high=10**13,
    )
    start: Literal["spectral", "random"] = redeclared(Schedule, "start", default="random")
    negatives: int = redeclared(Schedule, "negatives")
    learning_rate: float | None = redeclared(Schedule, "learning_rate", paper=0.025)
    epochs: int | None = redeclared(Schedule, "epochs")


@method(LINE)
def line(session: Session, problem: Problem, parameters: LINE) -> Model:
    """Train each order in turn, and put their vectors side by side."""
    from nodefold.engines.skipgram import Table

    graph = problem.graph
    dimensions = parameters.dimensions
    orders = ["first", "second"] if parameters.order == "both" else [parameters.order]
    tables = 1 if parameters.order == "first" else 2
    widths = shares(dimensions, len(orders))
    start = cache(partial(spectral_start, session, problem, max(widths)))
    held = 4 * graph.n_nodes * (dimensions + max(widths))
    training = Training(session, problem, start, _RATE, max(widths), tables, held)
    if not training.has_pairs:
        return training.model()
    usual = _SAMPLES_PER_NODE * graph.n_nodes + _SAMPLES_PER_EDGE * graph.n_edges
    samples = session.chosen["samples"] = parameters.samples or usual
    if graph.directed and len(orders) == 2:  # The orders then visit different nodes, and share one rate.
        training.stable_rate(_edge_samples(problem, graph, samples, 0), [Table(1, 1, 1)])
    vectors = np.empty((graph.n_nodes, dimensions), np.float32)
    first = 0
    for order, width in zip(orders, widths, strict=True):
        columns = slice(first, first + width)
        edges = symmetric(graph, "LINE's first order") if order == "first" else graph
        seed = stream(parameters.seed, order == "first")
        trained = training.run(
            _edge_samples(problem, edges, samples, seed),
            [Table(width, 1, 1)],
            seed,
            one_table=order == "first",
            forward=edges.directed,
            start=None if problem.start is None else problem.start[:, columns],
        )
        vectors[:, columns] = unit_part(training.completed(trained))
        del trained
        first += width
    return training.model(vectors)


def _edge_samples(problem: Problem, graph: Graph, count: int, seed: int) -> "Corpus":
    from nodefold.engines.skipgram import EdgeSamples

    require_room(_PER_ENTRY * len(graph.indices), "Drawing this graph's edges")
    edges = problem.moderated(adjacency_matrix(graph))
    sources = of_rows(edges, np.arange(graph.n_nodes, dtype=np.int32))
    weights = _drawing_weights(edges.data, graph.components()[sources], np.bincount(graph.components()))
    return EdgeSamples(sources, edges.indices, weights, graph.n_nodes, count, seed)


def _drawing_weights(weights: np.ndarray, components: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the weights so that neither a heavy component nor a few heavy edges starve the other nodes."""
    capped = weights.astype(np.float64)
    for _ in range(100):
        per_node = (np.bincount(components, capped, len(sizes)) / sizes)[components]
        if (capped <= 1.1 * _MOST_NODES_WORTH * per_node).all():
            break
        capped = np.minimum(capped, _MOST_NODES_WORTH * per_node)
    return capped / per_node
