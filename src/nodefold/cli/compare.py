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
        help="The methods to compare, or all, or none beside --vectors. Default: those that suit the graph's size.",
    )
    parser.add_argument(
        "--vectors",
        action="extend",
        nargs="+",
        metavar="FILE",
        help="Any tool's vectors, to score too. Without --labels, of the training graph of --test or --split.",
    )
    parser.add_argument(
        "--dimensions", type=int, default=128, metavar="N", help="The width of the vectors. Default: 128."
    )
    scoring.add_ranker(parser)
    scoring.add_seed_and_workers(parser, "the splits and fits")
    parser.add_argument(
        "--scratch", metavar="FOLDER", help="The folder for matrices that do not fit in memory."
    )
    options = parser.parse_intermixed_args(words)
    methods = [] if options.vectors and options.methods == ["none"] else options.methods
    make_estimators(methods or "all", dimensions=options.dimensions, seed=options.seed)
    if options.vectors and not options.labels:
        scoring.require_training_graph(parser, options)
    labels = flags.labels_from(options, scoring.LABELS_PREFIX)
    given = flags.values_of(
        options, "vectors", "dimensions", "train", "ranker", "seed", "workers", "memory", "scratch"
    )
    source, hidden = scoring.scored_from(parser, options, options.seed)
    scoring.print_report(
        compare(source, labels, methods, hidden=hidden, repeats=options.runs, **given), options
    )
