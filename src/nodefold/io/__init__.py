"""Reading graphs, labels and vectors from files and from other libraries' objects, and writing results."""

from nodefold.io.destination import check_writable, replacing
from nodefold.io.graphs import as_graph, read_graph
from nodefold.io.inputs import GraphLike, NodesLike, PathLike, VectorsLike
from nodefold.io.node_files import read_labels, read_names, read_nodes
from nodefold.io.options import ReadOptions
from nodefold.io.result_tables import Picked, to_frame, write_table
from nodefold.io.vector_files import check_destination, load

__all__ = [
    "GraphLike",
    "NodesLike",
    "PathLike",
    "Picked",
    "ReadOptions",
    "VectorsLike",
    "as_graph",
    "check_destination",
    "check_writable",
    "load",
    "read_graph",
    "read_labels",
    "read_names",
    "read_nodes",
    "replacing",
    "to_frame",
    "write_table",
]
