"""The experiments of Zhang, Dong, Wang, Tang and Ding, "ProNE", IJCAI 2019."""

import numpy as np

import nodefold as nf
from benchmarks.common.timing import seconds
from benchmarks.papers.baselines import COLUMNS, micro_f1
from benchmarks.papers.lab import UNWEIGHTED, Lab, plot_lines, print_table, random_graph, slope
from benchmarks.papers.node2vec import BEST_BIAS

ENHANCED = ["deepwalk", "line", "node2vec", "grarep", "hope"]
SIZES = [1_000, 10_000, 100_000, 500_000]
DEGREES = [100, 250, 500, 1_000]


def stages(lab: Lab) -> None:
    """ProNE's Micro-F1: the first stage against the whole"""
    rows = (
        [title, *(micro_f1(lab, name, lab.vectors(name, "prone", **parameters)) for name in COLUMNS)]
        for title, parameters in {"First stage": {"propagate": False}, "Whole": {}}.items()
    )
    print_table(["ProNE", *COLUMNS], rows)


def enhancement(lab: Lab) -> None:
    """Micro-F1 on wikipedia before and after `enhance`. The paper reports +10 % on average"""
    cases = [(name, train) for name in ("wikipedia", "wikipedia" + UNWEIGHTED) for train in (0.1, 0.5)]
    scores = np.array([[_before_and_after(lab, method, *case) for case in cases] for method in ENHANCED])
    rows = [
        [f"`{m}`", *(f"{a:.1f} → {b:.1f}" for a, b in row)] for m, row in zip(ENHANCED, scores, strict=True)
    ]
    gains = 100 * (scores[..., 1] / scores[..., 0] - 1).mean(axis=0)
    rows.append(["Mean relative gain", *(f"{gain:+.1f} %" for gain in gains)])
    print_table(["Method", *(f"{name}, {train:.0%}" for name, train in cases)], rows)


def _before_and_after(lab: Lab, method: str, name: str, train: float) -> list[float]:
    before = lab.vectors(name, method, **(BEST_BIAS["wikipedia"] if method == "node2vec" else {}))
    after = nf.enhance(before, lab.graph(name))
    return [lab.classify(name, embedding, train=train).micro_f1 for embedding in (before, after)]


def time_against_size(lab: Lab) -> None:
    """ProNE's seconds on random graphs: of degree 10, then of 10,000 nodes"""
    nf.embed(random_graph(1_000, 10), "prone")  # Loads the kernels.
    with lab.figure("prone-time", 1, 2) as (by_size, by_density):
        _study(by_size, "Nodes", SIZES, lambda nodes: random_graph(nodes, 10))
        _study(by_density, "Degree", DEGREES, lambda degree: random_graph(10_000, degree))


def _study(axes, title: str, values: list[int], graph_of) -> None:
    times = [
        [seconds(nf.embed, graph, "prone", propagate=propagate) for propagate in (False, True)]
        for graph in map(graph_of, values)
    ]
    lines = dict(zip(["First stage", "Whole"], np.transpose(times), strict=True))
    rows = ([name, *line, f"{slope(values, line):.2f}"] for name, line in lines.items())
    print_table([title, *(f"{value:,}" for value in values), "Exponent"], rows, 3)
    plot_lines(axes, values, lines, xscale="log", yscale="log", xlabel=title, ylabel="Seconds")
