"""ProNE by size: in memory, under a budget, and on a cluster. Linux only. Each run has a process of its own."""

import argparse
import hashlib
import json
import os
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import psutil

import nodefold as nf
from benchmarks.common.cache import cache_folder
from benchmarks.common.commands import benchmark_command
from benchmarks.common.generate import sparse_graph_file
from benchmarks.peers.time_fit import peak_megabytes
from nodefold.runtime import blocks
from nodefold.runtime.limits import budget, parse_size
from nodefold.runtime.mapped import evicting


def one_machine(nodes: int, memory: str | None, cgroup: Path | None) -> dict:
    """Read, fit and save, as the command line does."""
    if cgroup:
        (cgroup / "cgroup.procs").write_text(str(os.getpid()))
    nf.embed(sparse_graph_file(1000), "prone")
    with budget(memory):
        graph = nf.read_graph(sparse_graph_file(nodes))
    reading, before, started = peak_megabytes(), psutil.Process().io_counters(), time.perf_counter()
    embedding = nf.embed(graph, "prone", memory=memory)
    seconds, after = time.perf_counter() - started, psutil.Process().io_counters()
    if memory:
        with tempfile.TemporaryDirectory(dir=cache_folder("scratch")) as folder:
            embedding.save(Path(folder, "vectors.parquet"))
    digest = hashlib.sha256()
    with evicting(embedding.vectors):
        for rows in blocks(nodes, 2**14):
            digest.update(embedding.vectors[rows].data)
    return {
        "seconds": round(seconds, 1),
        "peak MB reading": round(reading),
        "peak MB": round(peak_megabytes()),
        "GB read": round((after.read_chars - before.read_chars) / 1e9, 1),
        "GB written": round((after.write_chars - before.write_chars) / 1e9, 1),
        "GB read from disk": round((after.read_bytes - before.read_bytes) / 1e9, 1),
        "sha256": digest.hexdigest()[:12],
    }


def disk_rates(size: int = 2**32) -> dict:
    chunk = os.urandom(2**24)
    with tempfile.TemporaryFile(dir=cache_folder("scratch"), buffering=0) as file:
        started = time.perf_counter()
        for _ in range(size // len(chunk)):
            file.write(chunk)
        os.fsync(file.fileno())
        written = time.perf_counter()
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        file.seek(0)
        while file.read(len(chunk)):
            pass
        rates = {
            "write GB/s": size / (written - started),
            "read GB/s": size / (time.perf_counter() - written),
        }
    return {name: round(rate / 1e9, 2) for name, rate in rates.items()}


@contextmanager
def local_cluster(workers: int, memory: int = 0) -> Iterator[Any]:
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": memory, "silence_logs": 40}
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def measured(job: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[float, float]:
    """Return a job's seconds, and the gigabytes sent over loopback meanwhile."""
    sent, started = psutil.net_io_counters(pernic=True)["lo"].bytes_sent, time.perf_counter()
    job(*arguments, **keywords)
    seconds, now = time.perf_counter() - started, psutil.net_io_counters(pernic=True)["lo"].bytes_sent
    return round(seconds, 2), round((now - sent) / 1e9, 2)


def beside_threads(method: str, options: argparse.Namespace) -> dict:
    """Fit on a cluster, which gathers the vectors, and on as many threads, in turn."""
    graph, results = nf.read_graph(sparse_graph_file(options.nodes)), defaultdict(list)
    with local_cluster(options.workers) as client:
        places = {"cluster": {"client": client}, "threads": {"workers": options.workers}}
        for given in places.values():
            nf.embed(sparse_graph_file(10_000), method, **given)  # Compiles.
        for _ in range(options.rounds):
            for place, given in places.items():
                time.sleep(options.pause)
                seconds, exchanged = measured(nf.embed, graph, method, **given)
                results[f"seconds, {place}"].append(seconds)
                if place == "cluster":
                    results["GB exchanged"].append(exchanged)
    return results


def in_parts(options: argparse.Namespace, dimensions: int = 512) -> dict:
    """Have workers of limited memory write vectors that none of them could hold."""
    graph = nf.read_graph(sparse_graph_file(options.nodes))
    with (
        local_cluster(options.workers, parse_size(options.memory)) as client,
        tempfile.TemporaryDirectory(dir=cache_folder("scratch")) as folder,
    ):
        nf.embed(sparse_graph_file(10_000), "prone", client=client)  # Compiles.
        model = nf.ProNE(dimensions=dimensions, client=client)
        seconds, exchanged = measured(model.write_parts, graph, Path(folder, "parts"))
    return {
        "GB of vectors": 4 * dimensions * options.nodes / 1e9,
        "seconds": seconds,
        "GB exchanged": exchanged,
    }


RUNS = {
    "disk": lambda options: disk_rates(),
    "memory": lambda options: one_machine(options.nodes, None, None),
    "budget": lambda options: one_machine(options.nodes, options.memory, options.cgroup),
    "cluster-prone": partial(beside_threads, "prone"),
    "cluster-sepne": partial(beside_threads, "sepne"),
    "cluster-parts": in_parts,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=RUNS)
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--memory", default="6GB", help="the budget, or each worker's limit")
    parser.add_argument("--workers", type=int, default=2, help="worker processes of one thread each")
    parser.add_argument("--rounds", type=int, default=1, help="fits on the cluster, and as many on threads")
    parser.add_argument(
        "--pause",
        type=float,
        default=0,
        help="idle seconds before each, for a hypervisor to take back freed memory",
    )
    parser.add_argument(
        "--cgroup", type=Path, help="a control group to join, whose limit denies the page cache"
    )
    arguments = parser.parse_args()
    # Generated apart, so that it is not in this process's peak.
    command = benchmark_command("generate", arguments.nodes, 5 * arguments.nodes)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    print(arguments.run, arguments.nodes, json.dumps(RUNS[arguments.run](arguments)))
