"""The result of every method: ids and one vector for each."""

import os
from collections.abc import Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from nodefold.data.nodes import Nodes
from nodefold.data.preview import preview
from nodefold.errors import InputError, printable

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


def is_one_id(nodes: Any) -> bool:
    """Return whether this is one id rather than a collection of them."""
    return isinstance(nodes, str | bytes | tuple | frozenset) or not hasattr(nodes, "__iter__")


class Embedding:
    """Vectors that are looked up by node id.

    ``emb[id]`` is one node's vector, and ``emb[ids]`` is a matrix for a list of ids or a mask. NumPy and
    scikit-learn take an embedding as its matrix.

    Parameters
    ----------
    ids : list or array of ids, or Nodes
        The node of each row. If every id is a (kind, id) pair, such as ``("user", 7)``, the nodes have kinds.
    vectors : array of shape (nodes, dimensions)
        The vectors, which are held as float32.
    method : str, optional
        The name of the method that made them.
    parameters : dict, optional
        The values of that method's parameters.
    reading : dict, optional
        The `reading` rules of the graph, by which later edges are read the same way.
    state : dict of arrays, optional
        Whatever else the method learned. Only .nodefold files keep it.

    Attributes
    ----------
    nodes : Nodes
        The nodes, in the order of the rows. `ids` lists them.
    vectors : ndarray of float32
        Row i belongs to ``ids[i]``. The vector of an isolated node is zero.
    method, parameters, reading, state
        As given.

    Examples
    --------
    >>> emb = Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
    >>> emb["b"].tolist(), emb[["a", "c"]].shape
    ([1.0, 1.0], (2, 2))
    """

    def __init__(
        self,
        ids: Nodes | Iterable[Hashable],
        vectors: ArrayLike,
        method: str | None = None,
        parameters: dict[str, Any] | None = None,
        *,
        reading: dict[str, Any] | None = None,
        state: dict[str, np.ndarray] | None = None,
    ) -> None:
        self.nodes = Nodes.of(ids)
        self.vectors: np.ndarray = np.asarray(vectors, dtype=np.float32)
        if self.vectors.ndim != 2 or len(self.vectors) != len(self.nodes):
            raise InputError(
                f"{len(self.nodes):,} ids need a matrix with one row each, not shape {self.vectors.shape}."
            )
        self.method = method
        self.parameters = dict(parameters or {})
        self.reading = dict(reading or {})
        self.state = dict(state or {})

    @property
    def ids(self) -> np.ndarray:
        """Each row's id: int64, or objects. Nodes that have kinds have (kind, id) pairs."""
        return self.nodes.ids

    @ids.setter
    def ids(self, ids: Nodes | Iterable[Hashable]) -> None:
        self.nodes = Nodes.of(ids)

    @property
    def dimensions(self) -> int:
        """The length of each vector."""
        return self.vectors.shape[1]

    @property
    def isolated(self) -> np.ndarray:
        """A mask of the nodes whose vector is zero."""
        return np.logical_not(self.vectors.any(axis=1))

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.ids.tolist())

    def __contains__(self, node: Hashable) -> bool:
        return node in self.nodes

    def __getitem__(self, nodes: Hashable | Iterable[Hashable]) -> np.ndarray:
        """Return one id's vector, or a matrix for a list, array or series of ids, or a mask. A tuple is one id."""
        if isinstance(nodes, slice):
            raise InputError("An Embedding is indexed by ids.", "For rows by position, slice its vectors.")
        if is_one_id(nodes):
            return self.vectors[self.nodes.row(nodes)]
        return self.vectors[self.nodes.require(cast(Iterable[Hashable], nodes))]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """Return the vectors, so that NumPy and scikit-learn treat an embedding as its matrix."""
        return np.array(self.vectors, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        origin = f", by {self.method}" if self.method else ""
        return printable(f"<Embedding: {len(self):,} nodes, {self.dimensions} dimensions{origin}>")

    def _repr_html_(self) -> str:
        return preview(repr(self)[1:-1], self.nodes, self.vectors)

    def most_similar(self, node: Hashable, k: int = 10) -> list[tuple[Any, float]]:
        """Find the nodes whose vectors are nearest to one node's, by cosine.

        An isolated node has no neighbours, and is the neighbour of none.

        Parameters
        ----------
        node : id
            The node.
        k : int, default 10
            The most neighbours to return.

        Returns
        -------
        list of (id, float)
            Other nodes and their cosines, nearest first.

        Examples
        --------
        >>> emb = Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
        >>> [node for node, cosine in emb.most_similar("a")]
        ['b', 'c']
        """
        from nodefold.engines.search.exact import nearest

        row = np.array([self.nodes.row(node)])
        (rows,), (cosines,) = nearest(self.vectors[row], self.vectors, k, exclude=row)
        return list(zip(map(self.nodes.id_at, rows[rows >= 0]), cosines[rows >= 0].tolist(), strict=True))

    def to_polars(self) -> "pl.DataFrame":
        """Convert to a Polars table.

        Returns
        -------
        polars.DataFrame
            The columns ``id`` and ``vector``, after ``side`` if the nodes have kinds.

        Examples
        --------
        >>> Embedding([("user", 7)], [[1, 0]]).to_polars().rows()
        [('user', 7, [1.0, 0.0])]
        """
        import polars as pl

        return pl.DataFrame({**self.nodes.columns(), "vector": pl.Series(self.vectors)})

    def to_pandas(self) -> "pd.DataFrame":
        """Convert to a pandas table.

        Returns
        -------
        pandas.DataFrame
            A column for each dimension. The index is ``id``, or ``side`` and ``id`` if the nodes have kinds.

        Examples
        --------
        >>> Embedding(["a", "b"], [[1, 0], [1, 1]]).to_pandas().loc["b"].tolist()
        [1.0, 1.0]
        """
        import pandas as pd

        columns = self.nodes.columns() | {"id": self.nodes.keys}
        return pd.DataFrame(self.vectors, index=pd.DataFrame(columns).set_index(list(columns)).index)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the vectors to a file. A failure leaves an existing file as it was.

        Parameters
        ----------
        path : str or path
            Its extension picks the format: .nodefold, .parquet, .npz, .csv, .tsv, or word2vec's .emb, .txt or .bin.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     Embedding(["a", "b"], [[1, 0], [1, 1]]).save(f"{folder}/vectors.parquet")
        """
        from nodefold.io.vector_files import save

        save(self, path)
