"""nodefold links [VECTORS] GRAPH"""

import os
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from nodefold.cli import flags
from nodefold.cli.reports import show_ranking
from nodefold.data.model import require_model_path
from nodefold.errors import InputError
from nodefold.io import check_writable, load
from nodefold.io.result_tables import check_table_destination
from nodefold.io.sources import EmptyError
from nodefold.io.text import extension

if TYPE_CHECKING:
    from nodefold.data.embedding import Embedding
    from nodefold.tasks.ranking import Ranking

_LISTS = ("nodes", "among", "exclude", "session")


def run(parser: ArgumentParser, words: list[str]) -> None:
    _add_flags(parser)
    options = parser.parse_intermixed_args(words)
    if not options.graph and not options.input:
        options.graph, options.vectors = options.vectors and [options.vectors], None
    source = flags.graph_path(parser, options)
    inputs = [
        options.vectors,
        source,
        options.context,
        options.names,
        *flags.values_of(options, *_LISTS).values(),
    ]
    check_table_destination(options.output, inputs=inputs)
    if options.save:
        require_model_path(options.save)
        check_writable(options.save, inputs)
    is_saved = isinstance(source, str) and extension(source) == ".nodefold"
    if options.session and (options.nodes or options.side):
        parser.error("--session lists the links of one new node, so it cannot go with --nodes or --side")
    if is_saved or options.save or options.session:
        if options.vectors or options.score != "learned":
            parser.error("--save, --session and a saved ranker work from the graph alone, without vectors")
        ranking = _from_ranker(source, is_saved, options)
    else:
        from nodefold.tasks.links.missing import links

        ranking = links(
            _vectors(options.vectors),
            source,
            nodes=_list(options, "nodes"),
            **flags.values_of(options, "side", "context", "score", "seed", "workers"),
            **_picks(options),
            **flags.reading_from(options),
        )
    show_ranking(ranking, options)


def _add_flags(parser: ArgumentParser) -> None:
    help = "Vectors from nodefold or another tool, as one more signal. The graph alone will do, or a saved ranker."
    parser.add_argument("vectors", nargs="?", metavar="VECTORS", help=help)
    flags.add_graph(parser)
    flags.add_list(parser, "nodes", "A list of the nodes whose links to list. Default: all.")
    parser.add_argument("--side", metavar="NAME", help="The side whose links to list, if bipartite.")
    flags.add_list(parser, "session", "List the links of a new node that has the neighbours in this list.")
    flags.add_list(parser, "among", "A list of the nodes that may be listed, such as the items in stock.")
    flags.add_list(parser, "exclude", "A list of nodes to leave out, or a table of pairs to leave out.")
    help = "Further edges to learn from, such as views beside purchases. They may be listed."
    parser.add_argument("--context", metavar="GRAPH", help=help)
    help = "Give the N shared neighbours, or a user's own items, that speak most for each link."
    parser.add_argument("--explain", type=int, default=0, metavar="N", help=help)
    help = "Rank by the learned ranker, by the vectors alone under their own metric, or by their cosine."
    parser.add_argument("--score", choices=("learned", "vectors", "cosine"), default="learned", help=help)
    help = "Also save the ranker, as a .nodefold file that can later stand for the graph."
    parser.add_argument("--save", metavar="FILE", help=help)
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="The same seed gives the same bytes."
    )
    flags.add_ranking_flags(parser, 10, "The number of links for each node. Default: 10.")


def _vectors(path: str | None) -> "Embedding | None":
    try:
        return None if path is None else load(path)
    except InputError as error:
        hint = "The first of several files is read as vectors. For a graph in parts, give each with --input."
        raise InputError(error.problem, f"{error.remedy} {hint}".lstrip()) from None


def _list(options: Namespace, flag: str) -> Any:
    """Return a list as its own flags read it, or else its path, whose columns are then chosen by the graph's."""
    path = getattr(options, flag)
    if any(value is not None for name, value in vars(options).items() if name.startswith(f"{flag}_")):
        return flags.nodes_from(options, flag)
    if path is not None and flag != "exclude":  # That may be a graph's file.
        with suppress(EmptyError):  # Reading it here too gives messages that name this list's flags.
            nodes = flags.nodes_from(options, flag)
            return path if os.path.isfile(path) else nodes
        return []
    return path


def _picks(options: Namespace) -> dict[str, Any]:
    """Return the keywords that say what may be listed, and how."""
    return flags.values_of(options, "k", "explain") | {
        "among": _list(options, "among"),
        "exclude": _list(options, "exclude"),
        "names": flags.names_from(options),
    }


def _from_ranker(source: Any, is_saved: bool, options: Namespace) -> "Ranking":
    from nodefold.tasks.links.ranker import LinkRanker, load_model

    picks = _picks(options)
    nodes, session = (_list(options, flag) for flag in ("nodes", "session"))
    if not is_saved:
        ranker = LinkRanker(**flags.values_of(options, "seed", "workers"))
        ranker.fit(source, context=options.context, **flags.reading_from(options))
    elif options.context or options.seed or any(flags.reading_from(options).values()):
        raise InputError(
            "A saved ranker is fitted already.", "Leave out --context, --seed and the reading flags."
        )
    else:
        ranker = load_model(source).set_params(workers=options.workers)
    if options.save:
        ranker.save(options.save)
    return (
        ranker.top(nodes, side=options.side, **picks) if session is None else ranker.top_for(session, **picks)
    )
