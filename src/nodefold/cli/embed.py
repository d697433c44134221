"""nodefold embed GRAPH -o OUT"""

import time
from argparse import ArgumentParser, Namespace
from dataclasses import fields

from nodefold.cli import Parser, flags
from nodefold.cli.reports import report_parts, save_vectors
from nodefold.errors import InputError
from nodefold.fitting.estimator import Estimator
from nodefold.fitting.problem import NumberedWalks
from nodefold.fitting.walking import WALK_PARAMETERS
from nodefold.io import ReadOptions, check_destination, load
from nodefold.methods import DEFAULT_METHOD, METHODS, method_class


def run(parser: ArgumentParser, words: list[str]) -> None:
    started = time.perf_counter()
    flags.add_graph(parser)
    flags.add_output(parser)
    flags.add_json(parser)
    method = add_method(parser, words)
    _add_extras(parser, method)
    options = parser.parse_intermixed_args(words)
    estimator = method(**flags.given_fields(options, method))
    estimator.resolved_params()
    if method.abilities.parts and options.parts:
        estimator.write_parts(flags.graph_from(parser, options), options.output)
        report_parts(options)
        return
    check_destination(options.output, inputs=[flags.graph_path(parser, options), options.init, options.nodes])
    files = {
        "init": None if options.init is None else load(options.init),
        "nodes": flags.nodes_from(options, "nodes"),
    }
    extras = {name: content for name, content in files.items() if content is not None}
    if method.abilities.walks and options.from_walks:
        from nodefold.io.walk_files import as_walks

        walks = NumberedWalks(*as_walks(_walks_path(parser, options)))
        check_destination(options.output, ids=walks.ids)
        estimator.fit_walks(walks, **extras)
    else:
        graph = flags.graph_from(parser, options)
        check_destination(options.output, ids=graph.nodes)
        estimator.fit(graph, **extras)
    save_vectors(estimator.embedding_, options, started)


def add_method(parser: ArgumentParser, words: list[str]) -> type[Estimator]:
    """Add --method and the flags of the method that `words` choose, and return that method."""
    help = f"The method: one of {', '.join(METHODS)}. Default: {DEFAULT_METHOD}. Add --help for a method's own flags."
    method_parser = Parser(prog=parser.prog, add_help=False)
    for each in (method_parser, parser):
        each.add_argument("--method", default=DEFAULT_METHOD, metavar="M", help=help)
    method = method_class(method_parser.parse_known_args(words)[0].method)
    flags.add_fields(parser, method, f"parameters of {method.name}")
    for flag in (word.partition("=")[0] for word in words if word.startswith("--")):
        owners = [name for name, other in METHODS.items() if flag in _flags_of(other)]
        if owners and method.name not in owners:
            raise InputError(
                f"The method {method.name} has no {flag}.", f"Use --method {' or '.join(owners)}."
            )
    return method


def _add_extras(parser: ArgumentParser, method: type[Estimator]) -> None:
    """Add the flags for what only some methods can do."""
    parser.set_defaults(init=None, nodes=None)
    if "init" in _fit_files(method):
        parser.add_argument("--init", metavar="FILE", help="Start from these earlier vectors.")
    if "nodes" in _fit_files(method):
        flags.add_list(parser, "nodes", "A list of the nodes to embed. Default: all.")
    if method.abilities.parts:
        flags.add_parts(parser)
    if method.abilities.walks:
        parser.add_argument(
            "--from-walks", action="store_true", help="Read the input as a file of walks, and train on those."
        )


def _walks_path(parser: ArgumentParser, options: Namespace) -> str:
    path = flags.graph_path(parser, options)
    if isinstance(path, list):
        parser.error("--from-walks reads one file")
    reading = [declared.name for declared in fields(ReadOptions)]
    given = [name for name in (*WALK_PARAMETERS, *reading) if hasattr(options, name)]
    if given := given + [name for name in ("undirected", "unweighted") if getattr(options, name)]:
        parser.error(f"--{given[0].replace('_', '-')} has no effect on walks that are already drawn")
    return path


def _fit_files(method: type[Estimator]) -> list[str]:
    """Return the keywords of a method's `fit` that the command line gives as files."""
    return [name for name in ("init", "nodes") if getattr(method.abilities, name)]


def _flags_of(method: type[Estimator]) -> list[str]:
    return [*map(flags.flag_name, fields(method)), *(f"--{name}" for name in _fit_files(method))]
