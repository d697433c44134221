"""MATLAB files: an adjacency matrix, and perhaps a matrix of groups. Nodes are numbered from 0."""

import io
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import loadmat, whosmat

from nodefold.errors import InputError, option
from nodefold.io.edges import Edges
from nodefold.io.objects.arrays import from_array
from nodefold.io.objects.matrices import from_matrix
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source, refusing, require_room_to_read


def read(source: Source, options: ReadOptions) -> Edges:
    matrix = _variable(source, options.variable, ("network", "a", "problem.a", "adj", "adjacency"))
    return (from_matrix if sparse.issparse(matrix) else from_array)(matrix, options)


def read_groups(source: Source, variable: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Return nodes and labels from a vector of labels, or a nodes × groups matrix of zeros and ones."""
    matrix = _variable(source, variable, ("group", "groups", "label", "labels", "gnd"))
    if 1 in matrix.shape:
        labels = (matrix.toarray() if sparse.issparse(matrix) else matrix).ravel()
        nodes = np.flatnonzero(np.isfinite(labels))
        return nodes, labels[nodes] if (labels[nodes] % 1).any() else labels[nodes].astype(np.int64)
    members = sparse.csr_array(matrix).tocoo()
    if not np.isin(members.data, (0, 1)).all() or (members.shape[0] == members.shape[1] and not variable):
        raise InputError(
            f"{source.path} has no nodes × groups matrix of 0 and 1.",
            f"Name one with {option('variable')}.",
            option="variable",
        )
    nodes, groups = members.nonzero()
    return nodes.astype(np.int64), groups.astype(np.int64)


def _variable(source: Source, wanted: str | None, usual: tuple[str, ...]) -> Any:
    if source.data.startswith(b"MATLAB 7.3"):
        raise InputError(f"{source.path} is in MATLAB's 7.3 format.", "Save it again with the option -v7.")
    with refusing(source.path, "MATLAB"):
        # A compressed file's size says little. Its headers give the shapes, but not a sparse matrix's entries.
        cells = sum(
            math.prod(shape) for _, shape, kind in whosmat(io.BytesIO(source.data)) if kind != "sparse"
        )
        require_room_to_read(8 * cells + 6 * len(source.data), source.path)
        matrices = dict(_matrices(loadmat(io.BytesIO(source.data), simplify_cells=True)))
    if wanted is None:
        fitting = [name for name in matrices if name.lower() in usual] or list(matrices)
    else:
        fitting = [name for name in matrices if name == wanted]
    if len(fitting) != 1:
        listed = ", ".join(matrices) or "none"
        raise InputError(
            f"{source.path}: choose a matrix with {option('variable')}. It has: {listed}.", option="variable"
        )
    if sparse.issparse(matrix := matrices[fitting[0]]):
        with refusing(source.path, "MATLAB"):
            matrix.tocsc().check_format()
    return matrix


def _matrices(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the numeric variables, a struct's as `Problem.A`."""
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _matrices(value, f"{prefix}{name}.")
        elif sparse.issparse(value):
            yield prefix + name, value
        elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.size > 1:
            yield prefix + name, np.atleast_2d(value)
