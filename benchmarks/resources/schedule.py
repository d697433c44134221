"""Skip-gram's time against the graph's size and the workers, and its memory on a dense graph and a star."""

import subprocess
import time

import numpy as np

import nodefold as nf
from benchmarks.common.commands import benchmark_command, parser_with_graphs
from benchmarks.common.generate import HeavyTailed, sparse_graph_file
from benchmarks.common.timing import hardware, seconds
from benchmarks.peers.time_fit import peak_megabytes
from nodefold.engines.skipgram.rounds import tasks_per_round


def schedule(sizes: list[int], walks: int) -> None:
    """Time node2vec on generated graphs, with one worker and with all."""
    nf.Node2Vec(num_walks=1).fit(HeavyTailed(10_000, 50_000).edge_array())  # This loads the kernels.
    print(
        f"{hardware()}\n\n| Nodes | Tasks a round | One worker, s | All, s | ns a visit |\n|--:|--:|--:|--:|--:|"
    )
    for nodes in sizes:
        graph = nf.read_graph(sparse_graph_file(nodes))
        one, every = (seconds(nf.embed, graph, "node2vec", num_walks=walks, workers=w) for w in (1, None))
        each = 1e9 * every / (nodes * walks * 80)
        print(f"| {nodes:,} | {tasks_per_round(nodes)} | {one:.2f} | {every:.2f} | {each:.0f} |", flush=True)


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
    parser.add_argument("--nodes", type=int, nargs="+", default=[5_000, 50_000, 100_000, 1_000_000])
    parser.add_argument("--walks", type=int, default=3, help="From each node.")
    options = parser.parse_args()
    if options.memory_of:
        memory(options.memory_of)
    else:
        schedule(options.nodes, options.walks)
        for source in (options.graphs / "fb100_oklahoma/edges.tsv.gz", "star"):
            subprocess.run(benchmark_command("schedule", "--memory-of", source), check=True)
