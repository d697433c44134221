"""With a real scheduler and worker processes on this machine."""

import os
import signal
import socket

import networkx as nx
import numpy as np
import pytest
from distributed import Client, LocalCluster
from graphs import ring

import nodefold as nf
from nodefold.cli import main
from nodefold.engines.linalg import open_backend
from nodefold.engines.linalg.backends.dask import DaskBackend
from nodefold.fitting.adjacency import adjacency_matrix
from nodefold.fitting.parts import SpreadVectors
from nodefold.fitting.unreached import complete
from nodefold.runtime.cluster import Cluster

CORE = nx.planted_partition_graph(16, 100, 0.15, 0.002, seed=0).edges
EDGES = np.array([(-2, -1), *CORE, *ring(5, first=2000), (3000, 3000)])
GRAPH = nf.as_graph(EDGES)
NOISE = nf.Embedding(GRAPH.ids[::-1], np.random.default_rng(0).normal(size=(GRAPH.n_nodes, 40)))


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1, "silence_logs": 50}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def run(method, **given):
    if method == "enhance":
        return nf.enhance(NOISE, GRAPH, **given)
    return nf.embed(
        GRAPH, method, dimensions=40, **given, **({"block_size": 300} if method == "sepne" else {})
    )


def assert_same(ours, expected):
    assert ours.ids.tolist() == expected.ids.tolist()
    np.testing.assert_allclose(
        ours.vectors @ ours.vectors.T, expected.vectors @ expected.vectors.T, atol=2e-3
    )


@pytest.mark.parametrize("method", ["prone", "auto", "enhance", "sepne", "nystrom"])
def test_the_vectors_are_those_of_one_machine(client, method):
    def plugins():
        found = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
        return {name for names in found for name in names if name.startswith("nodefold")}

    # A worker that was restarting as an earlier job ended may have kept that job's empty plugin.
    before = plugins()
    assert_same(run(method, client=client), run(method))
    assert plugins() <= before
    assert not client.list_datasets()
    assert "nodefold" not in str(client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.plugins)))


def test_walks_are_those_of_one_machine(client):
    assert list(nf.random_walks(GRAPH, q=2, client=client)) == list(nf.random_walks(GRAPH, q=2))


def test_workers_write_parts(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("g.tsv", EDGES, "%d")
    NOISE.save("noise.npz")
    on_cluster = f"--parts --scheduler {client.scheduler.address}"
    assert main(f"embed g.tsv -o a --method prone --dimensions 40 {on_cluster}".split()) == 0
    assert main(f"enhance noise.npz g.tsv -o b {on_cluster}".split()) == 0
    assert main(f"enhance noise.npz g.tsv -o b {on_cluster}".split()) == 2
    assert sorted(os.listdir()) == ["a", "b", "g.tsv", "noise.npz"]
    assert len(os.listdir("a")) == 2
    assert_same(nf.load("a"), run("prone"))
    assert_same(nf.load("b"), run("enhance"))


def test_rows_left_at_zero_are_filled_on_the_cluster_too(client):
    ops, start = DaskBackend(Cluster(client)), NOISE.vectors * (np.arange(GRAPH.n_nodes) % 3 > 0)[:, None]
    spread, rows = SpreadVectors(ops, start.shape), np.arange(len(start))
    spread[rows] = start
    for backend, vectors in ((ops, spread), (open_backend(), start)):
        complete(backend, adjacency_matrix(GRAPH), GRAPH.components(), vectors, 0, GRAPH.ids)
    np.testing.assert_allclose(spread[rows], start, atol=1e-6)
    assert start[~GRAPH.isolated].any(axis=1).all()


@pytest.mark.parametrize(("method", "tasks"), [("prone", 60), ("sepne", 3)])
def test_a_killed_worker_does_not_change_the_result(client, method, tasks, monkeypatch):
    client.wait_for_workers(2)
    victim, submit, countdown = (
        next(iter(client.run(os.getpid).values())),
        Cluster.submit,
        iter(range(tasks, -9999, -1)),
    )

    def submit_and_kill(self, *arguments, **options):
        if next(countdown) == 0:
            os.kill(victim, signal.SIGKILL)
        return submit(self, *arguments, **options)

    monkeypatch.setattr(Cluster, "submit", submit_and_kill)
    assert_same(run(method, client=client), run(method))
    assert next(countdown) < 0


def test_a_shared_value_outlives_every_worker(client):
    cluster = Cluster(client)
    shared = cluster.share(np.arange(5).take)
    assert list(cluster.results([cluster.submit(shared.call, 3)])) == [3]
    client.restart_workers(list(client.nthreads()))
    assert list(cluster.results([cluster.submit(shared.call, 4)])) == [4]
    cluster.forget()


def test_an_unreachable_scheduler_is_named():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(nf.InputError, match=f"No Dask scheduler answers at {address}"):
            run("prone", client=address)


def test_a_method_without_a_cluster_path_says_so():
    with pytest.raises(nf.InputError, match="node2vec cannot use a cluster"):
        run("node2vec", client="tcp://127.0.0.1:1")


def test_a_scheduler_that_is_lost_is_a_clear_error(monkeypatch):
    options = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 1, "silence_logs": 50}
    with LocalCluster(**options) as cluster:
        wait = Cluster.wait
        monkeypatch.setattr(Cluster, "wait", lambda self, futures: (cluster.close(), wait(self, futures)))
        with pytest.raises(nf.InputError, match="scheduler"):
            run("prone", client=cluster.scheduler_address)
