"""Tables of results, as files or on standard output."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from nodefold.io.destination import check_writable, output_extension, replacing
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
    if path is not None:
        output_extension(path, _EXTENSIONS)
        check_writable(path, inputs)


@uses_polars
def write_table(frame: "pl.DataFrame", path: PathLike | None) -> None:
    """Write .csv, .tsv or .parquet, or TSV to standard output if `path` is None."""
    if path is None:
        sys.stdout.write(_escaped(frame).write_csv(separator="\t"))
    elif output_extension(path, _EXTENSIONS) == ".parquet":
        write_parquet(frame, path)
    else:
        write_delimited([frame], path)


def write_delimited(frames: Iterable["pl.DataFrame"], path: PathLike) -> None:
    """Write the parts of a table as .csv or .tsv, with one in memory at a time."""
    separator = _SEPARATORS[output_extension(path, _SEPARATORS)]
    with replacing(path) as file:
        for count, frame in enumerate(frames):
            _escaped(frame).write_csv(file, separator=separator, include_header=not count)


def write_parquet(frame: "pl.DataFrame", path: PathLike, **settings: Any) -> None:
    """`settings` go to Polars."""
    from polars.exceptions import ComputeError

    with replacing(path) as file:
        try:
            frame.write_parquet(file, compression="snappy", statistics=False, **settings)
        except ComputeError as error:  # How Polars reports a full disk.
            raise OSError(str(error)) from error


def _escaped(frame: "pl.DataFrame") -> "pl.DataFrame":
    """Text such as `=1+1` gets an apostrophe before it, so that a spreadsheet shows it."""
    import polars as pl

    return frame.with_columns(pl.col(pl.String).str.replace(FORMULA, "'${1}"))
