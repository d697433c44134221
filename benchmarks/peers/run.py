"""Run nodefold and its peers side by side, and print Markdown tables of time, memory and quality."""

import argparse
import json
import sys
import time
from dataclasses import asdict, replace
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.common.cache import cache_folder
from benchmarks.common.commands import parser_with_graphs
from benchmarks.common.timing import hardware
from benchmarks.peers import report
from benchmarks.peers.environments import versions
from benchmarks.peers.measure import Options, measure
from benchmarks.peers.rows import BenchmarkError, Row, Suite
from benchmarks.peers.suites import SUITES
from nodefold.errors import InputError
from nodefold.runtime.limits import usable_cores


def parse_arguments() -> argparse.Namespace:
    parser = parser_with_graphs(__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)} (default: all)")
    add("--rows", nargs="+", default=["*"], metavar="NAME", help="only these graphs or rows; * is a wildcard")
    add("--peers", nargs="+", metavar="TOOL", help="only these peers")
    add("--skip-slow", action="store_true", help="leave out the rows that take minutes")
    add("--no-f1", action="store_true", help="measure time and memory only")
    add("--seeds", type=int, default=5, help="embedding seeds on each side (default: 5)")
    add("--workers", type=int, default=usable_cores(), help="threads on each side (default: all cores)")
    add("--json", type=Path, metavar="FILE", help="where the raw figures go (default: the cache folder)")
    add("--list", action="store_true", help="print the chosen rows and run nothing")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.suites if name not in SUITES]:
        parser.error(f"there is no suite {unknown[0]!r}: choose from {', '.join(SUITES)}")
    if min(arguments.seeds, arguments.workers) < 1:
        parser.error("--seeds and --workers must be at least 1")
    if not chosen_suites(arguments):
        parser.error("no row is left to run: --list alone shows them all")
    return arguments


def chosen_suites(arguments: argparse.Namespace) -> dict[str, Suite]:
    def wanted(row: Row) -> bool:
        named = any(fnmatch(str(name), pattern) for name in (row, row.graph) for pattern in arguments.rows)
        return named and not (row.slow and arguments.skip_slow)

    def trimmed(row: Row) -> Row:
        peers = [peer for peer in row.peers if peer.tool in (arguments.peers or [peer.tool])]
        return replace(row, peers=peers, train=None if arguments.no_f1 else row.train)

    suites = {}
    for name in arguments.suites or SUITES:
        rows = [trimmed(row) for row in SUITES[name].rows if wanted(row) and trimmed(row).peers]
        if rows:
            suites[name] = replace(SUITES[name], rows=rows)
    return suites


def run_row(suite: Suite, row: Row, options: Options) -> dict:
    """Print the row's lines and return its raw figures. A failure is reported, and the other rows go on."""
    record = {"row": str(row), "train": row.train}
    try:
        results = measure(row, options)
    except (BenchmarkError, InputError) as error:
        print(f"{row} failed: {error}", file=sys.stderr)
        return record | {"error": str(error)}
    print(report.table_lines(suite, row, results), flush=True)
    tools = {result.side.tool: versions(result.side.tool) for result in results}
    return record | {"results": [asdict(result) for result in results], "versions": tools}


def run_suites(suites: dict[str, Suite], options: Options, destination: Path) -> list[dict]:
    records: list[dict] = []
    raw = {"hardware": hardware(), "workers": options.workers, "rows": records}
    destination.parent.mkdir(parents=True, exist_ok=True)
    for name, suite in suites.items():
        print(report.table_head(suite), flush=True)
        for row in suite.rows:
            records.append({"suite": name} | run_row(suite, row, options))
            destination.write_text(json.dumps(raw, indent=1))  # An interrupted run keeps its finished rows.
        print()
    return records


def main() -> int:
    arguments = parse_arguments()
    suites = chosen_suites(arguments)
    if arguments.list:
        for name, suite in suites.items():
            print(f"{name}: {', '.join(str(row) + ' (slow)' * row.slow for row in suite.rows)}")
        return 0
    options = Options(arguments.graphs, arguments.seeds, arguments.workers)
    destination = arguments.json or cache_folder("results") / time.strftime("%Y-%m-%d-%H%M%S.json")
    records = run_suites(suites, options, destination)
    tools = dict.fromkeys(tool for record in records for tool in record.get("versions", ()))
    print(report.footer(list(tools), options.workers, options.seeds))
    print(f"Raw figures: {destination}", file=sys.stderr)
    return int(any("error" in record for record in records))
