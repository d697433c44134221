"""nodefold extend VECTORS GRAPH -o OUT"""

import time
from argparse import ArgumentParser

from nodefold.cli import flags
from nodefold.cli.reports import save_vectors
from nodefold.io import check_destination


def run(parser: ArgumentParser, words: list[str]) -> None:
    started = time.perf_counter()
    flags.add_vectors(parser)
    flags.add_graph(parser)
    flags.add_output(parser)
    flags.add_json(parser)
    parser.add_argument(
        "--fill-isolated", action="store_true", help="Also place old nodes whose vector is zero."
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="The random seed for unreachable nodes. Default: 0."
    )
    flags.add_resources(parser)
    options = parser.parse_intermixed_args(words)
    source = flags.graph_path(parser, options)
    check_destination(options.output, inputs=[options.vectors, source])
    from nodefold.tasks.checks import finite_embedding, limited_to
    from nodefold.tasks.extend.later_edges import read_like
    from nodefold.tasks.extend.new_nodes import extend

    with limited_to(options.workers, None):
        old = finite_embedding(options.vectors)
        graph = read_like(old, source, flags.reading_from(options))
    for nodes in (old.nodes, graph.nodes):
        check_destination(options.output, ids=nodes)
    extended = extend(old, graph, **flags.values_of(options, "fill_isolated", "seed", "workers"))
    save_vectors(extended, options, started, extended.parameters["extended"])
