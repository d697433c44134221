"""The sweep's generated graphs, of eight kinds, and the files that its commands read."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

import nodefold as nf
from benchmarks.common.cache import cache_folder
from benchmarks.common.generate import HeavyTailed
from nodefold.data.nodes import printed_forms
from nodefold.io import replacing

KINDS = ("sparse", "dense", "weighted", "directed", "bipartite", "hubs", "components", "text")
CLASSES = 10
QUERIES = 100

_GROUP = 50
SEED = 7


@dataclass(frozen=True)
class Sample:
    """A graph of one kind and size. Each of its files is written on first use."""

    kind: str
    nodes: int
    seed: int = SEED

    @cached_property
    def graph(self) -> nf.Graph:
        return nf.read_graph(self.edges_file)

    @cached_property
    def vectors(self) -> nf.Embedding:
        return nf.load(self.vectors_file)

    @cached_property
    def older(self) -> nf.Embedding:
        return nf.load(self.older_file)

    @cached_property
    def labels(self) -> tuple:
        return nf.read_labels(self.labels_file)

    @cached_property
    def some_labels(self) -> tuple:
        return nf.read_labels(self.some_labels_file)

    @property
    def queries(self) -> list[str]:
        return self.queries_file.read_text().split()

    @property
    def edges_file(self) -> Path:
        return self._file("edges.csv", self._write_edges)

    @property
    def plain_file(self) -> Path:
        """The edges as `measure` hands them to peers: numbered, and without direction or sides."""

        def write(path: Path) -> None:
            entries = self.graph.undirected().to_scipy().tocoo()
            np.savetxt(path, np.column_stack([*entries.coords, entries.data]), "%d\t%d\t%g")

        return self._file("edges.tsv.gz", write)

    @property
    def vectors_file(self) -> Path:
        return self._file("vectors.nodefold", lambda path: nf.embed(self.graph, "prone").save(path))

    @property
    def older_file(self) -> Path:
        """The same vectors with some noise, and without a hundredth of the nodes."""

        def write(path: Path) -> None:
            new, kept = self.vectors, np.arange(len(self.vectors)) % 100 != 99
            noise = np.random.default_rng(self.seed).standard_normal((kept.sum(), new.dimensions), np.float32)
            vectors = new.vectors[kept] + 0.01 * noise
            nf.Embedding(new.ids[kept], vectors, new.method, new.parameters, reading=new.reading).save(path)

        return self._file("older.nodefold", write)

    @property
    def labels_file(self) -> Path:
        def write(path: Path) -> None:
            numbers = np.arange(self.nodes)
            names = self._names(numbers)
            if self.kind == "bipartite":
                names = pl.Series(np.where(_is_item(numbers), "item:", "user:")) + names.cast(pl.String)
            _write_csv(pl.DataFrame({"node": names, "label": numbers * CLASSES // self.nodes}), path)

        return self._file("labels.csv", write)

    @property
    def some_labels_file(self) -> Path:
        return self._file(
            "some_labels.csv", lambda path: _write_csv(pl.read_csv(self.labels_file)[::2], path)
        )

    @property
    def queries_file(self) -> Path:
        return self._file(
            "queries.txt", lambda path: path.write_text("\n".join(printed_forms(self.graph.ids[:QUERIES])))
        )

    def _file(self, name: str, write) -> Path:
        path = cache_folder(f"sweep/{self.kind}_{self.nodes}_{self.seed}") / name
        if not path.exists():
            write(path)
        return path

    def _write_edges(self, path: Path) -> None:
        random = np.random.default_rng(self.seed)
        ends = _pairs(self.kind, self.nodes, self.seed, random)
        ends = ends[random.permutation(len(ends))]
        header = ("user", "item") if self.kind == "bipartite" else ("source", "target")
        table = pl.DataFrame({name: self._names(end) for name, end in zip(header, ends.T, strict=True)})
        if self.kind == "weighted":
            table = table.with_columns(weight=random.lognormal(0, 1.5, len(ends)).astype(np.float32))
        _write_csv(table, path, "# Directed graph\n" * (self.kind == "directed"))

    def _names(self, numbers: np.ndarray) -> pl.Series:
        """Shuffled, so that nothing gets locality for free."""
        names = pl.Series(np.random.default_rng([self.seed, 1]).permutation(self.nodes)[numbers])
        return "9606.ENSP" + names.cast(pl.String).str.zfill(11) if self.kind == "text" else names


def _write_csv(table: pl.DataFrame, path: Path, preamble: str = "") -> None:
    with replacing(path) as file:
        file.write((preamble + table.write_csv()).encode())


def _pairs(kind: str, nodes: int, seed: int, random: np.random.Generator) -> np.ndarray:
    if kind == "hubs":
        half = np.arange(1, nodes, 2)
        return np.vstack(
            [HeavyTailed(nodes, 3 * nodes, seed).edge_array(), np.column_stack([half, 0 * half])]
        )
    if kind == "components":
        return np.vstack([_planted(nodes // 2, 3, random), nodes // 2 + _islands(nodes // 2, random)])
    pairs = _planted(nodes, 30 if kind == "dense" else 3, random)
    if kind == "bipartite":
        # An item's own picks become those of the user before it, and every pick goes to an item.
        pairs = np.column_stack([pairs[:, 0] - _is_item(pairs[:, 0]), pairs[:, 1] // 5 * 5 + 4])
    return pairs


def _is_item(numbers: np.ndarray) -> np.ndarray:
    return numbers % 5 == 4


def _planted(nodes: int, picks: int, random: np.random.Generator) -> np.ndarray:
    """Each node picks others: half in its group of 50, a third in its class, and the rest anywhere."""
    sources = np.repeat(np.arange(nodes), picks)
    class_size = nodes // CLASSES
    spans = random.choice([min(_GROUP, class_size), class_size, nodes], len(sources), p=[1 / 2, 1 / 3, 1 / 6])
    return np.column_stack(
        [sources, sources // spans * spans + (sources + random.integers(1, spans)) % spans]
    )


def _islands(nodes: int, random: np.random.Generator) -> np.ndarray:
    """Components of about ten nodes, in which each node picks two earlier ones."""
    numbers = np.arange(nodes)
    firsts = np.maximum.accumulate(numbers * ((random.random(nodes) < 0.2) & (numbers % 2 == 0)))
    sources = np.repeat(numbers[numbers > firsts], 2)
    return np.column_stack([sources, random.integers(firsts[sources], sources)])
