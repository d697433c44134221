"""The rows of a file of any tabular format, or of several that are its parts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from nodefold.errors import InputError, option
from nodefold.io.boundary import call_here
from nodefold.io.options import ReadOptions
from nodefold.io.sources import EmptyError, Source, partitions, read_source
from nodefold.io.tables.delimited import text_rows
from nodefold.io.tables.table import NO_HINTS, Hints, Rows, Table, file_ids


class Parts:
    """The files of one table. Each is opened when its turn comes, and only once, since it may be a pipe."""

    def __init__(self, paths: list[str], options: ReadOptions, first: Source | None = None) -> None:
        self.paths, self.options = paths, options
        self._pipes: dict[str, Source] = {}
        self.first = first or next((source for source, _ in self._sources()), None) or self._refuse_empty()

    def with_options(self, options: ReadOptions) -> "Parts":
        parts = Parts(self.paths, options, self.first.reopened(options))
        parts._pipes = self._pipes
        return parts

    def table(self, options: ReadOptions, hints: Hints = NO_HINTS) -> Table:
        return self.rows(options, hints).table()

    def rows(self, options: ReadOptions, hints: Hints = NO_HINTS) -> Rows:
        """Return the rows of all the parts. The header may be in each, or in the first alone."""
        parts = self._each(options, hints)
        first = next((rows for rows in parts if rows.sample.height), None) or self._refuse_empty()
        if len(self.paths) == 1:
            return first

        def rest(types: Sequence[Any] | None) -> Iterator[Table]:
            yield from first.rest(types)
            for rows in parts:
                yield from rows.batches(types)

        return replace(first, rest=rest, is_whole=False)

    def _sources(self) -> Iterator[tuple[Source, dict[str, str]]]:
        if len(self.paths) == 1:
            yield vars(self).get("first") or read_source(self.paths[0], self.options), {}
            return
        for path, keys in zip(self.paths, partitions(self.paths), strict=True):
            try:
                source = self._pipes.get(path) or read_source(path, self.options)
            except EmptyError:
                continue
            if source.is_pipe:
                self._pipes[path] = source
            yield source, keys

    def _each(self, options: ReadOptions, hints: Hints) -> Iterator[Rows]:
        """Yield each part's rows, with its columns named and ordered as the first part's."""
        first = None
        for source, keys in self._sources():
            try:
                rows = _rows_of(source, options, hints)
            except EmptyError:
                if len(self.paths) == 1:
                    raise
                continue
            first = first or rows.sample
            hints = hints._replace(first_part=first)
            yield _with_keys(_aligned(rows, first), keys)

    def _refuse_empty(self) -> Any:
        if len(self.paths) == 1:
            raise EmptyError(f"{self.first.path} has a header, and no rows under it.")
        raise InputError(f"{self.paths[0]} and the other parts have no rows.")


def _rows_of(source: Source, options: ReadOptions, hints: Hints) -> Rows:
    if not source.format.is_table:
        raise InputError(f"{source.path} is {source.format.name}, but a table is needed here.")
    if source.format.module is None:
        return text_rows(source, options, hints)
    return call_here(f"graph_files.{source.format.module}.read_rows", source, options, hints)


def _aligned(rows: Rows, first: Table) -> Rows:
    table = rows.sample
    if table is first:
        return rows
    ours, theirs = ([name.lower() for name in each.header or []] for each in (table, first))
    if len(table.columns) != len(first.columns) or (ours and sorted(ours) != sorted(theirs)):
        raise InputError(
            f"{table.path} has {_shape(table)}, but {first.path} has {_shape(first)}. The parts of a table must "
            "have the same columns.",
            f"If they have no header, give {option('header', False)}.",
            option="header",
        )
    is_moved = ours and ours != theirs
    order = [ours.index(name) for name in theirs] if is_moved else range(len(table.columns))

    def ordered(batch: Table) -> Table:
        return replace(batch, columns=[batch.columns[at] for at in order], header=first.header)

    return replace(
        rows, sample=ordered(table), rest=lambda types: map(ordered, rows.rest(None if is_moved else types))
    )


def _with_keys(rows: Rows, keys: dict[str, str]) -> Rows:
    """Add the columns that a partitioned table keeps in the names of its folders."""
    header, width = rows.sample.header, len(rows.sample.columns)
    if not header or not (keys := {name: value for name, value in keys.items() if name not in header}):
        return rows

    def widened(batch: Table) -> Table:
        added = [file_ids(pl.Series([value]))[0].new_from_index(0, batch.height) for value in keys.values()]
        return replace(batch, columns=[*batch.columns, *added], header=[*header, *keys], keys=tuple(keys))

    return replace(
        rows, sample=widened(rows.sample), rest=lambda types: map(widened, rows.rest(types and types[:width]))
    )


def _shape(table: Table) -> str:
    return f"the columns {', '.join(table.header)}" if table.header else f"{len(table.columns)} columns"
