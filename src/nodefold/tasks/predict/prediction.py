"""Predicted labels, as `predict` returns them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from nodefold.data.nodes import Nodes, printed_forms
from nodefold.engines.labels.decisions import chosen_labels
from nodefold.errors import counted
from nodefold.io import PathLike
from nodefold.io.result_tables import Columns, Picked, to_frame, write_table
from nodefold.runtime.limits import require_room
from nodefold.runtime.parameters import checked
from nodefold.tasks.ranking import node_columns

if TYPE_CHECKING:
    import polars as pl

_PER_ROW = 120  # Bytes to hold and write one row of the table.
_PER_CELL = 14  # Bytes of sorting the probabilities.


@dataclass(frozen=True)
class Estimate:
    """How well labelled nodes were predicted while they were held out, in percent.

    Attributes
    ----------
    micro_f1, macro_f1 : float
        The scores of the way of predicting that was chosen. With one label to a node, Micro-F1 is the accuracy.
    baseline_micro_f1, baseline_macro_f1 : float
        The scores of giving every node the commonest label, or labels.
    unsmoothed_micro_f1 : float
        The score from the vectors alone.
    smoothed_micro_f1 : float or None
        The score with smoothing, if a graph was given.
    nodes : int
        The number of nodes that were scored.
    """

    micro_f1: float
    macro_f1: float
    baseline_micro_f1: float
    baseline_macro_f1: float
    unsmoothed_micro_f1: float
    smoothed_micro_f1: float | None
    nodes: int


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """Labels and probabilities for the nodes that had none, as `predict` returns them.

    Attributes
    ----------
    ids : numpy.ndarray
        The nodes.
    labels : dict
        Each node's label, or its list of labels, likeliest first, if any known node has several.
    classes : numpy.ndarray
        The labels that occur among the known nodes.
    probabilities : numpy.ndarray
        A row for each of `ids` and a column for each of `classes`. With one label to a node, a row sums to 1.
    threshold : float or None
        The probability from which a node gets a label beside its likeliest, or None if each gets one.
    smoothed : bool
        Whether the graph was used.
    estimate : Estimate or None
        The cross-validated `micro_f1` and `macro_f1`, beside `baseline_micro_f1`. None with too few labels.
    labelled : int
        The number of nodes that were learned from.
    isolated, missing : int
        The number of nodes that were left out because their vector is zero, and of labelled ones that have none.
    parameters : dict
        The seed, and the rows and C that cross-validation chose.
    names : list or None
        A display name or None for each of `ids`, if names were given.

    Examples
    --------
    >>> import nodefold as nf
    >>> emb = nf.Embedding(range(40), [[1, 0], [0, 1]] * 20)
    >>> found = nf.predict(emb, {node: "odd" if node % 2 else "even" for node in range(38)})
    >>> found.ids.tolist(), found.classes.tolist(), found.probabilities.round().tolist()
    ([38, 39], ['even', 'odd'], [[1.0, 0.0], [0.0, 1.0]])
    """

    nodes: Nodes
    classes: np.ndarray
    probabilities: np.ndarray
    threshold: float | None
    smoothed: bool
    estimate: Estimate | None
    labelled: int
    isolated: int
    missing: int
    parameters: dict[str, Any]
    names: list[str | None] | None = None

    @property
    def ids(self) -> np.ndarray:
        return self.nodes.ids

    @property
    def labels(self) -> dict[Any, Any]:
        rows, _, columns = self._listed(None)
        ids, labels = self.ids.tolist(), self.classes[columns].tolist()
        if self.threshold is None:
            return dict(zip(ids, labels, strict=True))
        several: dict[Any, list[Any]] = {node: [] for node in ids}
        for row, label in zip(rows.tolist(), labels, strict=True):
            several[ids[row]].append(label)
        return several

    def __len__(self) -> int:
        return len(self.nodes)

    def __repr__(self) -> str:
        return f"<Prediction: {self.summary()}>"

    def summary(self) -> str:
        """Say what was predicted, and how far to trust it.

        Returns
        -------
        str

        Examples
        --------
        >>> import nodefold as nf
        >>> emb = nf.Embedding(range(40), [[1, 0], [0, 1]] * 20)
        >>> nf.predict(emb, {node: node % 2 for node in range(20)}).summary()
        '20 nodes labelled from 20. Cross-validated Micro-F1 is 100.0, against 50.0 for the commonest label.'
        """
        text = f"{counted(len(self), 'node')} labelled from {self.labelled:,}."
        if (found := self.estimate) is not None:
            text += (
                f" Cross-validated Micro-F1 is {found.micro_f1:.1f}, against {found.baseline_micro_f1:.1f} for the "
                f"commonest {'label' if self.threshold is None else 'labels'}."
            )
            if self.smoothed:
                text += f" Without the graph it is {found.unsmoothed_micro_f1:.1f}."
            elif found.smoothed_micro_f1 is not None:
                text += (
                    f" The graph was not used, since it did not clearly help ({found.smoothed_micro_f1:.1f})."
                )
        if self.isolated or self.missing:
            text += f" Left out: {self.isolated:,} isolated, {self.missing:,} labelled but without a vector."
        return text

    def to_polars(self, k: int | None = None) -> "pl.DataFrame":
        """Return the labels as a table, with a row for each label of each node.

        Parameters
        ----------
        k : int, optional
            List each node's `k` likeliest labels. Default: those that it is given.

        Returns
        -------
        polars.DataFrame
            The columns `node`, `rank`, `label` and `probability`, with the sides and names if there are any.

        Examples
        --------
        >>> import nodefold as nf
        >>> emb = nf.Embedding(range(40), [[1, 0], [0, 1]] * 20)
        >>> nf.predict(emb, {node: node % 2 for node in range(39)}).to_polars(k=2)["node", "rank", "label"].rows()
        [(39, 1, 1), (39, 2, 0)]
        """
        return to_frame(self._columns(k))

    def save(self, path: PathLike, k: int | None = None) -> None:
        """Write the table that `to_polars` returns.

        Parameters
        ----------
        path : str or path
            The file to write. It ends in .csv, .tsv or .parquet.
        k : int, optional
            List each node's `k` likeliest labels. Default: those that it is given.

        Examples
        --------
        >>> import nodefold as nf
        >>> import tempfile
        >>> emb = nf.Embedding(range(40), [[1, 0], [0, 1]] * 20)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     nf.predict(emb, {node: node % 2 for node in range(20)}).save(f"{folder}/labels.csv")
        """
        write_table(self._columns(k), path)

    def _listed(self, k: int | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the row, the place from 0 and the column of each label to list."""
        k = checked("k", k, int | None, low=1)
        require_room(_PER_CELL * self.probabilities.size, "Listing the labels")
        counts = np.full(len(self), k) if k else chosen_labels(self.probabilities, self.threshold).sum(axis=1)
        rows, places = np.nonzero(np.arange(len(self.classes)) < counts[:, None])
        return rows, places, np.argsort(-self.probabilities, axis=1, kind="stable")[rows, places]

    def _columns(self, k: int | None) -> Columns:
        rows, places, columns = self._listed(k)
        require_room(_PER_ROW * len(rows), "The table of labels")
        classes = printed_forms(self.classes) if self.classes.dtype == object else self.classes
        return {
            **{name: Picked(values, rows) for name, values in node_columns(self.nodes, self.names).items()},
            "rank": places + 1,
            "label": Picked(classes, columns),
            "probability": self.probabilities[rows, columns],
        }
