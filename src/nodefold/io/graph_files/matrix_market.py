"""Matrix Market files. Nodes keep the file's numbers, which start at 1."""

import io
import re
from typing import NamedTuple

import numpy as np
import polars as pl

from nodefold.data.nodes import Nodes
from nodefold.errors import InputError, asking
from nodefold.io.edges import Edges, list_both_ways, require_nodes
from nodefold.io.objects.matrices import Entries, from_entries, from_matrix
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source, refusing, require_room_to_read, text_source
from nodefold.io.tables.delimited import text_rows
from nodefold.io.tables.numbers import read_weights
from nodefold.io.tables.table import Table
from nodefold.runtime.limits import require_room

_BANNER = rb"(?i)\s*%+\s*MatrixMarket\s+matrix\s+(coordinate|array)\s+(\w+)\s+([\w-]+).*\n"
_COMMENTS = rb"(?:[ \t]*(?:%.*)?\n)*"
_SIZES = rb"[ \t]*(\d+)[ \t]+(\d+)[ \t]+(\d+)[ \t]*(?:\n|$)"


class _Head(NamedTuple):
    field: str
    is_symmetric: bool
    shape: tuple[int, int]
    entries: int
    end: int


def read(source: Source, options: ReadOptions) -> Edges:
    text = source.data
    path = source.path
    if not (banner := re.match(_BANNER, text)):
        raise asking(f"{path}, line 1: no Matrix Market banner.", [{"format": "edgelist"}], "format")
    layout, field, symmetry = (word.decode().lower() for word in banner.groups())
    if field == "complex" or symmetry not in ("general", "symmetric"):
        raise InputError(f"{path} is a {field} {symmetry} matrix, whose entries are not strengths.")
    if layout == "array":
        return _read_dense(text, path, options)
    head = _read_head(text, banner.end(), path, field, symmetry)
    require_nodes(max(head.shape), path)
    require_room_to_read(2 * len(text), path)
    # Blank lines replace the head, so that the entries keep their line numbers.
    body = text_source(b"\n" * text.count(b"\n", 0, head.end) + text[head.end :], path)
    rows = text_rows(body, ReadOptions(header=False, delimiter="space", comments=True))
    types = [pl.Int64, pl.Int64, pl.Float64][: len(rows.sample.columns)]
    head = head._replace(entries=rows.sample.height) if source.is_sample else head
    return _from_coordinates(rows.table(types if len(rows.sample.columns) <= 3 else None), head, options)


def _read_head(text: bytes, start: int, path: str, field: str, symmetry: str) -> _Head:
    sizes = re.compile(_COMMENTS + _SIZES).match(text, start)
    if not sizes and field == "pattern":  # Network Repository's copies may have the sizes in a comment.
        sizes = re.compile(_COMMENTS + b"%" + _SIZES).match(text, start)
    if not sizes:
        raise InputError(f"{path}: no line after the banner gives the rows, columns and number of entries.")
    height, width, count = map(int, sizes.groups())
    return _Head(field, symmetry == "symmetric", (height, width), count, sizes.end())


def _from_coordinates(table: Table, head: _Head, options: ReadOptions) -> Edges:
    width = 2 if head.field == "pattern" else 3
    count = len(table.columns[0])
    if len(table.columns) != width:
        raise InputError(f"{table.locate(0)}: each entry of a {head.field} matrix has {width} numbers.")
    if count != head.entries:
        raise InputError(f"{table.path} promises {head.entries:,} entries, but {count:,} follow.")
    rows, columns = (_positions(table, axis, size) for axis, size in enumerate(head.shape))
    values = None if width == 2 or options.ignores_weights else read_weights(table, 2, False)
    ids = _numbers(head.shape)
    if not head.is_symmetric:
        return from_entries(Entries(rows, columns, values, head.shape, table.locate), options, ids)
    if head.shape[0] != head.shape[1]:
        raise InputError(f"{table.path}: a symmetric matrix must be square.")
    edges = Edges(Nodes(ids[0]), rows, columns, values, weights_from="the matrix", locate=table.locate)
    return list_both_ways(edges) if options.directed else edges


def _positions(table: Table, axis: int, size: int) -> np.ndarray:
    numbers = table.columns[axis].cast(pl.Int64, strict=False)
    if len(bad := (~numbers.is_between(1, size)).fill_null(True).arg_true()):
        raise InputError(
            f"{table.locate(bad[0])}: {table.columns[axis][bad[0]]!r} is not from 1 to {size:,}."
        )
    return (numbers - 1).cast(pl.Int32).to_numpy()


def _read_dense(text: bytes, path: str, options: ReadOptions) -> Edges:
    from scipy.io import mminfo, mmread

    with refusing(path, "Matrix Market"):
        height, width = mminfo(io.BytesIO(text))[:2]
        require_room(16 * height * width, f"The dense matrix in {path}", "Check its size line.")
        return from_matrix(mmread(io.BytesIO(text)), options, _numbers((height, width)))


def _numbers(shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    return np.arange(1, shape[0] + 1), np.arange(1, shape[1] + 1)
