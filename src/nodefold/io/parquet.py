"""Parquet files of `id` and `vector`, and `side` if the graph was bipartite."""

from typing import BinaryIO

import polars as pl

from nodefold.embedding import Embedding
from nodefold.errors import InputError
from nodefold.ids import pair_up


def write(embedding: Embedding, file: BinaryIO) -> None:
    write_frame(embedding.to_polars(), file)


def write_frame(frame: pl.DataFrame, file: BinaryIO) -> None:
    try:
        frame.write_parquet(file, compression="snappy", statistics=False)
    except pl.exceptions.ComputeError as error:  # How Polars reports a full disk.
        raise OSError(str(error)) from error


def read(path: str) -> Embedding:
    try:
        with open(path, "rb") as file:  # Given a name, Polars would take brackets in it for a pattern.
            frame = pl.read_parquet(file)
        if not {"id", "vector"} <= set(frame.columns):
            raise ValueError(f"it has the columns {', '.join(frame.columns[:8])}, not id and vector")
        if not frame.height or frame["id"].has_nulls() or frame["vector"].has_nulls():
            raise ValueError("it is empty, or has a row without an id or a vector")
        vectors = frame["vector"].cast(pl.Array(pl.Float32, len(frame["vector"][0])))
    except (OSError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path} cannot be read as Parquet vectors: {error}") from None
    ids = frame["id"].to_numpy(writable=True)
    if "side" in frame.columns:
        ids = pair_up(frame["side"], ids)
    return Embedding(ids, vectors.to_numpy(writable=True))
