"""Files of walks: one to a line of text, or to a row of a Parquet file's list column `walk`."""

import io
import os
import re
import tempfile
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nodefold.data.ids import as_ids, printed_forms
from nodefold.errors import InputError
from nodefold.io.destination import check_writable, output_extension, replacing
from nodefold.io.numbering import number
from nodefold.io.sources import read_text, refusing, require_room_to_read
from nodefold.io.tables.footprint import require_room_for_ragged_lines
from nodefold.io.tables.table import file_ids
from nodefold.io.text import PathLike, extension, require_file
from nodefold.io.vector_files import check_printed_ids
from nodefold.runtime import uses_polars

_SEPARATORS = {".txt": " ", ".walks": " ", ".tsv": "\t", ".parquet": None}
_GROUP_VISITS, _SAMPLE_WALKS = 2**18, 1024
_PER_VISIT = 48  # Bytes, in reading Parquet.


def check_walks_destination(
    path: PathLike, ids: np.ndarray | None = None, inputs: Iterable[Any] = ()
) -> None:
    """Refuse, before the work, an output that could not be saved or that is one of the `inputs`."""
    suffix = output_extension(path, _SEPARATORS)
    check_writable(path, inputs)
    if ids is None or ids.dtype != object:
        return
    check_printed_ids(forms := printed_forms(ids), path)
    if separator := _SEPARATORS[suffix]:
        fits = re.compile(r"(?!\ufeff)" + (r"[^\s\0]+" if separator == " " else r"[^\t\r\n\0]+")).fullmatch
        if (unfit := next((form for form in forms if not fits(form)), None)) is not None:
            raise InputError(
                f"{path} cannot hold the id {unfit!r}, since white space ends an id there, and a NUL or a leading "
                "byte-order mark is not text. Use .parquet."
            )


def write_walks(
    path: PathLike, ids: np.ndarray, batches: Iterable[np.ndarray], advance: Callable[[float], None]
) -> None:
    """Write matrices of positions in `ids`, in which a negative number follows a walk's end."""
    check_walks_destination(path, ids)
    separator = _SEPARATORS[output_extension(path, _SEPARATORS)]
    names = pl.Series(ids) if ids.dtype != object else pl.Series(printed_forms(ids), dtype=pl.String)
    names = names.cast(pl.String) if separator else names

    def lists(batch: np.ndarray) -> pl.Series:
        visits = pl.Series(batch.ravel())
        walks = names.gather(visits.set(visits < 0, None)).reshape(batch.shape).arr.to_list()
        advance(len(batch))
        return (walks.list.drop_nulls() if batch[:, -1].min() < 0 else walks).rename("walk")

    with replacing(path) as file:
        if separator:
            for batch in batches:
                text = io.BytesIO()
                lines = lists(batch).list.join(separator).to_frame()
                lines.write_csv(text, include_header=False, quote_style="never")
                file.write(text.getbuffer())
            return
        # Polars cannot append to a Parquet file, but it can stream parts into one.
        with tempfile.TemporaryDirectory(prefix=".nodefold-", dir=Path(path).resolve().parent) as folder:
            length, parts = 1, [pl.LazyFrame(schema={"walk": pl.List(names.dtype)})]
            for count, batch in enumerate(batches):
                lists(batch).to_frame().write_parquet(part := Path(folder, str(count)), compression="lz4")
                length = batch.shape[1]
                parts.append(pl.scan_parquet(part, glob=False))
            pl.concat(parts).sink_parquet(file, row_group_size=1 + _GROUP_VISITS // length)


def as_walks(walks: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the ids in a file or an iterable of walks, all visits as positions in them, and the lengths."""
    if isinstance(walks, str | os.PathLike):
        return _walks_in(os.fspath(walks))
    if isinstance(walks, np.ndarray) and walks.ndim == 2:
        visits, lengths = as_ids(walks.ravel()), np.full(len(walks), walks.shape[1])
    else:
        listed = list(walks)
        if any(isinstance(walk, str) or not hasattr(walk, "__len__") for walk in listed):
            raise InputError("Each walk must be a list of ids.")
        visits, lengths = as_ids(chain.from_iterable(listed)), np.array([len(walk) for walk in listed])
    return _numbered(visits, lengths)


@uses_polars
def _walks_in(path: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return _numbered(*_read(path))


def _numbered(visits: Any, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if not len(lengths) or lengths.max() < 2:
        raise InputError("No walk has two nodes, so there is nothing to learn from.")
    ids, (rows,) = number(visits)
    return ids, rows, lengths.astype(np.int64)


def _read(path: str) -> tuple[pl.Series, np.ndarray]:
    if extension(path) == ".parquet":
        require_file(path)
        with refusing(path, "Parquet with a list column walk"):
            scan = pl.scan_parquet(path, glob=False).select(pl.col("walk").list.len())
            usual = scan.head(_SAMPLE_WALKS).mean().collect().item() or 0
            require_room_to_read(_PER_VISIT * usual * scan.select(pl.len()).collect().item(), path)
            walks = pl.read_parquet(path, glob=False)["walk"].cast(pl.List(pl.String)).drop_nulls()
    else:
        data = read_text(path)
        require_room_for_ragged_lines(data, path, " ")
        lines = pl.Series([data.decode()]).str.split("\n").explode()
        walks = lines.str.extract_all(r"[^\t]+" if extension(path) == ".tsv" else r"[^ \t]+")
    walks = walks.list.drop_nulls()
    walks = walks.filter(walks.list.len() > 0)
    (visits,) = file_ids(walks.explode())
    return visits, walks.list.len().to_numpy()
