"""The formats of graph files, and how each is recognised."""

import re
from typing import NamedTuple


class Format(NamedTuple):
    """A format, which is recognised by how its content starts or by its extension.

    Attributes
    ----------
    key : str, optional
        Its value for the `format` option. A format without one is recognised only so that an error can name it.
    module : str, optional
        The module in this package that has ``read(source, options)`` or, if `is_table`, ``read_table``.
    has_lines : bool
        Whether a long stretch without a line end shows that the file is not of this format.
    growth : int
        The least memory that reading takes, as a multiple of the file's size.
    """

    name: str
    extensions: tuple[str, ...] = ()
    signature: bytes | None = None
    key: str | None = None
    module: str | None = None
    is_table: bool = False
    has_lines: bool = False
    growth: int = 2

    @property
    def is_text(self) -> bool:
        """Whether the file is decoded first. XML is not, since it declares its own encoding."""
        return self.has_lines or self.key == "gml"


_PREAMBLE = rb"\s*(?:[#%].*\n\s*)*"
_PAJEK = rb"(?i)" + _PREAMBLE + rb"\*(?:vertices|network)\b"
_GML = _PREAMBLE + rb'(?:(?:Creator|Version)\s+(?:"[^"]*"|\S+)\s+)*graph\s*\['
_MATRIX_MARKET = rb"(?i)\s*%+\s*MatrixMarket"
_SPREADSHEET = (
    rb"(?s)\xd0\xcf\x11\xe0|PK\x03\x04.{26}(?:\[Content_Types\]\.xml|mimetype|xl/|_rels/|docProps/)"
)

EDGE_LIST = Format("an edge list", key="edgelist", is_table=True, has_lines=True)
FORMATS = (
    EDGE_LIST,
    Format("an adjacency matrix", key="matrix", is_table=True, has_lines=True),
    Format("Matrix Market", (".mtx", ".mm"), _MATRIX_MARKET, "mtx", "matrix_market", has_lines=True),
    Format("Pajek", (".paj",), _PAJEK, "pajek", "pajek", has_lines=True, growth=10),
    Format("GML", (".gml",), _GML, "gml", "markup", growth=22),
    Format("GEXF", (".gexf",), rb"(?s)\s*<.*<gexf|\s*<gexf", "gexf", "markup", growth=30),
    Format("GraphML", (".graphml",), rb"(?s)\s*<.*<graphml|\s*<graphml", "graphml", "markup", growth=30),
    Format("Cytoscape SIF", (".sif",), None, "sif", "adjacency_list", has_lines=True, growth=15),
    Format("an adjacency list", (".adjlist",), None, "adjlist", "adjacency_list", has_lines=True, growth=15),
    Format("MATLAB", (".mat",), rb"MATLAB \d", "mat", "matlab"),
    Format("Parquet", (".parquet",), rb"PAR1[\x00-\x1f]", "parquet", "columnar", is_table=True),
    Format("Arrow", (".arrow", ".feather"), rb"ARROW1\0|\xff{4}", "arrow", "columnar", is_table=True),
    Format("NumPy data", (".npz", ".npy"), rb"(?s)\x93NUMPY|PK\x03\x04.{26}\w+\.npy", "npz", "numpy"),
    Format("a spreadsheet", (".xlsx", ".xls", ".ods"), _SPREADSHEET, "xlsx", "spreadsheet", is_table=True),
    Format("XML or HTML", (".xml", ".html"), rb"(?i)\s*<(?:\?xml|!doctype|html)"),
    Format("JSON", (".json", ".jsonl", ".cyjs"), rb'\s*(?:\{\s*"|\[\s*[\[{])'),
    Format("Graphviz DOT", (".dot", ".gv"), rb"\s*(?:strict\s+)?(?:di)?graph\b[^\n{]*\s*\{"),
    Format("DIMACS", (), rb"(?:c\b.*\n)*p (?:edge|sp|col) \d+ \d+"),
    Format("GDF", (".gdf",), rb"nodedef>"),
    Format("METIS", (".metis",)),
    Format("a file of vectors", (".nodefold",), rb"NODEFOLD[\x00-\x08]"),
    Format("an archive", (".tar", ".tgz"), rb"(?s)PK\x03\x04|.{257}ustar[\0 ]"),
    Format("a pickle", (".pkl", ".pickle", ".gpickle"), rb"\x80[\x02-\x05]"),
    Format("a Git LFS pointer", (), rb"version \S+git-lfs"),
)
BY_KEY = {form.key: form for form in FORMATS if form.key}


def identify(extension: str, data: bytes) -> Format:
    """Return the format that the content shows, else the one that the extension names, else `EDGE_LIST`."""
    start = data[:8192]
    if start[:2] in (b"\xff\xfe", b"\xfe\xff"):
        start = start.decode("utf-16", "ignore").encode()
    start = start.removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"\n")
    by_content = (form for form in FORMATS if form.signature and re.match(form.signature, start))
    by_extension = (form for form in FORMATS if extension in form.extensions)
    return next(by_content, None) or next(by_extension, EDGE_LIST)
