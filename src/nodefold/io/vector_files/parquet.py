"""Parquet files of `id` and `vector`, and `side` if the graph was bipartite."""

import json

import polars as pl

from nodefold.data.embedding import Embedding
from nodefold.data.nodes import Nodes
from nodefold.errors import InputError
from nodefold.io.sources import list_parts, refusing, require_room_to_read
from nodefold.io.tables.footprint import scanned_bytes
from nodefold.io.tables.table import binary_as_text
from nodefold.io.tables.writing import write_parquet
from nodefold.io.vector_files.metadata import describe, restore, to_json

_METADATA_KEY = "nodefold"
_GROWTH = 3  # The file's pages, the column, and the matrix.
_GROUP_NUMBERS = 2**20


def save(embedding: Embedding, path: str) -> None:
    metadata = {_METADATA_KEY: to_json(describe(embedding))}
    # The frame is a view of the vectors. Each row group is copied as it is encoded, so they are kept small.
    group_rows = _GROUP_NUMBERS // max(embedding.dimensions, 1)
    write_parquet(embedding.to_polars(), path, metadata=metadata, row_group_size=group_rows)


def read(path: str) -> Embedding:
    """Read a file, or the parts in a folder in the order of their names."""
    parts = list_parts(path)
    with refusing(path, "Parquet vectors"):
        require_room_to_read(
            _GROWTH * sum(scanned_bytes(pl.scan_parquet(part, glob=False)) for part in parts), path
        )
        frame = pl.concat(map(_read_part, parts), how="vertical_relaxed")
        if not frame.height or frame["id"].has_nulls() or frame["vector"].has_nulls():
            raise InputError(f"{path} is empty, or has a row without an id or a vector.")
        vectors = frame["vector"].cast(pl.Array(pl.Float32, len(frame["vector"][0])))
        with open(parts[0], "rb") as file:
            described = json.loads(pl.read_parquet_metadata(file).get(_METADATA_KEY, "{}"))
        ids = binary_as_text(frame["id"]).to_numpy(writable=True)
        nodes = Nodes.of_kinds(frame["side"].to_list(), ids) if "side" in frame.columns else ids
        return restore(nodes, vectors.to_numpy(writable=True), described)


def _read_part(path: str) -> pl.DataFrame:
    with open(path, "rb") as file:  # Given a name, Polars would take brackets in it for a pattern.
        frame = pl.read_parquet(file)
    lists = [name for name, kind in frame.schema.items() if kind.is_nested()]
    if frame.width == 2 and len(lists) == 1:  # Other tools have other names for the two.
        return frame.select(pl.exclude(lists).alias("id"), pl.col(lists).alias("vector"))
    if not {"id", "vector"} <= set(frame.columns):
        raise InputError(f"{path} has the columns {', '.join(frame.columns[:8])}, not id and vector.")
    return frame
