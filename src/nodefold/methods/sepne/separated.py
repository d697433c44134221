"""M ≈ WC' by blocks that share nothing but the landmarks (Li, Zhang and Song, AAAI 2019).

With M₀₀ ≈ H = ΦΨ', block i has W = A'Φ and C = B'Ψ, where A and B minimise

    ‖M_ii − A'HB‖² + ‖M_0i − HB‖² + ‖M_i0 − A'H‖² + λ(‖M_ir − A'M_0r‖² + ‖M_ri − M_r0 B‖²) + η(‖A‖² + ‖B‖²)

and r is all other nodes. H has rank d, so by Woodbury's identity one k×k solve for each side reduces the
alternating updates of A and B to d×d updates of W and C.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nodefold.errors import InputError
from nodefold.methods.sepne.proximity import Polynomial, Proximity, gram_of
from nodefold.methods.sepne.system import System
from nodefold.runtime import parallel_map, threads
from nodefold.runtime.parameters import checked

if TYPE_CHECKING:
    from scipy.sparse import sparray, spmatrix

_NOISE = 1e-12  # A smaller squared ratio of singular values is rounding.
_MOST_DEFERRED = 1e3  # A stronger damping is applied at once, since a Gram matrix would square its rounding.


class Landmarks:
    """The first stage: Φ = U√Σ and Ψ = V√Σ of M₀₀, a row for each of `nodes`, which are ascending."""

    def __init__(self, nodes: np.ndarray, m: Proximity, transposed: Proximity, rank: int) -> None:
        self.nodes = nodes
        self._sides = (m, transposed)
        self._systems: list[System] = []
        self._corner = m.to_landmarks(nodes)
        # All eigenpairs are found: LAPACK's solver for only some fails when many eigenvalues are equal.
        squares, right = np.linalg.eigh(gram_of(self._corner))
        kept = np.flatnonzero(squares > _NOISE * squares[-1])[::-1][:rank]
        self._values = np.sqrt(squares[kept])
        right = right[:, kept]
        self.phi, self.psi = self._corner @ right / np.sqrt(self._values), right * np.sqrt(self._values)

    def nystrom(self, rows: np.ndarray, side: int = 0) -> np.ndarray:
        """Return the W that the landmark loss alone gives, or for side 1 the C."""
        return self._sides[side].to_landmarks(rows) @ ((self.phi if side else self.psi) / self._values)

    def count_near(self, rows: np.ndarray) -> np.ndarray:
        """Return how many landmarks each row has a proximity to."""
        return (self._sides[0].to_landmarks(rows) != 0).sum(axis=1)

    def prepare(self, weight: float, ridge: float) -> None:
        """Form, once, what all blocks share of each side's system, for λ = `weight` and η = `ridge`."""

        def system(side: int) -> System:
            own, corner = (self.psi, self._corner) if side else (self.phi, self._corner.T)
            outside = self._sides[1 - side].landmark_gram() - gram_of(corner)
            return System((own * self._values) @ own.T + weight * outside, own, weight, ridge)

        self._systems = self._systems or parallel_map(system, (0, 1))
        self._weight = weight

    def solve(self, rows: np.ndarray, sweeps: int, sides: int = 2) -> list[np.ndarray]:
        """Return W and C of a block of ascending non-landmarks, or with one side only W, after `prepare`."""
        within = self._sides[0].within(rows)
        local = (within, within.T if isinstance(within, np.ndarray) else within.T.tocsr())
        near = [side.to_landmarks(rows) for side in self._sides]
        reduced = parallel_map(lambda side: self._reduce(side, rows, local[side], near), (0, 1))
        identity = np.eye(self.phi.shape[1])
        # A factor is kept as a tall matrix and a d×d one that multiplies it, which saves a tall product a step.
        factors = [(reduced[0][0], identity)] * 2  # The first update of W, from C = 0.
        undamping = 1.0
        for step in range(1, 2 * sweeps + sides - 2):
            side = step % 2
            constant, inverse = reduced[side]
            other, small = factors[1 - side]
            if undamping > _MOST_DEFERRED:
                other, small = other @ small, identity
            turn = small @ inverse
            tall = local[side] @ (other @ turn)
            tall += constant
            damped = identity + small.T @ (other.T @ other) @ turn
            factors[side], undamping = (tall, np.linalg.inv(damped)), float(np.linalg.norm(damped, 1))
        return [tall @ small for tall, small in factors[:sides]]

    def _reduce(
        self, side: int, rows: np.ndarray, local: Any, near: list[Any]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return R'G⁻¹Φ and Φ'G⁻¹Φ for A, or their mirror images for B."""
        own, other = (self.psi, self.phi) if side else (self.phi, self.psi)
        corner = self._corner.T if side else self._corner
        m, transposed = self._sides[side], self._sides[1 - side]
        outward = near[side]
        inward = near[1 - side]
        e = self._systems[side].solve(inward)
        inverse = own.T @ e
        if (sparse := m.through_rest(rows, transposed)) is not None:
            rest = sparse @ e
        else:  # The sum over r is that over all nodes, less the landmarks' part and the block's.
            rest = m.through_all(rows, transposed, e) - outward @ (corner.T @ e) - local @ (inward @ e)
        rest *= self._weight
        rest += outward @ (other @ inverse)
        return rest, inverse


def separated_factorisation(
    matrix: "sparray | spmatrix | np.ndarray",
    landmarks: Sequence[int],
    blocks: Sequence[Sequence[int]],
    rank: int,
    *,
    global_weight: float = 0.4,
    regularisation: float = 0.1,
    iterations: int = 10,
    workers: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return W and C with `matrix` ≈ WC', for any SciPy sparse matrix.

    Parameters
    ----------
    matrix : SciPy sparse matrix or array
        The matrix, which may be rectangular.
    landmarks : sequence of int
        The landmarks. Each number stands for a row and for the column that goes with it.
    blocks : sequence of sequences of int
        The other numbers, in the sets that are solved for on their own. A number is listed at most once.
    rank : int
        The number of columns of W and C. Those past the rank of the landmarks' own submatrix are zero.
    global_weight : float, default 0.4
        The weight of the entries outside a block (λ in the paper).
    regularisation : float, default 0.1
        The strength of the L2 penalty in each block's solve (η in the paper).
    iterations : int, default 10
        The number of alternating sweeps in each block.
    workers : int, optional
        The number of threads. Default: all usable cores.

    Returns
    -------
    w, c : numpy.ndarray
        A row for each row, and for each column, of the matrix. One that was not listed is zero.

    Examples
    --------
    >>> from scipy.sparse import csr_array
    >>> w, c = separated_factorisation(csr_array(np.ones((6, 6))), [0], [[1, 2], [3, 4, 5]], rank=1)
    >>> bool(np.allclose(w @ c.T, 1, atol=0.1))
    True
    """
    from scipy.sparse import csr_array

    square = csr_array(matrix, dtype=np.float64, copy=True)
    height, width = square.shape
    size = max(height, width)
    square.resize((size, size))
    nodes, *parts = (np.sort(np.asarray(part, np.int64)) for part in (landmarks, *blocks))
    listed = np.concatenate([nodes, *parts])
    if not len(nodes) or listed.min() < 0 or listed.max() >= size or len(np.unique(listed)) < len(listed):
        raise InputError(
            f"Give at least one landmark, and list each number from 0 to {size - 1} at most once."
        )
    if not np.isfinite(square.data).all():
        raise InputError("The matrix has a value that is not finite.", option="matrix")
    rank = checked("rank", rank, int, low=1)
    iterations = checked("iterations", iterations, int, low=1)
    global_weight = checked("global_weight", global_weight, float, low=0)
    regularisation = checked("regularisation", regularisation, float, above=0)
    both = (square, square.T.tocsr())
    parts = [part for part in parts if len(part)]
    w, c = np.zeros((size, rank)), np.zeros((size, rank))
    with threads(checked("workers", workers, int | None, low=0)):
        first = Landmarks(
            nodes, Polynomial(*both, (0, 1, 0), nodes), Polynomial(*both[::-1], (0, 1, 0), nodes), rank
        )
        first.prepare(global_weight, regularisation)
        solved = parallel_map(lambda rows: first.solve(rows, iterations), parts)
    for rows, (left, right) in zip([nodes, *parts], [(first.phi, first.psi), *solved], strict=True):
        w[rows, : left.shape[1]], c[rows, : right.shape[1]] = left, right
    return w[:height], c[:width]
