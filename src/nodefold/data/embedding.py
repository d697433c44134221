"""The result of every method: ids and one vector for each."""

import os
from collections.abc import Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from nodefold.data.nodes import Nodes
from nodefold.data.preview import preview
from nodefold.errors import InputError, printable

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


def is_one_id(nodes: Any) -> bool:
    """Tell one id from a collection of them."""
    return isinstance(nodes, str | bytes | tuple | frozenset) or not hasattr(nodes, "__iter__")


class Embedding:
    """Vectors that are looked up by node id.

    >>> emb = Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
    >>> emb["b"].tolist(), emb[["a", "c"]].shape, emb.most_similar("a", k=1)[0][0]
    ([1.0, 1.0], (2, 2), 'b')

    Attributes:
        ids: int64, or objects. A bipartite graph's are (side, id) pairs: `emb["user", 7]`.
        vectors: float32. Row i belongs to `ids[i]`; an isolated node's is zero.
        method: The name of the method that made them, if known.
        parameters: Its resolved parameters.
        reading: The graph's `reading` rules, by which later edges are read the same way.
        state: What else the method learned, as named arrays. Only .nodefold files keep it.
    """

    def __init__(
        self,
        ids: Any,
        vectors: Any,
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
        self.method, self.parameters, self.reading = method, dict(parameters or {}), dict(reading or {})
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

    def __contains__(self, node: Any) -> bool:
        return node in self.nodes

    def __getitem__(self, nodes: Any) -> np.ndarray:
        """Return one id's vector, or a matrix for a list, array or series of ids, or a mask. A tuple is one id."""
        if isinstance(nodes, slice):
            raise InputError("An Embedding is indexed by ids. For rows by position, slice its vectors.")
        if is_one_id(nodes):
            return self.vectors[self.nodes.row(nodes)]
        return self.vectors[self.nodes.require(nodes)]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """Return the vectors, so that NumPy and scikit-learn take an embedding for its matrix."""
        return np.array(self.vectors, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        origin = f", by {self.method}" if self.method else ""
        return printable(f"<Embedding: {len(self):,} nodes, {self.dimensions} dimensions{origin}>")

    def _repr_html_(self) -> str:
        return preview(repr(self)[1:-1], self.nodes, self.vectors)

    def most_similar(self, node: Any, k: int = 10) -> list[tuple[Any, float]]:
        """Return up to `k` other nodes as (id, cosine), nearest first.

        An isolated node is nobody's neighbour, and has none.
        """
        from nodefold.engines.search.exact import nearest

        row = np.array([self.nodes.row(node)])
        (rows,), (cosines,) = nearest(self.vectors[row], self.vectors, k, exclude=row)
        return list(zip(map(self.nodes.id_at, rows[rows >= 0]), cosines[rows >= 0].tolist(), strict=True))

    def to_polars(self) -> "pl.DataFrame":
        """Return the columns `id` and `vector`, after `side` if the graph was bipartite."""
        import polars as pl

        return pl.DataFrame({**self.nodes.columns(), "vector": pl.Series(self.vectors)})

    def to_pandas(self) -> "pd.DataFrame":
        """Return one column per dimension, indexed by `id`, or by `side` and `id` if bipartite."""
        import pandas as pd

        columns = self.nodes.columns() | {"id": self.nodes.keys}
        return pd.DataFrame(self.vectors, index=pd.DataFrame(columns).set_index(list(columns)).index)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write to the format that the extension names. A failure leaves an existing file as it was."""
        from nodefold.io.vector_files import save

        save(self, path)
