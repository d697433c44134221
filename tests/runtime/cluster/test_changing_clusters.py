"""Clients that are killed, clusters that scale, and workers with other code."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster
from graphs import from_dense, planted

import nodefold as nf
from nodefold.runtime.cluster import connected
from nodefold.runtime.cluster import connection as session

GRAPH = from_dense(planted()[0])
LOCAL = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1, "silence_logs": 50}


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=1, **LOCAL) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def held(client):
    """Return what nodefold has on the scheduler and the workers."""
    on_scheduler = client.run_on_scheduler(
        lambda dask_scheduler: [*dask_scheduler.plugins, *dask_scheduler.worker_plugins]
    )
    on_workers = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
    names = [*client.list_datasets(), *on_scheduler, *(name for names in on_workers for name in names)]
    return [name for name in names if name.startswith("nodefold")]


KILLED_MID_JOB = """
import os, sys, nodefold as nf
walks = iter(nf.random_walks([(0, 1), (1, 2)], client=sys.argv[1]))
print(len(next(walks)), flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_a_client_that_is_ended_leaves_nothing_and_takes_nothing_of_another_job(client, how):
    command = [sys.executable, "-c", KILLED_MID_JOB, client.scheduler.address]
    with connected(client) as other:
        shared = other.share(np.arange(5).take)
        others = held(client)
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdout.readline()
            assert len(client.list_datasets()) == 2
            getattr(process, how)()
            process.wait()
        assert eventually(lambda: held(client) == others)
        assert list(other.results([other.submit(shared.call, 3)])) == [3]
    assert not held(client)


def test_an_adaptive_cluster_scales_up_from_no_worker_and_down_again():
    with LocalCluster(n_workers=0, **LOCAL) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="50ms", wait_count=1)
        with connected(cluster.scheduler_address) as job:
            time.sleep(0.5)  # Many of its intervals, as while a large graph is read.
            assert list(cluster.scheduler.workers) == job.addresses
            ours = nf.embed(GRAPH, "prone", dimensions=8, client=cluster.scheduler_address).vectors
        assert eventually(lambda: not cluster.scheduler.workers)
    expected = nf.embed(GRAPH, "prone", dimensions=8).vectors
    np.testing.assert_allclose(ours @ ours.T, expected @ expected.T, atol=2e-3)


def test_a_cluster_that_asks_for_no_worker_is_refused(monkeypatch):
    monkeypatch.setattr(session, "_WORKER_SECONDS", 0)
    monkeypatch.setattr(session, "_CONNECT_SECONDS", 0.1)
    with LocalCluster(n_workers=0, **LOCAL) as cluster, Client(cluster, set_as_default=False) as client:
        with pytest.raises(nf.InputError, match="no worker"):
            nf.embed(GRAPH, "prone", client=client)
        # One that has been asked for may take longer to come.
        cluster.scale(1)
        assert eventually(lambda: cluster.requested)
        with connected(client) as job:
            assert len(job.addresses) == 1


@contextmanager
def worker_with_other_code(client, tmp_path):
    """Start a worker whose nodefold has the same version and one more comment. Yield its address."""
    package = tmp_path / "nodefold"
    shutil.copytree(Path(nf.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    with open(package / "errors.py", "a") as file:
        file.write("# Changed.\n")
    before = set(client.nthreads())
    command = [sys.executable, "-m", "distributed.cli.dask_worker", client.scheduler.address]
    command += ["--host", "127.0.0.1", "--no-dashboard", "--no-nanny", "--nthreads", "1"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}) as process:
        try:
            client.wait_for_workers(len(before) + 1, timeout=60)
            (address,) = set(client.nthreads()) - before
            yield address
        finally:
            process.send_signal(signal.SIGTERM)
    assert eventually(lambda: set(client.nthreads()) == before)


def test_a_worker_with_other_code_is_refused_by_name_whenever_it_joins(client, tmp_path):
    with connected(client) as job, worker_with_other_code(client, tmp_path) as address:
        refusal = f"The worker {address} does not run the same nodefold code"
        job.addresses = [address]  # As when Dask moves a task to the newcomer.
        with pytest.raises(nf.InputError, match=refusal):
            job.wait([job.submit(os.mkdir, str(tmp_path / "ran"), near=0)])
        assert not (tmp_path / "ran").exists()
        with pytest.raises(nf.InputError, match=refusal):
            nf.embed(GRAPH, "prone", dimensions=8, client=client)
    assert not held(client)
