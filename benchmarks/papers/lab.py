"""What the experiments share: graphs, vectors that are computed once, tables, plots and a clock."""

import functools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import nodefold as nf

UNWEIGHTED = " unweighted"


@dataclass(frozen=True)
class Lab:
    """A graph is named by its folder, with `UNWEIGHTED` after it to drop its weights."""

    graphs: Path
    images: Path
    store: Path

    def graph(self, name: str) -> nf.Graph:
        graph = _read_graph(self._file(name, "edges"))
        return replace(graph, weights=None) if name.endswith(UNWEIGHTED) else graph

    def vectors(self, name: str, method: str, **parameters) -> nf.Embedding:
        if method == "node2vec" and not parameters:
            method = "deepwalk"  # The same at p = q = 1.
        settings = [f"{key}={value}" for key, value in sorted(parameters.items())]
        path = self.store / f"{'-'.join([name, method, *settings])}.nodefold"
        if not path.exists():
            nf.embed(self.graph(name), method, **parameters).save(path)
        return nf.load(path)

    def classify(self, name: str, embedding: nf.Embedding, **options):
        return nf.classify(embedding, _read_labels(self._file(name, "labels")), **options)

    @contextmanager
    def figure(self, name: str, rows: int, columns: int, **options) -> Iterator[np.ndarray]:
        """Yield a grid of axes, and save it as `name`.png."""
        figure = Figure(figsize=(3.6 * columns, 2.9 * rows), dpi=80, layout="constrained")
        yield figure.subplots(rows, columns, **options)
        figure.savefig(self.images / f"{name}.png")

    def _file(self, name: str, kind: str) -> Path:
        path = self.graphs / name.removesuffix(UNWEIGHTED) / f"{kind}.tsv.gz"
        if not path.exists():
            raise FileNotFoundError(f"There is no {path}. Check --graphs.")
        return path


_read_graph, _read_labels = functools.cache(nf.read_graph), functools.cache(nf.read_labels)


def print_table(head: list[str], rows: Iterable[list], decimals: int = 1) -> None:
    """Print Markdown, a row at a time."""
    print(f"| {' | '.join(head)} |\n|---|{'--:|' * (len(head) - 1)}")
    for row in rows:
        cells = (f"{cell:.{decimals}f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
    print()


def plot_lines(axes, x: Iterable[float], lines: dict[str, Iterable[float]], **settings) -> None:
    for label, y in lines.items():
        axes.plot(x, y, marker="o", markersize=4, label=label)
    axes.set(**settings)
    axes.grid(alpha=0.3)
    axes.legend(fontsize=8)


def slope(x: Iterable[float], y: Iterable[float]) -> float:
    """Return the exponent of the power law that fits best: 1 is linear."""
    return float(np.polyfit(np.log(x), np.log(y), 1)[0])


def random_graph(nodes: int, degree: int) -> nf.Graph:
    """Return an Erdős–Rényi graph. Repeated pairs collapse, so a dense one has a slightly lower degree."""
    return nf.as_graph(np.random.default_rng(0).integers(nodes, size=(nodes * degree // 2, 2)))
