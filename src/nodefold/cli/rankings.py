"""What the commands that print a ranking share."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from nodefold.cli import flags
from nodefold.cli.reports import print_json
from nodefold.errors import InputError
from nodefold.ids import printed
from nodefold.io import read_labels
from nodefold.io.tables import write_table

if TYPE_CHECKING:
    import polars as pl

    from nodefold.tasks.ranking import Ranking


def add_vectors(parser: ArgumentParser) -> None:
    parser.add_argument("vectors", metavar="VECTORS", help="The vectors, from nodefold or another tool.")


def add_workers(parser: ArgumentParser) -> None:
    parser.add_argument("--workers", type=int, metavar="N", help="Threads. Default: all usable cores.")


def add_table_flags(parser: ArgumentParser, k: int | None, k_help: str) -> None:
    parser.add_argument("-k", "--k", "--top", type=int, default=k, metavar="N", help=k_help)
    flags.add_output(parser, "table, if not to standard output: .csv, .tsv or .parquet", required=False)
    flags.add_json(parser)
    add_workers(parser)
    add_names(parser)


def add_names(parser: ArgumentParser) -> None:
    parser.add_argument("--names", metavar="FILE", help="A table of nodes and their display names.")
    flags.add_list_flags(parser, "names")
    parser.add_argument("--name-column", metavar="TEXT", help="The column of --names that has the names.")


def add_list(parser: ArgumentParser, flag: str, help: str) -> None:
    parser.add_argument(f"--{flag}", metavar="FILE", help=help)
    flags.add_list_flags(parser, flag)


def list_from(options: Namespace, flag: str) -> Any:
    return None if getattr(options, flag) is None else flags.nodes_from(options, flag)


def names_from(options: Namespace) -> Any:
    def read(path: str, **keywords: Any) -> Any:
        return read_labels(path, label=options.name_column, multi_label=False, **keywords)

    try:
        return None if options.names is None else flags.nodes_from(options, "names", read)
    except InputError as error:
        message = str(error).partition(" If a row holds several")[0]
        raise InputError(message.replace("--label-column", "--name-column")) from None


def show_table(table: "pl.DataFrame", options: Namespace, report: dict[str, Any]) -> None:
    """Write the table to --output, or else to standard output, where --json puts it inside the report."""
    if options.output or not options.json:
        write_table(table, options.output)
    if options.json:
        print_json(report | ({"output": options.output} if options.output else {"results": table.to_dicts()}))


def show_ranking(ranking: "Ranking", options: Namespace) -> None:
    unmatched = [node if isinstance(node, int) else printed(node) for node in ranking.unmatched]
    show_table(ranking.to_polars(), options, {"k": options.k, "rows": len(ranking), "unmatched": unmatched})
