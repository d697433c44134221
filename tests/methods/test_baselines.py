"""Each baseline against its dense float64 definition. Inner products are compared, which no rotation changes."""

import numpy as np
import pytest
from graphs import from_dense, planted, ring, unit

import nodefold as nf
from nodefold.engines.linalg import open_backend
from nodefold.runtime.random import stream

A = planted(groups=6, size=25, inside=0.5, weighted=True)[0]
A /= A[A > 0].mean()
DEGREES, N, GRAPH = A.sum(1), len(A), from_dense(A)
P = A / DEGREES[:, None]


def factor(matrix, rank):
    u, s, _ = np.linalg.svd(matrix)
    return u[:, :rank] * np.sqrt(s[:rank])


def assert_same_up_to_rotation_and_scale(ours, expected, tolerance=2e-3):
    ours, expected = (x @ x.T / np.abs(x @ x.T).max() for x in (ours.astype(float), expected))
    np.testing.assert_allclose(ours, expected, atol=tolerance)


def netmf_matrix(window, negatives=1):
    powers = sum(np.linalg.matrix_power(P, r) for r in range(1, window + 1))
    return np.log(np.maximum(1, A.sum() / negatives / window * powers / DEGREES))


@pytest.mark.parametrize(("window", "negatives"), [(1, 1), (1, 3), (2, 1), (10, 1), (5, 1.5)])
def test_netmf(window, negatives):
    ours = nf.NetMF(dimensions=6, window_size=window, negatives=negatives, iterations=30).fit_transform(GRAPH)
    expected = factor(netmf_matrix(window, negatives), 6)
    np.testing.assert_allclose(ours @ ours.T, expected @ expected.T, atol=2e-3)


def test_sketched_netmf_is_near_the_exact_one():
    ours = nf.NetMF(dimensions=6, exact=False, rank=40).fit_transform(GRAPH)
    assert_same_up_to_rotation_and_scale(ours, factor(netmf_matrix(10), 6), 0.05)


def test_grarep():
    powers = [np.linalg.matrix_power(P, s) for s in (1, 2, 3)]
    expected = np.hstack([unit(factor(np.log(np.maximum(1, N * p / p.sum(0))), 6)) for p in powers])
    assert_same_up_to_rotation_and_scale(
        nf.GraRep(dimensions=18, order=3, iterations=30).fit_transform(GRAPH), expected
    )


@pytest.mark.parametrize("directed", [False, True])
def test_hope(directed):
    a = A * (np.random.default_rng(0).random(A.shape) < 0.6) if directed else A
    step = 0.5 * a / np.abs(np.linalg.eigvals(a)).max()
    u, s, vt = np.linalg.svd(np.linalg.solve(np.eye(N) - step, step))
    model = nf.HOPE(dimensions=12, iterations=30).fit(from_dense(a))
    ours, expected = model.source_.vectors @ model.target_.vectors.T, u[:, :6] * s[:6] @ vt[:6]
    np.testing.assert_allclose(ours / ours.max(), expected / expected.max(), atol=2e-3)


def test_spectral():
    vectors = np.linalg.eigh(np.eye(N) - A / np.sqrt(np.outer(DEGREES, DEGREES)))[1]
    ours = nf.Spectral(dimensions=5).fit_transform(GRAPH)
    assert_same_up_to_rotation_and_scale(ours, vectors[:, 1:6] / np.sqrt(DEGREES)[:, None])


@pytest.mark.parametrize("weights", [[1], [1, 1, 1], [0, 1, 0.5]])
def test_arope(weights):
    values, vectors = np.linalg.eigh(A)
    sizes = np.abs(sum(w * (values / values.max()) ** (i + 1) for i, w in enumerate(weights)))
    best = np.argsort(-sizes)[:6]
    ours = nf.AROPE(dimensions=6, order_weights=weights).fit_transform(GRAPH)
    assert_same_up_to_rotation_and_scale(ours, vectors[:, best] * np.sqrt(sizes[best]), 5e-3)


def test_fastrp():
    ops = open_backend()
    start = DEGREES[:, None] ** -0.6 * ops.gather(ops.random(N, 16, stream(0)))
    expected = sum(w * np.linalg.matrix_power(P, i + 1) @ start for i, w in enumerate([1, 1, 7.8, 45]))
    np.testing.assert_allclose(nf.FastRP(dimensions=16).fit_transform(GRAPH), unit(expected), atol=1e-4)


def test_neu():
    start = np.random.default_rng(0).normal(size=(N, 8)) * np.arange(1, 9)
    expected = unit(start.T).T
    for _ in range(3):
        expected = expected + 0.5 * P @ expected + 0.25 * P @ P @ expected
    ours = nf.enhance(nf.Embedding(range(N), start), GRAPH, method="neu").vectors
    np.testing.assert_allclose(ours, unit(expected.T).T, atol=1e-5)


@pytest.mark.parametrize("method", [nf.GraRep(), nf.NetMF(exact=True)], ids=repr)
def test_a_dense_matrix_that_cannot_fit_is_refused_with_its_size(method):
    with pytest.raises(nf.InputError, match=r"needs about 12,\d\d\d.\d GB"):
        method.fit(np.array(ring(1_000_000)))
