"""Ranked neighbours, as `similar` and `links` return them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.errors import option_name, printable
from nodefold.io.result_tables import write_table
from nodefold.io.text import PathLike
from nodefold.runtime import uses_polars
from nodefold.runtime.limits import require_room

if TYPE_CHECKING:
    import polars as pl

_PER_ROW = 120  # Bytes to hold and write one row of the table.


@dataclass(frozen=True, repr=False)
class Ranking:
    """Some nodes' neighbours, nearest first, as `similar` and `links` return them.

    Attributes
    ----------
    ids : numpy.ndarray
        The ids to which the row numbers below refer.
    queries : numpy.ndarray or None
        The rows whose neighbours these are, or None for the one ranking of a set.
    rows : numpy.ndarray
        The neighbours of each query, padded with −1.
    cosines : numpy.ndarray
        Their cosines, padded with NaN.
    unmatched : list
        The ids that were given but have no vector, or a zero one.
    names : list or None
        A display name or None for each of `ids`, if names were given.

    Examples
    --------
    >>> import nodefold as nf
    >>> emb = nf.Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
    >>> ranking = nf.similar(emb, "a")
    >>> ranking.ids[ranking.rows[0, :2]].tolist()
    ['b', 'c']
    """

    ids: np.ndarray
    queries: np.ndarray | None
    rows: np.ndarray
    cosines: np.ndarray
    unmatched: list[Any] = field(default_factory=list)
    names: list[str | None] | None = None

    def __len__(self) -> int:
        return int((self.rows >= 0).sum())

    def __repr__(self) -> str:
        return printable(f"<Ranking: {len(self):,} rows>\n{self.to_polars()}", keep="\n")

    @uses_polars
    def to_polars(self) -> "pl.DataFrame":
        """Return the ranking as a table.

        Returns
        -------
        polars.DataFrame
            The columns `node`, `rank`, `neighbour` and `cosine`, with the sides and names if there are any.

        Examples
        --------
        >>> import nodefold as nf
        >>> emb = nf.Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
        >>> nf.similar(emb, k=1).to_polars().columns
        ['node', 'rank', 'neighbour', 'cosine']
        """
        import polars as pl

        require_room(
            _PER_ROW * self.rows.size,
            "The table of neighbours",
            f"Raise {option_name('memory')}, or ask for fewer neighbours.",
        )
        nodes = node_table(self.ids, self.names)
        query, place = np.nonzero(self.rows >= 0)
        neighbours = nodes[self.rows[query, place]].rename(
            lambda column: "neighbour" if column == "node" else f"neighbour_{column}"
        )
        columns = [pl.Series("rank", place + 1), *neighbours, pl.Series("cosine", self.cosines[query, place])]
        return pl.DataFrame(columns if self.queries is None else [*nodes[self.queries[query]], *columns])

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
        write_table(self.to_polars(), path)


def node_table(ids: np.ndarray, names: list[str | None] | None = None) -> "pl.DataFrame":
    """Return the column `node`, after `side` if bipartite and before `name` if there are names."""
    import polars as pl

    table = Embedding(ids, np.zeros((len(ids), 1))).to_polars().drop("vector").rename({"id": "node"})
    return table if names is None else table.with_columns(name=pl.Series(names, dtype=pl.String))
