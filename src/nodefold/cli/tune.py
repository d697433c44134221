"""nodefold tune GRAPH [--method M] [--labels FILE]"""

from argparse import ArgumentParser
from typing import Any

from nodefold.cli import Parser, flags, scoring
from nodefold.cli.embed import add_method
from nodefold.evaluation.search_space import search_space
from nodefold.evaluation.tuning import checked_limits, tune
from nodefold.fitting.estimator import Estimator


def run(parser: ArgumentParser, words: list[str]) -> None:
    scoring.add_scored_graph(parser)
    scoring.add_graph_labels(parser)
    parser.add_argument(
        "--budget", type=float, default=60, metavar="SECONDS", help="The time to search for. Default: 60."
    )
    parser.add_argument(
        "--trials", type=int, metavar="N", help="The most settings to try. Default: no limit."
    )
    parser.add_argument(
        "--search",
        action="append",
        metavar="NAME=VALUES",
        help="Try these values instead of the usual ones, as in p=0.5,2 or scales=1+2,1+2+3. "
        "Give the flag once for each parameter.",
    )
    method = add_method(parser, words)
    options = parser.parse_intermixed_args(words)
    fixed = flags.given_fields(options, method)
    space = dict(_values(parser, method, text) for text in options.search) if options.search else None
    search_space(method(**fixed), fixed, space)
    checked_limits(options.budget, options.trials)
    labels = flags.labels_from(options, scoring.LABELS_PREFIX)
    given = flags.values_of(options, "budget", "trials", "train")
    source, hidden = scoring.scored_from(parser, options, fixed.get("seed", 0))
    report = tune(
        source, method.name, labels, space=space, hidden=hidden, repeats=options.runs, **given, **fixed
    )
    scoring.print_report(report, options)


def _values(parser: ArgumentParser, method: type[Estimator], text: str) -> tuple[str, list[Any]]:
    """Read each value as the parameter's own flag would."""
    name, _, listed = text.partition("=")
    if not listed:
        parser.error(f"--search takes NAME=VALUES, such as p=0.5,2, not {text!r}")
    flag = name.replace("_", "-")
    name = name.replace("-", "_")
    method.refuse_unknown([name])
    reader = Parser(prog=parser.prog, add_help=False)
    flags.add_fields(reader, method, "parameters")
    switches = {"true": f"--{flag}", "false": f"--no-{flag}"}
    typed = (
        switches.get(value.lower(), f"--{flag}={value.replace('+', ',')}") for value in listed.split(",")
    )
    return name, [getattr(reader.parse_args([word]), name) for word in typed]
