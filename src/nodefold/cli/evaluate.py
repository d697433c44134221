"""nodefold evaluate PROTOCOL ..."""

from argparse import ArgumentParser, BooleanOptionalAction

from nodefold.cli import flags, scoring
from nodefold.cli.embed import add_method
from nodefold.evaluation import classify, evaluate_clusters, evaluate_links, split_edges
from nodefold.evaluation.queries import USUAL_QUERIES
from nodefold.evaluation.split import Split, check_split_destination
from nodefold.io import load


def run(parser: ArgumentParser, words: list[str]) -> None:
    protocols = {
        "classify": (_classify, "Predict the nodes' labels from their vectors."),
        "cluster": (_cluster, "Find the nodes' classes by k-means on their vectors."),
        "links": (_links, "Hide edges, and score how well they are found from the rest."),
    }
    commands = parser.add_subparsers(dest="protocol", required=True, metavar="PROTOCOL")
    parsers = {
        name: commands.add_parser(name, help=job, description=job) for name, (_, job) in protocols.items()
    }
    if not words or words[0] not in protocols:
        parser.parse_args(words[:1])  # Prints the help, or says that a protocol must come first.
    protocols[words[0]][0](parsers[words[0]], words[1:])


def _classify(parser: ArgumentParser, words: list[str]) -> None:
    _add_labelled(parser, "random splits", 5)
    parser.add_argument(
        "--train",
        type=flags.listed(float),
        action=flags.Joined,
        nargs="+",
        metavar="SHARE",
        help="The shares of the nodes to train on, such as 0.1 0.5 0.9. Default: 0.5.",
    )
    parser.add_argument(
        "--scale-free", action="store_true", help="Take the best of raw and unit rows, at C = 1 and C = 10."
    )
    parser.add_argument(
        "--known-counts",
        action=BooleanOptionalAction,
        default=True,
        help="Whether the classifier is told each node's number of labels, as in the papers. Default: on.",
    )
    options = parser.parse_args(words)
    given = flags.values_of(options, "repeats", "seed", "workers", "scale_free", "known_counts")
    scoring.print_report(
        classify(options.vectors, flags.labels_from(options), train=options.train or 0.5, **given), options
    )


def _cluster(parser: ArgumentParser, words: list[str]) -> None:
    _add_labelled(parser, "starts of k-means", 20)
    parser.add_argument("--unit-rows", action="store_true", help="Scale every vector to length 1 first.")
    options = parser.parse_args(words)
    given = flags.values_of(options, "repeats", "seed", "workers", "unit_rows")
    scoring.print_report(evaluate_clusters(options.vectors, flags.labels_from(options), **given), options)


def _links(parser: ArgumentParser, words: list[str]) -> None:
    scoring.add_scored_graph(parser)
    help = "The length of each node's list, and the k of hits@k. Default: 20 and 100."
    parser.add_argument("-k", "--k", type=int, metavar="N", help=help)
    help = f"The most nodes to rank for, or 0 for all. Default: {USUAL_QUERIES}."
    parser.add_argument("--queries", type=int, default=USUAL_QUERIES, metavar="N", help=help)
    parser.add_argument(
        "--side", metavar="NAME", help="The side to rank for, if bipartite. Default: the first."
    )
    parser.add_argument(
        "--save-split", metavar="OUT", help="Make one split, score on it, and save it as .npz."
    )
    parser.add_argument(
        "--vectors",
        metavar="FILE",
        help="Score these vectors, which were made from the training graph of --test or --split.",
    )
    scoring.add_ranker(parser)
    method = add_method(parser, words)
    options = parser.parse_intermixed_args(words)
    given = flags.given_fields(options, method)
    seed = method(**given).resolved_params()["seed"]
    if options.split and options.save_split:
        parser.error("--split takes the place of --save-split")
    if options.vectors:
        scoring.require_training_graph(parser, options)
    if options.vectors and any(word.partition("=")[0] == "--method" for word in words):
        parser.error("--vectors takes the place of --method")
    if options.save_split:
        check_split_destination(
            options.save_split, [flags.graph_path(parser, options), options.test, options.vectors]
        )
    source, hidden = scoring.scored_from(parser, options, seed)
    if options.save_split:
        source = source if isinstance(source, Split) else split_edges(source, hidden, seed)
        hidden = None
        source.save(options.save_split)
    scored = load(options.vectors) if options.vectors else method.name
    given |= flags.values_of(options, "k", "queries", "side", "ranker")
    report = evaluate_links(source, scored, repeats=options.runs, hidden=hidden, **given)
    scoring.print_report(report, options)


def _add_labelled(parser: ArgumentParser, repeated: str, repeats: int) -> None:
    flags.add_vectors(parser)
    parser.add_argument("labels", metavar="LABELS", help=flags.LABELS_HELP)
    flags.add_label_flags(parser)
    flags.add_json(parser)
    parser.add_argument(
        "--repeats",
        type=int,
        default=repeats,
        metavar="N",
        help=f"The number of {repeated}. Default: {repeats}.",
    )
    scoring.add_seed_and_workers(parser, "the repeats")
