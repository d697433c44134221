"""What commands print on standard output."""

import json
import os
import time
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from nodefold import __version__
from nodefold.data.embedding import Embedding
from nodefold.io.result_tables import write_table
from nodefold.runtime import log
from nodefold.runtime.mapped import evicting

if TYPE_CHECKING:
    import polars as pl


def print_json(report: dict[str, Any]) -> None:
    print(json.dumps({**report, "version": __version__}, indent=2))


def show_table(
    table: "pl.DataFrame", options: Namespace, report: dict[str, Any], key: str = "results"
) -> None:
    """Write the table to --output, or else to standard output, where --json puts it in the report under `key`."""
    if options.output or not options.json:
        write_table(table, options.output)
    if options.json:
        print_json(report | ({"output": options.output} if options.output else {key: table.to_dicts()}))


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
                "parameters": embedding.parameters,
                "seconds": seconds,
                **(more or {}),
            }
        )


def report_parts(options: Namespace) -> None:
    log.info(f"Wrote Parquet parts to {options.output}.")
    if options.json:
        print_json({"output": options.output, "parts": len(os.listdir(options.output))})
