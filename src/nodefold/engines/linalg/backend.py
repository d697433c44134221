"""What a factorisation may ask of the place where its n×d matrices are kept."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from nodefold.engines.linalg.operator import Operator


class Tall(Protocol):
    """An n×d matrix that only its backend can read. It never changes once made.

    It has at least one row, and any number of columns. Its values are stored as float32 or, with an `itemsize`
    of 2, as bfloat16. Arithmetic is in float32 either way, so only storing a result rounds it to 8 bits.
    """

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def itemsize(self) -> int: ...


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
Interval = tuple[float, float]
WHOLE = (-1.0, 1.0)

# It takes the array namespace `xp` (NumPy or PyTorch), and then a block of rows of each input.
BlockFunction = Callable[..., Any]


class Deferred(NamedTuple):
    """The arguments of a `map_rows` that has not run, and its result's width. Writing it needs no further matrix."""

    function: BlockFunction
    inputs: tuple[Any, ...]
    columns: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.inputs[0].shape[0], self.columns

    @classmethod
    def of(cls, x: "Tall | Deferred") -> "Deferred":
        """Return a matrix that may have been made already in the form of one that has not."""
        return x if isinstance(x, Deferred) else cls(lambda xp, block: block, (x,), x.shape[1])

    def made(self, ops: "Backend", itemsize: int = 4) -> Tall:
        """Run it."""
        return ops.map_rows(self.function, *self.inputs, itemsize=itemsize)


T = TypeVar("T", bound=Tall)
P = TypeVar("P", bound=Prepared)


class Backend(Protocol[T, P]):
    """Products and filters treat columns independently. All other operations treat rows independently.

    Each implementation names its own types of tall and prepared matrix. Code that takes any backend leaves
    them out. Call a backend from one thread, since a checkpoint relies on the order of the calls.

    An `itemsize` of 2 allows 16-bit storage, which a backend may decline. An operation without that argument
    stores its result as its first tall input is stored.
    """

    def prepare(self, operator: Operator) -> P:
        """Make an operator ready for products."""

    def tall(self, array: np.ndarray, *, itemsize: int = 4) -> T:
        """Copy a 2-D array in."""

    def random(self, rows: int | np.ndarray, columns: int, seed: int, *, itemsize: int = 4) -> T:
        """Draw values of mean 0 and variance 1, each a function of the seed, its row and its column.

        `rows` is a count, or the key to use for each row.
        """

    def product(self, operator: P, x: T) -> T:
        """Return operator · x. The operator may be rectangular."""

    def filter(self, operator: P, series: Sequence[float], x: T, interval: Interval = WHOLE) -> T:
        """Return Σ series[j] T_j(operator) x, for a square operator and the Chebyshev polynomials T_j.

        The polynomials are those of `interval`, on which they stay between −1 and 1.
        """

    def gram(self, x: T, y: T | None = None, *, precise: bool = False, symmetric: bool = False) -> np.ndarray:
        """Return x'y (or x'x) in float64. Blocks of rows are multiplied in float32 unless `precise`.

        If x'y is known to be `symmetric`, half of it may be mirrored instead of computed.
        """

    def times(self, x: T, small: np.ndarray) -> T:
        """Return x · small. It may be quicker for an upper triangular `small`."""

    def map_rows(self, function: BlockFunction, *inputs: T | np.ndarray, itemsize: int = 4) -> T:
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

    def write(
        self, x: T | Deferred, destination: Destination, rows: np.ndarray, first_column: int = 0
    ) -> None:
        """Copy x into the given rows of `destination`, which are distinct. It is quickest if they ascend."""


class SavingBackend(Backend[T, P], Protocol[T, P]):
    """A backend whose matrices can go into a checkpoint."""

    def saving_cost(self, shape: tuple[int, ...], itemsize: int = 4) -> int:
        """Return the bytes that `save` would write for a matrix of this shape."""

    def save(self, x: T, path: Path) -> None:
        """Write x to a new file."""

    def restore(self, path: Path, shape: tuple[int, ...], itemsize: int = 4) -> T:
        """Return the matrix that `save` wrote."""
