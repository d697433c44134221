"""Tables of results, as files or on standard output."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nodefold.errors import InputError
from nodefold.io.destination import check_writable, replacing
from nodefold.io.text import PathLike
from nodefold.runtime import uses_polars

if TYPE_CHECKING:
    import polars as pl

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_EXTENSIONS = (*_SEPARATORS, ".parquet")
# Text that a spreadsheet would run. Apostrophes before it match too, which makes the escape reversible.
FORMULA = r"^('*[=+\-@\t\r])"


def check_table_destination(path: PathLike | None, inputs: Iterable[Any] = ()) -> None:
    """Refuse, before the work, a table that could not be saved or that is one of the `inputs`."""
    if path is None:
        return
    if Path(path).suffix.lower() not in _EXTENSIONS:
        raise InputError(
            f"{path}: the extension picks the format, and must be one of {', '.join(_EXTENSIONS)}."
        )
    check_writable(path, inputs)


@uses_polars
def write_table(frame: "pl.DataFrame", path: PathLike | None, more: Iterable["pl.DataFrame"] = ()) -> None:
    """Write .csv, .tsv or .parquet, or TSV to standard output if `path` is None.

    In the text formats, text such as `=1+1` gets an apostrophe before it, so that a spreadsheet shows it.
    A .csv or .tsv file goes on with the frames in `more`, one in memory at a time.
    """
    import polars as pl

    check_table_destination(path)
    escaped = pl.col(pl.String).str.replace(FORMULA, "'${1}")
    if path is None:
        sys.stdout.write(frame.with_columns(escaped).write_csv(separator="\t"))
        return
    with replacing(path) as file:
        if separator := _SEPARATORS.get(Path(path).suffix.lower()):
            frame.with_columns(escaped).write_csv(file, separator=separator)
            for further in more:
                further.with_columns(escaped).write_csv(file, separator=separator, include_header=False)
        else:
            from nodefold.io.vectors.parquet import write_frame

            write_frame(frame, file)
