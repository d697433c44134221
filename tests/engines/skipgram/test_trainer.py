"""The kernels against a plain NumPy statement of skip-gram, and the schedule's promises."""

import subprocess
import sys
from functools import partial

import networkx as nx
import numpy as np
import pytest
from devices import every_device
from graphs import ring, star
from scipy.special import expit

import nodefold as nf
from nodefold.engines.skipgram import GivenWalks, Table, minibatch, train
from nodefold.engines.skipgram.rounds import tasks_per_round
from nodefold.runtime import kernel
from nodefold.runtime.device import open_device


@kernel
def one_step(matrix, centres, others, weights, sign, losses):
    batch = minibatch.new_batch(len(others), matrix.shape[1])
    for at in range(4):
        batch.centres[at] = centres[at] * matrix.shape[1]
    for at in range(len(others)):
        batch.others[at] = others[at] * matrix.shape[1]
    for at in range(len(weights)):
        batch.weights[at] = weights[at]
    minibatch.simd.store(
        losses, 0, minibatch.descend(matrix, batch, len(others), matrix.shape[1], sign, 0.1, 0.5)
    )


@pytest.mark.parametrize("size", [0.01, 0.3, 3])
@pytest.mark.parametrize(("sign", "count"), [(1, 2), (1, 18), (-1, 20)])
def test_a_mini_batch_is_one_step_down_the_gradient(size, sign, count):
    rng = np.random.default_rng(0)
    matrix = (size * rng.normal(size=(12, 64))).astype(np.float32)
    centres, others = (
        np.array([0, 1, 0, 2]),
        rng.integers(12, size=count),
    )  # Rows repeat, and take both roles.
    weights = rng.random((count, 4)).astype(np.float32)
    margins = sign * (matrix[others].astype(float) @ matrix[centres].T - 0.5)
    steps, expected = 0.1 * sign * weights * expit(-margins), matrix.astype(float)
    np.add.at(expected, centres, steps.T @ matrix[others])
    np.add.at(expected, others, steps @ matrix[centres])
    losses = np.empty(16, np.float32)
    one_step(matrix, centres, others, weights.ravel(), sign, losses)
    np.testing.assert_allclose(matrix, expected, atol=1e-4 * size)
    assert losses.sum() == pytest.approx((weights * np.logaddexp(0, -margins)).sum(), rel=1e-4, abs=1e-4)


def trained_on(device, walks, model, **options):
    if gpu := open_device(device):
        from nodefold.engines.skipgram.torch_learner import TensorLearner

        options["new_learner"] = partial(TensorLearner, gpu)
    lengths, visits = np.array([len(walk) for walk in walks]), np.concatenate(walks).astype(np.int32)
    corpus = GivenWalks(visits, lengths, visits.max() + 1, 0)
    return train(corpus, [model], **{"negatives": 5, "epochs": 1, "rate": 0.025, "seed": 0, **options})


@pytest.mark.parametrize("scale", [1, 2, 7])
@every_device
def test_a_scale_trains_exactly_its_pairs_and_none_across_walks(device, scale):
    walks = [np.arange(length) for length in np.random.default_rng(0).integers(1, 12, 3000)]
    one_way = sum(max(0, len(walk) - scale) for walk in walks)
    assert trained_on(device, walks, Table(8, scale, scale)).pairs == 2 * one_way
    assert trained_on(device, walks, Table(8, scale, scale), forward=True).pairs == one_way


@every_device
def test_pairs_weigh_what_word2vecs_shrunk_window_gives_them(device):
    expected = 2000 * sum(2 * (80 - distance) * (11 - distance) / 10 for distance in range(1, 11))
    assert trained_on(device, [np.arange(80)] * 2000, Table(8, 1, 10)).pairs == pytest.approx(
        expected, rel=1e-5
    )


