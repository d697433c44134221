"""A seeded, connected, heavy-tailed graph of any size. As a benchmark, it prints the cached file's path."""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.common.cache import cache_folder

DEGREE_EXPONENT = 2.5


@dataclass(frozen=True)
class HeavyTailed:
    """Exactly `nodes` nodes and `edges` distinct edges, with power-law degrees and no self-loops."""

    nodes: int
    edges: int
    seed: int = 0

    def __post_init__(self) -> None:
        # Towards a complete graph, drawing pairs until enough are distinct would hardly end.
        if self.nodes < 2 or not self.nodes - 1 <= self.edges <= self.nodes**2 // 4:
            raise ValueError("A generated graph needs at least 2 nodes, and nodes - 1 to nodes² / 4 edges.")

    def __str__(self) -> str:
        return f"heavy_{short_count(self.nodes)}_{short_count(self.edges)}" + (
            f"_{self.seed}" if self.seed else ""
        )

    def file(self) -> Path:
        """Return the path of the edge list, writing it on first use."""
        import polars as pl

        path = cache_folder("graphs") / f"{self}.tsv"
        if not path.exists():
            partial = path.with_suffix(f".{os.getpid()}.partial")
            pl.DataFrame(self.edge_array()).write_csv(partial, separator="\t", include_header=False)
            partial.replace(path)
        return path

    def edge_array(self) -> np.ndarray:
        """Return the edges. Ids, ends and order are shuffled, so that no tool gets locality for free."""
        random = np.random.default_rng(self.seed)
        pairs = np.column_stack(np.divmod(self._pair_codes(random), self.nodes))
        return random.permuted(random.permutation(self.nodes)[random.permutation(pairs)], axis=1)

    def _pair_codes(self, random: np.random.Generator) -> np.ndarray:
        """Draw a spanning tree and then Chung-Lu edges, each as lower end × nodes + higher end."""
        cumulative = np.cumsum(np.arange(1, self.nodes + 1) ** (-1 / (DEGREE_EXPONENT - 1)))
        parents = np.searchsorted(cumulative, random.random(self.nodes - 1) * cumulative[:-1])
        codes = parents * self.nodes + np.arange(1, self.nodes)
        while (lacking := self.edges - len(codes)) > 0:
            ends = np.searchsorted(cumulative, random.random((2, lacking)) * cumulative[-1])
            drawn = (ends.min(axis=0) * self.nodes + ends.max(axis=0))[ends[0] != ends[1]]
            codes = np.sort(np.concatenate([codes, drawn]), kind="stable")
            codes = codes[np.diff(codes, prepend=-1) > 0]
        return codes


HUNDRED_THOUSAND = HeavyTailed(nodes=100_000, edges=500_000)
MILLION = HeavyTailed(nodes=1_000_000, edges=5_000_000)


def sparse_graph_file(nodes: int) -> Path:
    """Return the file of a generated graph with five edges for each node."""
    return HeavyTailed(nodes, 5 * nodes).file()


def short_count(count: int) -> str:
    for unit, suffix in ((10**6, "M"), (10**3, "k")):
        if count % unit == 0:
            return f"{count // unit}{suffix}"
    return str(count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nodes", type=int)
    parser.add_argument("edges", type=int)
    parser.add_argument("--seed", type=int, default=0)
    try:
        print(HeavyTailed(**vars(parser.parse_args())).file())
    except ValueError as error:
        parser.error(str(error))
