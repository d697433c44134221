"""Time every method and command on generated graphs, keep the results, and print them as Markdown tables."""

import argparse
import json
import logging
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from numba.core import event

from benchmarks.common.cache import cache_folder
from benchmarks.peers.environments import program, run
from benchmarks.peers.measure import Options, measure
from benchmarks.peers.rows import BenchmarkError, Fit, Row
from benchmarks.sweep.graphs import KINDS, SEED, Sample
from benchmarks.sweep.jobs import JOBS, Call, Job
from benchmarks.sweep.report import COMMAND_SIZES, EVERY_KIND_UP_TO, SIZES, tables
from nodefold.errors import InputError
from nodefold.runtime.limits import usable_cores

WAYS = ("python", "cli", "baseline")
AT_EVERY_SIZE_AND_KIND = ("info", "prone", "auto")
RUNS, REPEATED_WITHIN = 3, 1.0  # A row is run again, for the best time, until it has taken this many seconds.


class Key(NamedTuple):
    job: str
    way: str
    kind: str
    nodes: int


def planned() -> Iterator[Key]:
    """Small graphs first, and a graph's rows together."""
    for nodes in SIZES:
        for kind in KINDS:
            for job in (job for job in JOBS.values() if nodes <= job.largest):
                own = kind == job.kind
                wanted = (
                    own or (job.any_kind and nodes <= EVERY_KIND_UP_TO) or job.name in AT_EVERY_SIZE_AND_KIND,
                    own and nodes in COMMAND_SIZES,
                    own and nodes == job.compared_at,
                )
                yield from (
                    Key(job.name, way, kind, nodes) for way, on in zip(WAYS, wanted, strict=True) if on
                )


def time_call(call: Call, sample: Sample, limit: int) -> float:
    """Return the best time of the runs in which nothing was compiled."""
    for each in (Sample(sample.kind, SIZES[0], sample.seed), sample):
        inputs, times = [getattr(each, name) for name in call.inputs.split()], []
        while len(times) < (RUNS if each is sample else 1) and sum(times) < REPEATED_WITHIN:
            with event.install_recorder("numba:compile") as compiled, time_limit(limit):
                started = time.perf_counter()
                call.function(*inputs)
                seconds = time.perf_counter() - started
            times += [] if compiled.buffer else [seconds]
    return min(times)


def time_command(job: Job, sample: Sample, limit: int) -> float:
    """Return the time from start to exit. On the smallest graph it is that of a second run."""
    with tempfile.TemporaryDirectory() as out:
        words = [each for word in job.line.split() for each in _filled(word, sample, out)]
        for _ in range(1 + (sample.nodes == SIZES[0])):
            with time_limit(limit):
                started = time.perf_counter()
                run([program("nodefold", "nodefold"), *words])
                seconds = time.perf_counter() - started
    return seconds


def _filled(word: str, sample: Sample, out: str) -> list[str]:
    if word == "{ids}":
        return sample.queries
    if word.startswith("{") and word.endswith("}"):
        return [str(getattr(sample, f"{word[1:-1]}_file"))]
    return [word.format(out=out)]


def time_peer(peer: Fit, sample: Sample, limit: int) -> float:
    folder = sample.plain_file.parent
    with time_limit(limit):
        (result,) = measure(Row(folder.name, peer, [], slow=True), Options(folder.parent, 1, usable_cores()))
    return result.median_seconds


@contextmanager
def time_limit(seconds: int) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise BenchmarkError(f"over {seconds} s")

    signal.signal(signal.SIGALRM, stop)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)


def time_row(key: Key, sample: Sample, limit: int) -> float | str:
    """Return the seconds, or why there are none."""
    job = JOBS[key.job]
    side = job.baseline if key.way == "baseline" else job.call
    try:
        if key.way == "cli":
            return time_command(job, sample, limit)
        return time_peer(side, sample, limit) if isinstance(side, Fit) else time_call(side, sample, limit)
    except (BenchmarkError, InputError) as error:
        return str(error)


def saved(path: Path) -> dict[Key, float | str]:
    lines = path.read_text().splitlines() if path.exists() else []
    return {Key(*key): result for *key, result in map(json.loads, lines)}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--jobs", nargs="+", choices=JOBS, default=JOBS, metavar="JOB", help=f"any of {', '.join(JOBS)}")
    add("--ways", nargs="+", choices=WAYS, default=WAYS)
    add("--kinds", nargs="+", choices=KINDS, default=KINDS)
    add("--sizes", nargs="+", type=int, choices=SIZES, default=SIZES)
    add("--seed", type=int, default=SEED, help=f"of the generated graphs (default: {SEED})")
    add("--timeout", type=int, default=300, metavar="SECONDS", help="for one run (default: 300)")
    add("--stop-after", type=float, default=float("inf"), metavar="SECONDS", help="start no row after this")
    add("--again", action="store_true", help="also run the rows that have a result")
    add("--results", type=Path, metavar="FILE", help="where results are kept (default: the cache folder)")
    return parser.parse_args()


def main() -> None:
    logging.getLogger("nodefold").setLevel(logging.ERROR)
    options, started, sample = parse_arguments(), time.perf_counter(), None
    path = options.results or cache_folder("results") / f"sweep_{options.seed}.jsonl"
    chosen, done = (options.jobs, options.ways, options.kinds, options.sizes), saved(path)
    for key in planned():
        if all(part in among for part, among in zip(key, chosen, strict=True)) and (
            options.again or key not in done
        ):
            if time.perf_counter() - started >= options.stop_after:
                break
            if sample != Sample(key.kind, key.nodes, options.seed):
                sample = Sample(key.kind, key.nodes, options.seed)
            result = time_row(key, sample, options.timeout)
            print(*key, f"{result:.3f}" if isinstance(result, float) else result, file=sys.stderr)
            with path.open("a") as file:
                print(json.dumps([*key, result]), file=file)
    print(tables(saved(path)))
