"""Labels in any accepted form, joined to the vectors of their nodes."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.nodes import Nodes
from nodefold.errors import InputError
from nodefold.io import VectorsLike
from nodefold.runtime.limits import require_room
from nodefold.tasks.checks import as_embedding, require_finite
from nodefold.tasks.inputs import side_hint
from nodefold.tasks.labels import LabelsLike, labels_as_given


@dataclass(frozen=True)
class LabelledVectors:
    """The nodes that can be scored, in the order in which the labels first name them."""

    rows: np.ndarray  # Their rows in the embedding.
    vectors: np.ndarray
    membership: Any  # A boolean SciPy CSR array, nodes × classes.
    classes: list[Any]  # The label of each column, as it was given.
    isolated: int
    missing: int


def join_labels(embedding: VectorsLike, labels: LabelsLike) -> LabelledVectors:
    """Match labels to vectors, leaving out nodes with no vector or a zero one."""
    embedding = as_embedding(embedding)
    ids, values = labels_as_given(labels)
    if not ids:
        problem = "The labels are empty."
        raise InputError(problem, "Give at least two classes, each with some nodes.", "labels")
    nodes = Nodes.of(ids)
    rows = embedding.nodes.find(nodes)
    if (rows < 0).all():
        raise InputError(
            f"No labelled node has a vector: the labels name nodes such as {_examples(nodes)}, and the "
            f"vectors {_examples(embedding.nodes)}.",
            f"Check that both come from the same graph. {side_hint(embedding.nodes, nodes)}",
            "labels",
        )
    found = _distinct_in_order(rows[rows >= 0])
    require_room(
        9 * len(found) * embedding.dimensions, "Matching the labels", inputs=embedding.vectors.nbytes
    )
    vectors = embedding.vectors[found]
    require_finite(vectors, embedding.nodes.take(found))
    nonzero = vectors.any(axis=1)
    if not nonzero.any():
        problem = "Every labelled node has a zero vector, as isolated nodes do."
        raise InputError(problem, "Label nodes with edges.", "labels")
    membership, classes = _membership(found[nonzero], rows, values)
    return LabelledVectors(
        rows=found[nonzero],
        vectors=vectors if nonzero.all() else vectors[nonzero],
        membership=membership,
        classes=classes,
        isolated=int((~nonzero).sum()),
        missing=len(set(nodes.take(rows < 0).printed())),
    )


def labels_on(graph: Graph, labels: LabelsLike) -> LabelledVectors:
    """Match labels to a graph that is yet to be embedded, so that bad ones are refused before the work."""
    return join_labels(Embedding(graph.nodes, ~graph.isolated[:, None]), labels)


def _examples(nodes: Nodes) -> str:
    return ", ".join(map(repr, nodes.take(slice(3)).printed()))


def _distinct_in_order(values: np.ndarray) -> np.ndarray:
    return values[np.sort(np.unique(values, return_index=True)[1])]


def _membership(kept_rows: np.ndarray, rows: np.ndarray, values: list[Any]) -> tuple[Any, list[Any]]:
    """Return the table of which of `kept_rows` has which class, and the classes. Labels that print alike are one."""
    from scipy.sparse import csr_array

    positions = np.full(rows.max() + 2, -1)  # The spare last entry answers for row -1.
    positions[kept_rows] = np.arange(len(kept_rows))
    nodes = positions[rows]
    values = list(itertools.compress(values, (nodes >= 0).tolist()))
    kept = list(map(str, values))  # An array would pad each to the longest.
    value_of = dict(zip(kept, values, strict=True))
    classes = sorted(value_of)
    column_of = {name: column for column, name in enumerate(classes)}
    columns = np.fromiter(map(column_of.__getitem__, kept), np.int64, len(kept))
    if len(classes) < 2:
        problem = f"Every labelled node with a vector is in the class {classes[0]!r}."
        raise InputError(problem, "Give labels of at least two classes.", "labels")
    membership = csr_array((np.ones(len(columns), bool), (nodes[nodes >= 0], columns)))
    return membership, [value_of[name] for name in classes]
