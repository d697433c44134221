"""From the files of a graph to a `Graph`."""

from nodefold.data.graph import Graph
from nodefold.errors import InputError
from nodefold.io.boundary import call_here
from nodefold.io.building import build_graph
from nodefold.io.edges import Edges
from nodefold.io.graph_files.columnar import least_bytes
from nodefold.io.options import ReadOptions
from nodefold.io.sources import read_source, require_room_to_read
from nodefold.io.tables.edgelist import from_table
from nodefold.io.tables.joined import read_parts, table_of


def graph_in(parts: list[str], options: ReadOptions) -> Graph:
    """Read one graph file, or the parts of an edge table."""
    return build_graph(_read_edges(parts, options), options)


def _read_edges(parts: list[str], options: ReadOptions) -> Edges:
    if len(parts) > 1:
        require_room_to_read(sum(map(least_bytes, parts)), f"{len(parts):,} files")
        return from_table(read_parts(parts, options), options)
    source = read_source(parts[0], options)
    if source.format.key is None:
        raise InputError(
            f"{source.path} is {source.format.name}, which nodefold cannot read as a graph.",
            "Save it as a table with one edge per line, or load it with another library and pass that to as_graph.",
        )
    if source.format.is_table:
        return from_table(table_of(source, options), options)
    return call_here(f"graph_files.{source.format.module}.read", source, options)
