"""Print M-NMF's clustering and classification beside its paper's table, and its modularity beside Louvain's."""

from pathlib import Path

import numpy as np

import nodefold as nf
from benchmarks.common.commands import parser_with_graphs
from nodefold.engines.graphs.leiden import leiden, modularity
from nodefold.fitting.adjacency import adjacency_matrix
from nodefold.runtime import threads

# Accuracy of k-means and of classification, from Wang et al. (AAAI 2017), who tuned α and β on each graph.
PAPER = {
    "webkb_cornell": (43.05, 47.18),
    "webkb_texas": (63.10, 70.00),
    "webkb_washington": (59.57, 63.56),
    "webkb_wisconsin": (45.66, 61.15),
    "polblogs": (82.82, 90.67),
    "fb100_amherst": (47.25, 92.00),
    "fb100_hamilton": (42.49, 92.92),
    "fb100_mich": (31.50, 62.26),
    "fb100_rochester": (38.09, 87.18),
}
MODULAR = ["cora", "polblogs", "ego_facebook"]
REPEATS = 20


def accuracies(folder: Path, seed: int) -> tuple[float, float]:
    embedding = nf.embed(folder / "edges.tsv.gz", "mnmf", dimensions=100, seed=seed)
    labels = folder / "labels.tsv.gz"
    classified = nf.classify(embedding, labels, train=0.8, repeats=REPEATS)
    return nf.evaluate_clusters(embedding, labels, repeats=REPEATS).accuracy, classified.micro_f1


def print_accuracies(graphs: Path, seeds: int) -> None:
    print("| Graph | k-means | Paper | Classification | Paper |\n|---|--:|--:|--:|--:|")
    rows = []
    for name, published in PAPER.items():
        ours = np.mean([accuracies(graphs / name, seed) for seed in range(seeds)], axis=0)
        rows.append([ours[0], published[0], ours[1], published[1]])
        print_row(f"`{name}`", rows[-1], 1)
    print_row("Mean", np.mean(rows, axis=0), 1)


def print_modularities(graphs: Path, seeds: int) -> None:
    print("| Graph | Leiden | Informed start | End | Random start | End |\n|---|--:|--:|--:|--:|--:|")
    for name in MODULAR:
        graph = nf.read_graph(graphs / name / "edges.tsv.gz")
        print_row(f"`{name}`", np.mean([modularities(graph, seed) for seed in range(seeds)], axis=0), 3)


def modularities(graph: nf.Graph, seed: int) -> list[float]:
    adjacency = adjacency_matrix(graph)
    figures = [modularity(adjacency, leiden(adjacency, seed))]
    for start in ("informed", "random"):
        model = nf.MNMF(start=start, seed=seed).fit(graph)
        figures += [model.start_modularity_, model.modularity_]
    return figures


def print_row(title: str, figures: list[float], decimals: int) -> None:
    print("|", " | ".join([title, *(f"{figure:.{decimals}f}" for figure in figures)]), "|", flush=True)


def print_tables(graphs: Path, seeds: int) -> None:
    with threads():
        print_accuracies(graphs, seeds)
        print()
        print_modularities(graphs, seeds)


def main() -> None:
    parser = parser_with_graphs(__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    print_tables(**vars(parser.parse_args()))
