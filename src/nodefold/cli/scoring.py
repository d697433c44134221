"""The flags and the printing that evaluate, compare and tune share."""

import re
from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from typing import Any

from nodefold.cli import Parser, flags
from nodefold.cli.reports import print_json
from nodefold.errors import InputError
from nodefold.evaluation.display import Report

_LABEL_FLAGS = "header|delimiter|comments|encoding|sheet|variable|node-column|label-column|multi-label"


class _Repeats(Action):
    """--repeats is also a reading flag. A number is for the protocol, and a word for the reader."""

    def __call__(self, parser: Any, options: Namespace, value: Any, flag: str | None = None) -> None:
        try:
            options.runs = int(value)
        except ValueError:
            options.repeats = value


def add_scored_graph(parser: ArgumentParser) -> None:
    """Add the graph, its reading flags, --repeats, --hidden and --json."""
    flags.add_graph(parser)
    flags.add_json(parser)
    parser.add_argument("--hidden", type=float, metavar="SHARE", help="The edges to hide. Default: 0.5.")
    group = parser.add_argument_group("repeats", conflict_handler="resolve")
    group.add_argument(
        "--repeats",
        action=_Repeats,
        default=SUPPRESS,
        metavar="N|RULE",
        help="Repeats of the protocol (default: 3), or the rule for repeated edges: sum, max, mean, last or "
        "count. Give the flag twice for both.",
    )
    parser.set_defaults(runs=3)


def add_seed_and_workers(parser: ArgumentParser, seeded: str) -> None:
    """For a command that has no one method to take these flags from."""
    parser.add_argument("--seed", type=int, default=0, metavar="N", help=f"Seeds {seeded}. Default: 0.")
    flags.add_resources(parser)


def add_graph_labels(parser: ArgumentParser) -> None:
    """Add --labels and --train. `take_label_flags` reads the flags that start with --labels-."""
    parser.add_argument(
        "--labels",
        metavar="FILE",
        help="Score on these labels instead of hidden edges. The reading flags of evaluate classify apply "
        "with a prefix, as in --labels-header, --no-labels-header or --labels-label-column.",
    )
    parser.add_argument("--train", type=float, metavar="SHARE", help="The labels to train on. Default: 0.5.")


def take_label_flags(parser: ArgumentParser, words: list[str]) -> tuple[Namespace, list[str]]:
    """Return the options for reading the labels, and the other words."""
    reader = Parser(prog=parser.prog, add_help=False)
    flags.add_labels(reader, "--labels")
    # The graph's flags have the same names, so they are marked to pass through unread.
    marked = [re.sub(rf"^--(?=(no-)?({_LABEL_FLAGS})(=|$))", "--graph:", word) for word in words]
    options, rest = reader.parse_known_args([re.sub("^--(no-)?labels-", r"--\1", word) for word in marked])
    return options, [re.sub("^--graph:", "--", word) for word in rest]


def labels_from(options: Namespace) -> Any:
    """Read the labels, if any. Their errors name their own flags, not the graph's."""
    try:
        return None if options.labels is None else flags.labels_from(options, "labels-")
    except InputError as error:
        raise InputError(re.sub(rf"--(no-)?({_LABEL_FLAGS})\b", r"--\1labels-\2", str(error))) from None


def print_report(report: Report, options: Namespace) -> None:
    if options.json:
        print_json(report.to_dict())
    else:
        print(report)
