"""Transition frequencies against the exact rule."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
from devices import every_device
from graphs import from_dense, ring, star
from scipy.stats import chi2

import nodefold as nf


def exact_step(a, t, v, p, q, gamma):
    factor = np.where(a[t] > 0, 1, 1 / q)
    if gamma is not None:
        tau = np.array([max(0, row[row > 0].mean() + gamma * row[row > 0].std()) for row in a])
        between = 1 / q + (1 - 1 / q) * a[t] / np.maximum(tau, 1e-300)
        factor = np.where(a[t] >= tau, 1, np.where(a[v] < tau[v], min(1, 1 / q), between))
    factor[t] = 1 / p
    return a[v] * factor / (a[v] @ factor)


def hub_graph(weighted, directed):
    """Small nodes around two hubs, with self-loops, so that every way of drawing a step is taken."""
    rng = np.random.default_rng(1)
    a = (rng.random((14, 14)) < 0.15) + np.eye(14, k=1) + np.eye(14, k=-13)
    a[:2], a[:, :2] = rng.random((2, 14)) < 0.9, rng.random((14, 2)) < 0.9
    a = (a > 0) * (rng.uniform(0.5, 3, a.shape) if weighted else 1)
    return a if directed else np.triu(a) + np.triu(a, 1).T


def assert_follows_the_rule(device, a, directed, p, q, gamma=None):
    plus = {} if gamma is None else {"extend": True, "gamma": gamma}
    graph = from_dense(a, directed=directed)
    walks = nf.random_walks(graph, num_walks=600, walk_length=60, p=p, q=q, device=device, **plus)
    walks, n = np.vstack(list(walks.batches())), len(a)
    triples = (walks[:, :-2] * n + walks[:, 1:-1]) * n + walks[:, 2:]
    seen = np.bincount(triples.ravel(), minlength=n**3).reshape(n, n, n)
    statistic = freedom = 0
    for t, v in zip(*seen.sum(axis=2).nonzero(), strict=True):
        expected = seen[t, v].sum() * exact_step(a, t, v, p, q, gamma)
        assert not seen[t, v][expected == 0].any()
        common = expected >= 5
        observed = np.append(seen[t, v][common], seen[t, v][~common].sum())
        expected = np.append(expected[common], expected[~common].sum())
        statistic += ((observed - expected) ** 2 / np.maximum(expected, 1)).sum()
        freedom += max(0, (expected >= 1).sum() - 1)
    assert chi2.sf(statistic, freedom) > 1e-4


@pytest.mark.parametrize("directed", [False, True], ids=["undirected", "directed"])
@pytest.mark.parametrize("weighted", [False, True], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    ("p", "q"), [(1, 1), (0.25, 0.25), (4, 0.5), (0.2, 1), (0.5, 4), (9, 3), (300, 200), (1000, 0.001)]
)
@every_device
def test_second_order_frequencies(device, p, q, weighted, directed):
    assert_follows_the_rule(device, hub_graph(weighted, directed), directed, p, q)


@pytest.mark.parametrize(("p", "q", "gamma"), [(1, 0.25, 0), (0.5, 5, 0), (2, 0.1, 0.7), (1, 100, -9)])
@every_device
def test_node2vec_plus_frequencies(device, p, q, gamma):
    assert_follows_the_rule(device, hub_graph(True, False), False, p, q, gamma)


def next_after(graph, prefix, **bias):
    walks = nf.random_walks(graph, prefix[:1], num_walks=40_000, walk_length=len(prefix) + 1, **bias)
    following = Counter(walk[-1] for walk in walks if walk[:-1] == prefix)
    return {node: count / following.total() for node, count in following.items()}


@pytest.mark.parametrize(
    ("graph", "prefix", "bias", "expected"),
    [
        (nx.DiGraph(map(tuple, ["tv", "vx", "vy", "tx", "yt"])), "tv", {"q": 4}, {"x": 0.8, "y": 0.2}),
        (nx.cycle_graph("abcd"), "abc", {"p": 1000, "q": 1000}, {"b": 0.5, "d": 0.5}),
        (nx.cycle_graph("abcd"), "abc", {"p": 1e300, "q": 1e300}, {"b": 0.5, "d": 0.5}),
        (nx.DiGraph([("s", "a", {"weight": 1}), ("s", "b", {"weight": 3})]), "s", {}, {"a": 0.25, "b": 0.75}),
        (nx.path_graph("abc"), "ab", {"p": 0.25}, {"a": 0.8, "c": 0.2}),
        (nx.path_graph("abc"), "ab", {"p": 1e-320}, {"a": 1.0}),
    ],
)
@every_device
def test_known_steps(device, graph, prefix, bias, expected):
    assert next_after(graph, list(prefix), device=device, **bias) == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("bias", [{}, {"p": 0.5, "q": 2}])
@every_device
def test_walks_follow_direction_and_stop_at_sinks(device, bias):
    bias = bias | {"device": device}
    chain, cycle = nx.path_graph("abc", nx.DiGraph), nx.cycle_graph(3, nx.DiGraph)
    assert list(nf.random_walks(chain, ["a", "c"], num_walks=1, walk_length=6, **bias)) == [
        ["a", "b", "c"],
        ["c"],
    ]
    assert list(nf.random_walks(cycle, [1], num_walks=1, walk_length=5, **bias)) == [[1, 2, 0, 1, 2]]


@every_device
def test_no_walk_leaves_or_reaches_an_isolated_node(device):
    graph = nx.empty_graph(60)
    graph.add_weighted_edges_from([(0, 1, 1), (1, 2, 1), (3, 4, 1), (4, 5, 0)])
    for walk in nf.random_walks(graph, device=device):
        assert walk == walk[:1] if walk[0] >= 5 else (len(walk) == 80 and max(walk) < 5)


@pytest.mark.parametrize(("p", "q"), [(1000, 0.001), (0.001, 1000), (1, 1000)])
@every_device
def test_extreme_bias_at_a_hub(device, p, q):
    walks = np.vstack(
        list(
            nf.random_walks(
                np.array(star(100_000)), range(5000), walk_length=3, p=p, q=q, device=device
            ).batches()
        )
    )
    returns = (walks[:, 0] == walks[:, 2]).mean()
    assert returns == pytest.approx(1 / p / (1 / p + 99_999 / q), abs=0.005)


@pytest.mark.parametrize("scale", [1, 2, 3])
@every_device
def test_pairs_at_a_scale_approach_the_power_of_p(device, scale):
    a = hub_graph(True, False)
    power, errors = np.linalg.matrix_power(a / a.sum(1, keepdims=True), scale), []
    for walks_each in (10, 1000):
        walks = np.vstack(list(nf.random_walks(from_dense(a), num_walks=walks_each, device=device).batches()))
        pairs = np.zeros_like(a)
        np.add.at(pairs, (walks[:, :-scale], walks[:, scale:]), 1)
        errors.append(np.abs(pairs / pairs.sum(1, keepdims=True) - power).mean())
    assert errors[1] < min(errors[0] / 5, 0.002)


def test_walks_repeat_on_any_workers():
    first, second, other = (
        list(nf.random_walks(ring(500), q=2, **given))
        for given in ({"workers": 1}, {"workers": 4}, {"seed": 1})
    )
    assert first == second != other


@pytest.mark.parametrize("name", ["w.txt", "w.tsv", "w.parquet"])
@pytest.mark.parametrize("ids", [[5, -3, 2**60], ["007", "7", 'é"']])
def test_saved_walks_train_as_they_would_in_memory(name, ids, tmp_path):
    walks = nf.random_walks(nx.DiGraph([ids[:2], ids[1::-1], ids[1:]]), num_walks=50)
    walks.save(tmp_path / name)
    saved, kept = (
        nf.DeepWalk(dimensions=4, epochs=1).fit_walks(w).embedding_ for w in (tmp_path / name, walks)
    )
    assert saved.ids.tolist() == kept.ids.tolist() == sorted(ids)
    np.testing.assert_array_equal(saved.vectors, kept.vectors)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_an_unknown_start_is_named():
    with pytest.raises(nf.UnknownNodeError, match="zed"):
        nf.random_walks(ring(4), [0, "zed"])
