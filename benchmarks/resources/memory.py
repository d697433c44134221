"""Run every method and command under the smallest --memory that it accepts, and print its peak beside that.

The exit status is 1 if any job fails or goes over. Jobs are cut short where time does not change the peak.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.common.commands import benchmark_command

WALKS = "--num-walks 1 --walk-length 5 --epochs 1"
METHODS = {
    **dict.fromkeys(
        ["auto", "prone", "fastrp", "netmf", "hope", "spectral", "arope", "sepne", "nystrom"], ""
    ),
    "mnmf": "--iterations 2 --communities 20",
    "deepwalk": f"{WALKS} --init old.nodefold",
    "node2vec": f"{WALKS} --q 2 --extend",
    "walklets": f"{WALKS} --combine pca --dimensions 64",
    "line": "--samples 200000 --epochs 1",
    "cf": "--bipartite --iterations 1",
}
JOBS = {
    name: f"embed graph.csv -o out.parquet --method {name} {flags}" for name, flags in METHODS.items()
} | {
    # These two form an n×n matrix, so they get a small graph, most of whose nodes are isolated.
    "grarep": "embed small.csv -o out.parquet --method grarep",
    "netmf, dense": "embed small.csv -o out.parquet --method netmf --window-size 2",
    "from walks": "embed walks.txt --from-walks --method deepwalk --window-size 1 --epochs 1 -o out.csv",
    "info": "info graph.csv",
    "walks": "walks graph.csv -o out.parquet --num-walks 1 --q 2",
    "enhance": "enhance all.parquet graph.csv -o out.npz",
    "extend": "extend old.nodefold graph.csv -o out.emb",
    "similar": "similar all.parquet --among some.txt -k 20 -o out.csv",
    "similar to a set": "similar all.parquet --to some.txt --graph graph.csv -o out.csv",
    "links": "links all.parquet graph.csv --nodes some.txt --json",
    "links by vectors": "links all.parquet graph.csv --nodes some.txt --score cosine --json",
    "links, directed, with context": "links graph.csv --directed --context graph.csv --nodes some.txt --explain 2",
    "links, two sides": "links graph.csv --bipartite --nodes some.txt --nodes-side source --save out.nodefold",
    "drift": "drift old.nodefold all.parquet --aligned out.bin",
    "communities": "communities graph.csv --iterations 2 --communities 20",
    "explore": "explore all.parquet -o out.html --sample 500 --max-nodes 30000",
    "predict": "predict all.parquet half.csv --graph graph.csv -o out.csv",
    "evaluate classify": "evaluate classify all.parquet labels.csv --repeats 2",
    "evaluate cluster": "evaluate cluster all.parquet labels.csv --repeats 2",
    "evaluate links": "evaluate links graph.csv --method fastrp --repeats 1",
    "tune": "tune graph.csv --method fastrp --trials 2 --repeats 1",
    "compare": "compare graph.csv --methods fastrp --repeats 1",
}
GRAPHS = {
    "sparse": "five edges a node, heavy-tailed",
    "dense": "a twentieth of the nodes, 400 weighted edges each, text ids",
    "components": "rings of 3 to 40 nodes, text ids",
}
REFUSAL = re.compile(r"needs about ([\d,.]+) (.)B of memory, and this process may use ([\d,.]+) (.)B")


def write_inputs(kind: str, nodes: int) -> None:
    """Write a graph, vectors of all its nodes and of four fifths, labels, a list of nodes, and walks."""
    import numpy as np
    import polars as pl

    import nodefold as nf
    from benchmarks.common.generate import HeavyTailed

    random = np.random.default_rng(0)
    if kind == "components":
        sizes = random.integers(3, 41, nodes // 21)
        following = np.arange(sizes.sum()) + 1
        following[np.cumsum(sizes) - 1] -= sizes
        edges = np.column_stack([np.arange(sizes.sum()), following])
    else:
        edges = (
            HeavyTailed(nodes, 5 * nodes) if kind == "sparse" else HeavyTailed(nodes // 20, 20 * nodes)
        ).edge_array()
    table = pl.DataFrame(edges, ["source", "target"])
    if kind != "sparse":
        table = table.select(pl.all().cast(pl.String).str.pad_start(20, "n"))
    if kind == "dense":
        table = table.with_columns(weight=random.integers(1, 1000, len(table)))
    table.write_csv("graph.csv")
    loops = np.arange(4000, 13_000).repeat(2).reshape(-1, 2)
    pl.DataFrame(np.vstack([HeavyTailed(4000, 20_000).edge_array(), loops]), ["source", "target"]).write_csv(
        "small.csv"
    )
    ids = (graph := nf.read_graph("graph.csv")).ids
    labels = random.integers(0, 10, len(ids))
    vectors = random.normal(size=(10, 128))[labels] + random.normal(size=(len(ids), 128))
    old = random.random(len(ids)) < 0.8
    nf.Embedding(ids, vectors).save("all.parquet")
    nf.Embedding(ids[old], vectors[old]).save("old.nodefold")
    pl.DataFrame({"node": ids.tolist(), "label": labels}).write_csv("labels.csv")
    pl.read_csv("labels.csv")[::2].write_csv("half.csv")
    Path("some.txt").write_text("".join(f"{node}\n" for node in ["node", *ids[::20]]))
    nf.random_walks(graph, num_walks=1, walk_length=20).save("walks.txt")


def print_least_budget(words: list[str]) -> None:
    """Run a command with a budget that grows wherever it would be refused, and print what that came to."""
    from nodefold.runtime import limits

    allowed = 1e6

    def allow(needed: float, *message: str) -> None:
        nonlocal allowed
        allowed = max(allowed, needed)

    limits.require_memory, limits.usable_memory = allow, lambda: allowed
    from nodefold.cli import main

    main([*words, "--memory", "1MB"])
    print(f"\n{allowed}")


def run(command: list[str], folder: str) -> tuple[int, float, str]:
    """Return a fresh process's exit status, peak bytes and output. Its children's memory counts too."""
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, cwd=folder, stdout=output, stderr=output)
        together = 0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            with suppress(psutil.Error):
                if children := process.children(recursive=True):  # A shared page counts once.
                    together = max(
                        together, sum(each.memory_full_info().pss for each in [process, *children])
                    )
            time.sleep(0.05)
        output.seek(0)
        return os.waitstatus_to_exitcode(ended[1]), max(together, 1024 * ended[2].ru_maxrss), output.read()


def measure(words: list[str], folder: str) -> tuple[float, float]:
    """Return the least budget that is accepted, and the peak under it. A refusal that goes over ends the search."""
    budget = float(run(benchmark_command("memory", "--least", *words), folder)[2].split()[-1])
    while True:
        budget = round(1.01 * budget, -6)  # What a process holds varies a little between runs.
        status, peak, output = run(
            [sys.executable, "-m", "nodefold", *words, "--memory", f"{budget / 1e6}MB"], folder
        )
        if not (refusal := REFUSAL.search(output)) or peak > budget:
            if status and not refusal:
                raise RuntimeError(output.strip().rpartition("\n")[2])
            return budget, peak
        needed, usable = (
            float(refusal[at].replace(",", "")) * (1e9 if refusal[at + 1] == "G" else 1e6) for at in (1, 3)
        )
        budget += needed - usable


def print_table() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--graphs", nargs="+", choices=GRAPHS, default=list(GRAPHS), help=str(GRAPHS))
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    options, failed = parser.parse_args(), False
    print("| Job | " + " | ".join(f"{kind}: budget / peak, MB" for kind in options.graphs) + " |")
    print("|---|" + "--:|" * len(options.graphs))
    with tempfile.TemporaryDirectory() as root:
        for kind in options.graphs:
            Path(root, kind).mkdir()
            # In a process of its own, since a child's peak starts from its parent's size.
            command = benchmark_command("memory", "--inputs", kind, options.nodes)
            subprocess.run(command, cwd=Path(root, kind), check=True)
        for job in options.jobs:
            cells = []
            for kind in options.graphs:
                try:
                    budget, peak = measure(JOBS[job].split(), os.path.join(root, kind))
                    cells.append(f"{budget / 1e6:,.0f} / {peak / 1e6:,.0f}" + " **over**" * (peak > budget))
                    failed |= peak > budget
                except (RuntimeError, ValueError) as error:
                    cells.append(f"failed: {error}")
                    failed = True
            print(f"| {job} | {' | '.join(cells)} |", flush=True)
    return int(failed)


def main() -> None:
    """The first two forms are how `print_table` starts its own helper processes."""
    if sys.argv[1:2] == ["--inputs"]:
        write_inputs(sys.argv[2], int(sys.argv[3]))
    elif sys.argv[1:2] == ["--least"]:
        print_least_budget(sys.argv[2:])
    else:
        sys.exit(print_table())
