"""A device beside the CPU engines: agreement, time, the sparse product's bandwidth, and the CPU's own scaling."""

import argparse

import numpy as np
import torch

import nodefold as nf
from benchmarks.common.commands import parser_with_graphs
from benchmarks.common.generate import sparse_graph_file
from benchmarks.common.timing import best_seconds, seconds
from benchmarks.resources.bandwidth import COLUMNS, product_traffic
from nodefold.engines.linalg import Operator
from nodefold.engines.linalg.backends.torch_backend import TorchBackend
from nodefold.engines.linalg.rows import unit_block
from nodefold.fitting.adjacency import adjacency_matrix
from nodefold.runtime.device import open_device
from nodefold.runtime.limits import usable_cores

NODE2VEC = {"method": "node2vec", "p": 0.25, "q": 0.25}
COMPARED_ROWS = 3000


def heavy(nodes: int) -> nf.Graph:
    return nf.read_graph(sparse_graph_file(nodes))


def fit_seconds(graph: nf.Graph, **parameters) -> float:
    """Time a fit from a graph in host memory to vectors there, after one on a small graph."""
    nf.embed(heavy(1000), **parameters)
    return seconds(nf.embed, graph, **parameters)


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


def speed(options: argparse.Namespace) -> None:
    print(f"| Job | Nodes | On the device | On {usable_cores()} threads | Ratio |\n|---|--:|--:|--:|--:|")
    for nodes, parameters in ((options.nodes, {"method": "prone"}), (options.nodes // 10, NODE2VEC)):
        graph = heavy(nodes)
        there, here = (fit_seconds(graph, device=device, **parameters) for device in (options.device, "cpu"))
        print(
            f"| {parameters['method']} | {nodes:,} | {there:.1f} s | {here:.1f} s | {here / there:.1f}× |",
            flush=True,
        )


def bandwidth(options: argparse.Namespace) -> None:
    device = open_device(options.device)
    matrix, ops = adjacency_matrix(heavy(options.nodes)), TorchBackend(device)
    operator, x = ops.prepare(Operator(matrix)), ops.random(matrix.shape[0], COLUMNS, 0)
    target = torch.empty_like(x)
    # Reading one value back waits for the device to finish.
    copy = 2 * x.nbytes / best_seconds(lambda: target.copy_(x)[0, 0].item()) / 1e9
    product = product_traffic(matrix) / best_seconds(lambda: ops.product(operator, x)[0, 0].item()) / 1e9
    print(f"The product moves {product:,.0f} GB/s and a copy {copy:,.0f} GB/s: {product / copy:.0%}.")


def threads(options: argparse.Namespace) -> None:
    jobs = [(heavy(options.nodes // 10), {"method": "prone"}), (heavy(options.nodes // 100), NODE2VEC)]
    names = " | ".join(f"{parameters['method']}, {graph.n_nodes:,} nodes" for graph, parameters in jobs)
    print(f"| CPU threads | {names} |\n|--:|--:|--:|")
    for workers in (2**power for power in range(usable_cores().bit_length())):
        times = " | ".join(
            f"{fit_seconds(graph, workers=workers, **parameters):.1f} s" for graph, parameters in jobs
        )
        print(f"| {workers} | {times} |", flush=True)


def largest(options: argparse.Namespace) -> None:
    """ProNE at ten times the nodes, with as many dimensions as the device holds."""
    graph = heavy(10 * options.nodes)
    for dimensions in (128, 64, 32, 16):
        try:
            took = fit_seconds(graph, method="prone", dimensions=dimensions, device=options.device)
        except nf.InputError as refusal:
            print(f"{dimensions} dimensions: {refusal}")
        else:
            print(f"ProNE on {graph.n_nodes:,} nodes, {dimensions} dimensions: {took:.1f} s.")
            return


PARTS = {part.__name__: part for part in (agreement, speed, bandwidth, threads, largest)}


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
    for name in given.parts:
        print()
        if name == "agreement" and not given.graphs.is_dir():
            print(f"Agreement is skipped, since {given.graphs} is absent.")
        else:
            PARTS[name](given)
