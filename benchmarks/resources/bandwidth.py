"""The sparse product's traffic against the memory bandwidth that a plain copy reaches on this machine."""

import argparse

import numpy as np

import nodefold as nf
from benchmarks.common.generate import MILLION
from benchmarks.common.timing import best_seconds
from nodefold.engines.linalg import Operator, open_backend
from nodefold.fitting.adjacency import adjacency_matrix
from nodefold.runtime import blocks, parallel_map, threads
from nodefold.runtime.limits import usable_cores

COLUMNS = 128


def product_traffic(matrix) -> int:
    """Each entry reads its index, its value and a row of x, cached or not. Each row is written once."""
    return matrix.nnz * (8 + 4 * COLUMNS) + matrix.shape[0] * 4 * COLUMNS


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    matrix, ops = adjacency_matrix(nf.read_graph(MILLION.file())), open_backend()
    operator, x = ops.prepare(Operator(matrix)), ops.random(matrix.shape[0], COLUMNS, 0)
    source = ops.gather(x)
    target, parts = np.ones_like(source), blocks(len(source), 2**14)
    traffic = product_traffic(matrix)
    print("| Threads | Copy, read + written | Product | Its traffic | Share |\n|---|---|---|---|---|")
    for workers in sorted({1, usable_cores()}):
        with threads(workers):
            copy = best_seconds(
                lambda: parallel_map(lambda part: np.copyto(target[part], source[part]), parts)
            )
            product = best_seconds(lambda: ops.product(operator, x))
        limit, reached = 2 * source.nbytes / copy / 1e9, traffic / product / 1e9
        print(
            f"| {workers} | {limit:.0f} GB/s | {product:.3f} s | {reached:.0f} GB/s | {reached / limit:.0%} |"
        )
