"""nodefold enhance VECTORS GRAPH -o OUT"""

import time
from argparse import ArgumentParser

from nodefold.cli import flags
from nodefold.cli.reports import report_parts, save_vectors
from nodefold.io import check_destination
from nodefold.tasks.enhance import Enhancer, load_or_map


def run(parser: ArgumentParser, words: list[str]) -> None:
    started = time.perf_counter()
    flags.add_vectors(parser)
    flags.add_graph(parser)
    flags.add_output(parser)
    flags.add_json(parser)
    flags.add_parts(parser)
    flags.add_fields(parser, Enhancer, "parameters")
    options = parser.parse_intermixed_args(words)
    enhancer = Enhancer(**flags.given_fields(options, Enhancer))
    enhancer.resolved_params()
    if options.parts:
        enhancer.write_parts(options.vectors, flags.graph_from(parser, options), options.output)
        report_parts(options)
        return
    check_destination(options.output, inputs=[options.vectors, flags.graph_path(parser, options)])
    embedding = load_or_map(options.vectors)
    graph = flags.graph_from(parser, options)
    for nodes in (embedding.nodes, graph.nodes):
        check_destination(options.output, ids=nodes)
    save_vectors(enhancer.apply(embedding, graph), options, started)
