"""A device beside the CPU engines: agreement, time, memory, the product's bandwidth, and the CPU's own scaling."""

import argparse
import copy
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import torch

import nodefold as nf
from benchmarks.common.commands import parser_with_graphs
from benchmarks.common.generate import sparse_graph_file
from benchmarks.common.timing import best_seconds, hardware, seconds
from benchmarks.resources.bandwidth import COLUMNS, product_traffic
from nodefold.engines.linalg import Operator
from nodefold.engines.linalg.backends.torch_backend import TorchBackend
from nodefold.engines.linalg.rows import unit_block
from nodefold.fitting.adjacency import adjacency_matrix
from nodefold.runtime.device import open_device
from nodefold.runtime.limits import usable_cores
from nodefold.runtime.torch_device import WORKSPACE, Device

NODE2VEC = {"method": "node2vec", "p": 0.25, "q": 0.25}
COMPARED_ROWS = 3000


class Job(NamedTuple):
    """A call from host memory to host memory that takes `device` or `workers`, at two sizes."""

    small: Callable[..., np.ndarray]
    large: Callable[..., np.ndarray]


@cache
def heavy(nodes: int) -> nf.Graph:
    return nf.read_graph(sparse_graph_file(nodes))


def fit(nodes: int, **parameters) -> Job:
    def vectors(graph: nf.Graph, **where) -> np.ndarray:
        # A graph keeps its components, so each fit takes a copy that has not found them yet.
        return nf.embed(copy.copy(graph), **parameters, **where).vectors

    return Job(*(partial(vectors, heavy(size)) for size in (1000, nodes)))


def search(nodes: int) -> Job:
    def cosines(points: np.ndarray, **where) -> np.ndarray:
        return nf.similar(nf.Embedding(np.arange(len(points)), points), **where).cosines

    points = np.random.default_rng(0).standard_normal((nodes, COLUMNS), np.float32)
    return Job(partial(cosines, points[:1000]), partial(cosines, points))


def warm_seconds(job: Job, **where) -> float:
    """Time a job, after a small one has loaded the libraries and compiled the kernels."""
    job.small(**where)
    return seconds(job.large, **where)


def agreement(options: argparse.Namespace) -> None:
    print(
        "| Graph | Method | Largest gap in cosines | Micro-F1 on the device | On the CPU |\n|---|---|--:|--:|--:|"
    )
    for name in ("ppi", "blogcatalog"):
        graph, labels = (
            nf.read_graph(options.graphs / name / "edges.tsv.gz"),
            options.graphs / name / "labels.tsv.gz",
        )
        rows = np.random.default_rng(0).permutation(graph.n_nodes)[:COMPARED_ROWS]
        for method in ("prone", "auto", "netmf", "mnmf", "node2vec", "deepwalk", "walklets", "line"):
            sides = [
                [nf.embed(graph, method, device=device, seed=seed) for seed in range(options.seeds)]
                for device in (options.device, "cpu")
            ]
            first, second = (unit_block(np, side[0].vectors[rows].astype(float)) for side in sides)
            gap = np.abs(first @ first.T - second @ second.T).max()
            there, here = (
                np.mean([nf.classify(each, labels, train=0.5, scale_free=True).micro_f1 for each in side])
                for side in sides
            )
            shown = "" if "epochs" in sides[0][0].parameters else f"{gap:.0e}"
            print(f"| {name} | {method} | {shown} | {there:.2f} | {here:.2f} |", flush=True)


def jobs(nodes: int) -> Iterator[tuple[str, int, Job]]:
    """Yield the jobs that `speed` and `memory` measure, with their sizes."""
    yield "prone", nodes, fit(nodes, method="prone")
    yield "prone", nodes // 10, fit(nodes // 10, method="prone")
    yield "auto", nodes // 10, fit(nodes // 10, method="auto")
    yield "node2vec", nodes // 10, fit(nodes // 10, **NODE2VEC)
    yield "similar", nodes // 40, search(nodes // 40)


def speed(options: argparse.Namespace) -> None:
    print(f"| Job | Nodes | On the device | On {usable_cores()} threads | Ratio |\n|---|--:|--:|--:|--:|")
    for name, nodes, job in jobs(options.nodes):
        there, here = (warm_seconds(job, device=device) for device in (options.device, "cpu"))
        print(f"| {name} | {nodes:,} | {there:.2f} s | {here:.1f} s | {here / there:.1f}× |", flush=True)


