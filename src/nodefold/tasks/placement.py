"""A node's vector from its neighbours' vectors.

Their mean alone will not do. It leans towards hubs and varies less than real vectors, so that a classifier
trained on real ones misjudges it.
"""

import numpy as np

from nodefold.linalg.rows import unit_block
from nodefold.linalg.sparse import Csr, row_normalised, scaled, without_empty_columns

_EXAMPLES = 2**13
_EXAMPLE_EDGES = 2**19
_EXAMPLES_PER_DIMENSION = 6  # Twice the unknowns of a column of the map.
_RIDGE = 0.003
_FLOOR = 1e-3  # Of the mean variance. Directions that hold less are left as they are.


class Neighbourhoods:
    """Some nodes' edges to the nodes that have vectors, with only those vectors at hand."""

    def __init__(self, edges: Csr, vectors: np.ndarray, rows: np.ndarray, degrees: np.ndarray) -> None:
        """`rows` has the row of `vectors`, and `degrees` the degree, of each column of `edges`."""
        self.edges, used = without_empty_columns(edges)
        self.degrees, self.counts = degrees[used], np.diff(edges.indptr)[:, None]
        self.units, self.log_lengths = polar(vectors[rows[used]])

    def shares(self, discount: float) -> Csr:
        """Return rows that sum to 1, in which a neighbour counts as its weight over degree^discount."""
        return row_normalised(scaled(self.edges, columns=self.degrees**-discount))

    def features(self, usual_count: float) -> np.ndarray:
        plain, rooted, even = (self.shares(discount) @ self.units for discount in (0, 0.5, 1))
        agreement, size = np.linalg.norm(plain, axis=1, keepdims=True), np.log1p(self.counts)
        means = [
            unit_block(np, plain),
            unit_block(np, even),
            unit_block(np, rooted) * size / np.log1p(usual_count),
        ]
        return np.hstack([*means, 0.3 * size, 0.3 / self.counts, 0.3 * agreement], dtype=np.float32)

    def at_length(self, vectors: np.ndarray) -> np.ndarray:
        return unit_block(np, vectors) * np.exp(self.shares(1) @ self.log_lengths)

    def length_features(self) -> np.ndarray:
        return np.hstack([self.shares(1) @ self.log_lengths, np.log(self.counts), 1 / self.counts])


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


def by_example(new: Neighbourhoods, examples: Neighbourhoods, answers: np.ndarray) -> np.ndarray:
    """Apply the linear map that best gives the examples' own vectors, `answers`, from their neighbours'."""
    (units, log_lengths), usual_count = polar(answers), float(examples.counts.mean())
    fitted, placed = _ridge(examples.features(usual_count), units, new.features(usual_count), _RIDGE)
    fitted, centre = unit_block(np, fitted), units.mean(axis=0)
    stretch = _transport(_covariance(fitted), _covariance(units))
    placed = (unit_block(np, placed) - fitted.mean(axis=0)) @ stretch + centre
    lengths = _ridge(examples.length_features(), log_lengths, new.length_features(), _FLOOR)[1]
    return unit_block(np, placed) * np.exp(lengths.clip(log_lengths.min(), log_lengths.max()))


def plain_mean(new: Neighbourhoods) -> np.ndarray:
    """Take means that discount hubs, at the neighbours' length, so that they do not shrink along a chain."""
    return new.at_length(new.shares(0.5) @ new.units)


def by_mean(new: Neighbourhoods) -> np.ndarray:
    """Take means that discount hubs, and spread them until they vary as the neighbours themselves do."""
    shares = new.shares(0.5)
    means = shares @ new.units
    centre, neighbours = means.mean(axis=0), _covariance(new.units, shares.sum(axis=0))
    trust = len(means) / (len(means) + 2 * means.shape[1])  # A few nodes say little about their spread.
    stretch = _transport(trust * _covariance(means) + (1 - trust) * neighbours, neighbours)
    # A single neighbour's vector is as sharp as a real one already.
    averaged = 1 - shares.power(2).sum(axis=1)[:, None]
    placed = means + averaged * ((means - centre) @ stretch + centre - means)
    return new.at_length(placed)


def blended(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Mix directions and lengths apart, with `share` of the first, so that the result does not shrink."""
    lengths = [np.linalg.norm(each.astype(np.float64), axis=1, keepdims=True) for each in (first, second)]
    mixed = unit_block(np, share * first + (1 - share) * second)
    return mixed * np.where(lengths[1] > 0, share * lengths[0] + (1 - share) * lengths[1], lengths[0])


def _ridge(inputs: np.ndarray, answers: np.ndarray, later: np.ndarray, penalty: float) -> list[np.ndarray]:
    """Fit a ridge regression, and return its predictions for `inputs` and for `later`."""
    centre, usual = inputs.mean(axis=0), answers.mean(axis=0)
    centred = inputs - centre
    gram = (centred.T @ centred).astype(np.float64)
    gram += np.eye(len(gram)) * (penalty * gram.diagonal().mean() + 1e-6 * len(inputs))
    weights = np.linalg.solve(gram, centred.T @ (answers - usual)).astype(np.float32)
    return [rows @ weights + usual for rows in (centred, later - centre)]


def _covariance(rows: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    return np.atleast_2d(np.cov(rows, rowvar=False, aweights=weights, ddof=0))


def _transport(have: np.ndarray, want: np.ndarray) -> np.ndarray:
    """Return the linear map that turns one covariance into another, and moves points least in doing so."""
    floor = np.eye(len(have)) * (_FLOOR * want.diagonal().mean() + 1e-9)
    root = _root(have + floor)
    inverse = np.linalg.inv(root)
    return (inverse @ _root(root @ (want + floor) @ root) @ inverse).astype(np.float32)


def _root(matrix: np.ndarray) -> np.ndarray:
    values, axes = np.linalg.eigh(matrix)
    return axes * np.sqrt(values.clip(0)) @ axes.T
