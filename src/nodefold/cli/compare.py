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
    scoring.add_seed_and_workers(parser, "splits and fits")
    parser.add_argument("--scratch", metavar="FOLDER", help="For matrices that do not fit in memory.")
    reading, words = scoring.take_label_flags(parser, words)
    options = parser.parse_intermixed_args(words)
    make_estimators(options.methods or "all", dimensions=options.dimensions, seed=options.seed)
    labels = scoring.labels_from(reading)
    names = ("dimensions", "train", "hidden", "seed", "workers", "memory", "scratch")
    given = {name: getattr(options, name) for name in names}
    report = compare(
        flags.graph_from(parser, options), labels, options.methods, repeats=options.runs, **given
    )
    scoring.print_report(report, options)
