"""The Triton kernels against the PyTorch statement of the same step. They need a GPU."""

import logging
import sys

import numpy as np
import pytest
from devices import has_cuda
from graphs import ring

import nodefold as nf
from nodefold.engines.skipgram.rules import Table, matrix_shape, rules_for
from nodefold.runtime.device import open_device

pytestmark = pytest.mark.skipif(
    not has_cuda(), reason="There is no GPU, so the Triton kernels are not tested"
)

TABLES = {
    "usual": [Table(128, 1, 10)],
    "no power of two": [Table(300, 1, 2)],
    "the widest window that is fused": [Table(8, 1, 32)],
    "a wider window": [Table(8, 1, 33)],
    "side by side": [Table(32, 1, 1), Table(32, 3, 3)],
}


@pytest.mark.parametrize("tables", TABLES.values(), ids=TABLES)
@pytest.mark.parametrize(("forward", "one_table"), [(False, False), (True, False), (False, True)])
def test_the_kernels_take_the_same_steps(tables, forward, one_table):
    from nodefold.engines.skipgram.torch_blocks import Sweep
    from nodefold.engines.skipgram.torch_fused import FusedSweep

    rng, gpu, size, count = np.random.default_rng(0), open_device("cuda"), 3000, 5003
    if not gpu.runs_triton:
        pytest.skip("Triton cannot run on this GPU")
    rules = rules_for(np.ones(size), tables, 5, 0, 0.025, forward=forward, one_table=one_table)
    nodes = (size * rng.random(count) ** 4).astype(
        np.int32
    )  # There are hubs, and rows with one step or none.
    walks = np.cumsum(rng.random(count) < 0.05, dtype=np.int32)
    negatives = rng.integers(size, size=(-(-count // rules.block), rules.block))
    start = 0.1 * rng.normal(size=matrix_shape(rules)).astype(np.float32)

    def trained(kind):
        matrix = gpu.put(start)
        sweep = kind(gpu, matrix, rules, rules.tables[-1].tolist(), *map(gpu.put, (nodes, walks, negatives)))
        losses = [gpu.get(sweep.step(part, 0.02)) for part in (slice(1), slice(1, 100), slice(100, None))]
        return gpu.get(matrix), np.vstack(losses)

    with gpu.job():
        for found, again, expected in zip(*map(trained, (FusedSweep, FusedSweep, Sweep)), strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)
            np.testing.assert_array_equal(found, again)


def test_without_triton_training_goes_on_and_says_so(monkeypatch, caplog):
    method = nf.DeepWalk(dimensions=4, epochs=1, device="cuda")
    expected = method.fit_transform(ring(50))
    monkeypatch.setitem(sys.modules, "triton.runtime", None)
    with caplog.at_level(logging.INFO, "nodefold"):
        np.testing.assert_allclose(method.fit_transform(ring(50)), expected, atol=1e-3)
    assert caplog.text.count("slower without Triton") == 1
