"""The formats of graph files, and how each is recognised."""

import re
from typing import Any, NamedTuple

from nodefold.io.options import OF_COLUMNS, OF_LINES


class Format(NamedTuple):
    """A format, which is recognised by how its content starts or by its extension.

    Attributes
    ----------
    key : str, optional
        Its value for the `format` option. A format without one is recognised only so that an error can name it.
    module : str, optional
        The module in this package that has ``read(source, options)`` or, if `is_table`, ``read_rows``.
    has_lines : bool
        Whether a long stretch without a line end shows that the file is not of this format.
    growth : int
        The least memory that reading takes, as a multiple of the file's size.
    takes : tuple of str
        The reading options that have an effect on it, beside those that every input takes.
    """

    name: str
    extensions: tuple[str, ...] = ()
    signature: bytes | None = None
    key: str | None = None
    module: str | None = None
    is_table: bool = False
    has_lines: bool = False
    growth: int = 2
    takes: tuple[str, ...] = ()

    @property
    def is_text(self) -> bool:
        """Whether the file is decoded first. XML is not, since it declares its own encoding."""
        return self.has_lines or self.key in ("gml", "json")


_PREAMBLE = rb"\s*(?:[#%].*\n\s*)*"
_PAJEK = rb"(?i)" + _PREAMBLE + rb"\*(?:vertices|network)\b"
_GML = _PREAMBLE + rb'(?:(?:Creator|Version)\s+(?:"[^"]*"|\S+)\s+)*graph\s*\['
_MATRIX_MARKET = rb"(?i)\s*%+\s*MatrixMarket"
_SPREADSHEET = (
    rb"(?s)\xd0\xcf\x11\xe0|PK\x03\x04.{26}(?:\[Content_Types\]\.xml|mimetype|xl/|_rels/|docProps/)"
)
_GEXF = rb"(?s)\s*<.*<gexf|\s*<gexf"
_GRAPHML = rb"(?s)\s*<.*<graphml|\s*<graphml"
_NUMPY = rb"(?s)\x93NUMPY|PK\x03\x04.{26}\w+\.npy"
_LGL = (
    rb"# \S+\n(?:.*\n){0,99}?([^#\s]\S*)(?: \S+)?\n(?:.*\n){0,99}?# \1\n"  # A neighbour heads a later list.
)
_MULTILINE = _PREAMBLE + rb"(?:.+ 0\n)*.+ [1-9]\d*\n(?:\S+|\(.*\)) \{.*\}\n"


def _lines(name: str, key: str, *extensions: str, signature: bytes | None = None, **traits: Any) -> Format:
    return Format(name, extensions, signature, key, has_lines=True, **traits)


_TABLE: dict[str, Any] = {"is_table": True, "takes": (*OF_COLUMNS, *OF_LINES)}
_COLUMNAR: dict[str, Any] = {"module": "columnar", "is_table": True, "takes": OF_COLUMNS}
_SHEET: dict[str, Any] = {"is_table": True, "takes": (*OF_COLUMNS, "header", "comments", "sheet")}
_LISTS: dict[str, Any] = {"module": "adjacency_list", "growth": 15, "takes": OF_LINES}
_ATTRIBUTES = ("weight", "decimal_comma", "id_attribute")

EDGE_LIST = _lines("an edge list", "edgelist", **_TABLE)
GENE_SETS = Format("a GMT file of sets", (".gmt",), has_lines=True, growth=15, takes=("encoding",))
FORMATS = (
    EDGE_LIST,
    _lines("an NCOL edge list", "ncol", ".ncol", **_TABLE),
    _lines("an adjacency matrix", "matrix", is_table=True, takes=(*OF_LINES, "decimal_comma", "sheet")),
    _lines(
        "Matrix Market",
        "mtx",
        ".mtx",
        ".mm",
        signature=_MATRIX_MARKET,
        module="matrix_market",
        takes=("encoding",),
    ),
    _lines("Pajek", "pajek", ".paj", signature=_PAJEK, module="pajek", growth=10, takes=("encoding",)),
    Format("GML", (".gml",), _GML, "gml", "gml", growth=22, takes=(*_ATTRIBUTES, "encoding")),
    Format("GEXF", (".gexf",), _GEXF, "gexf", "markup", growth=20, takes=_ATTRIBUTES),
    Format("GraphML", (".graphml",), _GRAPHML, "graphml", "markup", growth=20, takes=_ATTRIBUTES),
    _lines("Cytoscape SIF", "sif", ".sif", **_LISTS),
    _lines("an adjacency list", "adjlist", ".adjlist", **_LISTS),
    _lines("METIS", "metis", ".metis", module="metis", growth=15, takes=("encoding",)),
    Format("MATLAB", (".mat",), rb"MATLAB \d", "mat", "matlab", takes=("variable",)),
    Format("Parquet", (".parquet",), rb"PAR1[\x00-\x1f]", "parquet", **_COLUMNAR),
    Format("Arrow", (".arrow", ".feather"), rb"ARROW1\0|\xff{4}", "arrow", **_COLUMNAR),
    Format("NumPy data", (".npz", ".npy"), _NUMPY, "npz", "numpy", takes=("variable",)),
    Format("a spreadsheet", (".xlsx", ".xls", ".ods"), _SPREADSHEET, "xlsx", "spreadsheet", **_SHEET),
    Format("XML or HTML", (".xml", ".html"), rb"(?i)\s*<(?:\?xml|!doctype|html|table\b)"),
    Format(
        "JSON",
        (".json", ".jsonl", ".cyjs"),
        rb'\s*(?:\{\s*"|\[\s*[\[{])',
        "json",
        "node_link",
        growth=20,
        takes=(*OF_COLUMNS, "id_attribute", "encoding"),
    ),
    GENE_SETS,
    Format("LGL", (".lgl",), _LGL),
    Format("a multiline adjacency list", (), _MULTILINE),
    Format("LEDA", (".gw", ".leda"), _PREAMBLE + rb"LEDA\.GRAPH"),
    Format("graph6 or sparse6", (".g6", ".s6"), rb">>(?:graph|sparse)6<<"),
    Format("LaTeX", (".tex",), rb"\s*\\(?:begin|documentclass)\b"),
    Format("a drawing of a graph", (), "(?:╙|╟)── ".encode()),
    Format("Graphviz DOT", (".dot", ".gv"), rb"\s*(?:/\*.*\*/\s*)?(?:strict\s+)?(?:di)?graph\b[^\n{]*\s*\{"),
    Format("DIMACS", (), rb"(?:c\b.*\n)*p (?:edge|sp|col|max) \d+ \d+"),
    Format("GDF", (".gdf",), rb"nodedef>"),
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
