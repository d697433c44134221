"""NumPy files: SciPy's sparse matrices, PecanPy's graphs, and single arrays. No pickle is loaded."""

import io
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from nodefold.errors import InputError, option
from nodefold.io.edges import Edges
from nodefold.io.objects.arrays import from_array
from nodefold.io.objects.matrices import from_matrix
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source, refusing
from nodefold.io.tables.table import distinct_ids


def read(source: Source, options: ReadOptions) -> Edges:
    with refusing(source.path, "NumPy data"):
        loaded = np.load(io.BytesIO(source.data), allow_pickle=False)
        arrays = {"array": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        if options.variable in arrays or (len(arrays) == 1 and options.variable is None):
            return from_array(arrays[options.variable or next(iter(arrays))], options)
        if options.variable is None and {"format", "shape"} <= set(arrays):
            return from_matrix(_checked(sparse.load_npz(io.BytesIO(source.data))), options)
        if options.variable is None and "data" in arrays and {"IDs", "indptr"} & set(arrays):
            return _from_pecanpy(arrays, source.path, options)
    raise InputError(
        f"{source.path} is neither SciPy's nor PecanPy's kind of .npz.",
        f"Choose an array of edges or a matrix with {option('variable')}. It has: {', '.join(arrays)}.",
        option="variable",
    )


def _from_pecanpy(arrays: dict[str, np.ndarray], path: str, options: ReadOptions) -> Edges:
    matrix: Any = arrays["data"]
    if "indptr" in arrays:
        count = len(arrays["indptr"]) - 1
        matrix = _checked(sparse.csr_array((matrix, arrays["indices"], arrays["indptr"]), (count, count)))
    names = arrays.get("IDs", np.arange(matrix.shape[0]))
    if matrix.shape != (len(names), len(names)):
        raise InputError(
            f"{path} has {len(names):,} IDs for data of shape {matrix.shape}, so it is no graph."
        )
    ids = distinct_ids(pl.Series(names.astype(str)), path)
    return from_matrix(matrix, options, (ids, ids))


def _checked(matrix: Any) -> Any:
    """Check the indices of a sparse matrix, since SciPy would read outside the arrays of a damaged file."""
    if hasattr(matrix, "check_format"):
        matrix.check_format()
    return matrix
