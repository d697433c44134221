"""nodefold embed GRAPH -o OUT"""

import inspect
import time
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from nodefold.cli import Parser, flags
from nodefold.cli.reports import report_parts, save_vectors
from nodefold.errors import InputError
from nodefold.io import ReadOptions, check_destination, load
from nodefold.methods import DEFAULT_METHOD, METHODS, method_class
from nodefold.methods.estimator import Configured, Estimator
from nodefold.methods.factorisation import Streaming
from nodefold.methods.sampled import OnWalks
from nodefold.methods.walking import BiasedWalking
from nodefold.runtime.limits import budget

# The keywords that some methods' `fit` has, each given as a file: its reader, and its help.
_FIT_FILES: dict[str, tuple[Callable[[Namespace], Any], str]] = {
    "init": (lambda options: load(options.init), "Earlier vectors to start from."),
    "nodes": (
        lambda options: flags.nodes_from(options, "nodes"),
        "A list of the nodes to embed. Default: all.",
    ),
}


def run(parser: ArgumentParser, words: list[str]) -> None:
    started = time.perf_counter()
    flags.add_graph(parser)
    flags.add_output(parser)
    flags.add_json(parser)
    method = add_method(parser, words)
    for name in _fit_files(method):
        parser.add_argument(f"--{name}", metavar="FILE", default=SUPPRESS, help=_FIT_FILES[name][1])
    if "nodes" in _fit_files(method):
        flags.add_list_flags(parser, "nodes")
    if issubclass(method, Streaming):
        flags.add_parts(parser)
    if issubclass(method, OnWalks):
        parser.add_argument(
            "--from-walks", action="store_true", help="The input is a file of walks to train on."
        )
    options = parser.parse_intermixed_args(words)
    estimator = method(**flags.given_fields(options, method))
    estimator.resolved_params()
    source, files = (
        flags.graph_path(parser, options),
        {k: v for k, v in vars(options).items() if k in _FIT_FILES},
    )
    if isinstance(estimator, Streaming) and options.parts:
        with budget(estimator.memory):
            estimator.write_parts(flags.graph_from(parser, options), options.output)
        report_parts(options)
        return
    check_destination(options.output, inputs=[source, *files.values()])
    extras = {name: _FIT_FILES[name][0](options) for name in files}
    if isinstance(estimator, OnWalks) and options.from_walks:
        if isinstance(source, list):
            parser.error("--from-walks reads one file")
        walking = set(flags.given_fields(options, BiasedWalking)) - {
            field.name for field in fields(Configured)
        }
        if ignored := sorted(walking | set(flags.given_fields(options, ReadOptions))):
            parser.error(f"--{ignored[0].replace('_', '-')} has no effect on walks that are already drawn")
        estimator.fit_walks(source, **extras)
    else:
        with budget(estimator.memory):
            graph = flags.graph_from(parser, options)
        check_destination(options.output, ids=graph.ids)
        estimator.fit(graph, **extras)
    save_vectors(estimator.embedding_, options, started)


def add_method(parser: ArgumentParser, words: list[str]) -> type[Estimator]:
    """Add --method and the flags of the method that `words` choose, and return that method."""
    help = f"One of {', '.join(METHODS)}. Default: {DEFAULT_METHOD}. Add --help for a method's own flags."
    first_look = Parser(prog=parser.prog, add_help=False)
    for each in (first_look, parser):
        each.add_argument("--method", default=DEFAULT_METHOD, metavar="M", help=help)
    method = method_class(first_look.parse_known_args(words)[0].method)
    flags.add_fields(parser, method, f"parameters of {method.name}")
    for flag in (word.partition("=")[0] for word in words if word.startswith("--")):
        owners = [name for name, other in METHODS.items() if flag in _flags_of(other)]
        if owners and method.name not in owners:
            raise InputError(f"The method {method.name} has no {flag}. Use --method {' or '.join(owners)}.")
    return method


def _fit_files(method: type[Estimator]) -> list[str]:
    return [name for name in _FIT_FILES if name in inspect.signature(method.fit).parameters]


def _flags_of(method: type[Estimator]) -> list[str]:
    return [*map(flags.flag_name, fields(method)), *(f"--{name}" for name in _fit_files(method))]
