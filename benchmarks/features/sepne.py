"""SepNE at its defaults: quality, and the cost of embedding only the nodes asked for."""

from dataclasses import replace
from pathlib import Path

import numpy as np

import nodefold as nf
from benchmarks.common.commands import parser_with_graphs
from benchmarks.common.generate import HUNDRED_THOUSAND, MILLION
from benchmarks.common.quality import common_labels
from benchmarks.common.timing import seconds, timed

BATCH = 1000


def score(embedding, labels: Path) -> float:
    """Score the isolated nodes too, as the papers do: `classify` would leave out their zeros."""
    return nf.classify(nf.Embedding(embedding.ids, embedding.vectors + 1e-9), labels).micro_f1


def small_graphs(folder: Path) -> None:
    print("| Graph | Unreached | SepNE Micro-F1 | Nyström |\n|---|---:|---:|---:|")
    for name in ("wiki", "cora", "citeseer"):
        graph, labels = nf.read_graph(folder / name / "edges.tsv.gz"), folder / name / "labels.tsv.gz"
        models = [[method(seed=seed).fit(graph) for seed in range(5)] for method in (nf.SepNE, nf.Nystrom)]
        ours, plain = (np.mean([score(m.embedding_, labels) for m in runs]) for runs in models)
        print(f"| `{name}` | {models[0][0].unreached_:.0%} | {ours:.1f} | {plain:.1f} |")


def requests() -> None:
    print("\n| Graph | ProNE, all nodes | First 1,000 | Each further 1,000 |\n|---|---:|---:|---:|")
    for generated in (HUNDRED_THOUSAND, MILLION):
        graph = nf.read_graph(generated.file())
        wanted = np.random.default_rng(0).permutation(graph.ids)[: 6 * BATCH].reshape(6, -1)
        # A copy has not yet found its components.
        whole = seconds(nf.embed, replace(graph), "prone")
        model, first = timed(nf.SepNE().fit, replace(graph), nodes=wanted[0])
        further = np.median([seconds(model.embed, batch) for batch in wanted[1:]])
        cells = (f"{took:.3f} s (1/{whole / took:.0f})" for took in (first, further))
        print(f"| `{generated}` | {whole:.2f} s | {' | '.join(cells)} |")


def com_dblp(folder: Path) -> None:
    graph, labels = nf.read_graph(folder / "edges.tsv.gz"), common_labels(folder / "labels.tsv.gz")
    wanted = np.random.default_rng(0).permutation(np.unique(labels[0]))

    def in_batches():
        model = nf.SepNE().fit(graph, nodes=wanted[:BATCH])
        return nf.Embedding(
            wanted,
            np.vstack([model.transform(wanted[at : at + BATCH]) for at in range(0, len(wanted), BATCH)]),
        )

    print("\n| `com_dblp` | Seconds | Micro-F1 |\n|---|---:|---:|")
    jobs = {name: lambda name=name: nf.embed(graph, name) for name in ("prone", "deepwalk", "sepne")}
    for name, job in (jobs | {f"sepne, {len(wanted):,} nodes in batches": in_batches}).items():
        embedding, took = timed(job)
        print(
            f"| {name} | {took:.1f} | {nf.classify(embedding, labels, scale_free=True).micro_f1:.1f} |",
            flush=True,
        )


def main() -> None:
    parser = parser_with_graphs(__doc__)
    graphs = parser.parse_args().graphs
    for warming in ("prone", "deepwalk"):
        nf.embed(graphs / "cora/edges.tsv.gz", warming)
    small_graphs(graphs)
    requests()
    com_dblp(graphs / "com_dblp")
