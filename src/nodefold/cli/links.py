"""nodefold links VECTORS GRAPH"""

from argparse import ArgumentParser

from nodefold.cli import flags
from nodefold.cli.reports import show_ranking
from nodefold.io.result_tables import check_table_destination


def run(parser: ArgumentParser, words: list[str]) -> None:
    flags.add_vectors(parser)
    flags.add_graph(parser)
    flags.add_list(parser, "nodes", "A list of the nodes whose links to list. Default: all.")
    parser.add_argument("--side", metavar="NAME", help="The side whose links to list, if bipartite.")
    flags.add_ranking_flags(parser, 10, "The number of links for each node. Default: 10.")
    options = parser.parse_intermixed_args(words)
    source = flags.graph_path(parser, options)
    check_table_destination(options.output, inputs=[options.vectors, source, options.nodes, options.names])
    from nodefold.tasks.links.missing import links

    ranking = links(
        options.vectors,
        source,
        nodes=flags.nodes_from(options, "nodes"),
        names=flags.names_from(options),
        **flags.values_of(options, "k", "side", "workers"),
        **flags.reading_from(options),
    )
    show_ranking(ranking, options)
