"""Repeat the papers' experiments. Tables go to standard output as Markdown, and plots to a folder."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import baselines
import les_miserables
import node2vec
import prone
import sepne
import walklets
from lab import Lab

BENCHMARKS = Path(__file__).resolve().parents[1]


def mnmf(lab: Lab) -> None:
    """M-NMF's accuracy and modularity"""
    subprocess.run([sys.executable, BENCHMARKS / "mnmf_paper.py", "--graphs", lab.graphs], check=True)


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
    "mnmf": mnmf,
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", metavar="EXPERIMENT", help=f"Of: {', '.join(EXPERIMENTS)}.")
    parser.add_argument(
        "--graphs", type=Path, required=True, help="Holds NAME/edges.tsv.gz and labels.tsv.gz."
    )
    parser.add_argument(
        "--images", type=Path, default=BENCHMARKS.parent / "docs/images", help="For the plots."
    )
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
            EXPERIMENTS[name](lab)


if __name__ == "__main__":
    try:
        main()
    except FileNotFoundError as error:
        sys.exit(str(error))
