"""What skip-gram learns from a number of walks, from each start, beside gensim on the same walks."""

from pathlib import Path

import numpy as np
from gensim.models import Word2Vec

import nodefold as nf
from benchmarks.common.commands import parser_with_graphs
from benchmarks.common.quality import common_labels
from benchmarks.common.timing import hardware, timed
from benchmarks.papers.node2vec import BEST_BIAS
from nodefold.runtime.limits import usable_cores

GRAPHS = ["cora", "ppi", "blogcatalog", "dblp", "ogbn_arxiv"]


def by_gensim(graph: nf.Graph, seed: int, **walking) -> nf.Embedding:
    """The walks are shuffled. In the file's order, which often follows the labels, their order would leak those."""
    walks = np.vstack([*nf.random_walks(graph, seed=seed, **walking).batches()])
    sentences = [walk[walk >= 0].tolist() for walk in np.random.default_rng(seed).permutation(walks)]
    model = Word2Vec(
        sentences, vector_size=128, window=10, min_count=0, sg=1, epochs=1, seed=seed, workers=usable_cores()
    )
    return nf.Embedding(graph.ids[model.wv.index_to_key], model.wv.vectors)


TRAINERS = {
    "gensim": by_gensim,
    "Random start": lambda graph, **settings: nf.embed(graph, "node2vec", start="random", **settings),
    "Spectral start": lambda graph, **settings: nf.embed(graph, "node2vec", **settings),
}


def print_row(folder: Path, walks: int, seeds: int) -> None:
    graph, labels = nf.read_graph(folder / "edges.tsv.gz"), common_labels(folder / "labels.tsv.gz")
    share = 0.05 if graph.n_nodes > 50_000 else 0.5
    settings = {"num_walks": walks, **BEST_BIAS.get(folder.name, {})}
    cells = []
    for trainer in TRAINERS.values():
        runs = [timed(trainer, graph, seed=seed, **settings) for seed in range(seeds)]
        scores = [nf.classify(run[0], labels, train=share, repeats=3, scale_free=True) for run in runs]
        micro, macro = np.mean([(score.micro_f1, score.macro_f1) for score in scores], axis=0)
        cells.append(f"{micro:.1f} / {macro:.1f}, {min(run[1] for run in runs):.2f} s")
    print(f"| `{folder.name}` | {walks} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = parser_with_graphs(__doc__)
    parser.add_argument("names", nargs="*", default=GRAPHS, metavar="GRAPH")
    parser.add_argument("--walks", type=int, nargs="+", default=[1, 3], help="from each node")
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    nf.embed([(0, 1), (1, 2)], "node2vec")  # This loads the kernels.
    print(f"{hardware()}\n\nScale-free Micro-F1 / Macro-F1, and seconds.\n")
    print(f"| Graph | Walks | {' | '.join(TRAINERS)} |\n|---|--:|{'--:|' * len(TRAINERS)}")
    for name in options.names:
        for walks in options.walks:
            print_row(options.graphs / name, walks, options.seeds)
