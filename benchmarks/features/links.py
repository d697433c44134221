"""The link ranker: its Recall@20 beside the simple baselines on real graphs, and its speed."""

import argparse
import logging
import resource

import numpy as np

import nodefold as nf
from benchmarks.common.commands import parser_with_graphs
from benchmarks.common.generate import HeavyTailed
from benchmarks.common.timing import best_seconds, hardware, seconds, timed

DESIGNED_ON = [
    "cora",
    "pubmed",
    "ppi",
    "blogcatalog",
    "ego_facebook",
    "wiki_vote",
    "gowalla",
    "amazon_sports",
]
OTHERS = [
    "human_ppi",
    "ca_astroph",
    "fb100_rochester",
    "ctd_dda",
    "citeseer",
    "wiki",
    "polblogs",
    "wikipedia",
]
OTHERS += ["fb100_oklahoma", "github", "dblp", "ogbn_arxiv", "com_dblp"]
BASELINES = ["popularity", "resource_allocation", "three_steps", "gf_cf"]


def quality(options: argparse.Namespace) -> None:
    print("| Graph | Popularity | Resource allocation | Three steps | GF-CF | `auto`'s cosine | Ranker |")
    print("|---|" + "--:|" * 6)
    for name in options.names:
        if (folder := options.graphs.parent / "interactions" / name).exists():
            report = nf.evaluate_links(
                folder / "train.tsv.gz", test=folder / "test.tsv.gz", repeats=1, queries=0
            )
        else:
            graph = nf.read_graph(options.graphs / name / "edges.tsv.gz", directed=name == "wiki_vote")
            report = nf.evaluate_links(graph, repeats=1)
        rows = [report.ranking.scores.get(row) for row in (*BASELINES, "vectors", "ranker")]
        print(f"| `{name}` |", *(f"{100 * row.recall:.1f} |" if row else "|" for row in rows), flush=True)


def speed(options: argparse.Namespace) -> None:
    nf.links(HeavyTailed(300, 1500).edge_array())  # Compiles.
    if options.nodes:
        graph = nf.as_graph(HeavyTailed(options.nodes, options.degree * options.nodes // 2).edge_array())
    else:
        graph = nf.read_graph(options.graphs.parent / "interactions" / "gowalla" / "train.tsv.gz")
    ranker, fitting = timed(nf.LinkRanker().fit, graph)
    ranking = seconds(ranker.top, side=graph.sides and graph.sides[0])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"{graph.summary()}\nFit {fitting:.1f} s, the top 10 of all {ranking:.1f} s, peak {peak:.0f} MB")

    # A session is the neighbours of a random node, and the plain product is with a table of 128 columns.
    rng = np.random.default_rng(0)
    items = rng.random((np.sum(graph.node_sides == graph.node_sides.max()), 128), np.float32)
    product = best_seconds(lambda: items @ items[0], 50)
    rows = rng.choice(np.flatnonzero(graph.node_sides == 0), 300)
    sessions = [graph.ids[graph.indices[graph.indptr[row] : graph.indptr[row + 1]]].tolist() for row in rows]
    median, worst = np.percentile([seconds(ranker.top_for, session) for session in sessions], [50, 99])
    print(f"top_for: median {1e3 * median:.2f} ms, 99th percentile {1e3 * worst:.2f} ms")
    print(f"One NumPy product with the items: {1e3 * product:.2f} ms\n{hardware()}")


def main() -> None:
    parser = parser_with_graphs(__doc__)
    parser.add_argument("job", choices=["quality", "speed"])
    parser.add_argument("--names", nargs="+", default=DESIGNED_ON + OTHERS)
    parser.add_argument("--nodes", type=int, help="time a generated graph of this size, and not gowalla")
    parser.add_argument("--degree", type=int, default=10, help="its mean degree")
    options = parser.parse_args()
    logging.getLogger("nodefold").setLevel(logging.ERROR)
    {"quality": quality, "speed": speed}[options.job](options)
