"""Labels in any accepted form, joined to the vectors of their nodes."""

import itertools
import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.ids import as_ids, find_rows, printed
from nodefold.errors import InputError
from nodefold.runtime.limits import require_room
from nodefold.tasks.checks import as_embedding, require_finite
from nodefold.tasks.inputs import side_hint

_JOB = "Matching the labels"
_PER_LABEL = 300  # Bytes of a node and its label as Python objects, and of looking them up.


@dataclass(frozen=True)
class LabelledVectors:
    """The nodes that can be scored, in the order in which the labels first name them."""

    rows: np.ndarray  # In the embedding.
    vectors: np.ndarray
    membership: Any  # A boolean SciPy CSR array, nodes × classes.
    isolated: int
    missing: int


def join_labels(embedding: Embedding | str | os.PathLike[str], labels: Any) -> LabelledVectors:
    """Match labels to vectors, leaving out nodes with no vector or a zero one."""
    embedding = as_embedding(embedding)
    nodes, names = as_pairs(labels)
    if not nodes:
        raise InputError("The labels are empty. Give at least two classes, each with some nodes.")
    rows = find_rows(embedding.ids, nodes)
    if (rows < 0).all():
        raise InputError(
            f"No labelled node has a vector: the labels name nodes such as {_examples(nodes)}, and the "
            f"vectors {_examples(embedding.ids)}. Check that both come from the same graph."
            + side_hint(embedding.ids, as_ids(nodes))
        )
    found = _distinct_in_order(rows[rows >= 0])
    require_room(9 * len(found) * embedding.dimensions, _JOB, inputs=embedding.vectors.nbytes)
    vectors = embedding.vectors[found]
    require_finite(vectors, embedding.ids[found])
    nonzero = vectors.any(axis=1)
    if not nonzero.any():
        raise InputError(
            "Every labelled node has a zero vector, as isolated nodes do. Label nodes with edges."
        )
    return LabelledVectors(
        rows=found[nonzero],
        vectors=vectors if nonzero.all() else vectors[nonzero],
        membership=_membership(found[nonzero], rows, names),
        isolated=int((~nonzero).sum()),
        missing=len({printed(nodes[pair]) for pair in np.flatnonzero(rows < 0)}),
    )


def labels_on(graph: Graph, labels: Any) -> LabelledVectors:
    """Match labels to a graph that is yet to be embedded, so that bad ones are refused before the work."""
    return join_labels(Embedding(graph.ids, ~graph.isolated[:, None]), labels)


def as_pairs(labels: Any) -> tuple[list[Any], list[str]]:
    """Return a node and a class name for each label that a node has. None and NaN are no label."""
    nodes, values = _columns(labels)
    if set(map(type, values)) <= {str, int}:
        return nodes, list(map(str, values))
    pairs = [
        (node, str(name))
        for node, value in zip(nodes, values, strict=True)
        for name in (value if isinstance(value, (list, tuple, set, frozenset, np.ndarray)) else (value,))
        if name is not None and (name == name) is not False
    ]
    return [node for node, _ in pairs], [name for _, name in pairs]


def _columns(labels: Any) -> tuple[list[Any], list[Any]]:
    if isinstance(labels, str | os.PathLike):
        from nodefold.io import read_labels

        labels = read_labels(labels)
    if hasattr(labels, "items") and not hasattr(labels, "columns"):
        labels = ([node for node, _ in labels.items()], [value for _, value in labels.items()])
    if not (isinstance(labels, tuple | list) and len(labels) == 2 and all(map(_is_column, labels))):
        raise InputError(
            "labels must be a path, a mapping from a node to its label or list of labels, "
            "or a pair of arrays (nodes, labels)."
        )
    require_room(_PER_LABEL * len(labels[0]), _JOB)
    nodes, values = (column.tolist() if hasattr(column, "tolist") else list(column) for column in labels)
    if len(nodes) != len(values):
        raise InputError(f"labels has {len(nodes):,} nodes but {len(values):,} labels. Give one for each.")
    return nodes, values


def _is_column(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes)


def _examples(ids: Any) -> str:
    return ", ".join(repr(printed(node)) for node in ids[:3])


def _distinct_in_order(values: np.ndarray) -> np.ndarray:
    return values[np.sort(np.unique(values, return_index=True)[1])]


def _membership(kept_rows: np.ndarray, rows: np.ndarray, names: list[str]) -> Any:
    """Return the table of which of `kept_rows` has which class, from pairs of a row and a class name."""
    from scipy.sparse import csr_array

    positions = np.full(rows.max() + 2, -1)  # The spare last entry answers for row -1.
    positions[kept_rows] = np.arange(len(kept_rows))
    nodes = positions[rows]
    kept = list(itertools.compress(names, (nodes >= 0).tolist()))  # An array would pad each to the longest.
    classes = sorted(set(kept))
    column_of = {name: column for column, name in enumerate(classes)}
    columns = np.fromiter(map(column_of.__getitem__, kept), np.int64, len(kept))
    if len(classes) < 2:
        raise InputError(
            f"Every labelled node with a vector is in the class {_examples(classes)}. "
            "Give labels of at least two classes."
        )
    return csr_array((np.ones(len(columns), bool), (nodes[nodes >= 0], columns)))
