"""SepNE at its defaults: quality, and the cost of embedding only the nodes asked for."""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from quality import common_labels
from suites import HUNDRED_THOUSAND, MILLION

import nodefold as nf

BATCH = 1000


def timed(job):
    started = time.perf_counter()
    return job(), time.perf_counter() - started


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
        whole = timed(lambda graph=graph: nf.embed(replace(graph), "prone"))[1]
        model, first = timed(
            lambda graph=graph, wanted=wanted: nf.SepNE().fit(replace(graph), nodes=wanted[0])
        )
        further = np.median([timed(lambda m=model, batch=batch: m.embed(batch))[1] for batch in wanted[1:]])
        cells = (f"{seconds:.3f} s (1/{whole / seconds:.0f})" for seconds in (first, further))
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
        embedding, seconds = timed(job)
        print(
            f"| {name} | {seconds:.1f} | {nf.classify(embedding, labels, scale_free=True).micro_f1:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=Path, default=Path("../shared/graphs"))
    graphs = parser.parse_args().graphs
    for warming in ("prone", "deepwalk"):
        nf.embed(graphs / "cora/edges.tsv.gz", warming)
    small_graphs(graphs)
    requests()
    com_dblp(graphs / "com_dblp")
