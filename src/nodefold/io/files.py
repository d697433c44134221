"""From paths to a `Graph`."""

import importlib
from typing import Any

from nodefold.data.graph import Graph
from nodefold.errors import InputError
from nodefold.io.edges import Edges, build_graph
from nodefold.io.options import ReadOptions
from nodefold.io.sources import STANDARD_INPUT, Paths, list_parts, read_source, require_room_to_read
from nodefold.runtime import log, uses_polars
from nodefold.runtime.limits import budget


@uses_polars
def read_graph(path: Paths, *, memory: str | None = None, **options: Any) -> Graph:
    """Read a graph file, `-` for standard input, or the parts of an edge table as a list or a folder.

    A graph that cannot be read within `memory`, such as "6GB", is refused. The other keywords are those of
    `ReadOptions`.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "edges.csv").write_text("source,target,weight\\na,b,2\\nb,c,1\\n")
    ...     read_graph(f"{folder}/edges.csv", directed=True)
    <Graph: 3 nodes, 2 edges, directed, weights from column 'weight'>

    Raises:
        InputError: The file is missing, malformed or ambiguous. The message names the line or the option.
    """
    chosen, parts = ReadOptions.from_keywords(options), list_parts(path)
    with budget(memory):
        graph = build_graph(_read_edges(parts, chosen), chosen)
    what = "standard input" if parts == [STANDARD_INPUT] else parts[0]
    log.info(f"Read {what if len(parts) == 1 else f'{len(parts):,} files'}: {graph.summary()}")
    return graph


def _read_edges(parts: list[str], options: ReadOptions) -> Edges:
    from nodefold.io.graph_files.columnar import least_bytes
    from nodefold.io.tables.edgelist import from_table
    from nodefold.io.tables.joined import read_parts, table_of

    if len(parts) > 1:
        require_room_to_read(sum(map(least_bytes, parts)), f"{len(parts):,} files")
        return from_table(read_parts(parts, options), options)
    source = read_source(parts[0], options)
    if source.format.key is None:
        raise InputError(
            f"{source.path} is {source.format.name}, which nodefold cannot read as a graph. Save it as a "
            "table with one edge per line, or load it with another library and pass that to as_graph."
        )
    if source.format.is_table:
        return from_table(table_of(source, options), options)
    return importlib.import_module(f"nodefold.io.graph_files.{source.format.module}").read(source, options)
