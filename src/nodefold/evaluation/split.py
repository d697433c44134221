"""A graph with some edges hidden, and its file."""

import json
import os
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from nodefold.data.graph import Graph
from nodefold.data.nodes import Nodes
from nodefold.errors import InputError, flag_names, option
from nodefold.io import PathLike, check_writable, replacing
from nodefold.io.sources import refusing, require_room_to_read
from nodefold.io.vector_files.metadata import to_json
from nodefold.io.vector_files.native import decode_ids, encode_ids

_FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """A graph with some edges hidden, as `split_edges` returns it.

    Attributes
    ----------
    train : Graph
        The graph without the hidden edges. It has the same ids in the same order, and the same weights.
    hidden : numpy.ndarray
        The two ids of each hidden edge, in random order.
    non_edges : numpy.ndarray
        As many pairs of ids that the whole graph does not join in either direction.
    hidden_rows, non_edge_rows : numpy.ndarray
        The same pairs, as rows of ``train.ids``.
    parameters : dict
        The share `hidden` that was asked for, the `seed`, and `test` or `time` if that chose the edges.
    unpaired_rows : numpy.ndarray
        The rows of further hidden edges, which are ranked but have no non-edge: the opposite of a directed edge,
        and given edges of an isolated node.

    Examples
    --------
    >>> import nodefold as nf
    >>> split = nf.split_edges([(a, b) for a in range(20) for b in range(a) if a - b < 4])
    >>> split.train.n_edges, split.hidden.shape
    (27, (27, 2))
    """

    train: Graph
    hidden_rows: np.ndarray
    non_edge_rows: np.ndarray
    parameters: dict[str, Any]
    unpaired_rows: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int32))

    @property
    def hidden(self) -> np.ndarray:
        return self.train.ids[self.hidden_rows]

    @property
    def non_edges(self) -> np.ndarray:
        return self.train.ids[self.non_edge_rows]

    @property
    def all_hidden_rows(self) -> np.ndarray:
        """`hidden_rows`, followed by `unpaired_rows`."""
        return np.concatenate([self.hidden_rows, self.unpaired_rows])

    def __repr__(self) -> str:
        return f"<Split: {self.train.n_edges:,} edges to train on, {len(self.all_hidden_rows):,} hidden>"

    def save(self, path: PathLike) -> None:
        """Write a file that `load_split` reads. It holds no pickle.

        Parameters
        ----------
        path : str or path
            The file to write. It ends in .npz.

        Examples
        --------
        >>> import nodefold as nf
        >>> split = nf.split_edges([(a, b) for a in range(20) for b in range(a) if a - b < 4])
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     split.save(f"{folder}/split.npz")
        """
        check_split_destination(path)
        graph = self.train
        described = {name: getattr(graph, name) for name in ("directed", "sides", "reading", "notes")}
        arrays: dict[str, Any] = {
            "split": to_json(described | {"format": _FORMAT_VERSION, "parameters": self.parameters}),
            "ids": encode_ids(graph.nodes),
            "indptr": graph.indptr,
            "indices": graph.indices,
            "hidden": self.hidden_rows,
            "non_edges": self.non_edge_rows,
            "unpaired": self.unpaired_rows,
        }
        if graph.weights is not None:
            arrays["weights"] = graph.weights
        with replacing(path) as file:
            np.savez(file, **arrays)


def check_split_destination(path: PathLike, inputs: Any = ()) -> None:
    if Path(path).suffix.lower() != ".npz":
        raise InputError(f"{path}: a split is saved as .npz.", "Give the file that extension.")
    check_writable(path, inputs)


def load_split(path: PathLike) -> Split:
    """Read a saved split.

    Parameters
    ----------
    path : str or path
        A file that `Split.save` wrote.

    Returns
    -------
    Split

    Examples
    --------
    >>> import nodefold as nf
    >>> import tempfile
    >>> split = nf.split_edges([(a, b) for a in range(20) for b in range(a) if a - b < 4])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     split.save(f"{folder}/split.npz")
    ...     nf.load_split(f"{folder}/split.npz").train.n_edges
    27
    """
    with refusing(os.fspath(path), "a saved split"), open(path, "rb") as file:
        archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
        if "split" not in archive.files:
            raise ValueError(
                f"it was not written by {'Split.save' if flag_names() is None else option('save_split')}"
            )
        described = json.loads(archive["split"].item())
        if described["format"] > _FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer nodefold.", "Upgrade nodefold.")
        require_room_to_read(
            3 * sum(member.file_size for member in zipfile.ZipFile(file).infolist()), os.fspath(path)
        )
        graph = _restore_graph(archive, described)
        hidden, non_edges = (_rows(archive[name], graph.n_nodes) for name in ("hidden", "non_edges"))
        if hidden.shape != non_edges.shape or hidden.shape[1:] != (2,):
            raise ValueError("its hidden edges and non-edges are not two equally long lists of pairs")
        unpaired = _rows(archive["unpaired"], graph.n_nodes) if "unpaired" in archive.files else hidden[:0]
        if unpaired.shape[1:] != (2,):
            raise ValueError("its hidden edges are not pairs")
        return Split(graph, hidden, non_edges, described["parameters"], unpaired)


def _restore_graph(archive: Any, described: dict[str, Any]) -> Graph:
    """Return the saved graph. Its arrays are checked here, since kernels index by them without checks."""
    from scipy.sparse import csr_array

    nodes = Nodes.of(decode_ids(archive["ids"]))
    indptr = archive["indptr"].astype(np.int64)
    indices = _rows(archive["indices"], len(nodes))
    weights = archive["weights"].astype(np.float64) if "weights" in archive.files else None
    values = np.ones(len(indices), bool) if weights is None else weights
    matrix = csr_array((values, indices, indptr), shape=(len(nodes), len(nodes)))
    matrix.check_format()
    if matrix.nnz != len(indices) or not matrix.has_canonical_format:
        raise ValueError("its edges are out of order")
    if not (np.isfinite(values) & (values > 0)).all():
        raise ValueError("a weight is not a positive number")
    sides = described["sides"] and tuple(described["sides"])
    notes = tuple(described["notes"])
    return Graph(nodes, indptr, indices, weights, described["directed"], sides, described["reading"], notes)


def _rows(values: np.ndarray, nodes: int) -> np.ndarray:
    if values.dtype.kind != "i" or values.min(initial=0) < 0 or values.max(initial=0) >= nodes:
        raise ValueError("an edge names a node that it does not have")
    return values.astype(np.int32)
