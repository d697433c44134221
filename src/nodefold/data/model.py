"""What a fit returns."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.nodes import Nodes
from nodefold.errors import InputError


@dataclass(eq=False)
class Model:
    """An embedding, and whatever else its method learned. A fitted estimator has it as ``model_``.

    Attributes
    ----------
    embedding : Embedding
        The vectors.
    learned : dict
        The method's other results by name. The estimator shows each as an attribute that ends in ``_``.

    Examples
    --------
    >>> import nodefold as nf
    >>> model = nf.DeepWalk(dimensions=2).fit([(0, 1), (1, 2)]).model_
    >>> sorted(model.learned)
    ['loss', 'losses', 'pairs']
    """

    embedding: Embedding
    learned: dict[str, Any] = field(default_factory=dict)

    @property
    def nodes(self) -> Nodes:
        """The nodes that `embed` can be asked for."""
        return self.embedding.nodes

    def embed(self, nodes: Nodes | Iterable[Any]) -> Embedding:
        """Return the vectors of some nodes.

        Parameters
        ----------
        nodes : list of ids, or mask
            The nodes. One that is listed twice comes back once.

        Returns
        -------
        Embedding
        """
        return self.at(without_repeats(self.nodes.require(nodes)))

    def at(self, rows: np.ndarray) -> Embedding:
        """Return the vectors at some rows of `nodes`, which may repeat."""
        return self.embedding.with_rows(self.nodes.take(rows), self._vectors(rows))

    def with_vectors(self, vectors: np.ndarray, **parameters: Any) -> Embedding:
        """Return other vectors of the same nodes, such as some of the columns, to be compared by cosine."""
        own = self.embedding
        return Embedding(own.nodes, vectors, own.method, own.parameters | parameters, reading=own.reading)

    def _vectors(self, rows: np.ndarray) -> np.ndarray:
        return self.embedding.vectors[rows]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the embedding and the learned numbers and arrays, which `load` gives back as ``state``.

        Parameters
        ----------
        path : str or path
            A file name that ends in .nodefold, the only format that holds them.
        """
        require_model_path(path)
        stored = self.embedding.with_rows(self.embedding.nodes, self.embedding.vectors)
        # An embedding among the learned values is a part of the vectors, or was made from them.
        arrays = {
            name: np.asarray(value)
            for name, value in self.learned.items()
            if not isinstance(value, Embedding)
        }
        stored.state = {name: array for name, array in arrays.items() if array.dtype != object}
        stored.save(path)


def require_model_path(path: str | os.PathLike[str]) -> None:
    """Refuse a file name of any format but .nodefold."""
    if not os.fspath(path).lower().endswith(".nodefold"):
        raise InputError(f"{path} cannot hold a model.", "Use .nodefold.")


def without_repeats(rows: np.ndarray) -> np.ndarray:
    """Return the rows in their order, each only where it first occurs."""
    return rows[np.sort(np.unique(rows, return_index=True)[1])]
