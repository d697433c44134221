"""Vectors as .csv or .tsv: `id`, after `side` if the graph was bipartite, and a column per dimension."""

from dataclasses import replace

import numpy as np
import polars as pl

from nodefold.data.embedding import Embedding
from nodefold.data.nodes import Nodes
from nodefold.errors import InputError
from nodefold.io.infer import names
from nodefold.io.infer.header import is_vector_header
from nodefold.io.infer.layout import find_layout
from nodefold.io.infer.weights import decimal_mark
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source, read_source, refusing, require_room_to_read
from nodefold.io.tables.delimited import text_rows
from nodefold.io.tables.escapes import unescaped
from nodefold.io.tables.footprint import require_room_for_vectors
from nodefold.io.tables.node_columns import node_column, node_ids, side_column
from nodefold.io.tables.table import Table, id_array, is_count, stacked
from nodefold.io.tables.writing import write_delimited
from nodefold.io.text import extension
from nodefold.runtime import blocks

_LIST = r"(?s)^\[.*\]$"
_EXPECTED = "expected an id and numbers."
_NUMBERS_PER_BLOCK = 2**21


def save(embedding: Embedding, path: str) -> None:
    columns = [str(dimension) for dimension in range(embedding.dimensions)]
    keys = pl.DataFrame(embedding.nodes.columns())
    frames = (
        keys[rows].hstack(pl.from_numpy(embedding.vectors[rows], columns, orient="row"))
        for rows in blocks(max(1, len(embedding)), 1 + _NUMBERS_PER_BLOCK // len(columns))
    )
    write_delimited(frames, path)


def read(path: str) -> Embedding:
    """Read our own files exactly, and other tools' in any dialect that an edge list may have."""
    source = read_source(path, ReadOptions(format="edgelist"))
    separator = "\t" if extension(path) == ".tsv" else ","
    names = source.head.partition(b"\n")[0].decode(errors="replace").split(separator)
    n_keys = 2 if names[0] == "side" else 1
    if names[n_keys - 1 : n_keys + 1] == ["id", "0"] and is_count(names[n_keys:]):
        return _read_own(source.whole(), path, separator, n_keys, len(names))
    return _read_any(source)


def _read_own(data: bytes, path: str, separator: str, n_keys: int, width: int) -> Embedding:
    """Cells are not trimmed here, so every id comes back."""
    require_room_for_vectors(data, path, separator)
    schema = {str(at): pl.String if at < n_keys else pl.Float32 for at in range(width)}
    with refusing(path, f"a table of vectors separated by {separator!r}"):
        frame = pl.read_csv(
            data, has_header=False, skip_rows=1, separator=separator, schema=schema, ignore_errors=True
        )
    frame = frame.with_row_index("row", 2).filter(~pl.all_horizontal(pl.col(schema).is_null()))
    if len(bad := frame.filter(pl.any_horizontal(pl.all().is_null()))["row"]) or not frame.height:
        raise InputError(f"{path}, row {bad[0] if len(bad) else 1}: {_EXPECTED}")
    *sides, cells = (unescaped(frame[str(at)])[0] for at in range(n_keys))
    vectors = frame[:, 1 + n_keys :].to_numpy(order="c", writable=True)
    return Embedding(
        Nodes.of_kinds(sides[0].to_list(), id_array(cells)) if sides else id_array(cells), vectors
    )


def _read_any(source: Source) -> Embedding:
    options = ReadOptions(comments=False)  # An id may start with #.
    first = find_layout(next(source.blocks()), source, options).rows[0]
    rows = text_rows(source, replace(options, header=is_vector_header(first)))
    sample = rows.sample
    if len(first) < 2 or not all(first[1:]) or not sample.height:
        raise InputError(f"{source.path}, row 1: {_EXPECTED}")
    lists = [at for at in range(len(first)) if sample.text(at, 10).str.contains(_LIST).all()]
    has_index = bool(sample.header) and not first[0] and len(first) > 2 and sample.counts_rows(0)
    is_second_id = has_index and (not sample.is_numeric(1) or names.is_structural(first[1]))
    key = node_column(sample, None) if lists or side_column(sample) is not None else int(is_second_id)
    if not sample.header and sample.text(key).str.contains(r"^-?\d+[.,]\d+(?:[eE].*)?$").all():
        raise InputError(f"{source.path} has only numbers.", "Put each vector's id in a first column.")
    marks = {decimal_mark(sample, at, options) for at in range(key + 1, min(len(first), key + 9))}
    types = [pl.String if at <= key or lists or True in marks else pl.Float32 for at in range(len(first))]
    ids, vectors = [], []
    for table in rows.batches(types):
        vectors.append(
            _from_lists(table, lists[-1]) if lists else _from_columns(table, key + 1, True in marks)
        )
        ids.append(
            replace(table, columns=table.columns[: key + 1], header=table.header and table.header[: key + 1])
        )
        require_room_to_read(sum(part.nbytes for part in vectors), source.path)
    if len({part.shape[1] for part in vectors if len(part)}) > 1:
        raise InputError(f"{source.path} has vectors of different lengths.")
    return Embedding(node_ids(stacked(ids), key), np.concatenate([part for part in vectors if len(part)]))


def _from_columns(table: Table, start: int, has_commas: bool) -> np.ndarray:
    columns = table.columns[start:]
    if has_commas:
        columns = [cells.cast(pl.String).str.replace(",", ".", literal=True) for cells in columns]
    frame = pl.DataFrame({str(at): cells for at, cells in enumerate(columns)}).cast(pl.Float32, strict=False)
    if len(bad := frame.select(pl.any_horizontal(pl.all().is_null())).to_series().arg_true()):
        raise InputError(f"{table.locate(bad[0])}: {_EXPECTED}")
    return frame.to_numpy(order="c")


def _from_lists(table: Table, column: int) -> np.ndarray:
    """Read cells like `[0.1, 0.2]`, as Neo4j and pandas save vectors, or `[0.1 0.2]`, as NumPy prints them."""
    lists = table.text(column).str.extract_all(r"[^\s,;\[\]]+").cast(pl.List(pl.Float32), strict=False)
    width = lists.list.len().first() or 0
    if len(bad := (lists.list.drop_nulls().list.len().fill_null(-1) != width).arg_true()):
        raise InputError(f"{table.locate(bad[0])}: expected a list of numbers, as long as the others.")
    return lists.explode().drop_nulls().to_numpy().reshape(table.height, int(str(width)))
