"""M-NMF against the paper's formulas, written densely, and on graphs whose communities are known."""

import networkx as nx
import numpy as np
import pytest
from graphs import barbell, clique, from_dense, planted, shared_file, unit
from scipy.sparse import csr_array
from sklearn.metrics import normalized_mutual_info_score

import nodefold as nf
from nodefold.engines.graphs.leiden import leiden, modularity
from nodefold.engines.linalg import open_backend
from nodefold.fitting.adjacency import adjacency_matrix
from nodefold.methods.mnmf.steps import accelerated_step, plain_step
from nodefold.methods.mnmf.updates import Factors, Weights, null_model_factor


def dense_sweep(a, weights, m, u, c, h):
    """Return the new M, U, C and H, and the objective less ‖S‖² before H's update."""
    alpha, beta, lam = weights.alpha, weights.beta, weights.orthogonality
    s = a + weights.eta * unit(a) @ unit(a).T
    null = np.outer(a.sum(1), a.sum(1)) / a.sum()
    m = m * (s @ u) / (m @ u.T @ u)
    u = u * (s @ m + alpha * h @ c) / (u @ (m.T @ m + alpha * c.T @ c))
    c = c * (h.T @ u) / (c @ u.T @ u)
    loss = np.sum((s - m @ u.T) ** 2) - np.sum(s**2) + alpha * np.sum((h - u @ c.T) ** 2)
    loss += lam * np.sum((h.T @ h - np.eye(len(c))) ** 2) - beta * np.trace(h.T @ (a - null) @ h)
    g, b = h @ h.T @ h, 2 * beta * null @ h
    delta = b**2 + 16 * lam * g * (2 * beta * a @ h + 2 * alpha * u @ c.T + (4 * lam - 2 * alpha) * h)
    return (m, u, c, h * np.sqrt((np.sqrt(delta) - b) / (8 * lam * g))), loss


@pytest.mark.parametrize(
    "weights", [Weights(1, 5, 5, 1), Weights(10, 0.1, 0, 5), Weights(0, 0, 1, 2), Weights(0.5, 10, 5, 1e9)]
)
def test_updates_and_loss_equal_the_dense_formulas(weights):
    a, rng, ops = planted(size=150, weighted=True)[0], np.random.default_rng(0), open_backend()
    m, u, c, h = expected = [rng.uniform(0.1, 1, shape) for shape in ((600, 9), (600, 9), (3, 9), (600, 3))]
    factors = Factors(ops, csr_array(a.astype(np.float32)), weights, ops.tall(m), ops.tall(u), c, ops.tall(h))
    for _ in range(10):
        expected, loss = dense_sweep(a, weights, *expected)
        assert sum(factors.sweep()) == pytest.approx(loss, rel=1e-4)
    found = ops.gather(factors.m), ops.gather(factors.u), factors.c, ops.gather(factors.h)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=2e-4)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_an_accelerated_step_lowers_each_rows_loss_at_least_as_far_as_a_plain_one(scale):
    rng = np.random.default_rng(0)
    other = (scale * rng.random((50, 12)) ** 8).astype(np.float32)
    wanted, x = (rng.random(shape).astype(np.float32) ** 4 + 1e-6 for shape in ((200, 50), (200, 12)))
    target, gram = wanted @ other, other.T @ other

    def loss(x):
        return np.sum((wanted - x.astype(float) @ other.T) ** 2, axis=1)

    for _ in range(10):
        plain, x = plain_step(np, x, target, gram), accelerated_step(np, x, target, gram)
        assert (x > 0).all()
        assert (loss(x) <= loss(plain) * (1 + 1e-5)).all()


def test_thirty_accelerated_sweeps_fit_nearly_as_well_as_the_papers_two_hundred():
    graph = from_dense(planted(weighted=True)[0])
    fast, plain = (nf.MNMF(dimensions=32, tolerance=0, accelerate=on).fit(graph) for on in (True, False))
    assert (len(fast.loss_history_), len(plain.loss_history_)) == (30, 200)
    assert (np.diff(fast.loss_history_) < 0).all()
    assert fast.loss_history_[-1] < plain.loss_history_[99]
    assert fast.loss_history_[-1] == pytest.approx(plain.loss_history_[-1], rel=5e-3)


def test_only_an_informed_start_on_a_large_graph_is_accelerated_unasked():
    def is_accelerated(nodes, **given):
        ring = [(node, (node + 1) % nodes) for node in range(nodes)]
        return nf.embed(ring, "mnmf", dimensions=4, communities=2, iterations=1, **given).parameters[
            "accelerate"
        ]

    assert is_accelerated(4000)
    assert not is_accelerated(100)
    assert not is_accelerated(4000, start="random", trial_sweeps=0)
    assert not is_accelerated(4000, start="informed", preset="paper")


