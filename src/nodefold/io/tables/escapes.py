"""The apostrophe that keeps a spreadsheet from running a cell such as `=1+1`, and its removal."""

import polars as pl

_FORMULA = r"[=+\-@\t\r]"  # How a cell that a spreadsheet would run starts.


def escaped(cells: pl.Expr) -> pl.Expr:
    """Put an apostrophe before a formula. One that has apostrophes already gets one more, so none is lost."""
    return cells.str.replace(f"^('*{_FORMULA})", "'${1}")


def unescaped(*columns: pl.Series) -> list[pl.Series]:
    """Undo `escaped` in columns that share their ids.

    Columns with both `'@a` and `@a` cannot have come from `escaped`. They are left alone, so two ids never merge.

    >>> unescaped(pl.Series(["'@a", "''@a", "'t Hart"]))[0].to_list()
    ['@a', "'@a", "'t Hart"]
    """
    texts = [cells for cells in columns if cells.dtype == pl.String]
    if not any(cells.str.starts_with("'").any() for cells in texts):
        return list(columns)
    every = pl.concat(texts)
    formulas = every.filter(every.str.contains(f"^'?{_FORMULA}")).unique()
    if formulas.str.strip_prefix("'").is_duplicated().any():
        return list(columns)
    return [
        cells.str.replace(f"^'('*{_FORMULA})", "${1}") if cells.dtype == pl.String else cells
        for cells in columns
    ]
