"""The table behind a source of edges, for the columns that a graph does not keep."""

from typing import Any

import polars as pl

from nodefold.io.objects.dispatch import are_paths
from nodefold.io.options import ReadOptions
from nodefold.io.tables.frames import pandas_table, polars_table
from nodefold.io.tables.joined import Parts
from nodefold.io.tables.table import Table

_YES_AND_NO = ({"0", "1"}, {"-1", "1"}, {"0.0", "1.0"}, {"-1.0", "1.0"}, {"false", "true"})


def source_table(source: Any, options: ReadOptions) -> Table | None:
    """Return the table of a list of paths or of a data frame, or None for a source that has no columns."""
    library = type(source).__module__.partition(".")[0]
    if are_paths(source):
        return Parts(source, options).table(options)
    if library == "pandas" and hasattr(source, "columns"):
        return pandas_table(source)
    if library in ("polars", "pyarrow") and hasattr(type(source), "columns"):
        return polars_table(source if library == "polars" else pl.DataFrame(source))
    return None


def yes_no_column(source: Any, options: ReadOptions) -> str | None:
    """Return the title of a column that says yes or no of each row, other than those that `options` name."""
    if (table := source_table(source, options)) is None:
        return None
    named = {name: getattr(options, name) for name in ("source", "target", "weight")}
    used = {table.find(column, name) for name, column in named.items() if column is not None}
    for column in range(len(table.columns)):
        if column not in used and set(table.text(column).unique().head(3).str.to_lowercase()) in _YES_AND_NO:
            return table.title(column)
    return None
