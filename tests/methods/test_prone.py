"""ProNE against a dense float64 statement of each stage."""

import numpy as np
import pytest
from graphs import cosines, from_dense, micro_f1, planted, shared_file, unit
from scipy.special import iv

import nodefold as nf
from nodefold.engines.linalg import open_backend, sketch_width
from nodefold.fitting.adjacency import adjacency_matrix
from nodefold.methods.prone import shifted_log
from nodefold.runtime.random import stream


def dense_f(a, exponent=0.75, ratio=1.0):
    p = a / a.sum(1, keepdims=True)
    q = p.sum(0) ** exponent
    return np.log(p / (ratio * q / q.sum()), out=np.zeros_like(p), where=a > 0)


def dense_first_stage(f, start, rank):
    q = np.linalg.qr(f @ start)[0]
    for _ in range(5):
        q = np.linalg.qr(f @ np.linalg.qr(f.T @ q)[0])[0]
    u, s, _ = np.linalg.svd(q.T @ f)
    return unit(q @ u[:, :rank] * np.sqrt(s[:rank]))


def dense_propagation(a, r, mu=0.2, theta=0.5, order=10):
    identity = np.eye(len(a))
    looped = a / a[a > 0].mean() + identity
    shifted = identity - looped / looped.sum(1, keepdims=True) - mu * identity
    x = shifted @ shifted / 2 - identity
    terms = [r, x @ r]
    while len(terms) < order:
        terms.append(2 * x @ terms[-1] - terms[-2])
    z = iv(0, theta) * r + 2 * sum((-1) ** j * iv(j, theta) * terms[j] for j in range(1, order))
    u, s, _ = np.linalg.svd(looped @ (r - z), full_matrices=False)
    return unit(u * np.sqrt(s))


@pytest.fixture(params=[False, True], ids=["plain", "weighted"])
def a(request):
    return planted(weighted=request.param)[0]


@pytest.mark.parametrize(("exponent", "ratio"), [(0.75, 1.0), (0.3, 5.0)])
def test_f_and_its_transpose(a, exponent, ratio):
    adjacency = adjacency_matrix(from_dense(a + 3 * np.eye(len(a))))
    f, transposed = (each.formed() for each in shifted_log(adjacency, adjacency.sum(axis=1), exponent, ratio))
    np.testing.assert_allclose(f.toarray(), dense_f(a, exponent, ratio), atol=1e-5)
    np.testing.assert_allclose(transposed.toarray(), f.toarray().T, atol=1e-5)


def test_first_stage_from_the_same_random_start(a):
    ops = open_backend()
    start = ops.gather(ops.random(len(a), sketch_width(16, len(a)), stream(3)))
    ours = nf.ProNE(dimensions=16, propagate=False, seed=3).fit_transform(from_dense(a))
    np.testing.assert_allclose(cosines(ours), cosines(dense_first_stage(dense_f(a), start, 16)), atol=1e-3)


@pytest.mark.parametrize(
    "filter", [{}, {"mu": 0.1}, {"mu": 1.0, "theta": 4.0}, {"order": 2}, {"theta": 0.01}]
)
def test_propagation_from_the_same_r(a, filter):
    graph = from_dense(a)
    r = nf.embed(graph, "prone", dimensions=16, propagate=False)
    expected = cosines(dense_propagation(a, r.vectors.astype(float), **filter))
    for ours in (nf.enhance(r, graph, **filter), nf.embed(graph, "prone", dimensions=16, **filter)):
        np.testing.assert_allclose(cosines(ours.vectors), expected, atol=1e-2)


def test_order_one_skips_propagation(a):
    first, second = (
        nf.ProNE(**given).fit_transform(from_dense(a)) for given in ({"order": 1}, {"propagate": False})
    )
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(("name", "floor"), [("cora", 80.4), ("ppi", 23.5)])
def test_quality_floor(name, floor):
    assert (
        micro_f1(nf.embed(shared_file(f"graphs/{name}/edges.tsv.gz"), "prone"), name, scale_free=True) > floor
    )
