"""What a job needs, so that it can be placed in memory or on disk, or refused, before any work."""

from dataclasses import dataclass

from nodefold.data.graph import Graph
from nodefold.runtime.buffers import LINE, padded
from nodefold.runtime.limits import (
    MORE_MEMORY,
    fits_in_memory,
    held_memory,
    require_memory,
    require_room,
    usable_memory,
)

_LIBRARIES = 4.5e8  # Python, Numba and Polars, and the blocks in flight.
# Bytes of a graph and of the operators made from it.
_PER_ENTRY = 24
_PER_WEIGHT = 8
_PER_NODE = 90
_PER_OBJECT_ID = 80
_STRIPS = 3  # A product on disk holds this many strips of columns at a time.


@dataclass(frozen=True)
class Cost:
    """The needs of a job on tall matrices, at its peak."""

    columns: int  # The total width of its tall matrices, which may go to disk. A 16-bit column counts half.
    resident: float  # The bytes that cannot go to disk, apart from the graph's.
    products: float  # About how many sparse products it takes, for the progress bar.
    resumes: bool = True  # False if its small results are too many or too large for a checkpoint.
    remedy: str = MORE_MEMORY  # What else to try if it cannot fit.
    itemsize: int = 4  # The bytes for each value of most of its matrices.


def graph_bytes(graph: Graph) -> float:
    """Estimate what the process needs apart from tall matrices: the graph, and the operators made from it."""
    per_entry = _PER_ENTRY + _PER_WEIGHT * (graph.weights is not None)
    per_node = _PER_NODE + _PER_OBJECT_ID * (graph.nodes.keys.dtype == object)
    return _LIBRARIES + per_entry * len(graph.indices) + per_node * graph.n_nodes


def fixed_bytes(graph: Graph, inputs: float = 0) -> float:
    """Return `graph_bytes` and other `inputs`, or more if this process holds more, as it may after reading."""
    estimate = graph_bytes(graph)
    operators = estimate - _LIBRARIES - _own_bytes(graph)
    return max(estimate + inputs, held_memory() + operators)


def require_room_beside(graph: Graph, added: float, job: str, remedy: str = MORE_MEMORY) -> None:
    """Refuse a step on a graph that would add more bytes than are left."""
    require_room(added, job, remedy, inputs=_own_bytes(graph))


def least_strip_bytes(nodes: int) -> int:
    """Return the memory of a product that takes the fewest columns at a time."""
    return _STRIPS * 4 * nodes * LINE


def strip_width(job: str, fixed: float, nodes: int, cost: Cost, dimensions: int) -> int:
    """Return 0 if the tall matrices fit in memory, else the columns that a product on disk can hold at a time."""
    tall_bytes = 4 * nodes * cost.columns
    if fits_in_memory(fixed + tall_bytes):
        return 0
    least = fixed + min(least_strip_bytes(nodes), tall_bytes)
    require_memory(least, f"Even with its matrices on disk, {job}", cost.remedy)
    return min(padded(dimensions) + LINE, LINE * int((usable_memory() - fixed) // least_strip_bytes(nodes)))


def _own_bytes(graph: Graph) -> int:
    return sum(array.nbytes for array in graph.arrays())
