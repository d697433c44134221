"""Which format a graph file is in, and which module reads it."""

import importlib
import os
import re
from typing import Any, NamedTuple

from nodefold.errors import InputError
from nodefold.graph import Graph
from nodefold.io.edges import build_graph
from nodefold.io.options import ReadOptions
from nodefold.io.text import PathLike, extension, read_bytes
from nodefold.runtime import log


class Format(NamedTuple):
    """A format, known by how its content starts or by its extension.

    `module` has `read(data, path, options) -> Edges`. A format without one is refused by name.
    """

    name: str
    extensions: tuple[str, ...] = ()
    signature: bytes | None = None
    module: str | None = None


_PREAMBLE = rb"\s*(?:[#%].*\n\s*)*"

EDGE_LIST = Format("an edge list", module="nodefold.io.edgelist")
FORMATS = (
    Format("Matrix Market", (".mtx", ".mm"), rb"(?i)\s*%+\s*MatrixMarket"),
    Format("Pajek", (".paj",), rb"(?i)" + _PREAMBLE + rb"\*(?:vertices|network)\b"),
    Format("GML", (".gml",), _PREAMBLE + rb"(?:(?:Creator|Version) .*\n\s*)*graph\s*\["),
    Format("GEXF", (".gexf",), rb"(?s)\s*<.*<gexf|\s*<gexf"),
    Format("GraphML", (".graphml",), rb"(?s)\s*<.*<graphml|\s*<graphml"),
    Format("XML or HTML", (".xml", ".html"), rb"(?i)\s*<(?:\?xml|!doctype|html)"),
    Format("JSON", (".json", ".jsonl", ".cyjs"), rb'\s*(?:\{\s*"|\[\s*[\[{])'),
    Format("Graphviz DOT", (".dot", ".gv"), rb"\s*(?:strict\s+)?(?:di)?graph\b[^\n{]*\s*\{"),
    Format("DIMACS", (), rb"(?:c\b.*\n)*p (?:edge|sp|col) \d+ \d+"),
    Format("GDF", (".gdf",), rb"nodedef>"),
    Format("Cytoscape SIF", (".sif",)),
    Format("an adjacency list", (".adjlist", ".adj", ".metis")),
    Format("MATLAB", (".mat",), rb"MATLAB \d"),
    Format("Parquet", (".parquet",), rb"PAR1[\x00-\x1f]"),
    Format("Arrow", (".arrow", ".feather"), rb"ARROW1\0"),
    Format("NumPy data", (".npz", ".npy"), rb"\x93NUMPY"),
    Format("a spreadsheet", (".xlsx", ".xls", ".ods"), rb"\xd0\xcf\x11\xe0"),
    Format("an archive", (".zip", ".tar", ".tgz"), rb"(?s)PK\x03\x04|.{257}ustar[\0 ]"),
    Format("a pickle", (".pkl", ".pickle", ".gpickle"), rb"\x80[\x02-\x05]"),
    Format("a Git LFS pointer", (), rb"version \S+git-lfs"),
)


def read_graph(path: PathLike, **options: Any) -> Graph:
    """Read an edge list, plain or compressed. The keywords are those of `ReadOptions`.

    Raises:
        InputError: The file is missing, malformed or ambiguous. The message names the line or the option.
    """
    chosen, path = ReadOptions.from_keywords(options), os.fspath(path)
    data = read_bytes(path)
    found = identify(path, data)
    if found.module is None:
        raise InputError(
            f"{path} is {found.name}, which nodefold cannot read as a graph. Save it as a text table "
            "with one edge per line, or load it with NetworkX or SciPy and pass that to as_graph."
        )
    edges = importlib.import_module(found.module).read(data, path, chosen)
    del data
    graph = build_graph(edges, chosen)
    log.info(f"Read {path}: {graph.summary()}")
    return graph


def identify(path: PathLike, data: bytes) -> Format:
    """Return the format that the content shows, else the one that the extension names, else `EDGE_LIST`."""
    start = data[:8192]
    if start[:2] in (b"\xff\xfe", b"\xfe\xff"):
        start = start.decode("utf-16", "ignore").encode()
    start = start.removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"\n")
    by_content = (form for form in FORMATS if form.signature and re.match(form.signature, start))
    by_extension = (form for form in FORMATS if extension(path) in form.extensions)
    return next(by_content, None) or next(by_extension, EDGE_LIST)
