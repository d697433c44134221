"""A table from a file of any tabular format, or from several that are its parts."""

import bisect
import itertools
from dataclasses import replace

import polars as pl

from nodefold.errors import InputError, option
from nodefold.io.boundary import call_here
from nodefold.io.options import ReadOptions
from nodefold.io.sources import EmptyError, Source, read_source
from nodefold.io.tables.delimited import NO_HINTS, Hints, read_table
from nodefold.io.tables.table import Table


def table_of(source: Source, options: ReadOptions, hints: Hints = NO_HINTS) -> Table:
    if not source.format.is_table:
        raise InputError(f"{source.path} is {source.format.name}, but a table is needed here.")
    if source.format.module is None:
        return read_table(source.data, source.path, options, hints)
    return call_here(f"graph_files.{source.format.module}.read_table", source, options, hints)


def read_parts(parts: list[str], options: ReadOptions, is_list: bool = False) -> Table:
    """Return the rows of all the parts. The header may be in each, or in the first alone."""
    tables: list[Table] = []
    for part in parts:
        try:
            hints = Hints(is_list, tables[0] if tables else None)
            tables.append(table_of(read_source(part, options), options, hints))
        except EmptyError:
            continue
    if not tables:
        raise InputError(f"{parts[0]} and the other parts have no rows.")
    first = tables[0]
    starts = [0, *itertools.accumulate(len(table.columns[0]) for table in tables)]

    def locate(row: int) -> str:
        part = bisect.bisect(starts, row) - 1
        return tables[part].locate(row - starts[part])

    columns = list(map(_stacked, zip(*(_aligned(table, first) for table in tables), strict=True)))
    preamble = tuple(line for table in tables for line in table.preamble)
    notes = tuple(dict.fromkeys(f"{note} in a part" for table in tables for note in table.notes))
    is_typed = all(table.is_typed for table in tables)
    return replace(first, columns=columns, locate=locate, preamble=preamble, notes=notes, is_typed=is_typed)


def _aligned(table: Table, first: Table) -> list[pl.Series]:
    """Return a part's columns in the order of the first part's."""
    ours, theirs = ([name.lower() for name in each.header or []] for each in (table, first))
    if len(table.columns) != len(first.columns) or (ours and sorted(ours) != sorted(theirs)):
        raise InputError(
            f"{table.path} has {_shape(table)}, but {first.path} has {_shape(first)}. The parts of a table must "
            "have the same columns.",
            f"If they have no header, give {option('header', False)}.",
            option="header",
        )
    return [table.columns[ours.index(name)] for name in theirs] if ours and ours != theirs else table.columns


def _shape(table: Table) -> str:
    return f"the columns {', '.join(table.header)}" if table.header else f"{len(table.columns)} columns"


def _stacked(pieces: tuple[pl.Series, ...]) -> pl.Series:
    kinds = {piece.dtype for piece in pieces}
    if len(kinds) > 1:  # Text holds every value exactly, where a float would round a long id.
        common = pl.Int128 if all(kind.is_integer() for kind in kinds) else pl.String
        pieces = tuple(piece.cast(common) for piece in pieces)
    return pl.concat(pieces, rechunk=False)
