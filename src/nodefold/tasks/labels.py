"""Labels in any accepted form, as a list of nodes and a list of class names."""

import os
from collections.abc import Collection, Mapping
from typing import Any, TypeAlias

import numpy as np

from nodefold.errors import InputError
from nodefold.io import PathLike, read_labels
from nodefold.runtime.limits import require_room

# A mapping from nodes to their labels or names, a pair of arrays (nodes, labels), or a file of them.
LabelsLike: TypeAlias = Mapping[Any, Any] | tuple[Collection[Any], Collection[Any]] | PathLike

_PER_LABEL = 300  # Bytes of a node and its label as Python objects, and of looking them up.


def label_pairs(labels: LabelsLike) -> tuple[list[Any], list[str]]:
    """Return a node and a class name for each label that a node has. None, NaN and empty text are no label."""
    nodes, values = labels_as_given(labels)
    return nodes, list(map(str, values))


def labels_as_given(labels: LabelsLike) -> tuple[list[Any], list[Any]]:
    """Return what `label_pairs` does, but with each label's own value in place of its printed form."""
    nodes, values = _columns(labels)
    if set(map(type, values)) <= {str, int} and "" not in values:
        return nodes, values
    pairs = [
        (node, label)
        for node, value in zip(nodes, values, strict=True)
        for each in (value if isinstance(value, (list, tuple, set, frozenset, np.ndarray)) else (value,))
        if (label := _plain(each)) is not None
    ]
    return [node for node, _ in pairs], [label for _, label in pairs]


def _plain(label: Any) -> Any:
    """Return a label as a Python value, or None for a gap. Integers with gaps among them arrive as floats."""
    if isinstance(label, np.number | np.bool_ | np.str_):
        label = label.item()
    if isinstance(label, float) and label.is_integer():
        return int(label)
    is_itself = label == label  # False of NaN and NaT, and no boolean of pandas' NA.
    return label if isinstance(is_itself, bool | np.bool_) and is_itself and label != "" else None


def _columns(labels: Any) -> tuple[list[Any], list[Any]]:
    if isinstance(labels, str | os.PathLike):
        labels = read_labels(labels)
    if hasattr(labels, "items") and not hasattr(labels, "columns"):
        labels = ([node for node, _ in labels.items()], [value for _, value in labels.items()])
    if not (isinstance(labels, tuple | list) and len(labels) == 2 and all(map(_is_column, labels))):
        raise InputError(
            "labels must be a path, a mapping from a node to its label or list of labels, "
            "or a pair of arrays (nodes, labels).",
            option="labels",
        )
    require_room(_PER_LABEL * len(labels[0]), "Matching the labels")
    nodes, values = (column.tolist() if hasattr(column, "tolist") else list(column) for column in labels)
    if len(nodes) != len(values):
        problem = f"labels has {len(nodes):,} nodes but {len(values):,} labels."
        raise InputError(problem, "Give one for each.", "labels")
    return nodes, values


def _is_column(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes)
