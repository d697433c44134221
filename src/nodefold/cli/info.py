"""nodefold info GRAPH"""

from argparse import ArgumentParser

from nodefold.cli import flags
from nodefold.cli.reports import print_json


def run(parser: ArgumentParser, words: list[str]) -> None:
    flags.add_graph(parser)
    flags.add_json(parser)
    flags.add_memory(parser)
    options = parser.parse_intermixed_args(words)
    info = flags.graph_from(parser, options).info()
    if options.json:
        print_json(info)
        return
    for name, value in info.items():
        print(f"{name.replace('_', ' '):<14}{_shown(value)}")


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return ", ".join(f"{size:,} {side}" for side, size in value.items())
    return f"{value:,.12g}"
