"""Vectors as .csv or .tsv: `id`, after `side` if the graph was bipartite, and a column per dimension."""

import polars as pl

from nodefold.data.embedding import Embedding
from nodefold.data.nodes import Nodes
from nodefold.errors import InputError
from nodefold.io.infer import names
from nodefold.io.infer.dialect import is_count, is_number
from nodefold.io.sources import read_bytes, refusing
from nodefold.io.tables.escapes import unescaped
from nodefold.io.tables.footprint import require_room_for_vectors
from nodefold.io.tables.table import id_array
from nodefold.io.tables.writing import write_delimited
from nodefold.io.text import extension
from nodefold.runtime import blocks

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
    """Read the vectors. Cells are not trimmed, so every id comes back. Other tools' files may lack the header."""
    data = read_bytes(path)
    separator = "\t" if extension(path) == ".tsv" else ","
    require_room_for_vectors(data, path, separator)
    with refusing(path, f"a table of vectors separated by {separator!r}"):
        top = pl.read_csv(data, has_header=False, separator=separator, infer_schema=False, n_rows=1)
        first = [cell or "" for cell in top.row(0)]
        n_keys = 2 if first[:2] == ["side", "id"] else 1
        has_header = _is_header(first)
        schema = {str(at): pl.String if at < n_keys else pl.Float32 for at in range(len(first))}
        frame = pl.read_csv(
            data,
            has_header=False,
            skip_rows=has_header,
            separator=separator,
            schema=schema,
            ignore_errors=True,
        )
    frame = frame.with_row_index("row", 1 + has_header).filter(~pl.all_horizontal(pl.col(schema).is_null()))
    bad = frame.filter(pl.any_horizontal(pl.all().is_null()))["row"]
    if len(bad) or len(first) == n_keys or not all(first[1:]) or not frame.height:
        raise InputError(
            f"{path}, row {bad[0] if len(bad) else 1}: expected an id and numbers, separated by {separator!r}."
        )
    *sides, cells = (unescaped(frame[str(at)])[0] for at in range(n_keys))
    if not has_header and cells.str.contains(r"^-?\d+\.\d+(?:[eE].*)?$").all():
        raise InputError(f"{path} has only numbers.", "Put each vector's id in a first column.")
    ids = id_array(cells)
    vectors = frame[:, 1 + n_keys :].to_numpy(order="c", writable=True)
    return Embedding(Nodes.of_kinds(sides[0].to_list(), ids) if sides else ids, vectors)


def _is_header(row: list[str]) -> bool:
    is_counted = len(row) > 3 and is_count(row[1:])
    is_named = names.is_structural(row[0]) and all(map(str.isdecimal, row[1:]))
    return not row[0] or is_named or is_counted or not all(map(is_number, row[1:]))
