"""The vectors that a skip-gram method starts from, which are the default method's."""

import numpy as np

from nodefold.data.graph import Graph
from nodefold.engines.linalg.rows import unit_part
from nodefold.errors import InputError, option
from nodefold.fitting.components import in_main_component
from nodefold.fitting.problem import NumberedWalks, Problem
from nodefold.fitting.session import Session
from nodefold.methods.auto import Auto
from nodefold.runtime.limits import require_room

_MOST_COLUMNS = 128  # The start's time grows with the square of its width, and training's only in proportion.
_PER_STEP = 48  # Bytes for turning a step of a walk into an edge.


def spectral_start(session: Session, problem: Problem, width: int, tables: int = 1) -> list[np.ndarray]:
    """Return rows of length 1 for the first columns of each table, which is `width` wide. Training fills the rest.

    Tables that go side by side all get the leading columns, so that each is good alone. For a third of their width
    the later columns are dealt out among them, so that together they hold more than one does.
    """
    width = min(width, _MOST_COLUMNS)
    dealt = min(width // 3, (_MOST_COLUMNS - width) // (tables - 1)) if tables > 1 else 0
    common = width - dealt
    try:
        vectors = _default_vectors(session, problem, common + tables * dealt)
    except InputError as error:
        # It lacks memory or disk. To start at random instead would make the result depend on those.
        reason = f"The spectral start, a fit of auto, cannot run. {error.problem}"
        remedy = f"{error.remedy} Or do without it: {option('start', 'random')}."
        raise InputError(reason, remedy, error.option) from None
    columns = (np.r_[:common, common + table + tables * np.arange(dealt)] for table in range(tables))
    return [unit_part(vectors.take(each, axis=1)) for each in columns]


def _default_vectors(session: Session, problem: Problem, columns: int) -> np.ndarray:
    own = session.parameters
    graph = _graph_of_steps(problem.walks, problem.graph) if problem.walks else problem.graph.undirected()
    # It takes no checkpoints, since it is a small part of the fit.
    resources = {name: getattr(own, name) for name in ("workers", "memory", "device", "scratch")}
    parameters = Auto(
        dimensions=max(2, columns), popularity=0, seed=own.seed, checkpoint=0, **resources
    ).checked_copy()
    rows = np.flatnonzero(in_main_component(graph.components(), parameters.dimensions))
    with Session(parameters) as inner:
        model = Auto.run(inner, Problem(graph, rows, Auto.abilities.weight_limits), parameters)
    return model.embedding.vectors


def _graph_of_steps(walks: NumberedWalks, edgeless: Graph) -> Graph:
    """Return the undirected graph in which an edge's weight is the number of times that the walks cross it."""
    from scipy import sparse

    require_room(_PER_STEP * len(walks.visits), "Making a graph of the walks' steps")
    continues = np.ones(len(walks.visits), bool)
    continues[np.cumsum(walks.lengths[walks.lengths > 0]) - 1] = False
    sources, targets = walks.visits[continues], walks.visits[1:][continues[:-1]]
    shape = (edgeless.n_nodes,) * 2
    steps = sparse.csr_array((np.ones(len(sources)), (sources, targets)), shape)
    steps = steps + steps.T
    return Graph(edgeless.nodes, steps.indptr.astype(np.int64), steps.indices.astype(np.int32), steps.data)
