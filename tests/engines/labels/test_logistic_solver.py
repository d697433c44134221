import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from nodefold.engines.labels import logistic
from nodefold.engines.labels.logistic import LogisticSolver
from nodefold.runtime import threads


def make_problem():
    """Return features, and labels that range from balanced to rare, the last one separable."""
    random = np.random.default_rng(0)
    features = random.normal(size=(400, 12))
    signal = (features @ random.normal(size=(12, 4))).T
    noisy = signal[:3] + 2 * random.logistic(size=(3, 400)) > np.array([[0], [4], [11]])
    return features, np.vstack([noisy, signal[3:] > 0])


def objective(weights, features, target, c):
    margins = np.where(target, 1, -1) * (features @ weights[:-1] + weights[-1])
    return weights @ weights / 2 + c * np.logaddexp(0, -margins).sum()


def liblinear_weights(features, target, c):
    model = LogisticRegression(solver="liblinear", C=c, tol=1e-10, max_iter=10_000).fit(features, target)
    return np.append(model.coef_[0], model.intercept_)


@pytest.mark.parametrize("c", [1.0, 10.0])
def test_weights_agree_with_liblinear(c):
    features, targets = make_problem()
    for weights, target in zip(LogisticSolver(features).fit(targets, c), targets, strict=True):
        expected = liblinear_weights(features, target, c)
        assert np.linalg.norm(weights - expected) < 0.01 * np.linalg.norm(expected)


def test_blocks_of_nodes_change_only_rounding_and_workers_nothing(monkeypatch):
    features, targets = make_problem()
    whole = LogisticSolver(features).fit(targets, 1.0)
    monkeypatch.setattr(logistic, "_BLOCK_NODES", 3)
    by_workers = []
    for workers in (1, 3):
        with threads(workers):
            by_workers.append(LogisticSolver(features).fit(targets, 1.0))
    assert np.array_equal(*by_workers)
    np.testing.assert_allclose(by_workers[0], whole, atol=1e-3)


DISTORTIONS = {
    "tiny": lambda x: x * 1e-4,
    "huge": lambda x: x * 1e4,
    "uneven columns": lambda x: x * np.logspace(-4, 4, x.shape[1]),
    "uneven rows": lambda x: x * np.logspace(-3, 3, len(x))[:, None],
    "far from the origin": lambda x: x + 1e3,
    "repeated and constant columns": lambda x: np.hstack([x, x, 0 * x, 0 * x + 1]) * 100,
    "wider than tall": lambda x: np.tanh(x @ np.random.default_rng(1).normal(size=(12, 450))),
}


@pytest.mark.parametrize("distort", DISTORTIONS.values(), ids=DISTORTIONS)
def test_badly_scaled_features_reach_liblinears_objective(distort):
    features, targets = make_problem()
    features = distort(features)
    for weights, target in zip(LogisticSolver(features).fit(targets, 1.0), targets, strict=True):
        best = objective(liblinear_weights(features, target, 1.0), features, target, 1.0)
        assert objective(weights, features, target, 1.0) < best * 1.001 + 0.02


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1e12, 1e30])
def test_enormous_features_still_separate_a_separable_label(scale):
    features, targets = make_problem()
    weights = LogisticSolver(features * scale).fit(targets, 1.0)
    assert np.isfinite(weights).all()
    assert np.array_equal(features * scale @ weights[3, :-1] + weights[3, -1] > 0, targets[3])


@pytest.mark.filterwarnings("error")
def test_vanishing_features_predict_each_labels_frequency():
    features, targets = make_problem()
    weights = LogisticSolver(features * 1e-30).fit(targets, 1.0)
    np.testing.assert_allclose(expit(weights[:, -1]), targets.mean(axis=1), atol=0.01)
