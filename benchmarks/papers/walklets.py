"""The experiments of Perozzi, Kulkarni, Chen and Skiena, "Don't Walk, Skip!", ASONAM 2017."""

import numpy as np

import nodefold as nf
from benchmarks.papers.lab import Lab, plot_lines, print_table

SHARES = [0.1, 0.5, 0.9]
PRESETS = {"Defaults": None, "Paper's preset": "paper"}
BASELINES = ["deepwalk", "line", "grarep"]
CORA_SCALES = [1, 3, 5]


def scales(lab: Lab) -> None:
    """Walklets on blogcatalog: scale-free Micro-F1 by training share"""
    ours = {title: _each_scale(lab, preset) for title, preset in PRESETS.items()}
    baselines = {method: _by_share(lab, lab.vectors("blogcatalog", method)) for method in BASELINES}
    rows = [[f"{title}, {name}", *f1] for title, lines in ours.items() for name, f1 in lines.items()]
    rows += [[f"`{method}`", *f1] for method, f1 in baselines.items()]
    print_table(["Vectors", *(f"{share:.0%}" for share in SHARES)], rows)
    _plot_shares(lab, {title: lines | baselines for title, lines in ours.items()})


def _plot_shares(lab: Lab, scores: dict[str, dict[str, list[float]]]) -> None:
    with lab.figure("walklets-shares", 1, 2, sharey=True) as panels:
        for axes, (title, lines) in zip(panels, scores.items(), strict=True):
            plot_lines(axes, SHARES, lines, title=title, xlabel="Training share", ylabel="Micro-F1")
        panels[0].get_legend().remove()
        panels[1].legend(ncols=2, fontsize=8, loc="lower right")


def _each_scale(lab: Lab, preset: str | None) -> dict[str, list[float]]:
    model = nf.Walklets(preset=preset).fit(lab.graph("blogcatalog"))
    alone = {f"scale {scale}": vectors for scale, vectors in model.scales_.items()}
    return {name: _by_share(lab, vectors) for name, vectors in (alone | {"all": model.embedding_}).items()}


def _by_share(lab: Lab, embedding: nf.Embedding) -> list[float]:
    report = lab.classify("blogcatalog", embedding, train=SHARES, repeats=3, scale_free=True)
    return [score.micro_f1 for score in report.scores]


def cora(lab: Lab) -> None:
    """Cosine distance from Cora's node of highest degree, at each scale"""
    graph = lab.graph("cora")
    centre = np.diff(graph.indptr).argmax()
    connected = graph.components() == graph.components()[centre]
    model = nf.Walklets(scales=CORA_SCALES, combine="pca", start="random").fit(graph)
    distances = {s: (1 - e.vectors @ e.vectors[centre])[connected] for s, e in model.scales_.items()}
    rows = ([scale, np.median(d).item(), int((d < 0.5).sum())] for scale, d in distances.items())
    print_table(["Scale", "Median distance", "Nodes nearer than 0.5"], rows, 2)
    positions = nf.explore(lab.vectors("cora", "deepwalk")).positions
    with lab.figure("walklets-cora", 2, len(CORA_SCALES), sharey="row") as (maps, histograms):
        for above, below, (scale, distance) in zip(maps, histograms, distances.items(), strict=True):
            dots = above.scatter(*positions[connected].T, c=distance, s=4, cmap="viridis", vmin=0, vmax=1)
            above.plot(*positions[centre], "r*", markersize=9)
            above.set(title=f"Scale {scale}", xticks=[], yticks=[])
            below.hist(distance, bins=np.linspace(0, 1.2, 49))
            below.set(xlabel="Cosine distance")
        above.figure.colorbar(dots, ax=above)
