"""Score `predict` on hidden labels, beside its own estimate and a scikit-learn classifier."""

import time

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

import nodefold as nf
from benchmarks.common.commands import parser_with_graphs

GRAPHS = (
    "cora",
    "citeseer",
    "pubmed",
    "fb100_rochester",
    "webkb_wisconsin",
    "ppi",
    "blogcatalog",
    "wikipedia",
)
COLUMNS = ("Commonest", "scikit-learn", "`predict`", "With the graph", "Its estimate", "Calibration error")
REPEATS = 3


def calibration_error(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """Return the mean gap between the likeliest label's probability and how often it is right, in ten bins."""
    gaps = probabilities.max(axis=1) - truth[np.arange(len(truth)), probabilities.argmax(axis=1)]
    bins = np.minimum(probabilities.max(axis=1) * 10, 9).astype(int)
    return 100 * np.abs(np.bincount(bins, gaps)).sum() / len(gaps)


def one_split(graph: nf.Graph, embedding: nf.Embedding, labels: dict, share: float, seed: int) -> list[float]:
    ids = np.random.default_rng(seed).permutation(list(labels)).tolist()
    known = {node: labels[node] for node in ids[: int(share * len(ids))]}
    hidden = ids[len(known) :]
    plain = nf.predict(embedding, known, nodes=hidden)
    started = time.perf_counter()
    found = nf.predict(embedding, known, nodes=hidden, graph=graph)
    seconds = time.perf_counter() - started
    binariser = MultiLabelBinarizer().fit(labels.values())
    truth = binariser.transform(labels[node] for node in found.ids.tolist())
    seen = np.searchsorted(binariser.classes_, found.classes)

    def micro_f1(probabilities: np.ndarray, threshold: float | None) -> float:
        chosen = np.zeros(truth.shape, bool)
        chosen[:, seen] = probabilities >= (threshold or 2)
        chosen[np.arange(len(truth)), seen[probabilities.argmax(axis=1)]] = True
        return 100 * f1_score(truth, chosen, average="micro")

    targets = binariser.transform(known.values())[:, seen]
    peer = OneVsRestClassifier(LogisticRegression(C=10, max_iter=1000)).fit(embedding[list(known)], targets)
    return [
        max(
            micro_f1(np.tile(targets.mean(axis=0), (len(truth), 1)), cut)
            for cut in ([*np.arange(1, 21) / 40] if found.threshold else [None])
        ),
        micro_f1(peer.predict_proba(embedding[found.ids]), found.threshold and 0.5),
        micro_f1(plain.probabilities, plain.threshold),
        micro_f1(found.probabilities, found.threshold),
        found.estimate.micro_f1,
        calibration_error(found.probabilities, truth[:, seen]),
        found.smoothed,
        seconds,
    ]


def main() -> None:
    graphs = parser_with_graphs(__doc__).parse_args().graphs
    print(f"| Graph | Known | {' | '.join(COLUMNS)} | Smoothed | Seconds |\n|---{'|--:' * 9}|")
    for name in GRAPHS:
        graph = nf.read_graph(graphs / name / "edges.tsv.gz")
        embedding = nf.embed(graph)
        linked = set(graph.ids[~graph.isolated].tolist())
        labels: dict = {}
        for node, label in zip(
            *map(np.ndarray.tolist, nf.read_labels(graphs / name / "labels.tsv.gz")), strict=True
        ):
            if node in linked:
                labels.setdefault(node, []).append(label)
        for share in (0.1, 0.5):
            runs = [one_split(graph, embedding, labels, share, seed) for seed in range(REPEATS)]
            *scores, smoothed, seconds = np.mean(runs, axis=0)
            cells = [
                *(f"{score:.1f}" for score in scores),
                f"{smoothed * REPEATS:.0f} of {REPEATS}",
                f"{seconds:.1f}",
            ]
            print(f"| `{name}` | {share:.0%} | {' | '.join(cells)} |", flush=True)
