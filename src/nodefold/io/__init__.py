"""Files and other libraries' objects in, files out."""

from nodefold.io.objects import as_graph
from nodefold.io.options import ReadOptions

__all__ = ["ReadOptions", "as_graph"]