def test_the_null_model_counts_pairs_that_are_not_edges():
    a, b, c = null_model_factor(adjacency_matrix(nf.as_graph([("a", "b"), ("b", "c")])))
    assert (a * b, a * c) == pytest.approx((0.5, 0.25))


@pytest.mark.parametrize("start", ["informed", "random"])
@pytest.mark.parametrize("seed", range(3))
def test_planted_communities_are_found(start, seed):
    matrix, groups = planted(groups=4 + 2 * seed, seed=seed)
    model = nf.MNMF(start=start, seed=seed).fit(from_dense(matrix))
    assert normalized_mutual_info_score(groups, model.communities_) >= 0.9
    assert model.embedding_.parameters["communities"] == 4 + 2 * seed
    assert start == "informed" or model.start_modularity_ < 0.1


@pytest.mark.parametrize("name", ["cora", "polblogs", "ego_facebook"])
def test_modularity_is_near_louvains(name):
    graph = nf.read_graph(shared_file(f"graphs/{name}/edges.tsv.gz"))
    adjacency = adjacency_matrix(graph)
    assert nf.MNMF().fit(graph).modularity_ >= 0.95 * modularity(adjacency, leiden(adjacency, 0))


def test_the_loss_falls_until_it_converges():
    graph = from_dense(planted()[0])
    model = nf.MNMF(dimensions=8, iterations=2000).fit(graph)
    assert model.converged_
    assert 10 < len(model.loss_history_) < 2000
    assert (np.diff(model.loss_history_) < 0).all()
    model.set_params(iterations=30, tolerance=0).fit(graph)
    assert (len(model.loss_history_), model.converged_) == (30, False)


def test_the_learned_state_agrees_with_itself():
    graph = nx.from_numpy_array(planted(weighted=True)[0])
    model = nf.MNMF(dimensions=16).fit(graph)
    np.testing.assert_allclose(model.memberships_.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_array_equal(model.memberships_.argmax(axis=1), model.communities_)
    np.testing.assert_array_equal(model.memberships_.max(axis=1), model.strengths_)
    nearest = (model.embedding_.vectors @ unit(model.community_vectors_).T).argmax(axis=1)
    assert np.mean(nearest == model.communities_) > 0.9
    groups = [model.embedding_.ids[model.communities_ == label] for label in set(model.communities_)]
    assert model.modularity_ == pytest.approx(nx.community.modularity(graph, groups))


@pytest.mark.parametrize("count", [1, 2, 7])
def test_a_given_number_of_communities_is_kept(count):
    model = nf.MNMF(dimensions=8, communities=count).fit(from_dense(planted()[0]))
    assert set(model.communities_) == set(range(count))
    assert model.community_vectors_.shape == (count, 8)


def test_a_tiny_component_is_one_community_and_an_isolated_node_has_none():
    model = nf.MNMF(dimensions=4).fit([*barbell(), *clique(range(10, 13)), (13, 13)])
    assert model.communities_.tolist() == [0] * 5 + [1] * 5 + [2] * 3 + [-1]
    assert model.strengths_[10:].tolist() == [1, 1, 1, 0]
    assert model.memberships_.shape == (14, 2)


def test_small_components_are_orthogonal_to_the_rest_where_there_is_room():
    vectors = nf.MNMF(dimensions=64).fit_transform([*nx.from_numpy_array(planted()[0]).edges, (500, 501)])
    assert not (vectors[:160] @ vectors[160:].T).any()
    assert vectors[160] @ vectors[161] > 0.9


def test_orthogonality_follows_alpha_and_may_not_fall_below_half_of_it():
    assert np.isfinite(nf.MNMF(alpha=5000, dimensions=4).fit(barbell()).memberships_).all()
    assert np.isfinite(nf.MNMF(alpha=5, orthogonality=2.5, dimensions=4).fit(barbell()).memberships_).all()
    with pytest.raises(nf.InputError, match="at least alpha / 2"):
        nf.MNMF(alpha=5, orthogonality=1).fit(barbell())


def test_the_papers_preset():
    model = nf.MNMF(preset="paper").fit(from_dense(planted()[0]))
    assert (model.embedding_.dimensions, len(model.loss_history_)) == (100, 200)
    assert (model.embedding_.parameters["orthogonality"], model.start) == (1e9, "random")
    assert np.isfinite(model.loss_history_).all()
