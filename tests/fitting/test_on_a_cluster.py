"""Every factorisation runs on a cluster, and agrees with one machine."""

import numpy as np
import pytest
from graphs import FACTORISATIONS, MIXED, cosines

import nodefold as nf

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "processes": False}
    with (
        distributed.LocalCluster(**options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize(("method", "given"), FACTORISATIONS, ids=str)
def test_a_cluster_gives_the_same_cosines(method, given, client):
    given = given | ({"iterations": 12} if method in ("spectral", "arope") else {})
    local, spread = (nf.embed(MIXED, method, dimensions=20, client=each, **given) for each in (None, client))
    assert spread.parameters == local.parameters
    np.testing.assert_allclose(cosines(spread.vectors), cosines(local.vectors), atol=5e-3)


def test_workers_write_the_parts_of_any_plain_factorisation(client, tmp_path):
    nf.FastRP(dimensions=40, client=client).write_parts(MIXED, tmp_path / "parts")
    np.testing.assert_allclose(
        nf.load(tmp_path / "parts").vectors, nf.embed(MIXED, "fastrp", dimensions=40).vectors, atol=1e-5
    )
