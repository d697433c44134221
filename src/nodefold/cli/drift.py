"""nodefold drift OLD NEW"""

from argparse import ArgumentParser
from pathlib import Path

from nodefold.cli import flags
from nodefold.cli.reports import show_table
from nodefold.io import check_destination, load
from nodefold.io.result_tables import check_table_destination
from nodefold.runtime import log
from nodefold.runtime.parameters import checked


def run(parser: ArgumentParser, words: list[str]) -> None:
    parser.add_argument("old", metavar="OLD", help="The earlier vectors.")
    parser.add_argument("new", metavar="NEW", help="The later vectors.")
    parser.add_argument("--aligned", metavar="OUT", help="Also write NEW, rotated into the space of OLD.")
    flags.add_ranking_flags(parser, None, "The number of nodes to list. Default: all.")
    options = parser.parse_intermixed_args(words)
    inputs = [options.old, options.new, options.names]
    check_table_destination(options.output, inputs)
    if options.aligned:
        check_destination(options.aligned, inputs=inputs)
        if options.output and Path(options.output).resolve() == Path(options.aligned).resolve():
            parser.error("--output and --aligned are the same file")
    from nodefold.tasks.drift import drift

    k = checked("k", options.k, int | None, low=1)
    new = load(options.new)
    if options.aligned:
        check_destination(options.aligned, ids=new.nodes)
    moved = drift(options.old, new, names=flags.names_from(options), workers=options.workers)
    if options.aligned:
        moved.aligned.save(options.aligned)
    added, removed = len(moved.added), len(moved.removed)
    log.info(
        f"Compared {len(moved.ids):,} nodes: median drift {moved.median:.3f}. {added:,} added, {removed:,} removed."
    )
    report = {"compared": len(moved.ids), "added": added, "removed": removed, "isolated": moved.isolated}
    show_table(moved.to_polars()[:k], options, report | {"median": moved.median})
