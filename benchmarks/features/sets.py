"""Ranking by a set: half of a class, at most 50 nodes, must find the rest. Figures are average precision."""

import logging

import numpy as np
from scipy import sparse
from sklearn.metrics import average_precision_score

import nodefold as nf
from benchmarks.common.commands import parser_with_graphs

NAMES = [
    "ppi",
    "cora",
    "blogcatalog",
    "human_ppi",
    "citeseer",
    "wiki",
    "pubmed",
    "fb100_rochester",
    "wikipedia",
]
NAMES += ["github", "dblp"]
COLUMNS = ["Degree", "Restart walk", "Mean cosine", "Vectors", "Vectors and graph"]


def classes_of(graph: nf.Graph, labels: tuple[np.ndarray, np.ndarray]) -> list[np.ndarray]:
    """Return the rows of each of the first 40 classes that have 20 nodes with an edge."""
    rows = graph.nodes.find(labels[0])
    usable = (rows >= 0) & ~graph.isolated[rows]
    classes = (rows[usable & (labels[1] == name)] for name in dict.fromkeys(labels[1].tolist()))
    return [each for each in classes if len(each) >= 20][:40]


def all_scores(graph: nf.Graph, embedding: nf.Embedding, known: np.ndarray) -> list[np.ndarray]:
    """Return every node's score by each of the COLUMNS."""
    degrees = graph.to_scipy().sum(axis=1)
    roots = sparse.diags_array(degrees.clip(1e-9) ** -0.5)
    step, walked = roots @ graph.to_scipy() @ roots, known * 1.0
    for _ in range(20):
        walked = 0.3 * known + 0.7 * (step @ walked)
    scores = [degrees, walked]
    for given in ({"metric": "cosine"}, {}, {"graph": graph}):
        (order,) = nf.similar(embedding, to=known, k=len(embedding), **given).rows
        scores.append(np.zeros(len(known)))
        scores[-1][order] = np.arange(len(order), 0, -1)
    return scores


def main() -> None:
    parser = parser_with_graphs(__doc__)
    parser.add_argument("--names", nargs="+", default=NAMES)
    options = parser.parse_args()
    logging.getLogger("nodefold").setLevel(logging.ERROR)
    print(f"| Graph | {' | '.join(COLUMNS)} |\n|---|{'--:|' * len(COLUMNS)}")
    for name in options.names:
        graph = nf.read_graph(options.graphs / name / "edges.tsv.gz")
        embedding, rng, found = nf.embed(graph), np.random.default_rng(0), []
        for rows in classes_of(graph, nf.read_labels(options.graphs / name / "labels.tsv.gz")):
            some = rng.permutation(rows)[: min(50, len(rows) // 2)]
            known, wanted = (np.isin(np.arange(graph.n_nodes), each) for each in (some, rows))
            scores = all_scores(graph, embedding, known)
            found.append([average_precision_score(wanted[~known], each[~known]) for each in scores])
        print(f"| `{name}` |", *(f"{100 * mean:.1f} |" for mean in np.mean(found, axis=0)), flush=True)
