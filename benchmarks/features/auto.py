"""The default method beyond classification: recommending, and its scores when edges are removed."""

from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

import nodefold as nf
from benchmarks.common.commands import parser_with_graphs
from benchmarks.features.tastes import GRAPHS, recall
from benchmarks.peers.suites import HELD_OUT, TUNED_ON


def recommending() -> None:
    print(
        "| Users × items | Popularity | SVD, rank 128 | SVD, best of 16, 32, 64 | auto |\n|---|---:|---:|---:|---:|"
    )
    for tastes in GRAPHS:
        known, hidden = tastes.split()
        vectors = nf.embed(sparse.block_array([[None, known], [known.T, None]], format="csr")).vectors
        by_svd = [
            recall(u * s @ vt, known, hidden)
            for u, s, vt in (svds(known, k, random_state=0) for k in (128, 16, 32, 64))
        ]
        popular = recall(np.tile(known.sum(0), (tastes.users, 1)), known, hidden)
        ours = recall(
            vectors[: tastes.users] @ vectors[tastes.users :].T, known, hidden
        )  # Rows have one length.
        print(f"| {tastes} | {popular:.1f} | {by_svd[0]:.1f} | {max(by_svd[1:]):.1f} | {ours:.1f} |")


def lost_edges(folder: Path) -> None:
    print("\n| Change in Micro-F1 without 5 % of the edges | ProNE | auto |\n|---|---:|---:|")
    for name, train in (TUNED_ON | HELD_OUT).items():
        graph, labels = (
            nf.read_graph(folder / name / "edges.tsv.gz"),
            nf.read_labels(folder / name / "labels.tsv.gz"),
        )
        changes = []
        for seed in range(3):
            upper = sparse.triu(graph.to_scipy(), format="coo")
            upper.data[np.random.default_rng(seed).random(upper.nnz) < 0.05] = 0
            thinner = nf.as_graph(upper)
            for method in ("prone", "auto"):
                runs = [
                    nf.embed(each, method, seed=seed).vectors[~thinner.isolated] for each in (graph, thinner)
                ]
                scores = [
                    nf.classify(
                        nf.Embedding(graph.ids[~thinner.isolated], v),
                        labels,
                        train=train,
                        repeats=3,
                        scale_free=True,
                    )
                    for v in runs
                ]
                changes.append(scores[1].micro_f1 - scores[0].micro_f1)
        print(f"| `{name}` | {np.mean(changes[::2]):+.2f} | {np.mean(changes[1::2]):+.2f} |", flush=True)


def main() -> None:
    parser = parser_with_graphs(__doc__)
    graphs = parser.parse_args().graphs
    recommending()
    lost_edges(graphs)
