"""Generated user-item graphs, and recall of their hidden edges."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Tastes:
    """Each item has one genre and a Zipf popularity. A user picks by popularity within a few liked genres."""

    users: int
    items: int
    genres: int
    picks: int  # The median for a user.
    skew: float
    loyalty: float  # The share of picks that follow taste.
    seed: int = 0

    def __str__(self) -> str:
        return f"{self.users:,} × {self.items:,}, {self.genres} genres, {self.picks} picks, skew {self.skew}"

    def split(self) -> tuple[sparse.csr_array, np.ndarray]:
        """Return the known edges, and a mask of the fifth that is hidden."""
        rng = np.random.default_rng(self.seed)
        popularity, genre = (
            rng.permutation(np.arange(1.0, self.items + 1) ** -self.skew),
            rng.integers(self.genres, size=self.items),
        )
        liked = rng.dirichlet(np.full(self.genres, 1.5 / self.genres), self.users)[:, genre] * popularity
        chance = (
            self.loyalty * liked / liked.sum(1, keepdims=True)
            + (1 - self.loyalty) * popularity / popularity.sum()
        )
        ranks = np.argsort(np.argsort(rng.exponential(size=chance.shape) / chance, axis=1), axis=1)
        picked = ranks < 3 + rng.lognormal(np.log(self.picks - 3), 0.6, (self.users, 1))
        hidden = picked & (rng.random(picked.shape) < 0.2)
        return sparse.csr_array((picked & ~hidden).astype(np.float64)), hidden


def recall(scores: np.ndarray, known: sparse.csr_array, hidden: np.ndarray, k: int = 10) -> float:
    """Return the mean share of a user's hidden items that are among the k best not yet known, in percent."""
    best = np.argpartition(np.where(known.toarray() > 0, np.inf, -scores), k, axis=1)[:, :k]
    tested = hidden.any(axis=1)
    return 100 * np.mean(np.take_along_axis(hidden, best, axis=1).sum(1)[tested] / hidden.sum(1)[tested])


GRAPHS = [
    Tastes(3000, 1500, 20, 20, 0.8, 0.8),
    Tastes(3000, 1000, 10, 40, 1.0, 0.7),
    Tastes(4000, 3000, 50, 10, 0.6, 0.9),
    Tastes(2000, 2000, 30, 25, 1.1, 0.9),
]
