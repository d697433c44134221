"""Reading and writing the files of walks."""

import io
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import polars as pl

from nodefold.data.nodes import Nodes
from nodefold.io.destination import output_extension, replacing
from nodefold.io.inputs import PathLike
from nodefold.io.sources import read_text, refusing, require_room_to_read
from nodefold.io.tables.footprint import require_room_for_ragged_lines
from nodefold.io.tables.table import file_ids
from nodefold.io.text import extension, require_file
from nodefold.io.walk_files import SEPARATORS, numbered_walks
from nodefold.runtime import phase

_GROUP_VISITS = 2**18
_SAMPLE_WALKS = 1024
_PER_VISIT = 48  # Bytes, in reading Parquet.


def write(path: PathLike, nodes: Nodes, count: int, batches: Callable[[], Iterable[np.ndarray]]) -> None:
    separator = SEPARATORS[output_extension(path, SEPARATORS)]
    names = pl.Series(nodes.keys) if nodes.are_integers else pl.Series(nodes.printed(), dtype=pl.String)
    names = names.cast(pl.String) if separator else names

    def lists(batch: np.ndarray) -> pl.Series:
        visits = pl.Series(batch.ravel())
        walks = names.gather(visits.set(visits < 0, None)).reshape(batch.shape).arr.to_list()
        advance(len(batch))
        return (walks.list.drop_nulls() if batch[:, -1].min() < 0 else walks).rename("walk")

    with phase("walks", count) as advance, replacing(path) as file:
        if separator:
            for batch in batches():
                text = io.BytesIO()
                lines = lists(batch).list.join(separator).to_frame()
                lines.write_csv(text, include_header=False, quote_style="never")
                file.write(text.getbuffer())
            return
        # Polars cannot append to a Parquet file, but it can stream parts into one.
        with tempfile.TemporaryDirectory(prefix=".nodefold-", dir=Path(path).resolve().parent) as folder:
            length = 1
            parts = [pl.LazyFrame(schema={"walk": pl.List(names.dtype)})]
            for number, batch in enumerate(batches()):
                lists(batch).to_frame().write_parquet(part := Path(folder, str(number)), compression="lz4")
                length = batch.shape[1]
                parts.append(pl.scan_parquet(part, glob=False))
            pl.concat(parts).sink_parquet(file, row_group_size=1 + _GROUP_VISITS // length)


def read(path: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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
    return numbered_walks(visits, walks.list.len().to_numpy())
