"""Predicting the labels of unlabelled nodes from their vectors, and from the graph where that helps."""

from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.nodes import as_ids
from nodefold.engines.labels.classifier import Labelled
from nodefold.engines.labels.one_vs_rest import row_forms, split_bytes
from nodefold.engines.labels.smoothing import BLOCK_CLASSES, walk_matrix
from nodefold.engines.labels.validation import (
    MAX_CELLS,
    MIN_NODES,
    Unlabelled,
    Validation,
    cross_validate,
    predicted_probabilities,
)
from nodefold.engines.linalg.sparse import Csr
from nodefold.errors import InputError, option
from nodefold.io import GraphLike, NodesLike, ReadOptions, VectorsLike
from nodefold.runtime import current_workers, log
from nodefold.runtime.docstrings import RESOURCE_ENTRIES, with_entries
from nodefold.runtime.limits import require_room
from nodefold.runtime.parameters import checked
from nodefold.tasks.checks import finite_embedding, limited_to
from nodefold.tasks.extend.later_edges import read_like
from nodefold.tasks.inputs import Names, listed_rows, shared_rows
from nodefold.tasks.labelled import join_labels
from nodefold.tasks.labels import LabelsLike
from nodefold.tasks.predict.prediction import Estimate, Prediction

# What R, spreadsheets, databases and people write for a missing value. NA may be North America, so none is dropped.
_GAPS = {"na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "none", "unknown", "?"}
_PER_CELL = 24  # Bytes of a node and a class: its scores and probabilities, smoothed or not.
_PER_HELD_OUT_CELL = 130  # Bytes of calibrating them.
_PER_ENTRY = 64  # Bytes of an edge while it is renumbered.


@with_entries(RESOURCE_ENTRIES)
def predict(
    embedding: VectorsLike,
    labels: LabelsLike,
    *,
    graph: GraphLike | None = None,
    nodes: NodesLike | None = None,
    names: LabelsLike | None = None,
    seed: int = 0,
    workers: int | None = None,
    memory: str | float | None = None,
    **reading: Any,
) -> Prediction:
    """Predict labels, with probabilities, for the nodes that have none.

    One logistic regression per class learns from the labelled nodes. Cross-validation chooses its penalty,
    calibrates its probabilities, and estimates how often it is right. If any labelled node has several labels,
    a node gets its likeliest and every other above a threshold.

    Parameters
    ----------
    embedding : Embedding or path
        The vectors, from any method or tool. A node whose vector is zero is left out.
    labels : mapping, pair of arrays, or path
        A mapping from a node to its label or list of labels, two arrays ``(nodes, labels)``, or a file.
    graph : Graph, path, or anything that `as_graph` takes, optional
        Smooth the probabilities over these edges, if cross-validation finds that it helps.
    nodes : list of ids, mask, or path, optional
        The nodes to list, if they have no label. Default: all on a side that has labels.
    names : mapping, pair of arrays, or path, optional
        A display name for each node. Names may then stand for ids in `nodes`.
    seed : int, default 0
        The random seed for the folds.
    {entries}
    **reading
        Keywords of `read_graph`. They override the rules for reading that are stored with the embedding.

    Returns
    -------
    Prediction
        The labels and probabilities, and the estimate beside that of always giving the commonest label.

    Examples
    --------
    >>> import nodefold as nf
    >>> emb = nf.Embedding(range(40), [[1, 0], [0, 1]] * 20)
    >>> found = nf.predict(emb, {node: "odd" if node % 2 else "even" for node in range(38)})
    >>> found.labels, found.estimate.micro_f1
    ({38: 'even', 39: 'odd'}, 100.0)
    """
    seed = checked("seed", seed, int, low=0)
    if (given := ReadOptions.from_keywords(reading).given()) and graph is None:
        name = next(iter(given))
        problem = f"{option(name, given[name])} is for reading a graph."
        raise InputError(problem, f"Give {option('graph')}, or leave it out.", name)
    with limited_to(workers, memory):
        embedding = finite_embedding(embedding)
        known, classes, missing = _known(embedding, labels)
        named = None if names is None else Names(embedding.nodes, names)
        rows, isolated = _unlabelled_rows(embedding, known)
        listed = _listed(embedding, rows, nodes, named)
        walk = None if graph is None else _walk(embedding, read_like(embedding, graph, reading))
        require_room(_needed_bytes(embedding, known, walk), "Predicting the labels")
        data = Unlabelled(_forms(embedding.vectors), rows, walk)
        validation = cross_validate(data, known, seed)
        probabilities = predicted_probabilities(data, known, validation.recipe)[listed]
    recipe = validation.recipe
    return Prediction(
        nodes=embedding.nodes.take(rows[listed]),
        classes=classes,
        probabilities=probabilities,
        threshold=recipe.threshold,
        smoothed=recipe.smoothing is not None,
        estimate=_estimate(validation, graph is not None),
        labelled=len(known.rows),
        isolated=isolated,
        missing=missing,
        parameters={"seed": seed, "rows": recipe.form, "c": recipe.c},
        names=[named.shown[row] for row in rows[listed].tolist()] if named else None,
    )


def _known(embedding: Embedding, labels: LabelsLike) -> tuple[Labelled, np.ndarray, int]:
    """Return the labelled nodes by ascending row, the classes, and the number of labelled nodes with no vector."""
    joined = join_labels(embedding, labels)
    classes = as_ids(joined.classes)
    if gaps := [name for name in joined.classes if str(name).lower() in _GAPS]:
        log.warning(
            f"{gaps[0]!r} is taken as a class. If it means that a label is unknown, leave those cells empty."
        )
    order = np.arange(len(classes)) if classes.dtype == object else np.argsort(classes)
    known = Labelled(joined.rows, joined.membership[:, order].sorted_indices())
    return known.take(np.argsort(joined.rows)), classes[order], joined.missing


def _unlabelled_rows(embedding: Embedding, known: Labelled) -> tuple[np.ndarray, int]:
    """Return the rows to predict, and the number left out as isolated. Labels of items say nothing of users."""
    kinds = embedding.nodes.with_printed_kinds().kinds
    is_wanted = np.isin(kinds, kinds[known.rows])
    is_wanted[known.rows] = False
    isolated = embedding.isolated
    if not len(rows := np.flatnonzero(is_wanted & ~isolated)):
        raise InputError(
            "Every node that could be given a label has one already.",
            "Leave the unknown nodes out of the labels, or leave their cells empty.",
            "labels",
        )
    return rows, int((is_wanted & isolated).sum())


def _listed(embedding: Embedding, rows: np.ndarray, nodes: NodesLike | None, names: Names | None) -> Any:
    """Return an index of those of `rows` that were asked for."""
    if nodes is None:
        return slice(None)
    asked = listed_rows(embedding, nodes, "nodes", names)[0]
    is_listed = np.isin(rows, asked)
    reason = "a label already, or are on a side without labels"
    if not is_listed.any():
        raise InputError(f"All the nodes of {option('nodes')} have {reason}.", option="nodes")
    if others := len(asked) - int(is_listed.sum()):
        log.warning(f"Left out: {others:,} of the nodes of {option('nodes')}, which have {reason}.")
    return is_listed


def _walk(embedding: Embedding, graph: Graph) -> Csr:
    """Return the transition matrix, by the embedding's rows. The graph's other nodes follow those."""
    from scipy.sparse import csr_array

    rows = shared_rows(embedding.nodes, graph.nodes, "The vectors and the graph")
    size = len(embedding) + int((rows < 0).sum())
    rows[rows < 0] = np.arange(len(embedding), size)
    require_room(_PER_ENTRY * len(graph.indices) * (1 + graph.directed), "Matching the graph")
    graph = graph.undirected()
    weights = np.ones(len(graph.indices)) if graph.weights is None else graph.weights
    values = (weights / weights.max(initial=0)).clip(1e-30).astype(np.float32)
    values[graph.loop_positions] = 0
    adjacency = csr_array((values, (rows[graph.entry_rows()], rows[graph.indices])), shape=(size, size))
    adjacency.eliminate_zeros()
    return walk_matrix(adjacency)


def _forms(vectors: np.ndarray) -> dict[str, np.ndarray]:
    """Return `row_forms` at a typical length of 1, so that the vectors' scale does not set the penalty."""
    squares = np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64)
    length = np.sqrt(np.median(squares[squares > 0]))
    return row_forms(np.divide(vectors, length, out=np.empty(vectors.shape, np.float32)))


