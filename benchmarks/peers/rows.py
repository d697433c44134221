"""The classes with which `suites.py` declares what to measure."""

from dataclasses import dataclass, field
from typing import Any

from benchmarks.common.generate import HeavyTailed


class BenchmarkError(Exception):
    """Something that stops one row: a missing graph or interpreter, or a tool that failed."""


@dataclass(frozen=True)
class Fit:
    """The function `job` of `adapters/TOOL.py`, called with `settings`. Only the fit is timed."""

    tool: str
    job: str
    settings: dict[str, Any] = field(default_factory=dict)
    workers: int | None = None  # None: as many as every other side.

    def __str__(self) -> str:
        return self.tool if self.workers is None else f"{self.tool}, workers={self.workers}"


@dataclass(frozen=True)
class Command:
    """A program of the tool's environment, timed from start to exit. It writes `ids` and `vectors` to .npz.

    Its words may hold {edges}, {output}, {seed}, {workers} and {scripts}.
    """

    tool: str
    line: str
    workers: int | None = None

    def __str__(self) -> str:
        return self.tool


Side = Fit | Command


@dataclass(frozen=True)
class Row:
    """nodefold and its peers on one graph: a name in the graphs' folder, or a generated one."""

    graph: str | HeavyTailed
    ours: Side
    peers: list[Side]
    train: float | None = None  # The training share for Micro-F1. None: time and memory only.
    slow: bool = False  # Warmed up on a small graph only, and run once unless Micro-F1 needs more seeds.
    note: str = ""  # Tells apart the rows of one graph.

    def __str__(self) -> str:
        return f"{self.graph} {self.note}".strip()


@dataclass(frozen=True)
class Suite:
    """One table."""

    title: str
    rows: list[Row]
