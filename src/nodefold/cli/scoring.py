"""The flags and the printing that evaluate, compare and tune share."""

from argparse import SUPPRESS, Action, ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

from nodefold.cli import flags
from nodefold.cli.reports import print_json
from nodefold.data.graph import Graph
from nodefold.evaluation import Split, load_split, split_edges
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
    """Add the graph, its reading flags, the flags that say which edges to hide, --repeats and --json."""
    flags.add_graph(parser)
    flags.add_json(parser)
    group = parser.add_argument_group("the edges to predict")
    help = (
        "The share of the edges to hide. Default: 0.1 for a ranking, and 0.5 for AUC or a saved random split."
    )
    group.add_argument("--hidden", type=float, metavar="SHARE", help=help)
    group.add_argument("--test", metavar="FILE", help="Train on all of GRAPH, and predict these edges.")
    help = "Hide the latest edges by this column: its name, or its number from 1."
    group.add_argument("--time", metavar="COLUMN", help=help)
    help = "With --time, hide the latest edges of each source, such as each user."
    group.add_argument("--per-source", action="store_true", help=help)
    group.add_argument("--split", metavar="FILE", help="Use a saved split in place of GRAPH.")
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


def scored_from(parser: ArgumentParser, options: Namespace, seed: int) -> tuple[Graph | Split, float | None]:
    """Return the split that the flags give, or else the graph, and what is left of --hidden to pass on."""
    chosen = flags.values_of(options, "test", "time", "per_source")
    is_chosen = any(value not in (None, False) for value in chosen.values())
    if (is_chosen or options.split) and getattr(options, "labels", None):
        parser.error("with --labels no edges are hidden, so leave out --test, --time and --split")
    if options.split:
        if options.graph or options.input or is_chosen:
            parser.error("--split takes the place of GRAPH, --test and --time")
        return load_split(options.split), options.hidden
    if not is_chosen:
        return flags.graph_from(parser, options), options.hidden
    path = flags.graph_path(parser, options)
    return split_edges(path, options.hidden, seed, **chosen, **flags.reading_from(options)), None


def require_training_graph(parser: ArgumentParser, options: Namespace) -> None:
    """Refuse --vectors that would have seen the hidden edges."""
    if not (options.split or options.test):
        parser.error(
            "vectors of the whole graph have seen the edges that would be hidden, so --vectors needs --test "
            "or --split, with the training graph that they were made from"
        )


def add_ranker(parser: ArgumentParser) -> None:
    help = "Whether to score the ranker of `nodefold links GRAPH` too, which takes time. Default: on."
    parser.add_argument("--ranker", action=BooleanOptionalAction, default=True, help=help)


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
