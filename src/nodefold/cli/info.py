"""nodefold info GRAPH"""

from argparse import ArgumentParser
from typing import Any

from nodefold.cli import flags
from nodefold.cli.reports import print_json
from nodefold.data.graph import Graph
from nodefold.data.schema import Schema

_EDGES = 5


def run(parser: ArgumentParser, words: list[str]) -> None:
    flags.add_graph(parser)
    flags.add_json(parser)
    flags.add_memory(parser)
    options = parser.parse_intermixed_args(words)
    graph = flags.graph_from(parser, options)
    info = graph.info()
    edges = _first_edges(graph)
    if options.json:
        print_json(info | {"schema": graph.schema.as_dict(), "first_edges": edges})
        return
    lines = [(name.replace("_", " "), _shown(value)) for name, value in info.items()]
    arrow = " -> " if graph.directed else " -- "
    shown = [arrow.join(edge[:2]) + "".join(f"  {weight:g}" for weight in edge[2:]) for edge in edges]
    for title, texts in (*_described(graph.schema), ("first edges", shown)):
        lines += [("" if count else title, text) for count, text in enumerate(texts)]
    for title, text in lines:
        print(f"{title:<14}{text}")


def _described(schema: Schema) -> list[tuple[str, list[str]]]:
    form = [schema.format or ""]
    if dialect := schema.dialect:
        form.append(f"separated by {'spaces or tabs' if dialect.loose else repr(dialect.separator)}")
        form += [f"in the notation of {dialect.syntax}"] * bool(dialect.syntax)
    form += ["with decimal commas"] * bool(schema.decimal_comma)
    titles = [f"{column.number or ''} {column.name or ''}".strip() for column in schema.columns]
    width = max(map(len, titles), default=0)
    columns = [
        f"{title:<{width}}  {column.role:<9}  {column.type}"
        for title, column in zip(titles, schema.columns, strict=True)
    ]
    return [("format", [", ".join(form)]), ("ids", [schema.id_type or ""]), ("columns", columns)]


def _first_edges(graph: Graph) -> list[list[Any]]:
    """Return the graph's first few edges, each as its printed ends and, if it has one, its weight."""
    edges = []
    for entry, target in enumerate(graph.indices[: _EDGES**2].tolist()):
        source = int(graph.indptr.searchsorted(entry, "right")) - 1
        if graph.directed or source <= target:
            weight = [] if graph.weights is None else [float(graph.weights[entry])]
            edges.append([*graph.nodes.take([source, target]).printed(), *weight])
    return edges[:_EDGES]


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return ", ".join(f"{size:,} {side}" for side, size in value.items())
    return f"{value:,.12g}"
