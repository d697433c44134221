"""A node's vector from its neighbours' vectors.

Their mean alone will not do. It leans towards hubs and varies less than real vectors, the less the more
neighbours it has, so that a classifier trained on real ones misjudges it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nodefold.engines.linalg.rows import unit_block
from nodefold.engines.linalg.sparse import Csr, row_normalised, row_sums, scaled, without_empty_columns

_EXAMPLES, _EXAMPLE_EDGES = 2**11, 2**19
_EXAMPLES_PER_DIMENSION = 6  # Twice the unknowns of a column of the map.
_RIDGE = 0.01
_FLOOR = 1e-3  # Of the mean variance. Directions that hold less are left as they are.
_ROUNDING = 1e-5  # A shorter difference between directions points nowhere.
_UNSEEN_EDGES = 4  # Added to each degree, since a low count from a few edges says little.
_HUB_EDGES = 60  # With this many, the mean of a node's neighbours says half as much as its own vector.
_FEW_NODES = 8  # The old nodes weigh as much as this many new ones, in finding what is usual.
_COHORT_BY_MEETINGS = (0.5, 0.8, 1.25, 2), (0.5, 0, 0, 1)  # Meetings over those expected, and the verdict.
_COHORT_PLAIN = 0.8  # The share of the plain mean in a cohort's vectors.
_MOST_COMMON = 0.4  # Of a stray's squared length, so that strays stay apart.


@dataclass(frozen=True)
class Cloud:
    """The mean and covariance of some directions."""

    centre: np.ndarray
    covariance: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, weights: np.ndarray | None = None) -> "Cloud":
        weights = np.ones(len(rows)) if weights is None else weights
        shares = (weights / weights.sum()).astype(np.float32)
        centre = shares @ rows
        centred = rows - centre
        centred *= np.sqrt(shares)[:, None]
        return cls(centre, (centred.T @ centred).astype(np.float64))

    def towards(self, other: "Cloud", share: float) -> "Cloud":
        return Cloud(
            self.centre + share * (other.centre - self.centre),
            self.covariance + share * (other.covariance - self.covariance),
        )

    def at(self, offsets: np.ndarray) -> np.ndarray:
        """Return the points that lie in these directions from the centre, as far out as is usual."""
        return self.centre + unit_block(np, offsets) * max(0.0, float(np.trace(self.covariance))) ** 0.5


class Neighbourhoods:
    """Some nodes' edges to the nodes that have vectors, with only those vectors at hand."""

    def __init__(self, edges: Csr, vectors: np.ndarray, rows: np.ndarray, degrees: np.ndarray) -> None:
        """`rows` has the row of `vectors`, and `degrees` the degree, of each column of `edges`."""
        self.edges, used = without_empty_columns(edges)
        self.counts = np.diff(edges.indptr)[:, None]
        self.degrees = degrees[used] + _UNSEEN_EDGES * edges.data.mean(dtype=np.float64)
        self.units, self.log_lengths = polar(vectors[rows[used]])

    def shares(self, discount: float) -> Csr:
        """Return rows that sum to 1, in which a neighbour counts as its weight over degree^discount."""
        return row_normalised(scaled(self.edges, columns=self.degrees**-discount))

    @cached_property
    def means(self) -> np.ndarray:
        return self.shares(0.5) @ self.units

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many equal neighbours each mean is worth."""
        return 1 / row_sums(self.shares(0.5).power(2))

    @cached_property
    def usual_log_lengths(self) -> np.ndarray:
        return self.shares(1) @ self.log_lengths

    def centred(self, means: np.ndarray) -> np.ndarray:
        return means - (self.sizes / self.sizes.sum()).astype(np.float32) @ means

    def two_steps_away(self) -> tuple[np.ndarray, np.ndarray]:
        """Return centred means over the nodes that share each one's neighbours, and how far to trust them.

        A hub's own vector says little of the nodes that link to it. Their other neighbours say more.
        """
        back, plain = self.edges.T.tocsr(), self.shares(0)
        seen = np.diff(back.indptr)[:, None].astype(np.float32)
        followers = scaled(row_normalised(back), rows=(seen / (seen + 2))[:, 0]) @ self.centred(self.means)
        return self.centred(plain @ followers), plain @ (seen / (seen + _HUB_EDGES))


def polar(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the directions of non-zero rows, and a column of the logarithms of their lengths."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))[:, None]
    return np.divide(vectors, lengths, out=np.empty_like(vectors)), np.log(lengths).astype(np.float32)


def choose_examples(nodes: np.ndarray, edge_counts: np.ndarray, dimensions: int) -> np.ndarray:
    """Return an even sample of the nodes to learn from, or none if there are too few."""
    fewest = _EXAMPLES_PER_DIMENSION * dimensions
    if len(nodes) < fewest:
        return nodes[:0]
    affordable = min(_EXAMPLES, int(_EXAMPLE_EDGES / edge_counts[nodes].mean()))
    return nodes[:: max(1, len(nodes) // max(affordable, 2 * fewest))]


def cohort_share(edges: Csr, is_new: np.ndarray, new_share: float) -> float:
    """Tell, from 0 to 1, how likely new nodes are to be of one kind, such as a year's students, from their `edges`.

    They pass for a fair sample only if they meet one another about as often as chance would have it.
    If they meet far less, as users who link only to items do, that says nothing either way.
    """
    expected, found = new_share * edges.nnz + 1, np.count_nonzero(is_new[edges.indices]) + 1
    surprise = np.interp(found / expected, *_COHORT_BY_MEETINGS)
    return min(1.0, float(surprise) + expected**-0.5)


def plain_mean(nodes: Neighbourhoods) -> np.ndarray:
    """Take means that discount hubs, at the neighbours' length, so that they do not shrink along a chain."""
    return unit_block(np, nodes.means) * np.exp(nodes.usual_log_lengths)


