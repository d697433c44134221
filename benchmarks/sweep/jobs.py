"""What the sweep times: every method and command, as a call and as a command line, and what each is held to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

import nodefold as nf
from benchmarks.features.evaluation import plain_loop
from benchmarks.peers.rows import Fit
from benchmarks.sweep.graphs import CLASSES, QUERIES

ONE_WALK = {"num_walks": 1}


@dataclass(frozen=True)
class Call:
    """A function, and the attributes of a `Sample` that it is given. Loading those is not timed."""

    function: Callable[..., Any]
    inputs: str = "graph"
    title: str = ""

    def __str__(self) -> str:
        return self.title


@dataclass(frozen=True)
class Job:
    name: str
    kind: str  # The kind of graph on which it runs at every size, and beside its baseline.
    call: Call
    line: (
        str  # After `nodefold`. In braces: a file of the `Sample`, its {ids} to ask for, or the folder {out}.
    )
    baseline: Fit | Call
    compared_at: int = 10_000  # A size at which the baseline takes seconds.
    largest: int = 1_000_000
    any_kind: bool = True  # Whether it also runs on the other kinds of graph.


def method(name: str, kind: str, baseline: Fit | Call, settings: dict | None = None, **sizes: int) -> Job:
    settings = settings or {}
    flags = "".join(f" --{key.replace('_', '-')} {value}" for key, value in settings.items())
    line = f"embed {{edges}} -o {{out}}/vectors.parquet --method {name}{flags}"
    return Job(name, kind, Call(lambda graph: nf.embed(graph, name, **settings)), line, baseline, **sizes)


def fits(*methods: str) -> Call:
    title = "fitting " + ", ".join(f"`{name}`" for name in methods)
    return Call(lambda graph: [nf.embed(graph, name) for name in methods], title=title)


def eigsh(graph: nf.Graph, normalised: bool) -> None:
    from scipy.sparse.csgraph import laplacian
    from scipy.sparse.linalg import eigsh

    matrix = laplacian(graph.to_scipy(), normed=True) if normalised else graph.to_scipy()
    eigsh(matrix, min(128, graph.n_nodes - 2), which="SA" if normalised else "LM", tol=1e-3)


def networkx_components(path: Any) -> None:
    import networkx as nx

    nx.number_connected_components(nx.Graph(pl.read_csv(path).iter_rows()))


def brute_force(embedding: nf.Embedding) -> None:
    from sklearn.neighbors import NearestNeighbors

    vectors = embedding.vectors
    NearestNeighbors(n_neighbors=11, metric="cosine").fit(vectors).kneighbors(vectors[:QUERIES])


def procrustes(old: nf.Embedding, new: nf.Embedding) -> None:
    from scipy.linalg import orthogonal_procrustes
    from sklearn.preprocessing import normalize

    before, after = normalize(old.vectors), normalize(new[old.ids])
    np.argsort((before * (after @ orthogonal_procrustes(after, before)[0])).sum(axis=1))


def validated_regression(embedding: nf.Embedding, labels: tuple) -> None:
    from sklearn.linear_model import LogisticRegressionCV

    LogisticRegressionCV(Cs=[1, 10, 100]).fit(embedding[labels[0]], labels[1]).predict_proba(
        embedding.vectors
    )


def k_means(embedding: nf.Embedding) -> None:
    from sklearn.cluster import KMeans

    KMeans(CLASSES, n_init=20, random_state=0).fit(embedding.vectors)


def open_tsne(embedding: nf.Embedding) -> None:
    from openTSNE import TSNE

    TSNE(metric="cosine", n_jobs=-1, random_state=0).fit(embedding.vectors)


def draw_walks(graph: nf.Graph) -> None:
    for _ in nf.random_walks(graph, **ONE_WALK).batches():
        pass


CLEORA = Fit("pycleora", "embed")
WORD2VEC = Fit("fastnode2vec", "node2vec", {"epochs": 1})
BIASED_WORD2VEC = Fit("fastnode2vec", "node2vec", {"epochs": 1, "q": 0.5})
KARATE_MNMF = Fit("karateclub", "mnmf")
FEW_QUERIES = Call(brute_force, "vectors", "scikit-learn's brute force")

METHODS = [
    method("auto", "text", CLEORA),
    method("prone", "sparse", Fit("nodevectors", "prone", {"n_components": 128})),
    method("node2vec", "hubs", BIASED_WORD2VEC, ONE_WALK | {"q": 0.5}),
    method("deepwalk", "components", WORD2VEC, ONE_WALK),
    method("walklets", "directed", Fit("karateclub", "walklets", {"walk_number": 1}), ONE_WALK),
    method("line", "weighted", WORD2VEC),
    method("sepne", "hubs", fits("prone")),
    method("nystrom", "components", fits("prone")),
    method("mnmf", "sparse", KARATE_MNMF, compared_at=1000),
    method("netmf", "bipartite", Fit("karateclub", "netmf", {"order": 10}), compared_at=1000),
    method("grarep", "sparse", Fit("karateclub", "grarep"), compared_at=1000, largest=10_000),
    method("hope", "directed", Fit("karateclub", "hope")),
    method("spectral", "components", Call(lambda graph: eigsh(graph, True), title="SciPy's `eigsh`")),
    method("arope", "weighted", Call(lambda graph: eigsh(graph, False), title="SciPy's `eigsh`")),
    method("fastrp", "dense", CLEORA),
    replace(method("cf", "bipartite", fits("auto")), any_kind=False),
]

COMMANDS = [
    Job(
        "info",
        "text",
        Call(lambda path: nf.read_graph(path).info(), "edges_file"),
        "info {edges}",
        Call(networkx_components, "edges_file", "Polars and NetworkX"),
    ),
    Job(
        "enhance",
        "bipartite",
        Call(nf.enhance, "vectors graph"),
        "enhance {vectors} {edges} -o {out}/vectors.parquet",
        fits("prone"),
    ),
    Job(
        "extend",
        "text",
        Call(nf.extend, "older graph"),
        "extend {older} {edges} -o {out}/vectors.parquet",
        fits("prone"),
    ),
    Job(
        "similar",
        "text",
        Call(lambda vectors, queries: nf.similar(vectors, queries).to_polars(), "vectors queries"),
        "similar {vectors} {ids}",
        FEW_QUERIES,
    ),
    Job(
        "links",
        "bipartite",
        Call(
            lambda *given: nf.links(*given[:2], nodes=given[2], score="cosine").to_polars(),
            "vectors graph queries",
        ),
        "links {vectors} {edges} --nodes {queries} --score cosine",
        FEW_QUERIES,
    ),
    Job(
        "communities",
        "components",
        Call(lambda graph: nf.communities(graph).to_polars()),
        "communities {edges} -o {out}/table.csv",
        KARATE_MNMF,
        compared_at=1000,
    ),
    Job(
        "drift",
        "text",
        Call(lambda old, new: nf.drift(old, new).to_polars(), "older vectors"),
        "drift {older} {vectors} -o {out}/table.csv",
        Call(procrustes, "older vectors", "SciPy's Procrustes"),
    ),
    Job(
        "walks",
        "weighted",
        Call(draw_walks),
        "walks {edges} -o {out}/walks.txt --num-walks 1",
        Fit("pecanpy", "walks", ONE_WALK),
    ),
    Job(
        "evaluate classify",
        "text",
        Call(nf.classify, "vectors labels"),
        "evaluate classify {vectors} {labels}",
        Call(plain_loop, "vectors labels", "a scikit-learn loop"),
    ),
    Job(
        "predict",
        "weighted",
        Call(lambda *given: nf.predict(*given[:2], graph=given[2]).to_polars(), "vectors some_labels graph"),
        "predict {vectors} {some_labels} --graph {edges} -o {out}/table.csv",
        Call(validated_regression, "vectors some_labels", "scikit-learn's `LogisticRegressionCV`"),
    ),
    Job(
        "evaluate cluster",
        "bipartite",
        Call(nf.evaluate_clusters, "vectors labels"),
        "evaluate cluster {vectors} {labels}",
        Call(k_means, "vectors", "scikit-learn's `KMeans`"),
    ),
    Job(
        "evaluate links",
        "hubs",
        Call(lambda graph: nf.evaluate_links(graph, "prone", repeats=1, ranker=False)),
        "evaluate links {edges} --method prone --repeats 1 --no-ranker",
        fits("prone"),
    ),
    Job(
        "compare",
        "directed",
        Call(lambda graph: nf.compare(graph, methods=["prone", "fastrp"], ranker=False)),
        "compare {edges} --methods prone fastrp --no-ranker",
        fits("prone", "fastrp"),
    ),
    Job(
        "tune",
        "sparse",
        Call(lambda graph, labels: nf.tune(graph, "prone", labels, trials=2, budget=600), "graph labels"),
        "tune {edges} --method prone --labels {labels} --trials 2 --budget 600",
        fits("prone", "prone"),
    ),
    Job(
        "explore",
        "text",
        Call(lambda vectors: nf.explore(vectors).to_html(), "vectors"),
        "explore {vectors} -o {out}/page.html",
        Call(open_tsne, "vectors", "openTSNE"),
        compared_at=1000,
    ),
]

JOBS = {job.name: job for job in METHODS + COMMANDS}
