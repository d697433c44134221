"""The flags and the printing that evaluate, compare and tune share."""

from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from typing import Any

from nodefold.cli import flags
from nodefold.cli.reports import print_json
from nodefold.evaluation.display import Report

LABELS_PREFIX = "labels-"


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
    parser.add_argument(
        "--hidden", type=float, metavar="SHARE", help="The share of the edges to hide. Default: 0.5."
    )
    group = parser.add_argument_group("repeats", conflict_handler="resolve")
    group.add_argument(
        "--repeats",
        action=_Repeats,
        default=SUPPRESS,
        metavar="N|RULE",
        help="The number of repeats (default: 3), or the rule for repeated edges: sum, max, mean, last or "
        "count. Give the flag twice for both.",
    )
    parser.set_defaults(runs=3)


def add_seed_and_workers(parser: ArgumentParser, seeded: str) -> None:
    """Add --seed, --workers and --memory to a command that has no single method to take them from."""
    add_seed(parser, seeded)
    flags.add_resources(parser)


def add_seed(parser: ArgumentParser, seeded: str) -> None:
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help=f"The random seed for {seeded}. Default: 0."
    )


def add_graph_labels(parser: ArgumentParser) -> None:
    """Add --train, --labels and the flags for reading it, which start with --labels-."""
    parser.add_argument("--labels", metavar="FILE", help="Score on these labels instead of hidden edges.")
    help = "The share of the labelled nodes to train on. Default: 0.5."
    parser.add_argument("--train", type=float, metavar="SHARE", help=help)
    flags.add_label_flags(parser, LABELS_PREFIX)


def print_report(report: Report, options: Namespace) -> None:
    if options.json:
        print_json(report.to_dict())
    else:
        print(report)
