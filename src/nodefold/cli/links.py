"""nodefold links VECTORS GRAPH"""

from argparse import ArgumentParser

from nodefold.cli import flags, rankings
from nodefold.io.result_tables import check_table_destination


def run(parser: ArgumentParser, words: list[str]) -> None:
    flags.add_vectors(parser)
    flags.add_graph(parser)
    flags.add_list(parser, "nodes", "A list of the nodes whose links to list. Default: all.")
    parser.add_argument("--side", metavar="NAME", help="The side whose links to list, if bipartite.")
    rankings.add_table_flags(parser, 10, "The number of links for each node. Default: 10.")
    options = parser.parse_intermixed_args(words)
    source = flags.graph_path(parser, options)
    check_table_destination(options.output, inputs=[options.vectors, source, options.nodes, options.names])
    from nodefold.tasks.links import links

    ranking = links(
        options.vectors,
        source,
        k=options.k,
        nodes=flags.nodes_from(options, "nodes"),
        side=options.side,
        names=flags.names_from(options),
        workers=options.workers,
        **flags.reading_from(options),
    )
    rankings.show_ranking(ranking, options)
