"""The experiments of Li, Zhang and Song, "SepNE", AAAI 2019 and TKDE 2020."""

import nodefold as nf
from benchmarks.common.timing import seconds
from benchmarks.papers.lab import Lab, print_table

GRAPHS = ["wiki", "cora", "citeseer"]
SHARES = [0.1, 0.5]
# At the default size these graphs have two blocks, and the partition could hardly matter.
SMALL_BLOCKS = {"block_size": 200}
VARIANTS = {
    "Defaults": ("sepne", {}),
    "Paper's preset": ("sepne", {"preset": "paper"}),
    "Paper's preset, 607 landmarks": ("sepne", {"preset": "paper", "landmarks": 607}),
    "Louvain blocks of 200": ("sepne", {"partition": "louvain", **SMALL_BLOCKS}),
    "Random blocks of 200": ("sepne", {"partition": "random", **SMALL_BLOCKS}),
    "Blocks of 200 as requested": ("sepne", {"partition": "requested", **SMALL_BLOCKS}),
    "Landmarks by degree, not dominating": ("sepne", {"landmark_rule": "degree"}),
    "High order by NEU": ("sepne", {"high_order": "neu"}),
    "High order by AROPE": ("sepne", {"high_order": "arope"}),
    "Nyström": ("nystrom", {}),
    "LINE": ("line", {}),
    "DeepWalk": ("deepwalk", {}),
}


def variants(lab: Lab) -> None:
    """SepNE's scale-free Micro-F1 at 10 % / 50 %"""

    def cell(name: str, method: str, parameters: dict) -> str:
        report = lab.classify(name, lab.vectors(name, method, **parameters), train=SHARES, scale_free=True)
        return " / ".join(f"{score.micro_f1:.1f}" for score in report.scores)

    rows = ([title, *(cell(name, *variant) for name in GRAPHS)] for title, variant in VARIANTS.items())
    print_table(["Variant", *GRAPHS], rows)


def time_against_baselines(lab: Lab) -> None:
    """Seconds of SepNE, LINE and DeepWalk"""

    def row(method: str) -> list:
        nf.embed(lab.graph(GRAPHS[0]), method)  # Loads the kernels.
        return [f"`{method}`", *(seconds(nf.embed, lab.graph(name), method) for name in GRAPHS)]

    print_table(["Method", *GRAPHS], map(row, ["sepne", "line", "deepwalk"]), 2)
