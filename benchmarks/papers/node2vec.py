"""The experiments of Grover and Leskovec, "node2vec: Scalable Feature Learning for Networks", KDD 2016."""

from collections import deque

import numpy as np

import nodefold as nf
from benchmarks.common.timing import seconds
from benchmarks.papers.lab import UNWEIGHTED, Lab, plot_lines, print_table, random_graph, slope

BEST_BIAS = {"blogcatalog": {"p": 0.25, "q": 0.25}, "ppi": {"p": 4, "q": 1}, "wikipedia": {"p": 4, "q": 0.5}}
PAPER = {"preset": "paper"}
MACRO_F1 = {"blogcatalog": 25.81, "ppi": 17.91, "wikipedia": 15.52}
SCORERS = ["node2vec", "DeepWalk", "Common neighbours", "Jaccard", "Adamic-Adar", "Preferential attachment"]
LINK_AUC = {
    "ego_facebook": (0.9680, 0.9680, 0.8100, 0.8880, 0.8289, 0.7137),
    "ca_astroph": (0.9366, 0.9340, 0.8153, 0.8067, 0.8315, 0.6996),
}
LINK_BIAS = {"p": 0.25, "q": 4}
CHANGES = [0, 0.2, 0.4, 0.6]
SIZES = [1_000, 3_000, 10_000, 30_000]


def macro_f1(lab: Lab) -> None:
    """node2vec's Macro-F1 at 50 %"""

    def row(name: str) -> list:
        plain_name = name.removesuffix(UNWEIGHTED)
        bias = BEST_BIAS[plain_name]
        settings = (PAPER | bias, PAPER, bias)
        scores = [lab.classify(name, lab.vectors(name, "node2vec", **each)).macro_f1 for each in settings]
        return [name, f"{bias['p']}, {bias['q']}", MACRO_F1[plain_name], *scores]

    names = [*MACRO_F1, "wikipedia" + UNWEIGHTED]
    print_table(
        ["Graph", "p, q", "Paper", "Ours", "At p = q = 1", "From the spectral start"], map(row, names)
    )


def links(lab: Lab) -> None:
    """Link prediction, AUC: ours (paper). One split; node2vec has p = 0.25, q = 4, not searched"""
    rows = [_link_cells(lab.graph(name), published) for name, published in LINK_AUC.items()]
    print_table(["Scored by", *LINK_AUC], zip(SCORERS, *rows, strict=True))


def _link_cells(graph: nf.Graph, published: tuple[float, ...]) -> list[str]:
    split = nf.split_edges(graph)
    biased, plain = (
        nf.evaluate_links(split, "node2vec", repeats=1, ranker=False, **PAPER, **bias)
        for bias in (LINK_BIAS, {})
    )
    scores = [biased["hadamard"], plain["hadamard"], *plain.heuristics.values()]
    return [f"{score.auc:.4f} ({paper:.4f})" for score, paper in zip(scores, published, strict=True)]


def robustness(lab: Lab) -> None:
    """node2vec's Macro-F1 on blogcatalog, with a share of its edges removed or added at random"""
    graph, bias = lab.graph("blogcatalog"), PAPER | BEST_BIAS["blogcatalog"]

    def curve(change) -> list[float]:
        changed = (nf.embed(change(graph, share), "node2vec", **bias) for share in CHANGES[1:])
        embeddings = [lab.vectors("blogcatalog", "node2vec", **bias), *changed]
        return [lab.classify("blogcatalog", embedding).macro_f1 for embedding in embeddings]

    lines = {"Removed": curve(_with_fewer_edges), "Added": curve(_with_more_edges)}
    print_table(
        ["Edges", *(f"{share:.0%}" for share in CHANGES)], ([name, *f1] for name, f1 in lines.items())
    )
    with lab.figure("node2vec-robustness", 1, 1) as axes:
        plot_lines(axes, CHANGES, lines, xlabel="Share of the edges", ylabel="Macro-F1", ylim=(0, 30))


def _with_fewer_edges(graph: nf.Graph, share: float) -> nf.Graph:
    return nf.split_edges(graph, share).train


def _with_more_edges(graph: nf.Graph, share: float) -> nf.Graph:
    edges = graph.ids[np.column_stack([graph.entry_rows(), graph.indices])]
    return nf.as_graph(np.vstack([edges, nf.split_edges(graph, share).non_edges]))


def time_against_size(lab: Lab) -> None:
    """node2vec's seconds on random graphs of degree 10, at p = 0.25, q = 4"""
    _times(random_graph(200, 10))  # Loads the kernels.
    sampling, whole = np.transpose([_times(random_graph(nodes, 10)) for nodes in SIZES])
    lines = {"Sampling": sampling, "Training": whole - sampling, "Both": whole}
    rows = ([name, *times, f"{slope(SIZES, times):.2f}"] for name, times in lines.items())
    print_table(["Nodes", *(f"{nodes:,}" for nodes in SIZES), "Exponent"], rows, 3)
    with lab.figure("node2vec-time", 1, 1) as axes:
        plot_lines(axes, SIZES, lines, xscale="log", yscale="log", xlabel="Nodes", ylabel="Seconds")


def _times(graph: nf.Graph) -> tuple[float, float]:
    """A fit draws its walks as it trains, so the same number of walks is also timed alone."""
    sampling = seconds(lambda: deque(nf.random_walks(graph, p=0.25, q=4).batches(), maxlen=0))
    return sampling, seconds(nf.embed, graph, "node2vec", p=0.25, q=4, epochs=1)
