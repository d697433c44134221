"""From paths to a `Graph`."""

import importlib
from typing import Any

from nodefold.errors import InputError
from nodefold.graph import Graph
from nodefold.io.edges import Edges, build_graph
from nodefold.io.options import ReadOptions
from nodefold.io.sources import STANDARD_INPUT, Paths, list_parts, read_source
from nodefold.runtime import log


def read_graph(path: Paths, **options: Any) -> Graph:
    """Read a graph file, `-` for standard input, or the parts of an edge table as a list or a folder.

    The keywords are those of `ReadOptions`.

    Raises:
        InputError: The file is missing, malformed or ambiguous. The message names the line or the option.
    """
    chosen, parts = ReadOptions.from_keywords(options), list_parts(path)
    graph = build_graph(_read_edges(parts, chosen), chosen)
    what = "standard input" if parts == [STANDARD_INPUT] else parts[0]
    log.info(f"Read {what if len(parts) == 1 else f'{len(parts):,} files'}: {graph.summary()}")
    return graph


def _read_edges(parts: list[str], options: ReadOptions) -> Edges:
    if len(parts) > 1:
        from nodefold.io.tabular import edgelist, joined

        return edgelist.from_table(joined.read_parts(parts, options), options)
    source = read_source(parts[0], options.format)
    if source.format.key is None:
        raise InputError(
            f"{source.path} is {source.format.name}, which nodefold cannot read as a graph. Save it as a "
            "table with one edge per line, or load it with another library and pass that to as_graph."
        )
    module = "tabular.edgelist" if source.format.is_table else f"formats.{source.format.module}"
    return importlib.import_module(f"nodefold.io.{module}").read(source, options)
