"""The result of every method: ids and one vector for each."""

import os
from collections.abc import Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from nodefold.data.metric import Metric, infer_source_width
from nodefold.data.nodes import Nodes
from nodefold.data.preview import preview
from nodefold.data.schema import Schema
from nodefold.errors import InputError, printable
from nodefold.runtime.parameters import checked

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
        The graph's `reading`: its schema as plain values, by which later edges are read the same way.
    state : dict of arrays, optional
        Whatever else the method learned. Only .nodefold files keep it.
    metric : {'cosine', 'dot', 'source_target'}, default 'cosine'
        How two vectors score an edge: by their cosine, by their dot product, or by the dot product of the first
        one's source half with the second one's target half. `similar` and `links` follow it.
    source_width : int, optional
        For 'source_target', the number of columns in the source half. The target half follows it. Default: half
        of the columns that are in use.

    Attributes
    ----------
    nodes : Nodes
        The nodes, in the order of the rows. `ids` lists them.
    vectors : ndarray of float32
        Row i belongs to ``ids[i]``. The vector of an isolated node is zero.
    method, parameters, reading, state, metric, source_width
        As given.

    Examples
    --------
    >>> emb = Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
    >>> emb["b"].tolist(), emb[["a", "c"]].shape
    ([1.0, 1.0], (2, 2))
    """

    _source_width: int | None

    def __init__(
        self,
        ids: Nodes | Iterable[Hashable],
        vectors: ArrayLike,
        method: str | None = None,
        parameters: dict[str, Any] | None = None,
        *,
        reading: dict[str, Any] | None = None,
        state: dict[str, np.ndarray] | None = None,
        metric: Metric = "cosine",
        source_width: int | None = None,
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
        self.metric = metric
        self.source_width = source_width

    @property
    def metric(self) -> Metric:
        """How two vectors score an edge. Set it for vectors from a format or tool that records none."""
        return self._metric

    @metric.setter
    def metric(self, metric: Metric) -> None:
        if checked("metric", metric, Metric) == "source_target" and self.dimensions < 2:
            raise InputError("Vectors of one column have no source half and target half.", option="metric")
        self._metric = metric

    @property
    def source_width(self) -> int:
        """The number of columns in the source half under the metric 'source_target', and otherwise 0."""
        if self.metric != "source_target":
            return 0
        self._source_width = self._source_width or infer_source_width(self.vectors)
        return self._source_width

    @source_width.setter
    def source_width(self, width: int | None) -> None:
        self._source_width = checked("source_width", width, int | None, low=1, below=self.dimensions)

    @property
    def schema(self) -> Schema:
        """How the graph was read: the format, each column's role, and the kind of graph."""
        return Schema.from_dict(self.reading)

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
        metric = "" if self.metric == "cosine" else f", metric {self.metric}"
        return printable(f"<Embedding: {len(self):,} nodes, {self.dimensions} dimensions{origin}{metric}>")

    def _repr_html_(self) -> str:
        return preview(repr(self)[1:-1], self.nodes, self.vectors)

    def with_rows(self, ids: Nodes | Iterable[Hashable], vectors: ArrayLike) -> "Embedding":
        """Make an embedding of other rows in the same space.

        Parameters
        ----------
        ids, vectors
            As for the constructor.

        Returns
        -------
        Embedding
            It has this one's method, parameters, reading rules and metric, but no state.

        Examples
        --------
        >>> emb = Embedding(["a", "b"], [[1, 0], [1, 1]], metric="dot")
        >>> emb.with_rows(["b"], emb[["b"]]).metric
        'dot'
        """
        return Embedding(
            ids,
            vectors,
            self.method,
            self.parameters,
            reading=self.reading,
            metric=self.metric,
            source_width=self.source_width or None,
        )

    def most_similar(
        self, node: Hashable, k: int = 10, *, metric: Metric | None = None
    ) -> list[tuple[Any, float]]:
        """Find the nodes whose vectors are nearest to one node's, as `similar` does.

        An isolated node has no neighbours, and is the neighbour of none.

        Parameters
        ----------
        node : id
            The node.
        k : int, default 10
            The most neighbours to return.
        metric : {'cosine', 'dot', 'source_target'}, optional
            What to rank all other nodes by. Default: the embedding's metric, except that users and items that are
            scored by dot product get the nodes of their own kind, by cosine.

        Returns
        -------
        list of (id, float)
            Other nodes and their scores, nearest first.

        Examples
        --------
        >>> emb = Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
        >>> [node for node, cosine in emb.most_similar("a")]
        ['b', 'c']
        """
        from nodefold.tasks.neighbours import neighbours

        row = np.array([self.nodes.row(node)])
        (rows,), (scores,), _ = neighbours(self, row, np.arange(len(self)), k, metric)
        return list(zip(map(self.nodes.id_at, rows[rows >= 0]), scores[rows >= 0].tolist(), strict=True))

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
            Only the first three record the metric.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     Embedding(["a", "b"], [[1, 0], [1, 1]]).save(f"{folder}/vectors.parquet")
        """
        from nodefold.io.vector_files import save

        save(self, path)
