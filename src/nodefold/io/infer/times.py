"""Numbers that are more likely times than weights."""

from typing import Any

import numpy as np

_DAY = 86_400
_DATE = r"^(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:$|[T ]\d)"


def holds_times(table: Any, column: int) -> bool:
    """Tell whether a column of a `Table` starts with timestamps or dates."""
    is_stamp = kind_of_time(table.numbers(column, 1000)) == "timestamps"
    return is_stamp or table.text(column, 100).str.contains(_DATE).fill_null(False).all()


def kind_of_time(values: np.ndarray) -> str | None:
    """Return "years" or "timestamps" if all the values look like them. NaN is passed over."""
    if not len(values := values[~np.isnan(values)]):
        return None
    low = values.min()
    high = values.max()
    whole = (values == np.round(values)).all()
    if whole and low >= 1500 and high <= 2100:
        return "years"
    is_date = whole and low >= 1900_01_01 and high <= 2100_12_31
    is_unix_time = any(3e8 * unit <= low and high <= 4.2e9 * unit for unit in (1, 1e3, 1e6, 1e9))
    return "timestamps" if is_date or is_unix_time else None


def are_elapsed_seconds(values: np.ndarray) -> bool:
    """Tell whether the values rise from 0 past a day, as in a log that counts from its first event."""
    return bool(len(values) >= 100 and values[0] == 0 and values[-1] > _DAY and (np.diff(values) >= 0).all())
