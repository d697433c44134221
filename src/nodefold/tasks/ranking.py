"""Ranked neighbours, as `similar` and `links` return them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from nodefold.data.nodes import Nodes
from nodefold.errors import option_name, printable
from nodefold.io import PathLike
from nodefold.io.result_tables import Columns, Picked, to_frame, write_table
from nodefold.runtime.limits import require_room

if TYPE_CHECKING:
    import polars as pl

_PER_ROW = 120  # Bytes to hold and write one row of the table.


@dataclass(frozen=True, repr=False)
class Ranking:
    """Some nodes' neighbours, best first, as `similar`, `links` and `LinkRanker` return them.

    Attributes
    ----------
    ids : numpy.ndarray
        The ids to which the row numbers below refer.
    queries : numpy.ndarray or None
        The rows whose neighbours these are, or None for the one ranking of a set.
    rows : numpy.ndarray
        The neighbours of each query, padded with −1.
    scores : numpy.ndarray
        What they are ranked by, padded with NaN.
    cosines : numpy.ndarray or None
        Their cosines, if vectors were given. A node without a vector has NaN.
    unmatched : list
        The ids that were given but have no vector, or a zero one, or are not in the graph.
    names : list or None
        A display name or None for each of `ids`, if names were given.
    support : numpy.ndarray or None
        For each neighbour, the rows of the query's own neighbours that speak most for it, padded with −1.

    Examples
    --------
    >>> import nodefold as nf
    >>> emb = nf.Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
    >>> ranking = nf.similar(emb, "a")
    >>> ranking.ids[ranking.rows[0, :2]].tolist()
    ['b', 'c']
    """

    nodes: Nodes
    queries: np.ndarray | None
    rows: np.ndarray
    scores: np.ndarray
    cosines: np.ndarray | None = None
    unmatched: list[Any] = field(default_factory=list)
    names: list[str | None] | None = None
    support: np.ndarray | None = None
    n_outside: int = 0  # The last of the nodes are queries from outside the graph.

    @property
    def ids(self) -> np.ndarray:
        return self.nodes.ids

    def __len__(self) -> int:
        return int((self.rows >= 0).sum())

    def __repr__(self) -> str:
        return printable(f"<Ranking: {len(self):,} rows>\n{self.to_polars()}", keep="\n")

    def to_polars(self) -> "pl.DataFrame":
        """Return the ranking as a table.

        Returns
        -------
        polars.DataFrame
            The columns `node`, `rank`, `neighbour`, `cosine` if vectors were given, and `score`, with the sides
            and names if there are any. Supporting nodes follow, as `support_1`, `support_2` and so on.

        Examples
        --------
        >>> import nodefold as nf
        >>> emb = nf.Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
        >>> nf.similar(emb, k=1).to_polars().columns
        ['node', 'rank', 'neighbour', 'cosine', 'score']
        """
        return to_frame(self._columns())

    def save(self, path: PathLike) -> None:
        """Write the table that `to_polars` returns.

        Parameters
        ----------
        path : str or path
            The file to write. It ends in .csv, .tsv or .parquet.

        Examples
        --------
        >>> import nodefold as nf
        >>> emb = nf.Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     nf.similar(emb).save(f"{folder}/neighbours.csv")
        """
        write_table(self._columns(), path)

    def _columns(self) -> Columns:
        remedy = f"Raise {option_name('memory')}, or ask for fewer neighbours."
        require_room(_PER_ROW * self.rows.size, "The table of neighbours", remedy)
        query, place = np.nonzero(self.rows >= 0)
        columns: dict[str, Any] = {}
        if self.queries is not None:
            columns |= self._described(self.nodes, self.queries[query])
        columns["rank"] = place + 1
        # One id from outside that is text must not turn integer neighbours into text.
        nodes = self.nodes.take(slice(-self.n_outside)) if self.n_outside else self.nodes
        for name, values in self._described(nodes, self.rows[query, place]).items():
            columns["neighbour" if name == "node" else f"neighbour_{name}"] = values
        if self.cosines is not None:
            columns["cosine"] = np.ma.masked_invalid(self.cosines[query, place])
        columns["score"] = self.scores[query, place]
        for number, rows in enumerate([] if self.support is None else self.support[query, place].T, 1):
            described = self._described(nodes, rows)
            columns[f"support_{number}"] = described["node"]
            if self.names is not None:
                columns[f"support_{number}_name"] = described["name"]
        return columns

    def _described(self, nodes: Nodes, rows: np.ndarray) -> dict[str, Picked]:
        """Return the `node_columns` of some rows, with empty cells for −1. Few rows take little time."""
        names, places = self.names, rows
        if 0 < len(rows) < len(nodes):
            # Unlike `take`, this keeps the type of the keys, so a column's type does not depend on its rows.
            nodes = Nodes(nodes.keys[rows], nodes.kinds[rows] if nodes.kind_names else None, nodes.kind_names)
            names, places = names and [names[row] for row in rows.tolist()], np.arange(len(rows))
        if (is_empty := rows < 0).any():
            places = np.ma.masked_array(places, is_empty)
        return {name: Picked(values, places) for name, values in node_columns(nodes, names).items()}


def node_columns(nodes: Nodes, names: list[str | None] | None = None) -> dict[str, Any]:
    """Return the column `node`, after `side` if the nodes have kinds and before `name` if there are names."""
    return nodes.columns("node") | ({} if names is None else {"name": names})
