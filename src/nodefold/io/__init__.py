"""Files and other libraries' objects in, files out."""

from nodefold.io.destination import check_writable, replacing
from nodefold.io.files import read_graph
from nodefold.io.node_files import read_labels, read_nodes
from nodefold.io.objects.dispatch import as_graph
from nodefold.io.options import ReadOptions
from nodefold.io.vector_files import check_destination, load

__all__ = [
    "ReadOptions",
    "as_graph",
    "check_destination",
    "check_writable",
    "load",
    "read_graph",
    "read_labels",
    "read_nodes",
    "replacing",
]
