"""GML, parsed by NetworkX.

It is handed over as a directed multigraph. NetworkX then keeps every edge as it was listed, and the rules for
direction and repeats are the same as for any other file.
"""

import re

import networkx as nx

from nodefold.io.edges import Edges
from nodefold.io.graph_files.attributed import Listing, from_listing
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source, refusing


def read(source: Source, options: ReadOptions) -> Edges:
    # NetworkX would take 1e-05, as igraph writes it, for the integer 1 and a key e. It also cannot read the
    # NP.FLOAT64(0.5) that it writes for one of NumPy's numbers.
    text = re.sub(r'("[^"]*")|\bNP\.\w+\(([^()]*)\)', r"\1\2", source.data.decode())
    text = re.sub(r'("[^"]*")|(?<=\s)([+-]?\d+)(?=[eE][+-]?\d+\b)', lambda m: m[1] or f"{m[2]}.0", text)
    declaration = r'("[^"]*"|#.*)|\bdirected\s+(\d)\b'
    is_directed = any(match[2] == "1" for match in re.finditer(declaration, text))
    opening = r'\A(?:"[^"]*"|#.*\n|[^"#])*?\bgraph\s*\['
    with refusing(source.path, "GML"):
        marked = re.sub(opening, r"\g<0> directed 1 multigraph 1 ", text, count=1)
        graph = nx.parse_gml(marked.split("\n"), label=None)
    # The ids are only serial numbers. igraph keeps the names in `name`, and other tools in `label`.
    usual = ("name", "label") if re.match(r'\s*Creator\s+"igraph', text) else ("label", "name")
    edges = [(first, second, is_directed, found) for first, second, found in graph.edges(data=True)]
    return from_listing(Listing(source.path, dict(graph.nodes(data=True)), edges, usual_names=usual), options)
