"""The sweep's tables. A row that was not run is blank."""

from itertools import pairwise

from benchmarks.common.generate import short_count
from benchmarks.common.timing import hardware
from benchmarks.sweep.graphs import KINDS
from benchmarks.sweep.jobs import JOBS, Job

SIZES = (100, 1000, 10_000, 100_000, 1_000_000)
COMMAND_SIZES = SIZES[::2]
EVERY_KIND_UP_TO = 10_000

Results = dict[tuple[str, str, str, int], float | str]


def tables(results: Results) -> str:
    by_size = ["Job", "Kind", *map(short_count, SIZES), "Growth"]
    by_size += [f"CLI {short_count(nodes)}" for nodes in COMMAND_SIZES]
    by_baseline = ["Job", "Baseline", "Nodes", "Baseline s", "nodefold s", "Ratio"]
    parts = [
        _table("By size", by_size, [_by_size(job, results) for job in JOBS.values()], 2),
        _table("Beside a baseline", by_baseline, [_by_baseline(job, results) for job in JOBS.values()], 2),
    ]
    for nodes in (EVERY_KIND_UP_TO, SIZES[-1]):
        rows = [[name, *(_cell(results.get((name, "python", k, nodes))) for k in KINDS)] for name in JOBS]
        rows = [row for row in rows if sum(map(bool, row[1:])) > 1]
        parts.append(_table(f"By kind, at {nodes:,} nodes", ["Job", *KINDS], rows, 1))
    return "\n\n".join([*parts, hardware()])


def _by_size(job: Job, results: Results) -> list[str]:
    calls = [results.get((job.name, "python", job.kind, nodes)) for nodes in SIZES]
    commands = [results.get((job.name, "cli", job.kind, nodes)) for nodes in COMMAND_SIZES]
    steps = list(pairwise(seconds for seconds in calls if isinstance(seconds, float)))
    growth = _ratio(*steps[-1][::-1]) if steps else ""
    return [job.name, job.kind, *map(_cell, calls), growth, *map(_cell, commands)]


def _by_baseline(job: Job, results: Results) -> list[str]:
    both = [results.get((job.name, way, job.kind, job.compared_at)) for way in ("baseline", "python")]
    return [job.name, str(job.baseline), short_count(job.compared_at), *map(_cell, both), _ratio(*both)]


def _ratio(above: float | str | None, below: float | str | None) -> str:
    return f"{_cell(above / below)}×" if isinstance(above, float) and isinstance(below, float) else ""


def _cell(result: float | str | None) -> str:
    if isinstance(result, float):
        return f"{result:.2g}" if result < 10 else f"{result:.0f}"
    return "" if result is None else result if result.startswith("over") else "failed"


def _table(title: str, head: list[str], rows: list[list[str]], text_columns: int) -> str:
    rule = ["---"] * text_columns + ["--:"] * (len(head) - text_columns)
    return f"## {title}\n\n" + "\n".join(f"| {' | '.join(cells)} |" for cells in [head, rule, *rows])
