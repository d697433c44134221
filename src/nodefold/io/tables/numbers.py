"""A column's cells as weights."""

import numpy as np
import polars as pl

from nodefold.errors import asking, undecided
from nodefold.io.edges import bad_weight
from nodefold.io.tables.table import Table

EITHER_WAY = r"^[1-9]\d{0,2}[.,]\d{3}$"  # The mark may be a decimal one, or group the thousands.


def read_weights(
    table: Table, column: int, decimal_comma: bool | None, default: int | None = None
) -> np.ndarray:
    """Return a column as float64, or name the first cell that is not a number. An empty cell is `default`."""
    cells = table.columns[column]
    if not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        cells = table.text(column)
    if cells.has_nulls():
        if default is None:
            problem = f"{table.locate(cells.is_null().arg_true()[0])}: {table.title(column)} is empty."
            raise asking(problem, [{"unweighted": True}], "weighted", "To keep the weights, give it one.")
        cells = cells.fill_null(pl.Series([default]).cast(cells.dtype)[0])
    weights = cells.cast(pl.Float64, strict=False)
    # Semicolons come from the countries that write 1500 as 1.500.
    has_semicolons = table.dialect is not None and table.dialect.separator == ";"
    if cells.dtype == pl.String and (weights.has_nulls() or decimal_comma or has_semicolons):
        if decimal_comma is None:
            decimal_comma = cells.str.contains(r"^[\d.\s]*\d,\d+$").any()
            doubtful = cells.str.contains(EITHER_WAY) & (decimal_comma or has_semicolons)
            if len(rows := doubtful.arg_true()):
                question = f"in {cells[rows[0]]!r}, is the decimal mark a comma or a point?"
                raise undecided(f"{table.locate(rows[0])}: {question}", "decimal_comma")
        grouping, mark = (".", ",") if decimal_comma else (",", ".")
        grouped = cells.str.contains(rf"^[1-9]\d{{0,2}}(?:[{grouping}\s]\d{{3}})+(?:[{mark}]\d*)?$")
        plain = cells.str.replace_all(rf"[{grouping}\s]", "").zip_with(grouped, cells)
        weights = plain.str.replace(mark, ".", literal=True).cast(pl.Float64, strict=False)
    if weights.has_nulls():
        row = weights.is_null().arg_true()[0]
        raise bad_weight(f"{table.locate(row)}: {cells[row]!r} in {table.title(column)} is not a number.")
    return weights.to_numpy()
