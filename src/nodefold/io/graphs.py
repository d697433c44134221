"""`read_graph` and `as_graph`. Their keywords are the fields of `ReadOptions`, listed so that editors see them."""

from typing import Any

from nodefold.data.graph import Graph
from nodefold.io.boundary import call
from nodefold.io.inputs import GraphLike, NodesLike, Paths
from nodefold.io.objects.dispatch import are_paths, graph_of, is_library_graph
from nodefold.io.options import FormatKey, ReadOptions, RepeatRule, with_options_described
from nodefold.io.sources import STANDARD_INPUT, list_parts
from nodefold.runtime import log
from nodefold.runtime.limits import budget


class _Detected:
    """The default of `weight`, since None has a meaning of its own to users of NetworkX."""

    def __repr__(self) -> str:
        return "<detected>"


_DETECTED: Any = _Detected()


@with_options_described
def read_graph(
    path: Paths,
    *,
    directed: bool | None = None,
    weighted: bool | None = None,
    header: bool | None = None,
    source: str | int | None = None,
    target: str | int | None = None,
    weight: str | int | None = None,
    min_weight: float | None = None,
    bipartite: bool | None = None,
    repeats: RepeatRule | None = None,
    delimiter: str | None = None,
    decimal_comma: bool | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    format: FormatKey | None = None,
    sheet: str | None = None,
    variable: str | None = None,
    id_attribute: str | None = None,
    node_list: NodesLike | None = None,
    memory: str | float | None = None,
    **opposites: bool | None,
) -> Graph:
    """Read a graph from a file, or from the parts of an edge table.

    An option that is left out is worked out from the file.

    Parameters
    ----------
    path : str, path, or list of them
        A file, ``-`` for standard input, or the parts of an edge table as a list or a folder.
    {entries}
    memory : str or number of bytes, optional
        The most memory to use, such as "6GB". A graph that does not fit is refused.
    **opposites : bool
        ``undirected``, ``unweighted``, ``no_header`` and ``no_bipartite``, as on the command line.

    Returns
    -------
    Graph

    Raises
    ------
    InputError
        If the file is missing, malformed or ambiguous. The message names the line or the option.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "edges.csv").write_text("source,target,weight\\na,b,2\\nb,c,1\\n")
    ...     read_graph(f"{folder}/edges.csv", directed=True)
    <Graph: 3 nodes, 2 edges, directed, weights from column 'weight'>
    """
    options = ReadOptions.among(locals(), **opposites)
    with budget(memory):
        return _read(path, options)


@with_options_described
def as_graph(
    graph: GraphLike,
    *,
    directed: bool | None = None,
    weighted: bool | None = None,
    header: bool | None = None,
    source: str | int | None = None,
    target: str | int | None = None,
    weight: str | int | None = _DETECTED,
    min_weight: float | None = None,
    bipartite: bool | None = None,
    repeats: RepeatRule | None = None,
    delimiter: str | None = None,
    decimal_comma: bool | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    format: FormatKey | None = None,
    sheet: str | None = None,
    variable: str | None = None,
    id_attribute: str | None = None,
    node_list: NodesLike | None = None,
    memory: str | float | None = None,
    **opposites: bool | None,
) -> Graph:
    """Return a `Graph` from anything that holds one. The argument is never changed.

    Parameters
    ----------
    graph : Graph, path, edges, matrix, or another library's graph
        Paths are read as by `read_graph`. Edges may be a list of tuples, an array, or a table of pandas, Polars
        or Arrow. A matrix may be sparse or dense. The libraries are NetworkX, igraph and PyTorch Geometric.
        For their graphs, ``weight=None`` means unweighted, as it does in NetworkX.
    {entries}
    memory : str or number of bytes, optional
        The most memory to use, such as "6GB". A graph that does not fit is refused.
    **opposites : bool
        ``undirected``, ``unweighted``, ``no_header`` and ``no_bipartite``, as on the command line.

    Returns
    -------
    Graph

    Examples
    --------
    >>> as_graph([("a", "b"), ("b", "c"), ("b", "a")])
    <Graph: 3 nodes, 2 edges, undirected, unweighted, 1 repeat merged (dropped)>
    """
    keywords = {
        name: value for name, value in with_weight_none(graph, locals()).items() if value is not _DETECTED
    }
    options = ReadOptions.among(keywords, **opposites)
    with budget(memory):
        return read_with(graph, options)


def with_weight_none(graph: GraphLike, keywords: dict[str, Any]) -> dict[str, Any]:
    """Return the keywords with ``weight=None`` as NetworkX means it, if the graph is another library's."""
    wants_weights = keywords.get("weighted") or keywords.get("repeats") == "count"
    is_unweighted = (
        keywords.get("weight", _DETECTED) is None and is_library_graph(graph) and not wants_weights
    )
    return keywords | {"weighted": False} if is_unweighted else keywords


def read_with(graph: GraphLike, options: ReadOptions) -> Graph:
    """Do what `as_graph` does, with options that are already checked."""
    return _read(graph, options) if are_paths(graph) else graph_of(graph, options)


def _read(path: Any, options: ReadOptions) -> Graph:
    parts = list_parts(path)
    graph = call("files.graph_in", parts, options)
    what = "standard input" if parts == [STANDARD_INPUT] else parts[0]
    log.info(f"Read {what if len(parts) == 1 else f'{len(parts):,} files'}: {graph.summary()}")
    return graph
