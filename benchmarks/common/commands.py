"""The option that names the folder of real graphs, and starting a benchmark in a process of its own."""

import argparse
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]


def parser_with_graphs(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--graphs",
        type=Path,
        default=REPOSITORY.parent / "shared" / "graphs",
        metavar="FOLDER",
        help="holds NAME/edges.tsv.gz and NAME/labels.tsv.gz (default: ../shared/graphs)",
    )
    return parser


def benchmark_command(name: str, *words: object) -> list[str]:
    """Return a command that does what `python -m benchmarks` does, from any folder."""
    start = f"import runpy, sys; sys.path.append({str(REPOSITORY)!r}); runpy.run_module('benchmarks', None, '__main__')"
    return [sys.executable, "-c", start, name, *map(str, words)]
