"""Tables of results, as files or on standard output."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from nodefold.io.boundary import call
from nodefold.io.destination import check_writable, output_extension
from nodefold.io.inputs import PathLike

if TYPE_CHECKING:
    import polars as pl

SEPARATORS = {".csv": ",", ".tsv": "\t"}
EXTENSIONS = (*SEPARATORS, ".parquet")


class Picked(NamedTuple):
    """The column ``values[rows]``. Polars picks the rows, which for text is much faster than Python.

    A masked row gives an empty cell.
    """

    values: np.ndarray | list[Any]
    rows: np.ndarray


# An empty cell is None in a list, or a masked entry of a masked array.
Columns: TypeAlias = Mapping[str, np.ndarray | list[Any] | Picked]


def check_table_destination(path: PathLike | None, inputs: Iterable[Any] = ()) -> None:
    """Refuse, before the work, a table that could not be saved or that is one of the `inputs`."""
    if path is not None:
        output_extension(path, EXTENSIONS)
        check_writable(path, inputs)


def to_frame(columns: Columns) -> "pl.DataFrame":
    """Return plain columns as a Polars table."""
    return call("tables.writing.frame_of", columns)


def write_table(table: "Columns | pl.DataFrame", path: PathLike | None) -> None:
    """Write .csv, .tsv or .parquet, or TSV to standard output if `path` is None."""
    call("tables.writing.write", table, path)
