"""The seam between the factorisation methods and the place where their n×d matrices live."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from nodefold.engines.linalg.operator import Operator


class Tall(Protocol):
    """An n×d float32 matrix that only its backend can look into. It never changes once made."""

    @property
    def shape(self) -> tuple[int, int]: ...


class Prepared(Protocol):
    """A sparse matrix, prepared by a backend for products."""

    @property
    def shape(self) -> tuple[int, int]: ...


class Backend(Protocol):
    """Products and filters treat columns independently; all other operations treat rows independently."""

    def operator(self, matrix: Any) -> Prepared:
        """Prepare a SciPy CSR matrix."""

    def prepare(self, operator: Operator) -> Prepared:
        """Make an operator ready for products."""

    def tall(self, array: np.ndarray) -> Tall:
        """Copy a 2-D array in."""

    def random(self, rows: int | np.ndarray, columns: int, seed: int) -> Tall:
        """Draw values of mean 0 and variance 1, each a function of the seed, its row and its column.

        `rows` is a count, or the key to use for each row.
        """

    def product(self, operator: Prepared, x: Tall) -> Tall:
        """Return operator · x."""

    def filter(self, operator: Prepared, series: Sequence[float], x: Tall) -> Tall:
        """Return Σ series[j] T_j(operator) x, for the Chebyshev polynomials T_j."""

    def gram(self, x: Tall, y: Tall | None = None, *, precise: bool = False) -> np.ndarray:
        """Return x'y (or x'x) in float64. Blocks of rows are multiplied in float32 unless `precise`."""

    def times(self, x: Tall, small: np.ndarray) -> Tall:
        """Return x · small."""

    def map_rows(self, function: Callable[..., Any], *inputs: Tall | np.ndarray) -> Tall:
        """Stack `function(xp, *blocks)` over blocks of rows, where `xp` is the array namespace.

        A 1-D array holds one number per row and arrives as a column.
        """

    def update_rows(
        self, function: Callable[..., Any], x: Tall, *inputs: Tall | np.ndarray
    ) -> tuple[Tall, list[np.ndarray]]:
        """Return a new x and sums over its rows, such as its Gram matrix, from one pass.

        `function(xp, *blocks)` returns a block of the new x, then the block's term of each sum. Inputs
        arrive as in `map_rows`; a 2-D array is a small matrix, and arrives whole. The sums are float64.
        """

    def gather(self, x: Tall, rows: np.ndarray | None = None) -> np.ndarray:
        """Copy some rows, or all, out."""

    def write(self, x: Tall, destination: np.ndarray, rows: np.ndarray, first_column: int = 0) -> None:
        """Copy x into the given rows of `destination`, which are ascending."""


def open_backend() -> Backend:
    """Return a backend for one job. Its memory goes when it and its matrices do."""
    from nodefold.engines.linalg.backends.memory import CpuBackend

    return CpuBackend()