@every_device
def test_subsampling_keeps_the_stated_share(device):
    walks = np.random.default_rng(0).integers(0, 100, (2000, 80))
    kept = 80 * (0.1**0.5 + 0.1)
    assert trained_on(device, walks, Table(8, 1, 1), subsample=1e-3).pairs == pytest.approx(
        4000 * (kept - 1), rel=0.02
    )


@every_device
def test_the_loss_starts_at_chance_and_ends_at_the_optimum(device):
    walks = np.random.default_rng(0).integers(0, 50, (1000, 80))
    untrained = np.logaddexp(0, np.log(5) / 2) + 5 * np.logaddexp(0, -np.log(5) / 2)
    assert trained_on(device, walks, Table(8, 1, 5), rate=1e-9).losses == pytest.approx([untrained], rel=1e-3)
    # Contexts are independent of centres, so the best score for every pair is −ln 5.
    optimum = np.log(6) + 5 * np.log(6 / 5)
    assert trained_on(device, walks, Table(8, 1, 5), epochs=4).losses[-1] == pytest.approx(optimum, rel=0.01)


@every_device
def test_the_tail_of_a_long_walk_is_trained(device):
    walk = [*np.arange(10_000) % 50, *["x", "y", "z", "y", "w"] * 10]
    embedding = nf.DeepWalk(dimensions=8, device=device).fit_walks([walk]).embedding_
    assert {node for node, _ in embedding.most_similar("x", k=3)} == {"y", "z", "w"}


def test_a_big_graph_has_many_tasks_to_a_round():
    assert [tasks_per_round(nodes) for nodes in (10, 100_000, 10**8)] == [2, 32, 32]


@pytest.mark.parametrize(
    "method", [nf.DeepWalk(subsample=0), nf.Walklets(), nf.LINE(samples=10**6)], ids=repr
)
@every_device
def test_a_hub_in_every_task_does_not_diverge(device, method):
    assert_a_star_trains(method, device=device, start="random")


@pytest.mark.parametrize(
    "method", [nf.DeepWalk(subsample=0), nf.Walklets(), nf.LINE(samples=10**6)], ids=repr
)
def test_a_hub_does_not_diverge_from_the_spectral_start(method):
    assert_a_star_trains(method, start="spectral")


def assert_a_star_trains(method, **given):
    walks = {} if method.name == "line" else {"num_walks": 1, "walk_length": 20}
    method.set_params(dimensions=16, **given, **walks).fit(np.array(star(64_000)))
    assert method.loss_ < 6 * np.log(2)
    assert np.abs(method.embedding_.vectors).max() < 20


@pytest.mark.parametrize(
    "method", [nf.LINE(epochs=500), nf.DeepWalk(window_size=500, negatives=100)], ids=repr
)
@every_device
def test_hard_training_on_ten_nodes_stays_finite(device, method):
    assert np.abs(method.set_params(device=device, dimensions=16).fit_transform(ring(10))).max() < 100
    assert np.isfinite(method.losses_).all()


@pytest.mark.parametrize("method", ["deepwalk", "walklets"])
@pytest.mark.parametrize("rest", [[], ring(2000, first=2)], ids=["alone", "in a large graph"])
@every_device
def test_a_node_that_fills_whole_walks_does_not_diverge(device, method, rest):
    graph = nx.Graph(
        [(0, 0, {"weight": 100}), (0, 1, {"weight": 1}), *((a, b, {"weight": 1}) for a, b in rest)]
    )
    assert np.abs(nf.embed(graph, method, dimensions=4, device=device).vectors).max() < 20


def test_another_process_gives_the_same_bytes():
    call = (
        "nf.embed([(n, n * n % 997) for n in range(997)], 'node2vec', dimensions=8, q=2, workers={}).vectors"
    )
    script = f"import sys, nodefold as nf; sys.stdout.buffer.write({call.format(4)}.tobytes())"
    there = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert there.stdout == eval(call.format(1)).tobytes()
