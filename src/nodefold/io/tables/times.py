"""A table's column of times, and its edges before and after a moment."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from nodefold.data.graph import Graph
from nodefold.errors import InputError, option, option_name
from nodefold.io.building import build_graph
from nodefold.io.edges import Edges
from nodefold.io.options import ReadOptions
from nodefold.io.tables.edgelist import from_table
from nodefold.io.tables.sources import source_table
from nodefold.io.tables.table import Table
from nodefold.runtime.limits import require_room

_PER_ROW = 80  # Bytes of ordering the rows, and of the two copies of their ends.
_DATE = r"""(?xi-u)^
    (?<year>\d{4}) [-/] (?<month>\d\d?)
    (?: [-/] (?<day>\d\d?) )?
    (?: (?:T|\ +) (?<hour>[01]?\d|2[0-4]) : (?<minute>[0-5]\d)
        (?: : (?<second>[0-5]\d|60) (?: [.,] (?<fraction>\d{1,6})\d* )? )?
        (?: \ ? (?<half>[AP])M )?
        \ ? (?:Z|UTC|GMT)? (?: (?<sign>[+-]) (?<zone_hour>\d\d) (?: :? (?<zone_minute>\d\d) )? )?
    )?
$"""


def graphs_by_time(
    source: Any, time: str | int, share: float, per_source: bool, options: ReadOptions
) -> tuple[Graph, Graph]:
    """Return the graphs of the earlier rows and of the latest. Repeats are merged only within each."""
    if (table := source_table(source, options)) is None:
        problem = f"{option_name('time')} names a column, and a {type(source).__name__} has none."
        raise InputError(problem, "Give the edges as a file, or as a pandas, Polars or Arrow table.", "time")
    column = table.find(time, "time")
    require_room(_PER_ROW * len(table.columns[0]), "Ordering the edges by time")
    times = _times(table, column)
    edges = _edges(table, column, options)
    is_late = _latest(times, edges.sources if per_source else np.zeros(len(times), np.int8), share)
    if not is_late.any():
        raise InputError(
            f"{table.path}: no edge is later than {'another of its source' if per_source else 'the others'} "
            f"by {table.title(column)}, or too few for a share of {share:g}.",
            f"Check {option('time')}, or raise {option('hidden')}.",
            "time",
        )
    earlier, later = (
        build_graph(_only(edges, np.flatnonzero(kept)), options) for kept in (~is_late, is_late)
    )
    return earlier, later


def _edges(table: Table, time: int, options: ReadOptions) -> Edges:
    """Return the table's edges, without mistaking the times for ends or weights."""
    for name in ("source", "target", "weight"):
        if (given := getattr(options, name)) is not None and table.find(given, name) == time:
            problem = f"{table.path}: {option('time')} and {option(name)} are both {table.title(time)}."
            raise InputError(problem, option="time")
    if len(table.columns) < 3:
        raise InputError(f"{table.path} needs a column of times beside an edge's two ends.", option="time")
    if table.header:
        table = replace(
            table, header=["time" if at == time else name for at, name in enumerate(table.header)]
        )
    elif time < 2 and options.source is None and options.target is None:
        options = replace(options, source=2 - time, target=3)
    if not table.header and options.weight is None and time == 2:  # There it would be taken for the weight.
        blank = pl.Series([], dtype=pl.String).clear(len(table.columns[time]))
        table = replace(table, columns=[*table.columns[:time], blank, *table.columns[time + 1 :]])
    edges = from_table(table, replace(options, format="edgelist"))
    if time in edges.schema.ends:
        problem = f"{table.path}: cannot tell an edge's two ends from its time."
        raise InputError(problem, f"Give {option('source')} and {option('target')}.", "source")
    return edges


def _times(table: Table, column: int) -> np.ndarray:
    """Return numbers in the order of the times. Text must be numbers or start with the year, to be unambiguous."""
    cells = table.filled(column, "Give every edge a time.")
    if cells.dtype.is_numeric() or cells.dtype.is_temporal():
        return cells.to_physical().rank("dense").to_numpy()
    cells = table.text(column).str.strip_chars()
    if cells[:1].str.contains(_DATE)[0]:
        times = _dates(cells)
    elif (times := cells.cast(pl.Int64, strict=False)).has_nulls():
        times = cells.cast(pl.Float64, strict=False).fill_nan(None)
    if len(bad := times.is_null().arg_true()):
        raise InputError(
            f"{table.locate(bad[0])}: {cells[bad[0]]!r} in {table.title(column)} cannot be read as a time.",
            "Write all the times as numbers, or all like 2024-03-31 or 2024-03-31 17:45:00.",
            "time",
        )
    return times.to_physical().to_numpy()


def _dates(cells: pl.Series) -> pl.Series:
    """Return microseconds in UTC, or null for a cell that is none. Each cell may have a form of its own."""

    def part(name: str) -> pl.Expr:
        return pl.col("parts").struct.field(name)

    def number(name: str, default: int = 0) -> pl.Expr:
        return part(name).cast(pl.Int64).fill_null(default)

    day = pl.format("{}-{}-{}", part("year"), part("month"), number("day", 1)).str.to_date("%F", strict=False)
    hour = (
        pl.when(part("half").is_null())
        .then(number("hour"))
        .otherwise(number("hour") % 12 + 12 * (part("half").str.to_lowercase() == "p"))
    )
    ahead = (60 * number("zone_hour") + number("zone_minute")) * pl.when(part("sign") == "-").then(
        -1
    ).otherwise(1)
    seconds = 60 * (60 * (24 * day.cast(pl.Int64) + hour) + number("minute") - ahead) + number("second")
    micro = 10**6 * seconds + part("fraction").str.pad_end(6, "0").cast(pl.Int64).fill_null(0)
    parts = cells.to_frame("cell").lazy().select(parts=pl.col("cell").str.extract_groups(_DATE))
    return parts.select(micro).collect(engine="streaming").to_series()


def _latest(times: np.ndarray, groups: np.ndarray, share: float) -> np.ndarray:
    """Mark about the latest share of each group's rows. Rows of one time stay together, and the earliest stay."""
    order = np.lexsort((times, groups))
    sizes = np.bincount(groups)
    stops = np.cumsum(sizes)
    counts = np.round(share * sizes).astype(np.int64)
    first, cutoff = (
        times[order[places.clip(max=len(order) - 1)]] for places in (stops - sizes, stops - counts)
    )
    return (counts > 0)[groups] & (times >= cutoff[groups]) & (times > first[groups])


def _only(edges: Edges, rows: np.ndarray) -> Edges:
    locate = edges.locate
    return replace(
        edges,
        sources=edges.sources[rows],
        targets=edges.targets[rows],
        weights=None if edges.weights is None else edges.weights[rows],
        locate=locate and (lambda edge: locate(int(rows[edge]))),
    )