def _needed_bytes(embedding: Embedding, known: Labelled, walk: Csr | None) -> float:
    labelled, classes = known.membership.shape
    nodes = len(embedding) if walk is None else walk.shape[0]
    smoothing = 0 if walk is None else 16 * nodes * min(classes, BLOCK_CLASSES * current_workers())
    steps = (
        split_bytes(labelled, embedding.dimensions, classes, True),
        _PER_HELD_OUT_CELL * min(labelled * classes, MAX_CELLS),
        _PER_CELL * nodes * classes + smoothing,
    )
    return 2 * embedding.vectors.nbytes + max(steps)


def _estimate(validation: Validation, has_graph: bool) -> Estimate | None:
    """Return the estimate, with a notice if there is none or if it is no better than the baseline's."""
    if not (scores := validation.scores):
        log.warning(
            f"Cross-validation needs {MIN_NODES} labelled nodes that share a class with another. So there is no "
            f"estimate{', the graph is not used,' * has_graph} and the probabilities are not calibrated."
        )
        return None
    chosen = scores["vectors" if validation.recipe.smoothing is None else "smoothed"]
    if chosen[0] <= scores["baseline"][0]:
        log.warning("In cross-validation, the predictions were no better than the commonest label.")
    smoothed = scores["smoothed"][0] if has_graph else None
    return Estimate(*chosen, *scores["baseline"], scores["vectors"][0], smoothed, validation.nodes)
