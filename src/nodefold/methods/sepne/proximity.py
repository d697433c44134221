"""The matrix M that is factorised, seen through the few parts of it that a block needs. 0 is the landmarks."""

from typing import Any, Protocol

import numpy as np

from nodefold.engines.linalg import Operator, open_backend
from nodefold.engines.linalg.eigen import eigenpairs
from nodefold.engines.linalg.sparse import Csr, pick_columns, reciprocal, row_sums, without_empty_columns
from nodefold.runtime import blocks, parallel_map
from nodefold.runtime.random import stream

_AROPE_ORDERS = 5
_AROPE_PRODUCTS = 40
_SLAB_ENTRIES = 2**22
_DENSE_FROM = 0.03  # The share of non-zeros from which a dense product is quicker.


class Proximity(Protocol):
    """Results are SciPy or NumPy matrices. `rows` are ascending."""

    def within(self, rows: np.ndarray) -> Any:
        """Return M[rows, rows]."""

    def to_landmarks(self, rows: np.ndarray) -> Any:
        """Return M[rows, 0]."""

    def landmark_gram(self) -> np.ndarray:
        """Return M[:, 0]' M[:, 0]."""

    def through_all(self, rows: np.ndarray, transposed: Any, x: np.ndarray) -> np.ndarray:
        """Return M[rows, :] M[0, :]' x, given the proximity of M'."""

    def through_rest(self, rows: np.ndarray, transposed: Any) -> Csr | None:
        """Return M[rows, r] M[0, r]' if it is sparse, where r is all nodes but `rows` and the landmarks."""


class Polynomial:
    """M = c₀I + c₁B + c₂B². B² is applied a factor at a time, and only on the nodes in reach."""

    def __init__(
        self, base: Csr, transposed: Csr, terms: tuple[float, float, float], landmarks: np.ndarray
    ) -> None:
        from scipy.sparse import csr_array

        self._base = base
        self._transposed = transposed
        self._terms = terms
        self._is_landmark = np.zeros(base.shape[0], bool)
        self._is_landmark[landmarks] = True
        self._step = transposed[landmarks].T.tocsr().astype(np.float64)  # B[:, 0]
        stay = (
            np.full(len(landmarks), float(terms[0])),
            (landmarks.astype(np.int32), np.arange(len(landmarks), dtype=np.int32)),
        )
        self._near = terms[1] * self._step + csr_array(stay, shape=self._step.shape)

    def within(self, rows: np.ndarray) -> Csr:
        from scipy.sparse import eye_array

        out = self._base[rows].astype(np.float64)
        part = self._terms[0] * eye_array(len(rows), format="csr") + self._terms[1] * pick_columns(out, rows)
        return part + self._terms[2] * (out @ self._transposed[rows].T) if self._terms[2] else part

    def to_landmarks(self, rows: np.ndarray) -> Csr:
        near = self._near[rows]
        return near + self._terms[2] * (self._base[rows] @ self._step) if self._terms[2] else near

    def landmark_gram(self) -> np.ndarray:
        n, k = self._step.shape
        entries = n * k if self._terms[2] else self._near.nnz
        total = np.zeros((k, k))
        slabs = blocks(n, max(1, n * _SLAB_ENTRIES // max(entries, _SLAB_ENTRIES)))
        for some in blocks(len(slabs), 8):  # Bounds the partial sums held at once.
            total += sum(
                parallel_map(lambda s: gram_of(self.to_landmarks(np.arange(s.start, s.stop))), slabs[some])
            )
        return total

    def through_all(self, rows: np.ndarray, transposed: "Polynomial", x: np.ndarray) -> np.ndarray:
        first, ring = without_empty_columns(self._base[rows])
        second, outer = without_empty_columns(self._base[ring])
        inner = self._terms[1] * transposed._from_landmarks(ring, x)
        inner += self._terms[2] * (second @ transposed._from_landmarks(outer, x))
        return self._terms[0] * transposed._from_landmarks(rows, x) + first @ inner

    def through_rest(self, rows: np.ndarray, transposed: "Polynomial") -> Csr | None:
        if self._terms[2]:
            return None
        edges = self._base[rows]
        edges.data[self._is_landmark[edges.indices] | np.isin(edges.indices, rows)] = 0
        edges.eliminate_zeros()
        return self._terms[1] * (edges @ transposed._near)

    def _from_landmarks(self, rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Return M[rows, 0] x."""
        step, ring = without_empty_columns(self._base[rows])
        return self._near[rows] @ x + self._terms[2] * (step @ (self._step[ring] @ x))


class LowRank:
    """M = left · right'."""

    def __init__(self, left: np.ndarray, right: np.ndarray, landmarks: np.ndarray) -> None:
        self._left, self._right = left, right
        self._of_landmarks = right[landmarks].T.astype(np.float64)
        self._left_gram = sum(gram_of(left[rows].astype(np.float64)) for rows in blocks(len(left), 2**14))

    def within(self, rows: np.ndarray) -> np.ndarray:
        return self._left[rows].astype(np.float64) @ self._right[rows].T

    def to_landmarks(self, rows: np.ndarray) -> np.ndarray:
        return self._left[rows] @ self._of_landmarks

    def landmark_gram(self) -> np.ndarray:
        return self._of_landmarks.T @ self._left_gram @ self._of_landmarks

    def through_all(self, rows: np.ndarray, transposed: "LowRank", x: np.ndarray) -> np.ndarray:
        return self._left[rows] @ (transposed._left_gram @ (transposed._of_landmarks @ x))

    def through_rest(self, rows: np.ndarray, transposed: "LowRank") -> None:
        return None


def by_eigenpairs(
    adjacency: Csr, components: np.ndarray, dimensions: int, seed: int, landmarks: np.ndarray
) -> tuple[Proximity, Proximity]:
    """Return M = P + … + P⁵ and M', as AROPE would: a polynomial in P has the eigenvectors of P."""
    roots = np.sqrt(row_sums(adjacency))
    ops = open_backend()
    inverse = reciprocal(roots) * np.isin(components, components[landmarks])
    step = ops.prepare(Operator(adjacency, inverse, inverse))
    values, vectors = eigenpairs(ops, step, 2 * dimensions, stream(seed), _AROPE_PRODUCTS)
    weights = sum(values**order for order in range(1, _AROPE_ORDERS + 1))
    basis = ops.gather(vectors)
    left = basis * inverse.astype(np.float32)[:, None] * np.float32(weights)
    basis *= roots.astype(np.float32)[:, None]
    return LowRank(left, basis, landmarks), LowRank(basis, left, landmarks)


def is_dense(matrix: Csr) -> bool:
    """Tell whether a sparse matrix is quicker to multiply as an array."""
    return matrix.nnz > _DENSE_FROM * np.prod(matrix.shape)


def gram_of(matrix: Any) -> np.ndarray:
    """Return matrix' · matrix."""
    if not isinstance(matrix, np.ndarray) and is_dense(matrix):
        matrix = matrix.toarray()
    gram = matrix.T @ matrix
    return gram if isinstance(gram, np.ndarray) else gram.toarray()
