"""A round of blocks against skip-gram stated pair by pair, and resuming."""

import logging

import numpy as np
import pytest
from devices import every_tensor_device
from graphs import ring
from scipy.special import expit

import nodefold as nf
from nodefold.engines.skipgram.rules import Table, rules_for
from nodefold.runtime.device import open_device
from nodefold.runtime.scratch import Scratch

pytestmark = every_tensor_device


def weighted_pairs(rules, model, nodes, walks, negatives):
    """Yield the two rows, the weight and the sign of every pair."""
    for at, centre in enumerate(nodes):
        total = 0
        for other in np.flatnonzero(walks == walks[at]):
            distance = other - at if rules.forward else abs(other - at)
            if model.nearest <= distance <= model.farthest:
                weight = (model.farthest + 1 - distance) / (model.farthest + 1 - model.nearest)
                total += weight
                yield centre, rules.context_rows + nodes[other], weight, 1
        for negative in negatives[at // rules.block]:
            yield centre, rules.context_rows + negative, total * rules.negatives / rules.block, -1


@pytest.mark.parametrize("model", [Table(32, 1, 5), Table(32, 3, 3)], ids=str)
@pytest.mark.parametrize(("forward", "one_table"), [(False, False), (True, False), (False, True)])
def test_a_round_is_one_damped_step_down_the_gradient(model, forward, one_table, device):
    from nodefold.engines.skipgram.torch_blocks import Sweep

    rng, gpu, rate = np.random.default_rng(0), open_device(device), 0.02
    rules = rules_for(np.ones(40), [model], 5, 0, rate, forward=forward, one_table=one_table)
    nodes, walks = rng.integers(40, size=75, dtype=np.int32), np.cumsum(rng.random(75) < 0.1, dtype=np.int32)
    negatives = rng.integers(40, size=(-(-75 // rules.block), rules.block))
    table = 0.3 * rng.normal(size=(40 + rules.context_rows, 32)).astype(np.float32)

    steps, curvature, loss = np.zeros(table.shape), np.full(len(table), 1e-9), 0
    for a, b, weight, sign in weighted_pairs(rules, model, nodes, walks, negatives):
        margin = sign * (table[a] @ table[b] - rules.shift)
        loss += weight * np.logaddexp(0, -margin)
        for row, other in ((a, b), (b, a)):
            steps[row] += rate * weight * expit(-margin) * sign * table[other]
            curvature[row] += rate * weight * expit(-margin) * (table[other] @ table[other]) / 2

    found = gpu.put(table)
    sweep = Sweep(gpu, found, rules, rules.tables[0].tolist(), *map(gpu.put, (nodes, walks, negatives)))
    assert sweep.step(slice(None), rate)[:, 0].sum().item() == pytest.approx(loss, rel=1e-5)
    damping = (1 - np.exp(-curvature)) / curvature
    np.testing.assert_allclose(gpu.get(found), table + damping[:, None] * steps, atol=1e-5)


def test_training_resumes_to_the_same_bytes(device, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("nodefold.engines.skipgram.torch_learner._MOST_DRAWN", 10_000)
    monkeypatch.setattr("nodefold.runtime.scratch._WORK_PER_SAVING", 0)
    method = nf.DeepWalk(dimensions=4, epochs=1, device=device, scratch=tmp_path, checkpoint=1e-9)
    expected, checkpoint = method.fit_transform(ring(50)), Scratch.checkpoint

    def interrupted(*arguments):
        checkpoint(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Scratch, "checkpoint", interrupted)
        with pytest.raises(KeyboardInterrupt):
            method.fit(ring(50))
    with caplog.at_level(logging.INFO, "nodefold"):
        np.testing.assert_array_equal(method.fit_transform(ring(50)), expected)
    assert "Resuming" in caplog.text
