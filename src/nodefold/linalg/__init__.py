"""Linear algebra on tall matrices, written once against a backend that decides where they live."""

from nodefold.linalg.backend import Backend, Operator, Tall, open_backend
from nodefold.linalg.decompose import orthonormalise, principal_axes, randomized_svd, sketch_width
from nodefold.linalg.filters import chebyshev_series
from nodefold.linalg.rows import row_lengths, unit_rows

__all__ = [
    "Backend",
    "Operator",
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
