"""Run one benchmark by name, or list them all."""

import importlib
import sys

# Each module has `main()`. Only the chosen one is imported, since some need PyTorch or measure this process's size.
BENCHMARKS = {
    "peers": ("peers.run", "Time, memory and Micro-F1 beside other tools."),
    "sweep": ("sweep.run", "The time of every method and command, by size and kind of graph."),
    "papers": ("papers.run", "The experiments of the methods' papers."),
    "mnmf": ("papers.mnmf", "M-NMF's accuracy beside its paper's, and its modularity."),
    "auto": ("features.auto", "The default method at recommending, and with edges removed."),
    "learning": ("features.learning", "What skip-gram learns from few walks, beside gensim."),
    "sepne": ("features.sepne", "SepNE's quality, and the cost of embedding only some nodes."),
    "cf": ("features.cf", "Vectors of users and items beside implicit's ALS: time and Recall@20."),
    "links": ("features.links", "The link ranker's Recall@20 beside simple baselines, and its speed."),
    "sets": ("features.sets", "Finding the rest of a class from some of its nodes, beside a restart walk."),
    "tasks": ("features.tasks", "The quality and speed of extend, and the speed of similar."),
    "labels": ("features.labels", "The quality of predict, and of its own estimate."),
    "evaluation": ("features.evaluation", "The speed of classifying nodes and of splitting edges."),
    "files": ("features.files", "The speed of reading edge lists and of writing vectors."),
    "memory": ("resources.memory", "Each job's peak under the least memory budget that it accepts."),
    "scale": ("resources.scale", "Large fits in memory, on disk and on a cluster."),
    "gpu": ("resources.gpu", "A GPU's agreement with the CPU, and its speed."),
    "bandwidth": ("resources.bandwidth", "The sparse product's share of the memory bandwidth."),
    "schedule": (
        "resources.schedule",
        "Skip-gram's time against the graph's size and the workers, and its memory.",
    ),
    "generate": ("common.generate", "Write a graph of a given size, and print its path."),
}


def main() -> int | None:
    name, *words = sys.argv[1:] or ["--help"]
    if name not in BENCHMARKS:
        is_mistake = name not in ("-h", "--help")
        lines = [f"There is no benchmark {name!r}."] if is_mistake else []
        lines += ["Usage: python -m benchmarks NAME [--help] ...", ""]
        lines += [f"  {each:<12}{summary}" for each, (_, summary) in BENCHMARKS.items()]
        print("\n".join(lines), file=sys.stderr if is_mistake else sys.stdout)
        return 2 if is_mistake else 0
    sys.argv = [f"python -m benchmarks {name}", *words]
    return importlib.import_module(f"benchmarks.{BENCHMARKS[name][0]}").main()


if __name__ == "__main__":
    sys.exit(main())
