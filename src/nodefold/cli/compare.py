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
        help="The methods to compare, or all. Default: those that suit the graph's size.",
    )
    parser.add_argument(
        "--dimensions", type=int, default=128, metavar="N", help="The width of the vectors. Default: 128."
    )
    scoring.add_seed_and_workers(parser, "the splits and fits")
    parser.add_argument(
        "--scratch", metavar="FOLDER", help="The folder for matrices that do not fit in memory."
    )
    options = parser.parse_intermixed_args(words)
    make_estimators(options.methods or "all", dimensions=options.dimensions, seed=options.seed)
    labels = flags.labels_from(options, scoring.LABELS_PREFIX)
    given = flags.values_of(options, "dimensions", "train", "hidden", "seed", "workers", "memory", "scratch")
    report = compare(
        flags.graph_from(parser, options), labels, options.methods, repeats=options.runs, **given
    )
    scoring.print_report(report, options)
