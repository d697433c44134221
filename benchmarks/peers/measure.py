"""Run the sides of one row, each in processes of its own, and score their vectors."""

import json
import statistics
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.common.generate import HeavyTailed
from benchmarks.common.quality import micro_f1_on_shared_nodes
from benchmarks.peers.environments import program, run
from benchmarks.peers.rows import BenchmarkError, Command, Fit, Row, Side
from nodefold.io import read_graph

HERE = Path(__file__).resolve().parent
WARM_UP_GRAPH = HeavyTailed(nodes=1000, edges=5000)
THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")


@dataclass(frozen=True)
class Options:
    graphs: Path
    seeds: int
    workers: int


@dataclass
class Result:
    """One side of a row: a time for each seed and, if the row is scored, a Micro-F1."""

    side: Side
    seconds: list[float]
    peak_mb: float | None
    micro_f1: list[float] | None = None

    @property
    def median_seconds(self) -> float:
        return statistics.median(self.seconds)


def measure(row: Row, options: Options) -> list[Result]:
    """Return nodefold's result, and then each peer's."""
    edges = row.graph.file() if isinstance(row.graph, HeavyTailed) else _data_file(row, options, "edges")
    labels = _data_file(row, options, "labels") if row.train else None
    seeds = range(1 if row.slow and not labels else options.seeds)
    sides = [row.ours, *row.peers]
    with tempfile.TemporaryDirectory(prefix="nodefold-benchmark-") as scratch:
        folder = Path(scratch)
        ids = save_matrix(edges, folder / "graph.npz")
        save_matrix(WARM_UP_GRAPH.file(), folder / "small.npz")
        outputs = [[folder / f"vectors-{side}-{seed}.npz" for seed in seeds] for side in range(len(sides))]
        results = [
            _time_fit(side, row, folder, files, side.workers or options.workers)
            if isinstance(side, Fit)
            else _time_command(side, row, edges, files, side.workers or options.workers)
            for side, files in zip(sides, outputs, strict=True)
        ]
        if labels:
            for result, f1 in zip(
                results, micro_f1_on_shared_nodes(outputs, ids, labels, row.train), strict=True
            ):
                result.micro_f1 = f1
    return results


def save_matrix(edges: Path, destination: Path) -> np.ndarray:
    """Write the one adjacency matrix that every side is given, and return the ids of its rows."""
    graph = read_graph(edges)
    sparse.save_npz(destination, sparse.csr_matrix(graph.to_scipy()), compressed=False)
    return graph.ids


def _data_file(row: Row, options: Options, name: str) -> Path:
    path = options.graphs / str(row.graph) / f"{name}.tsv.gz"
    if not path.exists():
        raise BenchmarkError(f"{path} is missing. Name the folder of graphs with --graphs.")
    return path


def _time_fit(side: Fit, row: Row, folder: Path, outputs: list[Path], workers: int) -> Result:
    small, matrix = str(folder / "small.npz"), str(folder / "graph.npz")
    if side.tool == "nodefold":
        # This fills Numba's disk cache, so that the compiler's memory is not in the peak.
        time_fits(side, matrix, [small], [], workers)
    files = [str(output) if row.train else None for output in outputs]
    return Result(side, **time_fits(side, matrix, [small if row.slow else matrix], files, workers))


def time_fits(side: Fit, matrix: str, warm_ups: list[str], outputs: list, workers: int) -> dict:
    """Return the `seconds` of a fit for each output (a path or None) and the `peak_mb`, from the tool's process."""
    request = asdict(side) | {"workers": workers, "matrix": matrix, "warm_ups": warm_ups, "outputs": outputs}
    return _answer([program(side.tool), HERE / "time_fit.py", json.dumps(request)], workers)


def _time_command(side: Command, row: Row, edges: Path, outputs: list[Path], workers: int) -> Result:
    def ask(source: Path, seed: int) -> dict:
        values = {"edges": source, "output": outputs[seed], "seed": seed, "workers": workers}
        name, *arguments = (word.format(scripts=HERE / "scripts", **values) for word in side.line.split())
        return _answer(
            [sys.executable, HERE / "time_command.py", program(side.tool, name), *arguments], workers
        )

    ask(WARM_UP_GRAPH.file() if row.slow else edges, seed=0)
    runs = [ask(edges, seed) for seed in range(len(outputs))]
    return Result(side, [each["seconds"] for each in runs], max(each["peak_mb"] for each in runs))


def _answer(command: list[str | Path], workers: int) -> dict:
    names = [f"{library}_NUM_THREADS" for library in THREAD_VARIABLES] + ["POLARS_MAX_THREADS"]
    return json.loads(run(command, dict.fromkeys(names, str(workers))).splitlines()[-1])
