"""What the commands that print a ranking share."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from nodefold.cli import flags
from nodefold.cli.reports import print_json
from nodefold.ids import printed
from nodefold.io.tables import write_table

if TYPE_CHECKING:
    import polars as pl

    from nodefold.tasks.ranking import Ranking


# Until cli/extend.py takes them from flags.
add_vectors, add_workers = flags.add_vectors, flags.add_workers


def add_table_flags(parser: ArgumentParser, k: int | None, k_help: str) -> None:
    parser.add_argument("-k", "--k", "--top", type=int, default=k, metavar="N", help=k_help)
    flags.add_table_output(parser)
    flags.add_json(parser)
    flags.add_workers(parser)
    flags.add_names(parser)


def show_table(table: "pl.DataFrame", options: Namespace, report: dict[str, Any]) -> None:
    """Write the table to --output, or else to standard output, where --json puts it inside the report."""
    if options.output or not options.json:
        write_table(table, options.output)
    if options.json:
        print_json(report | ({"output": options.output} if options.output else {"results": table.to_dicts()}))


def show_ranking(ranking: "Ranking", options: Namespace) -> None:
    unmatched = [node if isinstance(node, int) else printed(node) for node in ranking.unmatched]
    show_table(ranking.to_polars(), options, {"k": options.k, "rows": len(ranking), "unmatched": unmatched})
