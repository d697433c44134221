"""nodefold predict VECTORS LABELS [--graph GRAPH]"""

from argparse import ArgumentParser
from dataclasses import asdict

from nodefold.cli import flags, scoring
from nodefold.cli.reports import show_table
from nodefold.io.result_tables import check_table_destination
from nodefold.runtime import log
from nodefold.runtime.parameters import checked


def run(parser: ArgumentParser, words: list[str]) -> None:
    flags.add_vectors(parser)
    parser.add_argument("labels", metavar="LABELS", help=flags.LABELS_HELP)
    parser.add_argument(
        "--graph",
        action="append",
        metavar="GRAPH",
        help="Smooth the probabilities over this graph, if cross-validation finds that it helps.",
    )
    flags.add_list(parser, "nodes", "A list of the nodes to label. Default: all that have no label.")
    help = "List each node's N likeliest labels. Default: those that it is given."
    flags.add_ranking_flags(parser, None, help)
    scoring.add_seed(parser, "the folds")
    flags.add_label_flags(parser, scoring.LABELS_PREFIX)
    flags.add_reading(parser)
    options = parser.parse_args(words)
    checked("k", options.k, int | None, low=1)
    inputs = [options.vectors, options.labels, options.graph, options.nodes, options.names]
    check_table_destination(options.output, inputs)
    from nodefold.tasks.predict.predicting import predict

    found = predict(
        options.vectors,
        flags.labels_from(options, scoring.LABELS_PREFIX),
        nodes=flags.nodes_from(options, "nodes"),
        names=flags.names_from(options),
        **flags.values_of(options, "graph", "seed", "workers"),
        **flags.reading_from(options),
    )
    counts = ("labelled", "isolated", "missing", "threshold", "smoothed", "parameters")
    report = {"nodes": len(found), "classes": len(found.classes)} | {
        name: getattr(found, name) for name in counts
    }
    show_table(
        found.to_polars(options.k), options, report | {"estimate": found.estimate and asdict(found.estimate)}
    )
    log.info(found.summary())
