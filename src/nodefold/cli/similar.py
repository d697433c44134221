"""nodefold similar VECTORS [NODE ...] [--to FILE [--graph GRAPH]]"""

from argparse import ArgumentParser

from nodefold.cli import flags
from nodefold.cli.reports import show_ranking
from nodefold.data.metric import METRIC_NAMES
from nodefold.io.result_tables import check_table_destination
from nodefold.runtime.device import DEVICE_HELP


def run(parser: ArgumentParser, words: list[str]) -> None:
    flags.add_vectors(parser)
    parser.add_argument(
        "node", nargs="*", metavar="NODE", help="The nodes whose neighbours to list. Default: every node's."
    )
    flags.add_list(parser, "to", "Rank the other nodes by what sets these nodes apart from the rest.")
    parser.add_argument(
        "--graph", metavar="GRAPH", help="With --to, add a restart walk from those nodes over this graph."
    )
    flags.add_list(parser, "among", "A list of the nodes that may be neighbours.")
    parser.add_argument("--side", metavar="NAME", help="The side that neighbours must be on, if bipartite.")
    parser.add_argument(
        "--metric",
        choices=list(METRIC_NAMES),
        help="What to rank by. Default: the metric that the vectors record, or else cosine. "
        "With --to, it ranks by the mean score to the set.",
    )
    parser.add_argument(
        "--approximate",
        action="store_true",
        help="Find at least 95 in 100 of the neighbours, which is far quicker for very many nodes.",
    )
    parser.add_argument("--device", default="cpu", metavar="TEXT", help=f"{DEVICE_HELP} Default: cpu.")
    flags.add_ranking_flags(parser, 10, "The number of neighbours. Default: 10.")
    flags.add_reading(parser)
    options = parser.parse_intermixed_args(words)
    check_table_destination(
        options.output, inputs=[options.vectors, options.to, options.among, options.names, options.graph]
    )
    from nodefold.tasks.sets.ranking import SetRanking
    from nodefold.tasks.similar import similar

    ranking = similar(
        options.vectors,
        options.node or None,
        to=flags.nodes_from(options, "to"),
        among=flags.nodes_from(options, "among"),
        names=flags.names_from(options),
        **flags.values_of(options, "k", "graph", "side", "metric", "approximate", "workers", "device"),
        **flags.reading_from(options),
    )
    further = ("quality", "walk_weight") if isinstance(ranking, SetRanking) else ()
    show_ranking(ranking, options, **{name: getattr(ranking, name) for name in further})
