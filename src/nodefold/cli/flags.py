"""The flags that several commands share, and the files that they name."""

import typing
from argparse import SUPPRESS, Action, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Sequence
from dataclasses import Field, fields
from typing import Any, Literal

from nodefold.data.graph import Graph
from nodefold.data.nodes import Nodes
from nodefold.errors import as_flags
from nodefold.io import ReadOptions, check_writable, read_graph, read_labels, read_names, read_nodes
from nodefold.runtime.limits import MEMORY_HELP
from nodefold.runtime.parameters import without_none

LABELS_HELP = "A table of nodes and their labels, or a .mat file of groups."

_TABLE_OPTIONS = ("header", "delimiter", "comments", "encoding", "sheet")


def flag_name(declared: Field) -> str:
    return "--" + declared.name.replace("_", "-")


def add_fields(parser: ArgumentParser, declaring: type, title: str, action: Any = "store") -> None:
    """Add a flag for each field. One that is not given stays out of the namespace."""
    group = parser.add_argument_group(title)
    for declared in fields(declaring):
        default = "" if declared.default is None else f" Default: {_as_typed(declared.default)}."
        group.add_argument(
            flag_name(declared),
            *declared.metadata.get("flags", ()),
            dest=declared.name,
            default=SUPPRESS,
            help=(declared.metadata["help"] + default).replace("%", "%%"),
            **{"action": action} | _conversion(without_none(declared.type)[0]),
        )


def given_fields(options: Namespace, declaring: type) -> dict[str, Any]:
    """Return the fields whose flags were given."""
    return {f.name: getattr(options, f.name) for f in fields(declaring) if hasattr(options, f.name)}


def add_graph(parser: ArgumentParser) -> None:
    """Add the graph's paths, by position or as --input, and the reading flags."""
    help = "The graph: a file, - for standard input, or the parts of an edge table, or their folder."
    parser.add_argument("graph", nargs="*", metavar="GRAPH", help=help)
    parser.add_argument(
        "--input", action="append", metavar="GRAPH", help="The graph, given as a flag instead."
    )
    add_reading(parser)


def add_reading(parser: ArgumentParser) -> None:
    """Add the flags for reading a graph."""
    add_fields(parser, ReadOptions, "reading the graph", _Once)
    for name in ("directed", "weighted"):
        parser.add_argument(f"--un{name}", action="store_true", help=f"The same as --no-{name}.")
    _add_list_flags(parser, "node-list")


def graph_path(parser: ArgumentParser, options: Namespace) -> Any:
    """Return the graph's path, or a list of them if there are several."""
    if bool(options.graph) == bool(options.input):
        parser.error("give the graph once: as GRAPH or with --input")
    paths = options.graph or options.input
    return paths[0] if len(paths) == 1 else paths


def graph_from(parser: ArgumentParser, options: Namespace) -> Graph:
    return read_graph(graph_path(parser, options), **reading_from(options))


def reading_from(options: Namespace) -> dict[str, Any]:
    """Return the reading flags as keywords of `read_graph`."""
    reading = given_fields(options, ReadOptions)
    if "node_list" in reading:
        if getattr(options, "output", None):
            check_writable(options.output, [options.node_list])
        reading["node_list"] = nodes_from(options, "node-list")
    return reading | {"undirected": options.undirected, "unweighted": options.unweighted}


def add_list(parser: ArgumentParser, flag: str, help: str) -> None:
    """Add --`flag`, which names a list of nodes, and the flags for reading it."""
    parser.add_argument(f"--{flag}", metavar="FILE", help=help)
    _add_list_flags(parser, flag)


def _add_list_flags(parser: ArgumentParser, flag: str) -> None:
    group = parser.add_argument_group(f"reading the file of --{flag}")
    group.add_argument(f"--{flag}-column", metavar="TEXT", help="The column of ids: its name or number.")
    group.add_argument(f"--{flag}-side", metavar="NAME", help="The side that its ids are on, if bipartite.")
    _add_reading_flags(group, f"{flag}-", _TABLE_OPTIONS)


def nodes_from(options: Namespace, flag: str) -> Any:
    """Read the list that --`flag` names, if it was given."""
    if (path := _value(options, flag)) is None:
        return None
    nodes = _read(read_nodes, path, options, _table_flags(f"{flag}-") | {"node": f"{flag}-column"})
    return _on_side(nodes, _value(options, f"{flag}-side"))


def add_names(parser: ArgumentParser) -> None:
    add_list(parser, "names", "A table of nodes and their names. A node's first name is shown.")
    parser.add_argument("--name-column", metavar="TEXT", help="The column of --names that has the names.")


def names_from(options: Namespace) -> Any:
    """Read the nodes and names of --names, if it was given."""
    if options.names is None:
        return None
    flags = _table_flags("names-") | {"node": "names-column", "name": "name-column"}
    nodes, names = _read(read_names, options.names, options, flags)
    return _on_side(nodes, options.names_side), names


def _on_side(nodes: Any, side: str | None) -> Any:
    return nodes if side is None or Nodes.of(nodes).kind_names else Nodes.of_kinds(side, nodes).ids


