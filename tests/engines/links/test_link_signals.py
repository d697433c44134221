"""The signals against dense formulas, and the rule that no hidden edge reaches them."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from nodefold.engines.links import examples
from nodefold.engines.links.edges import arranged, strengths
from nodefold.engines.links.lists import Lists
from nodefold.engines.links.network import Examples, Network, chances, trained
from nodefold.engines.links.paths import DISCOUNTS, Paths, Pool, Step
from nodefold.engines.links.signals import Signals
from nodefold.engines.links.spectrum import spectrum
from nodefold.runtime.random import stream

N = 60
KINDS = ["undirected", "directed", "two sides"]


def random_edges(kind, seed=0, weighted=False, context=False):
    rng = np.random.default_rng(seed)
    sides = (np.arange(N) >= 25) * (kind == "two sides")

    def matrix():
        dense = (rng.random((N, N)) < 0.15) * (rng.lognormal(size=(N, N)) if weighted else 1.0)
        dense *= sides[:, None] != sides if kind == "two sides" else 1 - np.eye(N)
        return csr_array(dense if kind == "directed" else np.triu(dense) + np.triu(dense).T)

    first = matrix()
    return arranged(first, first + matrix() if context else None, kind == "directed", sides)


def in_given_rows(matrix, edges):
    places = np.argsort(edges.rows)
    return matrix.toarray()[places][:, places]


def everything(n_queries):
    return Lists.from_keys(np.arange(n_queries * N), N, n_queries)


def three_steps(matrix, entries=10**4):
    lanes = tuple(range(8))
    steps = [Step(-1, 0), Step(0, 1, 1, lanes, 1), Step(1, 0, 1, lanes, 1)]
    return Paths([matrix, matrix.T.tocsr()], steps, entries)


@pytest.mark.parametrize("kind", KINDS)
def test_path_counts_match_dense_products(kind):
    matrix = random_edges(kind, weighted=True).matrix
    a = matrix.toarray().astype(float)
    nodes, nothing = np.arange(N, dtype=np.int32), Lists.empty(N)
    found = three_steps(matrix).find(nodes, Lists.of(matrix), everything(N), nothing, Pool.of(nodes >= 0), 0)
    counts = found.counts.reshape(N, N, 16)
    for lane, (first, second, power) in enumerate(DISCOUNTS):
        two = a * (a.sum(axis=0) + 1) ** -first @ a.T
        three = (two * (1 - np.eye(N)) * (a.sum(axis=1) + 1) ** -second) ** power @ a
        for signal, expected in ((lane, two), (8 + lane, three)):
            np.testing.assert_allclose(counts[..., signal], expected, rtol=1e-4)
            peaks = (expected * (a + np.eye(N) == 0)).max(axis=1)
            np.testing.assert_allclose(found.peaks[:, signal], peaks, rtol=1e-4)


@pytest.mark.parametrize("entries", [4, 16, 64])
def test_a_small_allowance_leaves_paths_out_but_invents_none(entries):
    matrix = random_edges("undirected").matrix
    nodes = np.arange(N, dtype=np.int32)
    asked = nodes, Lists.of(matrix), everything(N), Lists.empty(N), Pool.of(nodes >= 0), 0
    some, whole = (three_steps(matrix, each).find(*asked).counts for each in (entries, 10**4))
    assert (some <= whole * 1.0001).all()
    assert entries * N / 2 < some[:, 0].sum() <= entries * N


def test_the_candidates_are_the_best_of_the_blend_and_then_the_popular():
    signals = Signals(random_edges("undirected"), None)
    queries = signals.queries(np.arange(N))
    blend = signals.find(queries, signals.pool(0), 0, given=everything(N)).blend.reshape(N, N)
    found = signals.find(queries, signals.pool(0), 16)
    is_known = signals.edges.matrix.toarray() + np.eye(N) > 0
    for query, row in enumerate(found.pairs.nodes.reshape(N, 16)):
        assert len(set(row)) == 16
        assert not is_known[query, row].any()
        others = np.setdiff1d(np.flatnonzero(~is_known[query]), row[:14])
        assert blend[query, row[:14]].min() >= blend[query, others].max() / 1.125  # The width of a bin.
        assert row[14:].tolist() == others[:2].tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_reconstructions_match_a_dense_projection(kind):
    edges = random_edges(kind)
    found = spectrum(edges, 0)
    a = edges.matrix.toarray()
    entries, cosines = found.compare(Lists.of(edges.matrix), everything(N))
    for lane, kept in enumerate(found.filters.T > 0):
        vectors = found.vectors[:, kept]
        own = a * found.scales @ vectors
        products = own @ vectors.T
        np.testing.assert_allclose(entries[:, lane].reshape(N, N), products / found.scales, atol=1e-5)
        lengths = np.outer(np.linalg.norm(own, axis=1), np.linalg.norm(vectors, axis=1))
        np.testing.assert_allclose(cosines[:, lane].reshape(N, N), products / (lengths + 1e-12), atol=1e-3)
    shift = edges.matrix.nnz / N + 1
    normalised = a * np.outer(a.sum(axis=1) + shift, a.sum(axis=0) + shift) ** -0.5
    largest = np.linalg.norm(normalised, 2)
    assert (
        np.linalg.norm(normalised @ found.vectors[:, 0]) / np.linalg.norm(found.vectors[:, 0])
        > 0.99 * largest
    )


@pytest.mark.parametrize("kind", KINDS)
def test_each_edge_is_hidden_once_and_from_both_of_its_ends(kind):
    edges = random_edges(kind, context=True)
    whole, context = (in_given_rows(each, edges) for each in (edges.matrix, edges.context))
    total = np.zeros((N, N))
    lost = 0
    for rest, hidden in examples.folds(edges, 0):
        hidden = in_given_rows(hidden, rest)
        np.testing.assert_array_equal(in_given_rows(rest.matrix, rest) + hidden, whole)
        assert kind == "directed" or np.array_equal(hidden, hidden.T)
        is_lost = context > in_given_rows(rest.context, rest)
        assert (hidden[is_lost] > 0).all()
        total += hidden
        lost += is_lost.sum()
    np.testing.assert_array_equal(total, whole)
    assert 0.35 < lost / edges.matrix.nnz < 0.65


@pytest.mark.parametrize("kind", KINDS)
def test_no_hidden_edge_reaches_a_signal(kind, monkeypatch):
    """The features that are learned from are those of a graph that never had the hidden edges."""
    monkeypatch.setattr("nodefold.engines.links.signals.entries_per_step", lambda *_: 24)  # Rows are cut.
    monkeypatch.setattr(examples, "FEWEST_QUERIES", 1)
    edges = random_edges(kind)
    rest, hidden = next(examples.folds(edges, 0))
    without = in_given_rows(edges.matrix, edges) - in_given_rows(hidden, rest)
    innocent = arranged(
        csr_array(without), None, edges.directed, (np.arange(N) >= 25) * (kind == "two sides")
    )
    expected = Signals(innocent, spectrum(innocent, stream(0, 2, 0)))
    original = Signals.features
    compared = []

    def compare(signals, queries, found):
        np.testing.assert_array_equal(signals.edges.rows, innocent.rows)
        again = expected.queries(queries.nodes)
        measured = expected.find(again, expected.pool(0), 0, given=found.pairs)
        np.testing.assert_array_equal(
            features := original(signals, queries, found), original(expected, again, measured)
        )
        compared.append(hidden[queries.nodes[found.pairs.owners()], found.pairs.nodes].sum())
        return features

    monkeypatch.setattr(Signals, "features", compare)
    examples.examples(edges, range(len(edges.sides)), 0)
    assert sum(compared) >= 0.8 * hidden.nnz > 10


def test_strengths_ignore_the_unit_and_stay_finite():
    np.testing.assert_allclose(strengths(np.array([1, 4, 16.0]) * 1e200), [0.5, 1, 2], rtol=1e-6)
    np.testing.assert_allclose(strengths(np.array([1e-300, 1, 1e300])), [1 / 30, 1, 30], rtol=1e-6)


def test_the_gradients_match_differences():
    rng = np.random.default_rng(0)
    shapes = [(3, 4), (4, 2), (2, 1)]
    network = Network([rng.normal(size=shape) for shape in shapes], [rng.normal(size=n) for _, n in shapes])
    batch = Examples(rng.normal(size=(20, 3)), rng.integers(2, size=20), rng.random(20), rng.random(20))

    def loss():
        log_odds = network.log_odds(batch.features) + batch.offsets
        return batch.weights @ (np.logaddexp(0, log_odds) - batch.labels * log_odds)

    for values, gradient in zip(network.weights + network.biases, network.gradients(batch), strict=True):
        for place in np.ndindex(values.shape):
            before = loss()
            values[place] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(gradient[place], abs=1e-3)


def test_the_network_finds_true_chances_from_a_sample_of_the_non_edges():
    rng = np.random.default_rng(0)
    features = rng.normal(5, 3, size=(60_000, 2)).astype(np.float32)
    truth = chances(np.abs(features[:, 0] - 5) / 2 - 4)
    labels = rng.random(len(truth)) < truth
    kept = labels | (rng.random(len(truth)) < 0.25)
    columns = labels[kept], np.full(kept.sum(), np.log(4)), np.ones(kept.sum())
    network = trained(Examples(features[kept], *(column.astype(np.float32) for column in columns)), 0)
    assert np.abs(chances(network.log_odds(features)) - truth).mean() < 0.01
