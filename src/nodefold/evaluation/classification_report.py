"""What `classify` returns."""

from dataclasses import dataclass
from typing import Any

from nodefold import __version__
from nodefold.errors import counted
from nodefold.evaluation.display import Report, left_out, spread


@dataclass(frozen=True)
class ShareScore:
    """F1 at one training share, in percent: the mean and the standard deviation over the splits.

    `rows` ("raw" or "unit") and `c` are the setting that gave the figures.
    """

    train: float
    micro_f1: float
    micro_f1_std: float
    macro_f1: float
    macro_f1_std: float
    rows: str
    c: float


@dataclass(frozen=True)
class ClassificationReport(Report):
    """The scores of `classify`, one for each training share, and what they were measured on.

    `nodes` were scored. Labelled nodes with a zero vector (`isolated`) or with none (`missing`) were not.
    """

    protocol: str
    scores: tuple[ShareScore, ...]
    nodes: int
    classes: int
    isolated: int
    missing: int
    parameters: dict[str, Any]
    version: str = __version__

    @property
    def micro_f1(self) -> float:
        """Mean Micro-F1 at the first training share."""
        return self.scores[0].micro_f1

    @property
    def macro_f1(self) -> float:
        """Mean Macro-F1 at the first training share."""
        return self.scores[0].macro_f1

    def to_dict(self) -> dict[str, Any]:
        """Return the report as plain values that `json.dumps` accepts."""
        return super().to_dict() | {"micro_f1": self.micro_f1, "macro_f1": self.macro_f1}

    def _context(self) -> list[str]:
        splits = counted(self.parameters["repeats"], "random split")
        return [
            f"{self.nodes:,} nodes, {self.classes:,} classes, {splits}",
            *left_out(self.isolated, self.missing),
        ]

    def _table(self) -> list[list[str]]:
        return [["Train", "Micro-F1", "Macro-F1", "Rows", "C"], *map(_table_row, self.scores)]


def _table_row(score: ShareScore) -> list[str]:
    micro = spread(score.micro_f1, score.micro_f1_std)
    macro = spread(score.macro_f1, score.macro_f1_std)
    return [f"{100 * score.train:g}%", micro, macro, score.rows, f"{score.c:g}"]
