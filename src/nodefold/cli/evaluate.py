"""nodefold evaluate PROTOCOL ..."""

from argparse import ArgumentParser

from nodefold.cli import flags
from nodefold.cli.reports import print_json
from nodefold.evaluation import classify


def run(parser: ArgumentParser, words: list[str]) -> None:
    protocols = parser.add_subparsers(dest="protocol", required=True, metavar="PROTOCOL")
    _add_classify(protocols.add_parser("classify", help="Predict the nodes' labels from their vectors."))
    options = parser.parse_args(words)
    report = classify(
        options.vectors,
        flags.labels_from(options),
        train=options.train or 0.5,
        repeats=options.repeats,
        seed=options.seed,
        scale_free=options.scale_free,
        workers=options.workers,
    )
    if options.json:
        print_json(report.to_dict())
    else:
        print(report)


def _add_classify(parser: ArgumentParser) -> None:
    parser.add_argument("vectors", metavar="VECTORS", help="The vectors, from nodefold or another tool.")
    flags.add_labels(parser)
    parser.add_argument(
        "--train",
        type=flags.listed(float),
        action=flags.Joined,
        nargs="+",
        metavar="SHARE",
        help="The shares of the nodes to train on, such as 0.1 0.5 0.9. Default: 0.5.",
    )
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="Random splits. Default: 5.")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="Seeds the splits. Default: 0.")
    parser.add_argument("--workers", type=int, metavar="N", help="Threads. Default: all usable cores.")
    parser.add_argument(
        "--scale-free", action="store_true", help="Take the best of raw and unit rows, at C = 1 and C = 10."
    )
    flags.add_json(parser)
