"""Repeat the papers' experiments. Tables go to standard output as Markdown, and plots to a folder."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.common.commands import REPOSITORY, parser_with_graphs
from benchmarks.papers import baselines, les_miserables, mnmf, node2vec, prone, sepne, walklets
from benchmarks.papers.lab import Lab


def mnmf_tables(lab: Lab) -> None:
    """M-NMF's accuracy and modularity"""
    mnmf.print_tables(lab.graphs, seeds=1)


EXPERIMENTS = {
    "classification": baselines.classification,
    "classification-gaps": baselines.gaps,
    "node2vec-f1": node2vec.macro_f1,
    "node2vec-links": node2vec.links,
    "node2vec-robustness": node2vec.robustness,
    "node2vec-lesmis": les_miserables.case_study,
    "node2vec-time": node2vec.time_against_size,
    "walklets-cora": walklets.cora,
    "walklets-scales": walklets.scales,
    "prone-stages": prone.stages,
    "prone-enhance": prone.enhancement,
    "prone-time": prone.time_against_size,
    "sepne-variants": sepne.variants,
    "sepne-time": sepne.time_against_baselines,
    "mnmf": mnmf_tables,
}


def parse() -> argparse.Namespace:
    parser = parser_with_graphs(__doc__)
    parser.add_argument("experiments", nargs="*", metavar="EXPERIMENT", help=f"Of: {', '.join(EXPERIMENTS)}.")
    parser.add_argument("--images", type=Path, default=REPOSITORY / "docs/images", help="For the plots.")
    parser.add_argument(
        "--keep", type=Path, help="A folder in which vectors are kept from one run to the next."
    )
    options = parser.parse_args()
    if unknown := [name for name in options.experiments if name not in EXPERIMENTS]:
        parser.error(f"there is no experiment {unknown[0]}. Choose from: {', '.join(EXPERIMENTS)}")
    return options


def main() -> None:
    options = parse()
    with tempfile.TemporaryDirectory() as scratch:
        lab = Lab(options.graphs, options.images, options.keep or Path(scratch))
        for folder in (lab.images, lab.store):
            folder.mkdir(parents=True, exist_ok=True)
        for name in options.experiments or EXPERIMENTS:
            print(f"### {name}\n\n{EXPERIMENTS[name].__doc__}\n", flush=True)
            try:
                EXPERIMENTS[name](lab)
            except FileNotFoundError as error:
                sys.exit(str(error))
