import numpy as np
import pytest

import nodefold as nf

HOSTILE = [
    "</script><script>window.ran = 1</script>",
    "<img src=x onerror='window.ran = 1'>",
    "<!--<script>",
    r"$\notacommand$ & $data ${script}",
    '_"quoted" \u2028 é',
]


@pytest.fixture(scope="session")
def blobs():
    """600 vectors in four clear groups, and the group of each."""
    random, groups = np.random.default_rng(0), np.arange(600) % 4
    vectors = 6 * np.eye(4, 16)[groups] + random.normal(size=(600, 16))
    return nf.Embedding(np.arange(600), vectors), groups


@pytest.fixture(scope="session")
def hostile_map():
    """A map whose ids and labels look like markup or mathematics."""
    embedding = nf.Embedding(HOSTILE, np.random.default_rng(0).normal(size=(5, 4)), method="</title>$x^$")
    return nf.explore(embedding, dict(zip(HOSTILE, HOSTILE, strict=True)))
