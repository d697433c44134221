"""What the commands that print a ranking share."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from nodefold.cli import flags
from nodefold.cli.reports import show_table
from nodefold.data.nodes import printed

if TYPE_CHECKING:
    from nodefold.tasks.ranking import Ranking


def add_table_flags(parser: ArgumentParser, k: int | None, k_help: str) -> None:
    parser.add_argument("-k", "--k", "--top", type=int, default=k, metavar="N", help=k_help)
    flags.add_table_output(parser)
    flags.add_json(parser)
    flags.add_resources(parser)
    flags.add_names(parser)


def show_ranking(ranking: "Ranking", options: Namespace) -> None:
    unmatched = [node if isinstance(node, int) else printed(node) for node in ranking.unmatched]
    show_table(ranking.to_polars(), options, {"k": options.k, "rows": len(ranking), "unmatched": unmatched})
