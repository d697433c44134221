"""How well and how fast `extend` adds nodes, and the speed of `similar` and `communities`."""

import argparse
import logging
from collections.abc import Iterator

import numpy as np
from scipy import sparse

import nodefold as nf
from benchmarks.common.commands import parser_with_graphs
from benchmarks.common.generate import MILLION, HeavyTailed
from benchmarks.common.timing import seconds, timed
from nodefold.engines.graphs.leiden import leiden, modularity
from nodefold.engines.labels.one_vs_rest import score_split
from nodefold.fitting.adjacency import adjacency_matrix
from nodefold.runtime import threads
from nodefold.tasks.labelled import join_labels


def edges_of(matrix: sparse.csr_array, is_new: np.ndarray) -> np.ndarray:
    edges = np.column_stack(sparse.triu(matrix).nonzero())
    return edges[is_new[edges].any(axis=1)]


def score_new(embedding: nf.Embedding, labels: tuple, is_new: np.ndarray) -> float:
    """Return the Micro-F1 on the new nodes of a classifier trained on all the old ones."""
    data = join_labels(embedding, labels)
    tested = is_new[embedding.ids[data.rows]]
    with threads():
        scores = score_split(
            data.vectors,
            data.membership,
            np.flatnonzero(~tested),
            [np.flatnonzero(tested)],
            [1],
            lambda _: None,
        )
    return scores[0][0][0]


def quality(options: argparse.Namespace) -> None:
    print(
        "| Graph | Method | Refit | Whole graph | New edges only | Plain mean |\n|---|---|---:|---:|---:|---:|"
    )
    for name in options.names:
        graph = nf.read_graph(options.graphs / name / "edges.tsv.gz")
        nodes, classes = nf.read_labels(options.graphs / name / "labels.tsv.gz")
        matrix, labels = graph.to_scipy(), (np.searchsorted(graph.ids, nodes), classes)
        for method in options.methods:
            refit, scores = nf.embed(matrix, method), []
            for split in range(1, options.splits + 1):
                is_new = np.random.default_rng(split).random(graph.n_nodes) < 0.1
                kept = np.flatnonzero(~is_new)
                old = nf.Embedding(kept, nf.embed(matrix[kept][:, kept], method).vectors)
                to_old = matrix[is_new][:, kept]
                means = to_old @ old.vectors / to_old.sum(axis=1).clip(1)[:, None]
                # Or the hardest nodes would go unscored.
                means[~means.any(axis=1)] = old.vectors.mean(axis=0)
                plain = nf.Embedding(np.append(kept, np.flatnonzero(is_new)), np.vstack([old.vectors, means]))
                ways = refit, nf.extend(old, matrix), nf.extend(old, edges_of(matrix, is_new)), plain
                scores.append([score_new(each, labels, is_new) for each in ways])
            print(
                f"| `{name}` | `{method}` |",
                *(f"{score:.1f} |" for score in np.mean(scores, axis=0)),
                flush=True,
            )


def growth(options: argparse.Namespace) -> None:
    edges = MILLION.edge_array()
    graph = nf.as_graph(edges)
    is_new = np.zeros(graph.n_nodes, bool)
    is_new[np.random.default_rng(0).choice(graph.n_nodes, 1000, replace=False)] = True
    new_edges = edges[np.isin(edges, graph.ids[is_new]).any(axis=1)]
    for method in options.methods:
        nf.extend(nf.embed(edges[:2000], method), edges[:4000])  # Compiles.
        model = nf.methods.method_class(method)()
        refit = seconds(model.fit, graph)
        old = nf.Embedding(graph.ids[~is_new], model.embedding_.vectors[~is_new])
        whole, only = (seconds(nf.extend, old, given) for given in (graph, new_edges))
        print(f"{method}: refit {refit:.1f} s, whole graph {whole:.2f} s, new edges {only:.2f} s", flush=True)


def search(options: argparse.Namespace) -> None:
    import resource

    from sklearn.neighbors import NearestNeighbors

    vectors = np.random.default_rng(0).standard_normal((100_000, 128), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    nf.similar(nf.Embedding(np.arange(600), vectors[:600]))  # Compiles.
    ours = seconds(lambda: nf.similar(nf.Embedding(np.arange(len(vectors)), vectors)))
    print(f"nodefold {ours:.1f} s, peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
    for metric in ("euclidean", "cosine"):  # The same neighbours, since rows have length 1.
        index = NearestNeighbors(n_neighbors=11, algorithm="brute", metric=metric, n_jobs=-1).fit(vectors)
        asked = vectors[: options.queries]
        theirs = seconds(index.kneighbors, asked) * len(vectors) / len(asked)
        print(f"scikit-learn, {metric}: {theirs:.1f} s, scaled from {len(asked):,} queries", flush=True)


def approximate(options: argparse.Namespace) -> None:
    print("| Graph | Method | Nodes | Seconds | Recall |\n|---|---|--:|--:|--:|")
    warming = np.random.default_rng(0).standard_normal((20_000, 24), np.float32)
    nf.similar(nf.Embedding(np.arange(len(warming)), warming), approximate=True)  # Compiles.
    for name, graph in large_graphs(options):
        for method in options.methods:
            emb = nf.embed(graph, method)
            found, took = timed(nf.similar, emb, approximate=True)
            sample = np.random.default_rng(1).choice(len(emb), 2000, replace=False)
            exact = nf.similar(emb, emb.ids[sample]).rows
            recall = (exact[:, :, None] == found.rows[sample, None]).any(axis=2).mean()
            print(f"| `{name}` | `{method}` | {len(emb):,} | {took:.1f} | {recall:.1%} |", flush=True)


def communities(options: argparse.Namespace) -> None:
    print("| Graph | Leiden s | Modularity | `communities` s | Modularity |\n|---|--:|--:|--:|--:|")
    nf.communities([(0, 1), (1, 2), (2, 0), (2, 3)])  # Compiles.
    for name, graph in large_graphs(options):
        adjacency = adjacency_matrix(graph)
        labels, alone = timed(leiden, adjacency, 0)
        found, took = timed(nf.communities, graph)
        cells = f"{alone:.2f} | {modularity(adjacency, labels):.4f} | {took:.2f} | {found.modularity:.4f}"
        print(f"| `{name}` | {cells} |", flush=True)


def large_graphs(options: argparse.Namespace) -> Iterator[tuple[str, nf.Graph]]:
    """Yield the named graphs, and then the generated one."""
    for name in options.names:
        yield name, nf.read_graph(options.graphs / name / "edges.tsv.gz")
    generated = HeavyTailed(options.nodes, 5 * options.nodes)
    yield str(generated), nf.read_graph(generated.file())


def main() -> None:
    jobs = {job.__name__: job for job in (quality, growth, search, approximate, communities)}
    parser = parser_with_graphs(__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--names", nargs="+", default=["cora", "blogcatalog"])
    parser.add_argument("--methods", nargs="+", default=["auto", "prone", "node2vec"])
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--queries", type=int, default=10_000, help="Of the 100,000, for scikit-learn.")
    parser.add_argument(
        "--nodes",
        type=int,
        default=MILLION.nodes,
        help="Of the generated graph, in approximate and communities.",
    )
    options = parser.parse_args()
    logging.getLogger("nodefold").setLevel(logging.ERROR)
    jobs[options.job](options)
