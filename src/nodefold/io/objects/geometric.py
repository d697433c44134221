"""PyTorch Geometric's `Data`, and tensors. Only their own methods are called."""

from typing import Any

import numpy as np
from scipy.sparse import coo_array

from nodefold.data.nodes import Nodes
from nodefold.errors import InputError, option
from nodefold.io.edges import Edges, require_nodes, two_sided
from nodefold.io.objects.arrays import from_array
from nodefold.io.objects.matrices import Entries, from_entries, from_matrix
from nodefold.io.options import ReadOptions


def from_tensor(tensor: Any, options: ReadOptions) -> Edges:
    """Read a tensor. Two rows of integers are always an `edge_index`, even with only two or three edges."""
    if "sparse" in str(getattr(tensor, "layout", "")):
        entries = tensor.to_sparse_coo().coalesce()
        matrix = coo_array((_as_array(entries.values()), _as_array(entries.indices())), tuple(tensor.shape))
        return from_matrix(matrix, options)
    array = _as_array(tensor)
    is_edge_index = array.ndim == 2 and len(array) == 2 and array.dtype.kind == "i"
    return _from_edge_index(array, options) if is_edge_index else from_array(array, options)


def _from_edge_index(ends: np.ndarray, options: ReadOptions) -> Edges:
    """Keep every number up to the largest as a node, so that row i of the vectors is node i."""
    if not ends.size or ends.min() < 0:
        raise InputError("An edge_index is two rows of node numbers, from 0.")
    require_nodes(int(ends.max()) + 1, "the edge_index")
    if not options.bipartite:
        return Edges(Nodes(np.arange(int(ends.max()) + 1)), ends[0], ends[1])
    sides = ("source", "target")
    first, second = (np.arange(int(end.max()) + 1) for end in ends)
    return Edges(two_sided(sides, first, second), ends[0], ends[1].astype(np.int64) + len(first), sides=sides)


def refuse_heterogeneous(data: Any, options: ReadOptions) -> Edges:
    raise InputError(
        "A HeteroData has several kinds of node and edge.",
        f"Pass data.to_homogeneous(), or one kind's edge_index, with {option('bipartite', True)} if it joins two "
        "kinds of node.",
        option="bipartite",
    )


def from_geometric(data: Any, options: ReadOptions) -> Edges:
    """Read a `Data`. It lists an undirected edge both ways, so direction is decided as for a matrix."""
    if getattr(data, "edge_index", None) is None:
        raise InputError("The Data has no edge_index.")
    ends = _as_array(data.edge_index)
    count = int(data.num_nodes)
    if ends.ndim != 2 or len(ends) != 2 or (ends.size and not 0 <= ends.min() <= ends.max() < count):
        raise InputError(f"edge_index must be two rows of node numbers from 0 to {count - 1:,}.")
    weights = _weights(data, ends.shape[1], options)
    return from_entries(Entries(ends[0], ends[1], weights, (count, count)), options)


def _weights(data: Any, count: int, options: ReadOptions) -> np.ndarray | None:
    if options.ignores_weights:
        return None
    name = options.weight or ("edge_weight" if getattr(data, "edge_weight", None) is not None else "weight")
    if (values := getattr(data, str(name), None)) is None:
        features = getattr(data, "edge_attr", None)
        if options.weight is None and features is not None and _as_array(features).size == count:
            raise InputError(
                "Is edge_attr the strength of an edge?",
                f"Pass {option('weight', 'edge_attr')} or {option('unweighted', True)}.",
                option="weight",
            )
        return None
    if (weights := _as_array(values)).size != count:
        raise InputError(f"{name} has the shape {weights.shape}, not one number for each of {count:,} edges.")
    return weights.ravel().astype(np.float64)


def _as_array(tensor: Any) -> np.ndarray:
    if "bfloat16" in str(getattr(tensor, "dtype", "")):  # NumPy has no such type.
        tensor = tensor.float()
    return tensor.detach().cpu().numpy() if hasattr(tensor, "detach") else np.asarray(tensor)
