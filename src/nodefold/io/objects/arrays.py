"""Edges held in a NumPy array or a Python list."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from nodefold.data.nodes import as_ids
from nodefold.errors import InputError, option
from nodefold.io.edges import Edges, bad_weight
from nodefold.io.infer import names
from nodefold.io.infer.times import kind_of_time
from nodefold.io.numbering import number_ends
from nodefold.io.objects.matrices import from_matrix
from nodefold.io.options import ReadOptions
from nodefold.runtime import log

_MISSING_TYPES = ("NoneType", "NAType", "NaTType")  # By name, so that pandas is not imported.


def from_array(array: np.ndarray, options: ReadOptions) -> Edges:
    """Read rows of (source, target[, weight]), two rows of ends, or a dense adjacency matrix."""
    array = np.asarray(array)
    if array.ndim == 1 and (array.dtype.names or array.dtype == object):
        return from_rows(array.tolist(), options)
    if array.ndim == 2 and _is_adjacency(array, options):
        return from_matrix(array, options)
    if array.ndim == 2 and array.shape[1] in (2, 3):
        return from_columns(list(array.T), options)
    if array.ndim == 2 and len(array) == 2:
        return from_columns(list(array), options)
    raise InputError(
        f"An array of shape {array.shape} is neither edges (2 or 3 columns) nor a square matrix.",
        f"If its rows and columns are two kinds of node, pass {option('bipartite', True)}.",
        option="bipartite",
    )


def from_rows(rows: Iterable[Any], options: ReadOptions) -> Edges:
    """Read (source, target) or (source, target, weight) tuples. The weight may be in a dict of attributes."""
    rows = list(rows)
    if not rows:
        raise InputError("The list of edges is empty.")
    widths = [len(row) if isinstance(row, tuple | list | np.ndarray) else 0 for row in rows]
    if widths[0] not in (2, 3) or len(set(widths)) > 1:
        odd = next(at for at, width in enumerate(widths) if width not in (2, 3) or width != widths[0])
        raise InputError(
            f"Edge {odd} is {rows[odd]!r}.", "All must be (source, target), or all (source, target, weight)."
        )
    columns = [[row[column] for row in rows] for column in range(widths[0])]
    is_square = len(rows) == widths[0] == 3
    if is_square and all(isinstance(row, list) and row[at] == 0 for at, row in enumerate(rows)):
        return from_array(np.array(rows), options)  # A matrix typed by hand.
    if len(columns) == 3 and all(isinstance(attributes, dict) for attributes in columns[2]):
        edges = from_columns(columns[:2], options)
        add_attribute_weights(edges, columns[2], options)
        return edges
    if len(columns) == 3 and not options.weighted and options.weight is None and _are_keys(rows):
        return from_columns(columns[:2], options)
    return from_columns(columns, options)


def _are_keys(rows: list[Any]) -> bool:
    """Tell `list(multigraph.edges)`, in which the third value counts a pair's edges from 0."""
    seen: Counter[Any] = Counter()
    with suppress(TypeError):  # An id that cannot be hashed is refused later.
        for source, target, key in rows:
            if type(key) is not int or key != seen[source, target]:
                return False
            seen[source, target] += 1
        return True
    return False


def from_keyed_edges(view: Any, options: ReadOptions) -> Edges:
    """Read a NetworkX multigraph's `edges` without their keys, which would be mistaken for weights."""
    return from_rows(view(), options)


def add_attribute_weights(edges: Edges, attributes: Sequence[dict[Any, Any]], options: ReadOptions) -> None:
    """Take the weights from an edge attribute, if any edge has it. One that lacks it weighs 1."""
    if options.ignores_weights:
        return
    name = options.weight or "weight"
    values = [found.get(name) for found in attributes]
    if any(value is not None for value in values):
        edges.weights = as_weights([1 if value is None else value for value in values], edges)
        edges.weights_from = f"the attribute {name!r}"
    elif options.weight is not None:
        raise InputError(f"No edge has the attribute {name!r}.")
    elif unused := [key for found in attributes[:1] for key in found if names.is_weight(str(key))]:
        log.warning(
            f"The attribute {unused[0]!r} is not used. If it holds weights, pass {option('weight', unused[0])}."
        )


def as_weights(values: Any, edges: Edges) -> np.ndarray:
    """Return the weights of `edges` as float64, or name the first edge whose weight is not a number."""
    try:
        return np.asarray(values, dtype=np.float64).reshape(len(values))
    except (TypeError, ValueError, OverflowError):
        for edge, value in enumerate(values):
            try:
                float(value)
            except (TypeError, ValueError, OverflowError):
                problem = f"{edges.describe(edge)} has weight {value!r}, which is not a number."
                raise bad_weight(problem) from None
        raise


def _is_adjacency(array: np.ndarray, options: ReadOptions) -> bool:
    height, width = array.shape
    if array.dtype.kind not in "biuf":
        return False
    if array.dtype == bool or width > 3:
        return height == width or bool(options.bipartite and (height > 2 or array.dtype.kind in "bf"))
    if height != width:
        return False
    # Two or three rows of two or three numbers could be either.
    if not _is_whole(array[:, :2]) or not array.diagonal().any():
        return True
    if height == 3 and np.array_equal(array, array.T):
        raise InputError(
            "This 3 × 3 array could be three weighted edges or an adjacency matrix.",
            "Pass edges as a list of tuples, or a matrix as scipy.sparse.csr_array(matrix).",
        )
    return False


def _is_whole(values: np.ndarray) -> bool:
    return bool(((np.abs(values) <= 2**53) & (values == np.round(values))).all())


def from_columns(columns: Sequence[Any], options: ReadOptions) -> Edges:
    """Read the sources, the targets and perhaps the weights."""
    sides = ("source", "target") if options.bipartite else None
    edges = number_ends(_end_ids(columns[0]), _end_ids(columns[1]), sides)
    if len(columns) == 3 and not options.ignores_weights:
        edges.weights = as_weights(columns[2], edges)
        edges.weights_from = "column 3"
        if not options.weighted and (kind := kind_of_time(edges.weights[:100_000])):
            log.warning(f"The weights look like {kind}. If they are, pass {option('unweighted', True)}.")
    return edges


def _end_ids(column: Any) -> np.ndarray:
    if isinstance(column, np.ndarray) and column.dtype.kind == "f":  # Weights made the whole array float.
        if not _is_whole(column):
            raise InputError(
                "The ends in an array of floats must be whole numbers up to 2**53.",
                "Pass other ids in a list of tuples, or a matrix as scipy.sparse.csr_array(matrix).",
            )
        return column.astype(np.int64)
    ids = as_ids(column)
    if ids.dtype == object and not set(map(type, ids)) <= {int, str}:
        for edge, node in enumerate(ids):
            is_nan = isinstance(node, float | np.floating) and node != node
            if is_nan or type(node).__name__ in _MISSING_TYPES:
                raise InputError(f"Edge {edge} lacks an end: it has {node!r}.")
            if not isinstance(node, Hashable):
                raise InputError(f"Edge {edge} has the end {node!r}, but an id must be hashable.")
    return ids
