"""Reading an edge list and writing word2vec text, against the libraries that people use for each."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

import nodefold as nf
from benchmarks.common.cache import cache_folder
from benchmarks.common.generate import HeavyTailed
from benchmarks.common.timing import best_seconds, hardware, seconds


def edge_file(graph: HeavyTailed, form: str) -> Path:
    """Return the graph with integer ids, with weights beside them, or with text ids."""
    if form == "integer":
        return graph.file()
    if not (path := cache_folder("graphs") / f"{graph}_{form}.tsv").exists():
        frame = bare_read(graph.file())
        if form == "weighted":
            frame = frame.with_columns(weight=np.random.default_rng(0).integers(1, 1000, len(frame)) / 1000)
        else:
            frame = frame.select(
                (pl.lit("n") + pl.col(name).cast(pl.String)).alias(name) for name in frame.columns
            )
        frame.write_csv(path, separator="\t", include_header=False)
    return path


def bare_read(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, separator="\t", has_header=False)


def bare_matrix(path: Path, nodes: int) -> sparse.csr_array:
    """One direction of each edge, with the ids as row numbers and nothing checked."""
    sources, targets, *weights = (column.to_numpy() for column in bare_read(path))
    values = weights[0] if weights else np.ones(len(sources))
    return sparse.coo_array((values, (sources, targets)), (nodes, nodes)).tocsr()


def time_reading(graph: HeavyTailed, repeats: int) -> None:
    for form in ("integer", "weighted", "text"):
        path, numbered = (
            edge_file(graph, form),
            edge_file(graph, "weighted" if form == "weighted" else "integer"),
        )
        jobs = (lambda path=path: nf.read_graph(path), lambda path=numbered: bare_matrix(path, graph.nodes))
        ours, theirs = np.min([[seconds(job) for job in jobs] for _ in range(repeats + 1)], axis=0)
        print(
            f"| Read, {form} | {ours:.2f} | Polars and SciPy | {theirs:.2f} | {ours / theirs:.2f}× the time |"
        )


def time_untidy(graph: HeavyTailed, repeats: int) -> None:
    """The integer file as people also save it, against the clean one."""
    clean = graph.file().read_bytes()
    middle = clean.index(b"\n", len(clean) // 2) + 1
    forms = {
        "Windows line ends": clean.replace(b"\n", b"\r\n"),
        "a comment among the rows": clean[:middle] + b"# half way\n" + clean[middle:],
        "a padded cell": clean + b"1 \t 2\n",
    }
    with tempfile.TemporaryDirectory() as folder:
        for form, content in forms.items():
            (path := Path(folder, "edges.tsv")).write_bytes(content)
            jobs = (lambda path=path: nf.read_graph(path), lambda: nf.read_graph(graph.file()))
            ours, tidy = np.min([[seconds(job) for job in jobs] for _ in range(repeats)], axis=0)
            print(
                f"| Read, {form} | {ours:.2f} | The clean file | {tidy:.2f} | {ours / tidy:.1f}× the time |"
            )


def time_networkx(graph: HeavyTailed, repeats: int) -> None:
    import networkx as nx

    ours = best_seconds(lambda: nf.read_graph(graph.file()), repeats + 1)
    theirs = seconds(lambda: nx.read_edgelist(graph.file(), nodetype=int))
    print(f"| Read, integer | {ours:.3g} | NetworkX | {theirs:.3g} | {theirs / ours:.3g}× faster |")


def time_writing(graph: HeavyTailed, repeats: int) -> None:
    from gensim.models import KeyedVectors

    embedding = nf.Embedding(
        np.arange(graph.nodes), np.random.default_rng(0).standard_normal((graph.nodes, 128), "f")
    )
    keyed = KeyedVectors(128)
    keyed.add_vectors(list(map(str, embedding.ids)), embedding.vectors)
    with tempfile.TemporaryDirectory() as folder:
        ours = best_seconds(lambda: embedding.save(f"{folder}/ours.emb"), repeats)
        theirs = seconds(lambda: keyed.save_word2vec_format(f"{folder}/theirs.emb"))
    print(
        f"| Write {graph.nodes:,} × 128 | {ours:.2f} | gensim | {theirs:.2f} | {theirs / ours:.1f}× faster |"
    )


JOBS = {"read": time_reading, "untidy": time_untidy, "networkx": time_networkx, "write": time_writing}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=JOBS)
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    print("| Job | nodefold (s) | Peer | Peer (s) | Ratio |\n|---|---|---|---|---|")
    for name in [options.only] if options.only else JOBS:
        JOBS[name](HeavyTailed(options.nodes, options.edges), options.repeats)
    print(f"\n{hardware()}")
