"""The width of the kernels' vectors. CI runs this file and the kernels' tests with NODEFOLD_LANES at 8 and at 16."""

import os
import subprocess
import sys

import numpy as np
import pytest

from nodefold.engines.linalg.backends import dense_kernels as cpu_kernels
from nodefold.engines.search import exact as neighbours
from nodefold.engines.skipgram import minibatch
from nodefold.runtime import kernel
from nodefold.runtime.jit import simd

_REGISTER = simd.REGISTER


@kernel
def fill_one_register(values):
    simd.store(values, 0, simd.full(1, _REGISTER))


def test_the_kernels_are_compiled_for_the_width_asked_for():
    lanes = int(os.environ.get("NODEFOLD_LANES") or (16 if "+avx512f" in simd.FEATURES else 8))
    fill_one_register(values := np.zeros(32, np.float32))
    assert values.sum() == lanes
    chosen = (minibatch.SPAN, neighbours.LANES, cpu_kernels._HAS_MANY_REGISTERS)
    assert chosen == {8: (16, 16, False), 16: (32, 64, True)}[lanes]


def python(script, folder, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NODEFOLD_LANES"}
    command = [sys.executable, "-c", script]
    return subprocess.run(command, cwd=folder, env=inherited | environment, capture_output=True, text=True)


def test_the_widths_do_not_share_compiled_kernels(tmp_path):
    source = "from nodefold.runtime import kernel\nfrom nodefold.runtime.jit.simd import REGISTER\n"
    (tmp_path / "width.py").write_text(source + "@kernel\ndef f():\n    return REGISTER\n")
    for lanes in ("8", "16"):
        assert (
            python("import width; print(width.f())", tmp_path, NODEFOLD_LANES=lanes).stdout.strip() == lanes
        )


@pytest.mark.parametrize(("features", "lanes"), [("+avx2,+avx512f", 16), ("+avx2,-avx512f", 8), ("+neon", 8)])
def test_the_width_follows_the_processor(features, lanes, tmp_path):
    script = "from nodefold.runtime.jit import simd; print(simd.REGISTER)"
    assert python(script, tmp_path, NUMBA_CPU_FEATURES=features).stdout.strip() == str(lanes)
