"""What `classify` returns."""

from dataclasses import dataclass
from typing import Any

from nodefold import __version__
from nodefold.errors import counted
from nodefold.evaluation.display import Report, left_out, spread


@dataclass(frozen=True)
class ShareScore:
    """The scores at one training share.

    Attributes
    ----------
    train : float
        The share.
    micro_f1, micro_f1_std, macro_f1, macro_f1_std : float
        The means and standard deviations over the splits, in percent.
    rows : {'raw', 'unit'}
        Whether the vectors were taken as they are, or scaled to length 1.
    c : float
        The inverse strength of the L2 penalty.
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
    """The scores of `classify`. It prints as a table.

    Attributes
    ----------
    protocol : str
        How the scores were measured.
    micro_f1, macro_f1 : float
        The means at the first training share, in percent.
    scores : tuple of ShareScore
        The scores at each training share.
    nodes, classes : int
        The numbers of nodes and classes that were scored.
    isolated, missing : int
        The numbers of nodes that were left out because their vector is zero, or because they have none.
    parameters : dict
        The arguments that the scores depend on.
    version : str
        The version of nodefold.

    Examples
    --------
    >>> import nodefold as nf
    >>> emb = nf.Embedding(range(40), [[1, 0], [0, 1]] * 20)
    >>> report = nf.classify(emb, {node: "odd" if node % 2 else "even" for node in range(40)})
    >>> report.classes, report.scores[0].train, report.macro_f1
    (2, 0.5, 100.0)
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
