"""What an evaluation returns."""

from dataclasses import asdict, dataclass
from typing import Any

from nodefold import __version__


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
class ClassificationReport:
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
        scores = [asdict(score) for score in self.scores]
        return asdict(self) | {"scores": scores, "micro_f1": self.micro_f1, "macro_f1": self.macro_f1}

    def __str__(self) -> str:
        repeats = self.parameters["repeats"]
        lines = [
            f"Protocol: {self.protocol}",
            f"{self.nodes:,} nodes, {self.classes:,} classes, {repeats} random split{'s' * (repeats > 1)}",
        ]
        if self.isolated or self.missing:
            lines.append(f"Left out: {self.isolated:,} isolated, {self.missing:,} without a vector")
        lines += ["", f"{'Train':>6}  {'Micro-F1':>14}  {'Macro-F1':>14}  {'Rows':>4}  {'C':>2}"]
        return "\n".join(lines + [_table_row(score) for score in self.scores])


def _table_row(score: ShareScore) -> str:
    micro = f"{score.micro_f1:.2f} ± {score.micro_f1_std:.2f}"
    macro = f"{score.macro_f1:.2f} ± {score.macro_f1_std:.2f}"
    return f"{100 * score.train:>5g}%  {micro:>14}  {macro:>14}  {score.rows:>4}  {score.c:>2g}"