def by_mean(nodes: Neighbourhoods, old: Cloud, cohort: float) -> np.ndarray:
    """Take means that discount hubs, and spread them until they vary as the neighbours themselves do."""
    return _spread_means(nodes, old, cohort) * np.exp(nodes.usual_log_lengths)


def by_example(nodes: Neighbourhoods, old: Cloud, answers: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Place the nodes after the first few, whose vectors are `answers`, by learning how `by_mean` errs on those.

    `trust` is the share of that correction which each gets.
    """
    (units, log_lengths), count = polar(answers), len(answers)
    guesses, cloud = _spread_means(nodes, old), Cloud.of(units)
    means = [guesses, *(nodes.shares(discount) @ nodes.units for discount in (0, 1))]
    features = np.hstack([unit_block(np, nodes.centred(each)) for each in means])
    corrected = guesses[count:] + _ridge(features, units - guesses[:count], _RIDGE)
    directions = _between(guesses[count:], cloud.at(corrected - cloud.centre), trust)
    features = np.hstack([nodes.usual_log_lengths, np.log(nodes.counts), 1 / nodes.counts])
    learned = _ridge(features, log_lengths, _FLOOR).clip(log_lengths.min(), log_lengths.max())
    return unit_block(np, directions) * np.exp(_between(nodes.usual_log_lengths[count:], learned, trust))


def apart(own: np.ndarray, old: Cloud) -> np.ndarray:
    """Turn unit rows of a few columns into directions that claim nothing: usual, but for those few axes.

    The axes are those on which the old nodes vary least, and so the ones that a classifier ignores.
    """
    common = min(float(old.centre @ old.centre), _MOST_COMMON)
    axes = np.linalg.eigh(old.covariance)[1][:, : own.shape[1]].astype(np.float32)
    return unit_block(np, common**0.5 * unit_block(np, old.centre[None]) + (1 - common) ** 0.5 * own @ axes.T)


def _spread_means(nodes: Neighbourhoods, old: Cloud, cohort: float = 0) -> np.ndarray:
    sizes = nodes.sizes
    # A few nodes cannot show what is usual among them.
    doubt = _FEW_NODES / (_FEW_NODES + float(sizes.sum() ** 2 / (sizes @ sizes)))
    wanted = Cloud.of(nodes.units, nodes.shares(1).sum(axis=0)).towards(old, doubt)
    near = nodes.means - Cloud.of(nodes.means, sizes).towards(old, doubt).centre
    far, trust = nodes.two_steps_away()
    spread = wanted.at(_stretched(near, sizes, wanted) + trust * _stretched(far, sizes, wanted))
    # A cohort's favourites look like hubs, and its means are alike because its nodes are.
    spread = _between(spread, unit_block(np, nodes.means), _COHORT_PLAIN * cohort)
    # A single neighbour's vector is as sharp as a real one already.
    return unit_block(np, _between(spread, nodes.means, (1 / sizes[:, None]).astype(np.float32)))


def _stretched(offsets: np.ndarray, sizes: np.ndarray, wanted: Cloud) -> np.ndarray:
    """Return the offsets' directions once they have the wanted shape. Means of many show theirs best."""
    have, want = Cloud.of(offsets, sizes).covariance, wanted.covariance
    have *= np.trace(want) / (np.trace(have) + _ROUNDING**2)
    have = _between(want, have, len(offsets) / sum(offsets.shape))
    return unit_block(np, offsets @ _transport(have, want), _ROUNDING)


def _between(first: np.ndarray, second: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    return first + share * (second - first)


def _ridge(inputs: np.ndarray, answers: np.ndarray, penalty: float) -> np.ndarray:
    """Fit a ridge regression to the first inputs, which have answers, and predict the others'."""
    count, usual = len(answers), answers.mean(axis=0)
    known, later = np.split(inputs - inputs[:count].mean(axis=0), [count])
    gram = (known.T @ known).astype(np.float64)
    gram += np.eye(len(gram)) * (penalty * gram.diagonal().mean() + 1e-6 * count)
    return later @ np.linalg.solve(gram, known.T @ (answers - usual)).astype(np.float32) + usual


def _transport(have: np.ndarray, want: np.ndarray) -> np.ndarray:
    """Return the linear map that turns one covariance into another, and moves points least in doing so."""
    floor = np.eye(len(have)) * (_FLOOR * want.diagonal().mean() + 1e-9)
    root = _root(have + floor)
    inverse = np.linalg.inv(root)
    return (inverse @ _root(root @ (want + floor) @ root) @ inverse).astype(np.float32)


def _root(matrix: np.ndarray) -> np.ndarray:
    values, axes = np.linalg.eigh(matrix)
    return axes * np.sqrt(values.clip(0)) @ axes.T