def add_label_flags(parser: ArgumentParser, prefix: str = "") -> None:
    """Add the flags for reading labels. A command that also reads a graph needs a `prefix` for them."""
    group = parser.add_argument_group("reading the labels")
    for name in ("node", "label"):
        help = f"The column of {name}s: its name or number."
        group.add_argument(f"--{prefix}{name}-column", metavar="TEXT", help=help)
    help = "Whether a row has several labels."
    group.add_argument(f"--{prefix}multi-label", action=BooleanOptionalAction, help=help)
    _add_reading_flags(group, prefix, (*_TABLE_OPTIONS, "variable"))


def labels_from(options: Namespace, prefix: str = "") -> Any:
    """Read the labels, if they were given, by the flags that `add_label_flags` added."""
    if options.labels is None:
        return None
    flags = _table_flags(prefix, "variable", "multi_label")
    flags |= {name: f"{prefix}{name}-column" for name in ("node", "label")}
    return _read(read_labels, options.labels, options, flags)


def _add_reading_flags(group: Any, prefix: str, names: Sequence[str]) -> None:
    for declared in fields(ReadOptions):
        if declared.name in names:
            conversion = _conversion(without_none(declared.type)[0])
            group.add_argument(f"--{prefix}{declared.name}", help=declared.metadata["help"], **conversion)


def _table_flags(prefix: str, *others: str) -> dict[str, str]:
    return {name: prefix + name for name in (*_TABLE_OPTIONS, *others)}


def _read(read: Callable[..., Any], path: str, options: Namespace, flags: dict[str, str]) -> Any:
    """Read a file. `flags` has the flag for each keyword of `read`, so messages name those and not the graph's."""
    with as_flags(flags):
        return read(path, **{name: _value(options, flag) for name, flag in flags.items()})


def _value(options: Namespace, flag: str) -> Any:
    return getattr(options, flag.replace("-", "_"))


def values_of(options: Namespace, *names: str) -> dict[str, Any]:
    """Return the values of some flags, as keywords."""
    return {name: getattr(options, name) for name in names}


def add_output(parser: ArgumentParser, what: str = "vectors", required: bool = True) -> None:
    help = f"Where to write the {what}. The extension picks the format."
    parser.add_argument("-o", "--output", required=required, metavar="OUT", help=help)


def add_parts(parser: ArgumentParser) -> None:
    help = "With --scheduler, have the workers write Parquet parts into the new folder OUT."
    parser.add_argument("--parts", action="store_true", help=help)


def add_table_output(parser: ArgumentParser) -> None:
    add_output(parser, "table, if not to standard output: .csv, .tsv or .parquet", required=False)


def add_vectors(parser: ArgumentParser) -> None:
    parser.add_argument("vectors", metavar="VECTORS", help="The vectors, from nodefold or another tool.")


def add_memory(parser: ArgumentParser) -> None:
    """Declare --memory, to which the whole command is held before its module is loaded."""
    parser.add_argument("--memory", metavar="SIZE", help=MEMORY_HELP)


def add_resources(parser: ArgumentParser) -> None:
    add_memory(parser)
    parser.add_argument(
        "--workers", type=int, metavar="N", help="The number of threads. Default: all usable cores."
    )


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print the report as JSON.")


def add_ranking_flags(parser: ArgumentParser, k: int | None, k_help: str) -> None:
    """Add the flags of a command that prints a ranking."""
    parser.add_argument("-k", "--k", "--top", type=int, default=k, metavar="N", help=k_help)
    add_table_output(parser)
    add_json(parser)
    add_resources(parser)
    add_names(parser)


def listed(convert: Callable[[str], Any]) -> Callable[[str], list[Any]]:
    """Return a converter of comma-separated values."""

    def values(text: str) -> list[Any]:
        return [convert(word) for word in text.split(",")]

    values.__name__ = f"list of {convert.__name__}"  # What argparse calls it in an error.
    return values


class Joined(Action):
    """Join the lists of a flag whose values are separated by spaces or commas, or that is given again."""

    def __call__(self, parser: Any, options: Namespace, lists: Any, flag: str | None = None) -> None:
        earlier = getattr(options, self.dest, None) or []
        setattr(options, self.dest, earlier + [value for values in lists for value in values])


class _Once(Action):
    """Refuse a flag that is given again with another value, since all but the last would be ignored."""

    def __call__(self, parser: Any, options: Namespace, value: Any, flag: str | None = None) -> None:
        if (earlier := getattr(options, self.dest, value)) != value:
            parser.error(f"{flag} takes one value, but was given both {earlier} and {value}")
        setattr(options, self.dest, value)


def _conversion(kind: Any) -> dict[str, Any]:
    if kind is bool:
        return {"action": BooleanOptionalAction}
    if typing.get_origin(kind) is Literal:
        return {"choices": typing.get_args(kind)}
    if typing.get_origin(kind) is Sequence:
        return {"type": listed(typing.get_args(kind)[0]), "action": Joined, "nargs": "+", "metavar": "X"}
    if kind is Any:  # In Python it may be more than a path.
        return {"metavar": "FILE"}
    return {"type": kind, "metavar": {int: "N", float: "X"}.get(kind, "TEXT")}


def _as_typed(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
