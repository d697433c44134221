"""Linear algebra on tall matrices, written once against a backend that decides where they are kept."""

from nodefold.engines.linalg.backend import (
    Backend,
    Deferred,
    Destination,
    Prepared,
    RemoteVectors,
    SavingBackend,
    Tall,
)
from nodefold.engines.linalg.bases import orthonormalise
from nodefold.engines.linalg.decompose import principal_axes, randomized_svd, sketch_width
from nodefold.engines.linalg.filters import chebyshev_series
from nodefold.engines.linalg.operator import Operator
from nodefold.engines.linalg.rows import row_lengths, unit_rows

__all__ = [
    "Backend",
    "Deferred",
    "Destination",
    "Operator",
    "Prepared",
    "RemoteVectors",
    "Tall",
    "chebyshev_series",
    "open_backend",
    "orthonormalise",
    "principal_axes",
    "randomized_svd",
    "row_lengths",
    "sketch_width",
    "unit_rows",
]


def open_backend() -> SavingBackend:
    """Return an in-memory backend for one job. Its memory is freed with it and its matrices."""
    from nodefold.engines.linalg.backends.memory import MemoryBackend  # This import loads Numba.

    return MemoryBackend()