def memory(options: argparse.Namespace) -> None:
    """Each job's peak beside the estimate by which it would be refused, and whether a second run is the same."""
    device = open_device(options.device)
    if not device.is_cuda:
        print("Memory is measured only on a GPU.")
        return
    estimates, require = [], Device.require_memory

    def recording(self: Device, needed: float, *words: str) -> None:
        estimates.append(torch.cuda.memory_allocated(self.place) + needed + WORKSPACE)
        require(self, needed, *words)

    print("| Job | Nodes | Estimate | Peak allocated | Peak reserved | Same bytes twice |")
    print("|---|--:|--:|--:|--:|---|")
    for name, nodes, job in jobs(options.nodes):
        estimates.clear()
        torch.cuda.reset_peak_memory_stats(device.place)
        with patch.object(Device, "require_memory", recording):
            first = job.large(device=device.name)
        peaks = torch.cuda.max_memory_allocated(device.place), torch.cuda.max_memory_reserved(device.place)
        sizes = " | ".join(f"{size / 1e9:.1f} GB" for size in (max(estimates), *peaks))
        same = np.array_equal(first, job.large(device=device.name))
        print(f"| {name} | {nodes:,} | {sizes} | {'yes' if same else 'NO'} |", flush=True)


def bandwidth(options: argparse.Namespace) -> None:
    device = open_device(options.device)
    matrix, ops = adjacency_matrix(heavy(options.nodes)), TorchBackend(device)
    operator, x = ops.prepare(Operator(matrix)), ops.random(matrix.shape[0], COLUMNS, 0)
    target = torch.empty_like(x)
    # Reading one value back waits for the device to finish.
    limit = 2 * x.nbytes / best_seconds(lambda: target.copy_(x)[0, 0].item()) / 1e9
    product = product_traffic(matrix) / best_seconds(lambda: ops.product(operator, x)[0, 0].item()) / 1e9
    print(f"The product moves {product:,.0f} GB/s and a copy {limit:,.0f} GB/s: {product / limit:.0%}.")


def threads(options: argparse.Namespace) -> None:
    many, few = options.nodes // 10, options.nodes // 100
    both = fit(many, method="prone"), fit(few, **NODE2VEC, num_walks=2)
    print(f"| CPU threads | prone, {many:,} nodes | node2vec, {few:,} nodes, 2 walks each |\n|--:|--:|--:|")
    for workers in (2**power for power in range(usable_cores().bit_length())):
        times = " | ".join(f"{warm_seconds(job, workers=workers):.1f} s" for job in both)
        print(f"| {workers} | {times} |", flush=True)


def largest(options: argparse.Namespace) -> None:
    """ProNE at ten times the nodes, with as many dimensions as the device holds."""
    nodes = 10 * options.nodes
    for dimensions in (128, 64, 32, 16):
        try:
            took = warm_seconds(fit(nodes, method="prone", dimensions=dimensions), device=options.device)
        except nf.InputError as refusal:
            print(f"{dimensions} dimensions: {refusal}")
        else:
            print(f"ProNE on {nodes:,} nodes, {dimensions} dimensions: {took:.1f} s.")
            return


PARTS = {part.__name__: part for part in (agreement, speed, memory, bandwidth, threads, largest)}


def main() -> None:
    parser = parser_with_graphs(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--nodes", type=int, default=10_000_000, help="For ProNE. The other sizes follow.")
    parser.add_argument("--seeds", type=int, default=3, help="Over which Micro-F1 is averaged.")
    given = parser.parse_args()
    try:
        chosen = open_device(given.device)
    except nf.InputError as error:
        parser.error(str(error))
    if chosen is None:
        parser.error("--device is what to compare the CPU engines with: cuda, or torch-cpu.")
    print(
        f"{torch.cuda.get_device_name(chosen.place) if chosen.is_cuda else chosen.name}, PyTorch {torch.__version__}"
    )
    print(hardware())
    for name in given.parts:
        print()
        if name == "agreement" and not given.graphs.is_dir():
            print(f"Agreement is skipped, since {given.graphs} is absent.")
        else:
            PARTS[name](given)
