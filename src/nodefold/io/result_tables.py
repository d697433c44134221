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
# A line that starts like this is a comment or a Markdown fence to the reader, unless its first cell is quoted.
_SKIPPED_START = r"^(?:\s*[#%]|```|[ |+,;:]*---|\ufeff)"


def check_table_destination(path: PathLike | None, inputs: Iterable[Any] = ()) -> None:
    """Refuse, before the work, a table that could not be saved or that is one of the `inputs`."""
    if path is not None:
        output_extension(path, _EXTENSIONS)
        check_writable(path, inputs)


@uses_polars
def write_table(frame: "pl.DataFrame", path: PathLike | None) -> None:
    """Write .csv, .tsv or .parquet, or TSV to standard output if `path` is None."""
    if path is None:
        sys.stdout.write(_as_cells(frame, "\t").write_csv(separator="\t", quote_style="never"))
    elif output_extension(path, _EXTENSIONS) == ".parquet":
        write_parquet(frame, path)
    else:
        write_delimited([frame], path)


def write_delimited(frames: Iterable["pl.DataFrame"], path: PathLike) -> None:
    """Write the parts of a table as .csv or .tsv, with one in memory at a time."""
    separator = _SEPARATORS[output_extension(path, _SEPARATORS)]
    with replacing(path) as file:
        for count, frame in enumerate(frames):
            cells = _as_cells(frame, separator)
            cells.write_csv(file, separator=separator, include_header=not count, quote_style="never")


def write_parquet(frame: "pl.DataFrame", path: PathLike, **settings: Any) -> None:
    """`settings` go to Polars."""
    with replacing(path) as file:
        frame.write_parquet(file, compression="snappy", statistics=False, **settings)


def _as_cells(frame: "pl.DataFrame", separator: str) -> "pl.DataFrame":
    """Escape formulas and quote text. Polars' own quoting would leave `#tag` bare, to be read as a comment."""
    import polars as pl

    from nodefold.io.tables.escapes import escaped

    def quoted(name: str) -> pl.Expr:
        needs_quotes = rf'^$|["\r\n{separator}]' + f"|{_SKIPPED_START}" * (name == frame.columns[0])
        cells = pl.col(name)
        in_quotes = '"' + cells.str.replace_all('"', '""', literal=True) + '"'
        return pl.when(cells.str.contains(needs_quotes)).then(in_quotes).otherwise(cells).alias(name)

    texts = [name for name, kind in frame.schema.items() if kind == pl.String]
    return frame.with_columns(escaped(pl.col(texts))).with_columns(map(quoted, texts))
