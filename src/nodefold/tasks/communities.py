"""A graph's communities, by M-NMF."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from nodefold.io import GraphLike, PathLike
from nodefold.io.result_tables import Columns, to_frame, write_table
from nodefold.methods.mnmf import MNMF

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False)
class Communities:
    """Each node's community, as `communities` returns them.

    Attributes
    ----------
    ids : numpy.ndarray
        The nodes.
    labels : numpy.ndarray
        The community of each node, or −1 for an isolated one.
    strengths : numpy.ndarray
        The share of each node's membership that is in its community.
    modularity : float
        The modularity of the communities in the graph.
    count : int
        The number of communities that have a node.
    model : MNMF
        The fitted estimator, which also has the vectors and the soft memberships.

    Examples
    --------
    >>> import nodefold as nf
    >>> found = nf.communities([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 3)], dimensions=4)
    >>> found.count, round(found.modularity, 3)
    (2, 0.357)
    """

    model: MNMF

    @property
    def ids(self) -> np.ndarray:
        return self.model.embedding_.ids

    @property
    def labels(self) -> np.ndarray:
        return self.model.communities_

    @property
    def strengths(self) -> np.ndarray:
        return self.model.strengths_

    @property
    def modularity(self) -> float:
        return self.model.modularity_

    @property
    def count(self) -> int:
        return len(np.unique(self.labels[self.labels >= 0]))

    def __repr__(self) -> str:
        return f"<Communities: {self.count:,} among {len(self.labels):,} nodes, modularity {self.modularity:.3f}>"

    def to_polars(self) -> "pl.DataFrame":
        """Return the communities as a table.

        Returns
        -------
        polars.DataFrame
            The columns `node`, `community` and `strength`, after `side` if the nodes have kinds.
            Isolated nodes have nulls.

        Examples
        --------
        >>> import nodefold as nf
        >>> found = nf.communities([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 3)], dimensions=4)
        >>> found.to_polars().columns
        ['node', 'community', 'strength']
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
        >>> found = nf.communities([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 3)], dimensions=4)
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     found.save(f"{folder}/communities.csv")
        """
        write_table(self._columns(), path)

    def _columns(self) -> Columns:
        isolated = self.labels < 0
        return self.model.embedding_.nodes.columns("node") | {
            "community": np.ma.array(self.labels, mask=isolated),
            "strength": np.ma.array(self.strengths, mask=isolated),
        }


def communities(graph: GraphLike, **parameters: Any) -> Communities:
    """Find the communities of a graph, by M-NMF.

    Parameters
    ----------
    graph : Graph, path, or anything that `as_graph` takes
        The graph to divide.
    **parameters
        Parameters of `MNMF`, such as the number of ``communities``.

    Returns
    -------
    Communities
        Each node's community, and their modularity.

    Examples
    --------
    >>> import nodefold as nf
    >>> nf.communities([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 3)], dimensions=4)
    <Communities: 2 among 6 nodes, modularity 0.357>
    """
    return Communities(MNMF(**parameters).fit(graph))
