"""From the files of a graph to a `Graph`."""

from dataclasses import replace

from nodefold.data.graph import Graph
from nodefold.errors import InputError
from nodefold.io.boundary import call_here
from nodefold.io.building import build_graph
from nodefold.io.checks.advice import tried_advice
from nodefold.io.checks.shapes import ragged_formats
from nodefold.io.graph_files.columnar import least_bytes
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source, require_room_to_read
from nodefold.io.tables.delimited import WidthError
from nodefold.io.tables.edgelist import edges_in, first_rows
from nodefold.io.tables.joined import Parts
from nodefold.io.tables.table import Hints, Rows

_OF_A_GRAPH = Hints(is_graph=True)


def graph_in(paths: list[str], options: ReadOptions) -> Graph:
    """Read one graph file, or the parts of an edge table."""
    if len(paths) > 1:
        require_room_to_read(sum(map(least_bytes, paths)), f"{len(paths):,} files")
    parts = Parts(paths, options)

    def attempt(tried: ReadOptions) -> None:
        if len(paths) > 1 or (parts.first.format.is_table and not parts.first.format.has_lines):
            _graph(parts.with_options(tried), tried, is_trial=True)
        elif parts.first.format.has_lines or parts.first.is_short:
            _graph(Parts(paths, tried, parts.first.sample(tried)), tried)

    with tried_advice(options, attempt):
        return _graph(parts, options)


def _graph(parts: Parts, options: ReadOptions, is_trial: bool = False) -> Graph:
    source = parts.first
    if source.format.key is None:
        raise InputError(
            f"{source.path} is {source.format.name}, which nodefold cannot read as a graph.",
            "Save it as a table with one edge per line, or load it with another library and pass that to as_graph.",
        )
    options = options.only((*source.format.takes, "format"), source.format.name)
    if source.format.is_table or len(parts.paths) > 1:
        options = replace(options, format="ncol") if source.format.key == "ncol" else options
        try:
            rows: Rows = parts.rows(options, _OF_A_GRAPH)
            edges = edges_in(first_rows(rows) if is_trial else rows, options)
        except WidthError as error:
            raise _with_other_formats(error, source, options) if len(parts.paths) == 1 else error from None
    else:
        edges = call_here(f"graph_files.{source.format.module}.read", source, options)
    edges.schema = replace(edges.schema, format=edges.schema.format or source.format.key)
    return build_graph(edges, options)


def _with_other_formats(error: WidthError, source: Source, options: ReadOptions) -> InputError:
    """Add the formats in which rows of unequal length are no fault."""
    if source.format.key == "edgelist":
        error.answers = tuple({"format": key} for key in ragged_formats(source, options))
        error.note = error.remedy
    return error
