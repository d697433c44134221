"""What a factorisation may ask of the place where its n×d matrices are kept."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from nodefold.engines.linalg.operator import Operator


class Tall(Protocol):
    """An n×d float32 matrix that only its backend can read. It never changes once made.

    It has at least one row, and any number of columns.
    """

    @property
    def shape(self) -> tuple[int, ...]: ...


class Prepared(Protocol):
    """A sparse matrix in the form that a backend multiplies by."""

    @property
    def shape(self) -> tuple[int, int]: ...


class RemoteVectors(Protocol):
    """Output that stays on a cluster's workers. It is indexed like an array, by ascending rows."""

    shape: tuple[int, int]
    nonzero: np.ndarray  # Whether each row has a value other than zero.

    def __getitem__(self, rows: np.ndarray) -> np.ndarray: ...

    def __setitem__(self, where: np.ndarray | tuple[np.ndarray, slice], values: np.ndarray) -> None: ...

    def place(self, x: Tall, rows: np.ndarray, columns: slice) -> None:
        """Put in a matrix that is on the same cluster, without copying it."""


Destination = np.ndarray | RemoteVectors

# It takes the array namespace `xp` (NumPy or PyTorch), and then a block of rows of each input.
BlockFunction = Callable[..., Any]

T = TypeVar("T", bound=Tall)
P = TypeVar("P", bound=Prepared)


class Backend(Protocol[T, P]):
    """Products and filters treat columns independently. All other operations treat rows independently.

    Each implementation names its own types of tall and prepared matrix. Code that takes any backend leaves
    them out. Call a backend from one thread, since a checkpoint relies on the order of the calls.
    """

    def prepare(self, operator: Operator) -> P:
        """Make an operator ready for products."""

    def tall(self, array: np.ndarray) -> T:
        """Copy a 2-D array in."""

    def random(self, rows: int | np.ndarray, columns: int, seed: int) -> T:
        """Draw values of mean 0 and variance 1, each a function of the seed, its row and its column.

        `rows` is a count, or the key to use for each row.
        """

    def product(self, operator: P, x: T) -> T:
        """Return operator · x. The operator may be rectangular."""

    def filter(self, operator: P, series: Sequence[float], x: T) -> T:
        """Return Σ series[j] T_j(operator) x, for a square operator and the Chebyshev polynomials T_j."""

    def gram(self, x: T, y: T | None = None, *, precise: bool = False) -> np.ndarray:
        """Return x'y (or x'x) in float64. Blocks of rows are multiplied in float32 unless `precise`."""

    def times(self, x: T, small: np.ndarray) -> T:
        """Return x · small."""

    def map_rows(self, function: BlockFunction, *inputs: T | np.ndarray) -> T:
        """Stack the results of `function(xp, *blocks)` on each block of rows.

        A 1-D array holds one number per row, and arrives as a column. A 2-D array is a small matrix, and
        arrives whole; it cannot be the first input. A cluster pickles the function, with all that it refers to.
        """

    def update_rows(
        self, function: BlockFunction, x: T, *inputs: T | np.ndarray
    ) -> tuple[T, list[np.ndarray]]:
        """Return a new x and sums over its rows, such as its Gram matrix, from one pass.

        `function(xp, *blocks)` returns a block of the new x, then the block's term of each sum. Inputs
        arrive as in `map_rows`. The sums are float64.
        """

    def gather(self, x: T, rows: np.ndarray | None = None) -> np.ndarray:
        """Copy some rows out, in the order given, or all of them."""

    def write(self, x: T, destination: Destination, rows: np.ndarray, first_column: int = 0) -> None:
        """Copy x into the given rows of `destination`, which are ascending."""


class SavingBackend(Backend[T, P], Protocol[T, P]):
    """A backend whose matrices can go into a checkpoint."""

    def saving_cost(self, shape: tuple[int, ...]) -> int:
        """Return the bytes that `save` would write for a matrix of this shape."""

    def save(self, x: T, path: Path) -> None:
        """Write x to a new file."""

    def restore(self, path: Path, shape: tuple[int, ...]) -> T:
        """Return the matrix that `save` wrote."""
