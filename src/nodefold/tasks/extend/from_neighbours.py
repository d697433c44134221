"""A node's vector from its neighbours' vectors.

Their plain mean is biased towards hubs, and has a smaller variance than real vectors, especially when there
are many neighbours. A classifier that was trained on real vectors would misjudge it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nodefold.engines.linalg.rows import unit_block
from nodefold.engines.linalg.sparse import Csr, row_normalised, row_sums, scaled, without_empty_columns

_EXAMPLES = 2**11  # The most old nodes that the regression learns from.
_EXAMPLE_EDGES = 2**19  # The most edges that they may have in all.
_EXAMPLES_PER_DIMENSION = 6  # The regression has three features for each dimension, and needs twice as many.
_RIDGE = 0.01
_FLOOR = 1e-3  # Axes with less than this share of the mean variance are not rescaled.
_ROUNDING = 1e-5  # A shorter difference between two unit vectors is rounding error.
_UNSEEN_EDGES = 4  # Added to each degree, since a low count from a few edges says little.
_HUB_EDGES = 60  # At this degree, the mean of a node's neighbours gets half the weight of its own vector.
_FEW_NODES = 8  # The old nodes' moments are a prior, with the weight of this many new nodes.
# The edges among new nodes, as a multiple of those expected by chance, and the homogeneity that each implies.
_HOMOGENEITY_BY_EDGES = (0.5, 0.8, 1.25, 2), (0.5, 0, 0, 1)
_PLAIN_SHARE = 0.8  # The share of the plain mean in the vectors of a homogeneous batch.
_MOST_COMMON = 0.4  # The most of an unreachable node's squared length that lies along the old nodes' mean.


@dataclass(frozen=True)
class Moments:
    """The mean and covariance of some unit vectors."""

    centre: np.ndarray
    covariance: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, weights: np.ndarray | None = None) -> "Moments":
        weights = np.ones(len(rows)) if weights is None else weights
        shares = (weights / weights.sum()).astype(np.float32)
        centre = shares @ rows
        centred = rows - centre
        centred *= np.sqrt(shares)[:, None]
        return cls(centre, (centred.T @ centred).astype(np.float64))

    def towards(self, other: "Moments", share: float) -> "Moments":
        return Moments(
            self.centre + share * (other.centre - self.centre),
            self.covariance + share * (other.covariance - self.covariance),
        )

    def at(self, offsets: np.ndarray) -> np.ndarray:
        """Return the points in these directions from the mean, at the root-mean-square distance from it."""
        return self.centre + unit_block(np, offsets) * max(0.0, float(np.trace(self.covariance))) ** 0.5


class Neighbourhoods:
    """Some nodes' edges to the nodes that have vectors, with a copy of only those vectors."""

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
        """The effective sample size of each weighted mean."""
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
        back = self.edges.T.tocsr()
        plain = self.shares(0)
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


def homogeneity_of(edges: Csr, is_new: np.ndarray, new_share: float) -> float:
    """Estimate, from 0 to 1, whether the new nodes are all alike, as one year's students would be.

    They count as a random sample only if their `edges` join them to one another about as often as chance would.
    Far fewer such edges, as among users who link only to items, are no evidence either way.
    """
    expected = new_share * edges.nnz + 1
    found = np.count_nonzero(is_new[edges.indices]) + 1
    surprise = np.interp(found / expected, *_HOMOGENEITY_BY_EDGES)
    return min(1.0, float(surprise) + expected**-0.5)


def plain_mean(nodes: Neighbourhoods) -> np.ndarray:
    """Return means that discount hubs, scaled to the neighbours' length so that a chain does not shrink."""
    return unit_block(np, nodes.means) * np.exp(nodes.usual_log_lengths)


def by_mean(nodes: Neighbourhoods, old: Moments, homogeneity: float) -> np.ndarray:
    """Return means that discount hubs, rescaled to have the covariance of the neighbours' own vectors."""
    return _spread_means(nodes, old, homogeneity) * np.exp(nodes.usual_log_lengths)


def by_example(nodes: Neighbourhoods, old: Moments, answers: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Place the nodes after the first few, whose vectors are `answers`, by learning how `by_mean` errs on those.

    `trust` is the share of that correction which each gets.
    """
    units, log_lengths = polar(answers)
    count = len(answers)
    guesses = _spread_means(nodes, old)
    moments = Moments.of(units)
    means = [guesses, *(nodes.shares(discount) @ nodes.units for discount in (0, 1))]
    features = np.hstack([unit_block(np, nodes.centred(each)) for each in means])
    corrected = guesses[count:] + _ridge(features, units - guesses[:count], _RIDGE)
    directions = _between(guesses[count:], moments.at(corrected - moments.centre), trust)
    features = np.hstack([nodes.usual_log_lengths, np.log(nodes.counts), 1 / nodes.counts])
    learned = _ridge(features, log_lengths, _FLOOR).clip(log_lengths.min(), log_lengths.max())
    return unit_block(np, directions) * np.exp(_between(nodes.usual_log_lengths[count:], learned, trust))


def neutral_directions(own: np.ndarray, old: Moments) -> np.ndarray:
    """Turn unit rows of a few columns into vectors that differ from the old nodes' mean on only a few axes.

    The axes are those on which the old nodes vary least, and so the ones that a classifier ignores.
    """
    common = min(float(old.centre @ old.centre), _MOST_COMMON)
    axes = np.linalg.eigh(old.covariance)[1][:, : own.shape[1]].astype(np.float32)
    return unit_block(np, common**0.5 * unit_block(np, old.centre[None]) + (1 - common) ** 0.5 * own @ axes.T)


def _spread_means(nodes: Neighbourhoods, old: Moments, homogeneity: float = 0) -> np.ndarray:
    sizes = nodes.sizes
    # A few nodes give poor estimates of their moments, so these are shrunk towards the old nodes'.
    shrinkage = _FEW_NODES / (_FEW_NODES + float(sizes.sum() ** 2 / (sizes @ sizes)))
    wanted = Moments.of(nodes.units, nodes.shares(1).sum(axis=0)).towards(old, shrinkage)
    near = nodes.means - Moments.of(nodes.means, sizes).towards(old, shrinkage).centre
    far, trust = nodes.two_steps_away()
    spread = wanted.at(_stretched(near, sizes, wanted) + trust * _stretched(far, sizes, wanted))
    # In a homogeneous batch the means are alike because the nodes are, so they should not be spread out.
    spread = _between(spread, unit_block(np, nodes.means), _PLAIN_SHARE * homogeneity)
    # The mean of a single neighbour varies as much as a real vector already.
    return unit_block(np, _between(spread, nodes.means, (1 / sizes[:, None]).astype(np.float32)))


def _stretched(offsets: np.ndarray, sizes: np.ndarray, wanted: Moments) -> np.ndarray:
    """Return the offsets' directions after a map to the wanted covariance. Larger `sizes` weigh more."""
    have = Moments.of(offsets, sizes).covariance
    want = wanted.covariance
    have *= np.trace(want) / (np.trace(have) + _ROUNDING**2)
    have = _between(want, have, len(offsets) / sum(offsets.shape))
    return unit_block(np, offsets @ _transport(have, want), _ROUNDING)


def _between(first: np.ndarray, second: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    return first + share * (second - first)


def _ridge(inputs: np.ndarray, answers: np.ndarray, penalty: float) -> np.ndarray:
    """Fit a ridge regression to the first inputs, which have answers, and predict the others'."""
    count = len(answers)
    usual = answers.mean(axis=0)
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
