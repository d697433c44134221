"""nodefold embed GRAPH -o OUT"""

import time
from argparse import ArgumentParser
from dataclasses import fields

from nodefold.cli import Parser, flags
from nodefold.cli.reports import save_vectors
from nodefold.errors import InputError
from nodefold.io import check_destination
from nodefold.methods import DEFAULT_METHOD, METHODS, method_class
from nodefold.methods.estimator import Estimator


def run(parser: ArgumentParser, words: list[str]) -> None:
    started = time.perf_counter()
    flags.add_graph(parser)
    flags.add_output(parser)
    flags.add_json(parser)
    method = add_method(parser, words)
    options = parser.parse_intermixed_args(words)
    estimator = method(**flags.given_fields(options, method))
    estimator.resolved_params()
    check_destination(options.output, inputs=[flags.graph_path(parser, options)])
    graph = flags.graph_from(parser, options)
    check_destination(options.output, ids=graph.ids)
    save_vectors(estimator.fit(graph).embedding_, options, started)


def add_method(parser: ArgumentParser, words: list[str]) -> type[Estimator]:
    """Add --method and the flags of the method that `words` choose, and return that method."""
    help = f"One of {', '.join(METHODS)}. Default: {DEFAULT_METHOD}. Add --help for a method's own flags."
    first_look = Parser(prog=parser.prog, add_help=False)
    for each in (first_look, parser):
        each.add_argument("--method", default=DEFAULT_METHOD, metavar="M", help=help)
    method = method_class(first_look.parse_known_args(words)[0].method)
    flags.add_fields(parser, method, f"parameters of {method.name}")
    for flag in (word.partition("=")[0] for word in words):
        owners = [name for name, other in METHODS.items() if flag in map(flags.flag_name, fields(other))]
        if owners and method.name not in owners:
            raise InputError(f"The method {method.name} has no {flag}. Use --method {' or '.join(owners)}.")
    return method
