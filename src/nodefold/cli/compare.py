"""nodefold compare GRAPH [--labels FILE]"""

from argparse import ArgumentParser

from nodefold.cli import flags, scoring
from nodefold.evaluation.comparison import compare, make_estimators


def run(parser: ArgumentParser, words: list[str]) -> None:
    scoring.add_scored_graph(parser)
    scoring.add_graph_labels(parser)
    parser.add_argument(
        "--methods",
        type=flags.listed(str),
        action=flags.Joined,
        nargs="+",
        metavar="M",
        help="The methods, or all. Default: those that suit the graph's size.",
    )
    parser.add_argument("--dimensions", type=int, default=128, metavar="N", help="The width. Default: 128.")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="Seeds splits and fits. Default: 0.")
    parser.add_argument("--workers", type=int, metavar="N", help="Threads. Default: all usable cores.")
    reading, words = scoring.take_label_flags(parser, words)
    options = parser.parse_intermixed_args(words)
    make_estimators(options.methods or "all", options.dimensions, options.seed)
    labels = scoring.labels_from(reading)
    given = {name: getattr(options, name) for name in ("dimensions", "train", "hidden", "seed", "workers")}
    report = compare(
        flags.graph_from(parser, options), labels, options.methods, repeats=options.runs, **given
    )
    scoring.print_report(report, options)
