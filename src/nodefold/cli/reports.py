"""What commands print on standard output."""

import json
import os
import time
from argparse import Namespace
from itertools import islice
from typing import TYPE_CHECKING, Any

from nodefold import __version__
from nodefold.data.embedding import Embedding
from nodefold.data.nodes import printed
from nodefold.io.result_tables import write_table
from nodefold.runtime import log
from nodefold.runtime.limits import require_room
from nodefold.runtime.mapped import evicting

if TYPE_CHECKING:
    import polars as pl

    from nodefold.tasks.ranking import Ranking

_PIECES_AT_ONCE = 2**14
_PER_CELL = 120  # Bytes of a table's cell in a list of dicts.


def print_json(report: dict[str, Any]) -> None:
    pieces = json.JSONEncoder(indent=2).iterencode({**report, "version": __version__})
    while text := "".join(islice(pieces, _PIECES_AT_ONCE)):  # Joining all at once would take far more memory.
        print(text, end="")
    print()


def show_table(
    table: "pl.DataFrame", options: Namespace, report: dict[str, Any], key: str = "results"
) -> None:
    """Write the table to --output, or else to standard output, where --json puts it in the report under `key`."""
    if options.output or not options.json:
        write_table(table, options.output)
    if options.json:
        require_room(0 if options.output else _PER_CELL * table.height * table.width, "The JSON report")
        print_json(report | ({"output": options.output} if options.output else {key: table.to_dicts()}))


def show_ranking(ranking: "Ranking", options: Namespace, **more: Any) -> None:
    unmatched = [node if isinstance(node, int) else printed(node) for node in ranking.unmatched]
    report = {"k": options.k, "rows": len(ranking), "unmatched": unmatched, **more}
    show_table(ranking.to_polars(), options, report)


def save_vectors(
    embedding: Embedding, options: Namespace, started: float, more: dict[str, Any] | None = None
) -> None:
    """Write the output, and say what it holds."""
    embedding.save(options.output)
    seconds = round(time.perf_counter() - started, 2)
    log.info(f"Wrote {len(embedding):,} vectors of {embedding.dimensions} to {options.output} ({seconds} s).")
    if options.json:
        with evicting(embedding.vectors):
            isolated = int(embedding.isolated.sum())
        print_json(
            {
                "output": options.output,
                "nodes": len(embedding),
                "isolated": isolated,
                "dimensions": embedding.dimensions,
                "method": embedding.method,
                "metric": embedding.metric,
                "parameters": embedding.parameters,
                "seconds": seconds,
                **(more or {}),
            }
        )


def report_parts(options: Namespace) -> None:
    log.info(f"Wrote Parquet parts to {options.output}.")
    if options.json:
        print_json({"output": options.output, "parts": len(os.listdir(options.output))})
