"""How well the skip-gram schedule would use many cores, and its memory on a dense graph and a star."""

import subprocess
import sys
import time

import numpy as np

import nodefold as nf
from benchmarks.common.commands import benchmark_command, parser_with_graphs
from benchmarks.common.generate import HUNDRED_THOUSAND
from benchmarks.peers.time_fit import peak_megabytes
from nodefold.engines.skipgram.rounds import tasks_per_round
from nodefold.runtime import pool


def schedule() -> None:
    """Time each task of a one-worker run. What is in no task is serial."""
    graph, batches, inner = nf.read_graph(HUNDRED_THOUSAND.file()), [], pool.parallel_map
    nf.Node2Vec(q=0.25, num_walks=1, walk_length=2).fit(graph)

    def timing_map(function, tasks):
        def timed(task):
            started = time.perf_counter()
            result = function(task)
            seconds.append(time.perf_counter() - started)
            return result

        seconds = []
        batches.append((getattr(function, "func", function).__name__, seconds))
        return inner(timed, tasks)

    for name, module in list(sys.modules.items()):
        if name.startswith("nodefold.") and vars(module).get("parallel_map") is inner:
            module.parallel_map = timing_map
    started = time.perf_counter()
    nf.Node2Vec(p=0.25, q=0.25, workers=1).fit(graph)
    whole = time.perf_counter() - started
    print(f"One worker: {whole:.1f} s, {tasks_per_round(graph.n_nodes)} tasks a round")
    for name in ("run_task", "merge_part"):
        times = np.concatenate([seconds for kind, seconds in batches if kind == name])
        print(f"- {name}: median {1e3 * np.median(times):.1f} ms, {times.sum() / whole:.0%} of the time")
    print(f"- serial: {1 - sum(sum(seconds) for _, seconds in batches) / whole:.1%}")


def memory(source: str) -> None:
    leaves = np.arange(1, 1_000_001)
    graph = nf.as_graph(np.column_stack([leaves, 0 * leaves]) if source == "star" else source)
    nf.Node2Vec(q=2).fit([(0, 1), (1, 2)])
    before, started = peak_megabytes(), time.perf_counter()
    each = 1 if source == "star" else 10  # Memory does not depend on it.
    vectors = nf.Node2Vec(p=1000, q=0.001, num_walks=each).fit_transform(graph)
    print(
        f"{graph.n_nodes:,} nodes, {graph.n_edges:,} edges, {each} walks each, p = 1000, q = 0.001:"
        f" {time.perf_counter() - started:.1f} s;"
        f" peak {before:,.0f} MB before the fit and {peak_megabytes():,.0f} MB in it;"
        f" the two tables are {2 * vectors.nbytes / 1e6:,.0f} MB"
    )


def main() -> None:
    parser = parser_with_graphs(__doc__)
    parser.add_argument("--memory-of", help="An edge file, or star. Measures only that.")
    options = parser.parse_args()
    if options.memory_of:
        memory(options.memory_of)
    else:
        schedule()
        for source in (options.graphs / "fb100_oklahoma/edges.tsv.gz", "star"):
            subprocess.run(benchmark_command("schedule", "--memory-of", source), check=True)
