"""Reading a table of edges as two graphs: the earlier rows and the latest."""

from typing import Any

from nodefold.data.graph import Graph
from nodefold.io.boundary import call
from nodefold.io.objects.dispatch import are_paths
from nodefold.io.options import ReadOptions
from nodefold.io.sources import list_parts
from nodefold.runtime import log


def read_by_time(
    source: Any, time: str | int, share: float, per_source: bool, reading: dict[str, Any]
) -> tuple[Graph, Graph]:
    """Return the graphs of the earlier rows and of about the latest `share` of them. Both have all the nodes."""
    options = ReadOptions.from_keywords(reading)
    source = list_parts(source) if are_paths(source) else source
    earlier, later = call("tables.times.graphs_by_time", source, time, share, per_source, options)
    log.info(f"Read the earlier edges: {earlier.summary()}")
    return earlier, later
