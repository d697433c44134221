"""The types that public functions accept. Other libraries' classes are protocols, so none is imported."""

import os
from collections.abc import Hashable, Iterable
from typing import Any, Protocol, TypeAlias

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.nodes import Nodes


class Matrix(Protocol):
    """A SciPy sparse matrix, a PyTorch tensor, or a table of pandas, Polars or Arrow."""

    @property
    def shape(self) -> Any: ...


class LazyTable(Protocol):
    """A Polars `LazyFrame`."""

    def collect_schema(self) -> Any: ...


class LibraryGraph(Protocol):
    """A graph of NetworkX or igraph, or PyTorch Geometric's `Data`."""

    def is_directed(self) -> Any: ...


PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Iterable[PathLike]
EdgeRows: TypeAlias = Iterable[Iterable[Any]]  # Each is (source, target) or (source, target, weight).
GraphLike: TypeAlias = Graph | Paths | EdgeRows | np.ndarray | Matrix | LazyTable | LibraryGraph
VectorsLike: TypeAlias = Embedding | PathLike
NodesLike: TypeAlias = Iterable[Hashable] | Nodes | PathLike  # Ids, a mask, or a file of ids.
