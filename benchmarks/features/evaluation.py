"""Time classification against a plain scikit-learn loop, and splitting a graph against embedding it."""

import timeit

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

import nodefold as nf
from benchmarks.common.commands import parser_with_graphs
from nodefold.tasks.labelled import join_labels


def plain_loop(embedding: nf.Embedding, labels: tuple) -> float:
    data, scores = join_labels(embedding, labels), []
    for repeat in range(5):
        order = np.random.default_rng([repeat, 0]).permutation(len(data.rows))
        (train, test), (known, truth) = (
            np.split(table[order], [len(order) // 2]) for table in (data.vectors, data.membership.toarray())
        )
        models = (LogisticRegression(solver="liblinear").fit(train, column) for column in known.T)
        margins = np.column_stack([model.decision_function(test) for model in models])
        cuts = np.sort(margins)[np.arange(len(test)), -truth.sum(axis=1)]
        scores.append(100 * f1_score(truth, margins >= cuts[:, None], average="micro"))
    return float(np.mean(scores))


def print_row(job: str, work, runs: int = 3) -> None:
    results = []
    seconds = min(timeit.repeat(lambda: results.append(work()), number=1, repeat=runs))
    score = f"{results[0]:.2f}" if isinstance(results[0], float) else ""
    print(f"| {job} | {seconds:.2f} | {score} |", flush=True)


def main() -> None:
    parser = parser_with_graphs(__doc__)
    graphs = parser.parse_args().graphs
    embedding = nf.embed(graphs / "blogcatalog/edges.tsv.gz", "prone")
    labels = nf.read_labels(graphs / "blogcatalog/labels.tsv.gz")
    print("| Job | Seconds | Micro-F1 |\n|---|--:|--:|")
    print_row("`blogcatalog`: scikit-learn loop", lambda: plain_loop(embedding, labels), runs=1)
    print_row("`blogcatalog`: `classify`", lambda: nf.classify(embedding, labels).micro_f1)
    print_row(
        "`blogcatalog`: `classify`, one thread", lambda: nf.classify(embedding, labels, workers=1).micro_f1
    )
    graph = nf.read_graph(graphs / "com_dblp/edges.tsv.gz")
    print_row("`com_dblp`: `split_edges`", lambda: nf.split_edges(graph))
    print_row("`com_dblp`: ProNE", lambda: nf.embed(graph, "prone"), runs=2)
