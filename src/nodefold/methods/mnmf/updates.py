"""The multiplicative updates of M-NMF. S and the null model B₁ are applied, never formed."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from nodefold.engines.linalg import Backend, Operator, Tall
from nodefold.engines.linalg.sparse import Csr, row_sums, with_values
from nodefold.methods.mnmf.steps import FLOOR, TINY, Step, plain_step


@dataclass(frozen=True)
class Weights:
    """The objective's α, β, η and λ."""

    alpha: float
    beta: float
    eta: float
    orthogonality: float


class Factors:
    """M, U, C and H, with the sums over their rows that the next update needs."""

    def __init__(
        self, ops: Backend, adjacency: Csr, weights: Weights, m: Tall, u: Tall, c: np.ndarray, h: Tall
    ) -> None:
        self.m, self.u, self.c, self.h = m, u, c, h
        self._ops = ops
        self._weights = weights
        self._g = null_model_factor(adjacency)
        scale = np.sqrt(weights.eta / row_sums(with_values(adjacency, adjacency.data**2)))
        self._a = ops.prepare(Operator(adjacency))
        self._n = ops.prepare(Operator(adjacency, rows=scale))  # ηS₂ = NN'
        self._n_transposed = ops.prepare(Operator(adjacency, columns=scale))
        self._utu = ops.gram(u)
        self._hth = ops.gram(h)
        self._gth = ops.gram(ops.tall(self._g[:, None]), h)

    def sweep(self, step: Step = plain_step) -> tuple[float, float]:
        """Update M, U, C and H in turn, the first three by `step`.

        Returns the objective just before H's update in two parts: ‖S − MU'‖² − ‖S‖², and the rest.
        """
        ops = self._ops
        alpha = self._weights.alpha
        self.m, (mtm,) = ops.update_rows(
            partial(_update_m, step), self.m, *self._similarity(self.u), self._utu
        )
        smalls = (alpha * self.c, mtm + alpha * self.c.T @ self.c)
        self.u, (self._utu, htu, overlap) = ops.update_rows(
            partial(_update_u, step), self.u, *self._similarity(self.m), self.h, *smalls
        )
        self.c = step(np, self.c, htu, self._utu)
        misfit = np.trace(self._hth) - 2 * np.vdot(htu, self.c) + np.vdot(self.c @ self._utu, self.c)
        skew = np.sum((self._hth - np.eye(len(self._hth))) ** 2)
        expected = np.sum(self._gth**2)
        inside = self._update_memberships()
        rest = alpha * misfit - self._weights.beta * (inside - expected) + self._weights.orthogonality * skew
        return float(np.vdot(mtm, self._utu) - 2 * overlap), float(rest)

    def _similarity(self, x: Tall) -> tuple[Tall, Tall]:
        """Return the two terms of Sx, which an update adds in its own pass."""
        second_order = self._ops.product(self._n, self._ops.product(self._n_transposed, x))
        return self._ops.product(self._a, x), second_order

    def _update_memberships(self) -> float:
        """Update H, and return tr(H'AH) of the old one."""
        inputs = (self._ops.product(self._a, self.h), self.u, self._g, self._gth, self._hth, self.c.T)
        self.h, (self._hth, self._gth, inside) = self._ops.update_rows(
            partial(_update_h, self._weights), self.h, *inputs
        )
        return float(inside)


def null_model_factor(adjacency: Csr) -> np.ndarray:
    """Return g, where gg' is the weight that the degrees alone would give each pair."""
    degrees = row_sums(adjacency)
    return degrees / np.sqrt(degrees.sum())


def _update_m(step: Step, xp: Any, m: Any, first_order: Any, second_order: Any, utu: Any) -> tuple[Any, ...]:
    m = step(xp, m, first_order + second_order, utu)
    return m, m.T @ m


def _update_u(
    step: Step, xp: Any, u: Any, first_order: Any, second_order: Any, h: Any, alpha_c: Any, normal: Any
) -> tuple[Any, ...]:
    sm = first_order + second_order
    u = step(xp, u, sm + h @ alpha_c, normal)
    return u, u.T @ u, h.T @ u, xp.sum(xp.linalg.vecdot(sm, u))


def _update_h(
    weights: Weights, xp: Any, h: Any, ah: Any, u: Any, g: Any, gth: Any, hth: Any, c_transposed: Any
) -> tuple[Any, ...]:
    """The paper's root, rationalised so that nothing cancels, and divided through so that nothing overflows."""
    unit = weights.beta + 2 * weights.orthogonality
    alpha, beta, orthogonality = (w / unit for w in (weights.alpha, weights.beta, weights.orthogonality))
    null = g * (beta * gth)
    pull = beta * ah + u @ (alpha * c_transposed) + (2 * orthogonality - alpha) * h
    push = null + xp.sqrt(null * null + (h @ (8 * orthogonality * hth)) * pull)
    new = xp.clip(h * xp.sqrt(2 * pull / (push + TINY)), FLOOR, None)
    return new, new.T @ new, g.T @ new, xp.sum(xp.linalg.vecdot(ah, h))
