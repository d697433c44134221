"""Which columns of a table are an edge's ends and its weight."""

import itertools

import numpy as np
import polars as pl

from nodefold.errors import InputError
from nodefold.io import names
from nodefold.io.edges import Edges
from nodefold.io.options import ReadOptions
from nodefold.io.tabular.table import Table

_IGNORE = "ignore all weights with --unweighted"


def end_columns(table: Table, options: ReadOptions) -> tuple[int, int]:
    """Return the positions of the source and the target."""
    if len(table.columns) < 2:
        raise InputError(
            f"{table.locate(0)}: one column, but an edge has two ends. If the separator is not a tab, "
            "comma, semicolon, bar or space, give --delimiter."
        )
    source = None if options.source is None else table.find(options.source, "--source")
    target = None if options.target is None else table.find(options.target, "--target")
    named = names.named_ends(table.header or [])
    usual = named or _first_two(table)
    if table.header and not named and source is None and target is None:
        _refuse_likelier_ends(table, table.header, usual)
    if source is None:
        source = usual[0] if usual[0] != target else usual[1]
    if target is None:
        target = usual[1] if usual[1] != source else usual[0]
    if source == target:
        raise InputError(f"{table.path}: --source and --target are both {table.title(source)}.")
    for column, given in ((source, options.source), (target, options.target)):
        if table.header and given is None and table.header[column].lower() in names.WEIGHTS:
            raise InputError(
                f"{table.path}: cannot tell an edge's two ends among the columns {', '.join(table.header)}. "
                "Give --source and --target."
            )
    return source, target


def weight_column(table: Table, ends: tuple[int, int], options: ReadOptions) -> int | None:
    """Return the position of the weights, or None if there are none."""
    if options.weight is not None:
        if (column := table.find(options.weight, "--weight")) in ends:
            raise InputError(f"{table.path}: {table.title(column)} is an end, so it cannot be the --weight.")
        return column
    others = [column for column in range(len(table.columns)) if column not in ends]
    if options.ignores_weights or not others:
        return None
    if table.header:
        return _named_weight(table, table.header, others, options)
    if others[0] != 2 or not (options.weighted or table.is_numeric(2)):
        return None
    if not options.weighted and (kind := kind_of_time(table.text(2, 100_000))):
        raise InputError(
            f"{table.locate(0)}: column 3 looks like {kind}, not weights. "
            "Give --unweighted to ignore it, or --weight 3 to use it."
        )
    return 2


def take_weights(edges: Edges, table: Table, column: int, options: ReadOptions) -> None:
    edges.weights, edges.weights_from = (
        read_weights(table, column, options.decimal_comma),
        table.title(column),
    )
    edges.are_scores = bool(table.header and names.is_score(table.header[column]))


def read_weights(table: Table, column: int, decimal_comma: bool | None) -> np.ndarray:
    """Return a column as float64, or name the first cell that is not a number."""
    cells = table.filled(column, f" Give it a weight, or {_IGNORE}.")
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
        raise InputError(
            f"{table.locate(row)}: {cells[row]!r} in {table.title(column)} is not a number. "
            f"Mend it, or {_IGNORE}."
        )
    return weights.to_numpy()


def _first_two(table: Table) -> tuple[int, int]:
    """Pass over row numbers and times, if that leaves two columns that are not weights."""
    header = table.header or []
    columns = [column for column, name in enumerate(header) if not names.is_row_number(name)]
    timeless = [column for column in columns if not names.is_time(header[column])]
    if len(timeless) > 1 and not any(names.is_weight(header[column]) for column in timeless[:2]):
        columns = timeless
    return (columns[0], columns[1]) if len(columns) > 1 else (0, 1)


def _refuse_likelier_ends(table: Table, header: list[str], ends: tuple[int, int]) -> None:
    """A first column that numbers the records, as in `order,seller,client`, is no end."""
    others = [
        column
        for column, name in enumerate(header[:20])
        if column != ends[0]
        and not (names.is_weight(name) or names.is_time(name) or names.is_row_number(name))
    ]
    cells = {column: set(table.text(column, 10_000).drop_nulls()) for column in (*ends, *others)}
    is_record = len(cells[ends[0]]) == min(len(table.columns[0]), 10_000)
    if not is_record or (cells[ends[0]] & cells[ends[1]] and not table.counts_rows(ends[0])):
        return
    for first, second in itertools.combinations(others, 2):
        # Small numbers meet by chance, so they count only where both columns are about as varied.
        fewer, more = sorted((len(cells[first]), len(cells[second])))
        if cells[first] & cells[second] and (not table.is_numeric(second) or 2 * fewer > more > 10):
            raise InputError(
                f"{table.path}: are an edge's ends {header[ends[0]]!r} and {header[ends[1]]!r}, or "
                f"{header[first]!r} and {header[second]!r}? Give --source and --target."
            )


def _named_weight(table: Table, header: list[str], others: list[int], options: ReadOptions) -> int | None:
    candidates = [column for column in others if names.is_weight(header[column])]
    if all(
        names.is_score(header[column]) for column in candidates
    ):  # STRING lists the parts of its score too.
        candidates = [
            column for column in candidates if "combined" in names.words(header[column])
        ] or candidates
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
        f"{table.path}: is {listed} the strength of an edge? "
        "Name the weights with --weight, or give --unweighted."
    )


def kind_of_time(cells: pl.Series) -> str | None:
    values = cells.cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    if not len(values):
        return None
    low, high, whole = values.min(), values.max(), (values == np.round(values)).all()
    if whole and low >= 1500 and high <= 2100:
        return "years"
    is_date = whole and low >= 1900_01_01 and high <= 2100_12_31
    is_unix_time = any(3e8 * unit <= low and high <= 4.2e9 * unit for unit in (1, 1e3, 1e6, 1e9))
    return "timestamps" if is_date or is_unix_time else None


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
        raise InputError(
            f"{table.locate(rows[0])}: in {cells[rows[0]]!r}, is the decimal mark a comma or a point? "
            "Give --decimal-comma or --no-decimal-comma."
        )
    return False
