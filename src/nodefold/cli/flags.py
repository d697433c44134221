"""Flags made from the dataclasses that declare parameters and reading options."""

import typing
from argparse import SUPPRESS, Action, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Sequence
from dataclasses import Field, fields
from typing import Any, Literal

from nodefold.graph import Graph
from nodefold.io import ReadOptions, read_graph
from nodefold.methods.parameters import value_type


def flag_name(declared: Field) -> str:
    return "--" + declared.name.replace("_", "-")


def add_fields(parser: ArgumentParser, declaring: type, title: str) -> None:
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
            **_conversion(value_type(declared)[0]),
        )


def given_fields(options: Namespace, declaring: type) -> dict[str, Any]:
    """Return the fields whose flags were given."""
    return {f.name: getattr(options, f.name) for f in fields(declaring) if hasattr(options, f.name)}


def add_graph(parser: ArgumentParser) -> None:
    """Add the graph's path, by position or as --input, and the reading flags."""
    parser.add_argument("graph", nargs="?", metavar="GRAPH", help="The graph file.")
    parser.add_argument("--input", metavar="GRAPH", help="The same, as a flag.")
    add_fields(parser, ReadOptions, "reading the graph")
    for name in ("directed", "weighted"):
        parser.add_argument(f"--un{name}", action="store_true", help=f"The same as --no-{name}.")


def graph_path(parser: ArgumentParser, options: Namespace) -> str:
    if (options.graph is None) == (options.input is None):
        parser.error("give the graph once: as GRAPH or with --input")
    return options.graph or options.input


def graph_from(parser: ArgumentParser, options: Namespace) -> Graph:
    reading = given_fields(options, ReadOptions)
    negatives = {"undirected": options.undirected, "unweighted": options.unweighted}
    return read_graph(graph_path(parser, options), **reading, **negatives)


def add_output(parser: ArgumentParser, what: str = "vectors", required: bool = True) -> None:
    help = f"Where to write the {what}. The extension picks the format."
    parser.add_argument("-o", "--output", required=required, metavar="OUT", help=help)


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print the report as JSON.")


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


def _conversion(kind: Any) -> dict[str, Any]:
    if kind is bool:
        return {"action": BooleanOptionalAction}
    if typing.get_origin(kind) is Literal:
        return {"choices": typing.get_args(kind)}
    if typing.get_origin(kind) is Sequence:
        return {"type": listed(typing.get_args(kind)[0]), "action": Joined, "nargs": "+", "metavar": "X"}
    return {"type": kind, "metavar": {int: "N", float: "X"}.get(kind, "TEXT")}


def _as_typed(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
