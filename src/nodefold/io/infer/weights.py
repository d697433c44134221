"""Which column of a table holds the weights, and its cells as numbers."""

import numpy as np
import polars as pl

from nodefold.errors import InputError, option, undecided
from nodefold.io.edges import Edges, bad_weight
from nodefold.io.infer import names
from nodefold.io.infer.times import are_elapsed_seconds, kind_of_time
from nodefold.io.options import ReadOptions
from nodefold.io.tables.table import Table


def weight_column(table: Table, ends: tuple[int, int], options: ReadOptions) -> int | None:
    """Return the position of the weights, or None if there are none."""
    if options.weight is not None:
        if (column := table.find(options.weight, "weight")) in ends:
            raise InputError(
                f"{table.path}: {table.title(column)} is an end, so {option('weight')} cannot name it.",
                option="weight",
            )
        return column
    others = [column for column in range(len(table.columns)) if column not in ends]
    if options.ignores_weights or not others:
        return None
    if table.header:
        return _named_weight(table, table.header, others, options)
    if others[0] != 2 or not (options.weighted or table.is_numeric(2)):
        return None
    values = table.numbers(2, 100_000)
    kind = "timestamps" if are_elapsed_seconds(values) else kind_of_time(values)
    if kind and not options.weighted:
        raise InputError(
            f"{table.locate(0)}: column 3 looks like {kind}, not weights.",
            f"Give {option('unweighted', True)} to ignore it, or {option('weight', 3)} to use it.",
            option="weighted",
        )
    return 2


def take_weights(edges: Edges, table: Table, column: int, options: ReadOptions) -> None:
    edges.weights = read_weights(table, column, options.decimal_comma)
    edges.weights_from = table.title(column)
    edges.are_scores = bool(table.header and names.is_score(table.header[column]))


def read_weights(table: Table, column: int, decimal_comma: bool | None) -> np.ndarray:
    """Return a column as float64, or name the first cell that is not a number."""
    cells = table.filled(
        column, f"Give it a weight, or ignore all weights with {option('unweighted', True)}."
    )
    if not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        cells = table.text(column)
    weights = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String and (weights.has_nulls() or decimal_comma or table.separator == ";"):
        if decimal_comma is None:
            decimal_comma = _has_decimal_commas(table, cells)
        grouping, mark = (".", ",") if decimal_comma else (",", ".")
        grouped = cells.str.contains(rf"^[1-9]\d{{0,2}}(?:[{grouping}\s]\d{{3}})+(?:[{mark}]\d*)?$")
        plain = cells.str.replace_all(rf"[{grouping}\s]", "").zip_with(grouped, cells)
        weights = plain.str.replace(mark, ".", literal=True).cast(pl.Float64, strict=False)
    if weights.has_nulls():
        row = weights.is_null().arg_true()[0]
        raise bad_weight(f"{table.locate(row)}: {cells[row]!r} in {table.title(column)} is not a number.")
    return weights.to_numpy()


def _named_weight(table: Table, header: list[str], others: list[int], options: ReadOptions) -> int | None:
    candidates = [column for column in others if names.is_weight(header[column])]
    combined = [column for column in candidates if "combined" in names.words(header[column])]
    if combined and all(names.is_score(header[column]) for column in candidates):
        candidates = combined  # STRING lists the parts of its score too.
    if len(candidates) == 1:
        return candidates[0]
    candidates = candidates or [
        c for c in others if not names.is_id_or_time(header[c]) and table.is_numeric(c)
    ]
    if not candidates:
        return None
    if options.weighted and len(candidates) == 1 and not names.is_cost(header[candidates[0]]):
        return candidates[0]
    listed = " or ".join(repr(header[column]) for column in candidates[:8])
    raise InputError(
        f"{table.path}: is {listed} the strength of an edge?",
        f"Name the weights with {option('weight')}, or give {option('unweighted', True)}.",
        option="weight",
    )


def _has_decimal_commas(table: Table, cells: pl.Series) -> bool:
    """Tell the decimal mark from the cells that can be read only one way."""
    either_way = cells.str.contains(r"^[1-9]\d{0,2}[.,]\d{3}$")
    clear = cells.filter(~either_way)
    commas, points = (clear.str.contains(rf"^[^{mark}]*\d[{mark}]\d+(?:[eE].*)?$").any() for mark in ",.")
    if commas != points:
        return commas
    doubtful = cells.str.contains(r"^[\d.\s]*\d,\d+$")
    if table.separator == ";":  # Semicolons come from the countries that write 1500 as 1.500.
        doubtful |= either_way
    if len(rows := doubtful.arg_true()):
        question = f"in {cells[rows[0]]!r}, is the decimal mark a comma or a point?"
        raise undecided(f"{table.locate(rows[0])}: {question}", "decimal_comma")
    return False
