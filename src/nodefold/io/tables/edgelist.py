"""Delimited edge lists, with the preambles of SNAP and KONECT and the columns of Gephi and STRING."""

import re

import polars as pl

from nodefold.errors import InputError, option
from nodefold.io.edges import Edges
from nodefold.io.infer import names
from nodefold.io.infer.ends import end_columns
from nodefold.io.infer.lookalikes import refuse_lookalikes
from nodefold.io.infer.times import kind_of_time
from nodefold.io.infer.weights import take_weights, weight_column
from nodefold.io.numbering import number_ends
from nodefold.io.options import ReadOptions
from nodefold.io.tables.adjacency_table import from_matrix_table, is_plainly_matrix
from nodefold.io.tables.table import Table
from nodefold.runtime import log

_UNNAMED_SIDES = ("source", "target")
_PLAIN_WIDTH = 4  # Two ends, a weight and a time. A wider table may have another pair that could be the ends.


def from_table(table: Table, options: ReadOptions) -> Edges:
    """Return the edges in a table: one per row, unless it is an adjacency matrix."""
    may_guess = options.source is None and options.target is None and options.format != "edgelist"
    if options.format == "matrix" or (may_guess and is_plainly_matrix(table)):
        return from_matrix_table(table, options)
    # As in node2vec's files.
    says_weighted = options.weighted and len(table.columns) == 3 and not table.header
    if may_guess and not says_weighted:
        refuse_lookalikes(table)
    ends = end_columns(table, options)
    sources, targets = table.ids(*ends)
    weight = weight_column(table, ends, options)
    sides = _sides(table, ends, sources, targets, options)
    if sides and table.is_typed:  # Each side keeps its own type.
        (sources,), (targets,) = map(table.ids, ends)
    edges = number_ends(sources, targets, sides)
    edges.locate = table.locate
    edges.notes = list(table.notes)
    if len(table.columns) > _PLAIN_WIDTH:
        edges.notes.append(f"ends from {table.title(ends[0])} and {table.title(ends[1])}")
    edges.directed = options.directed is None and _declares_direction(table)
    if weight is not None:
        take_weights(edges, table, weight, options)
        edges.are_scores |= _konect(table)[1] in ("weighted", "multiweighted")  # KONECT's words for ratings.
        if options.bipartite is None and not sides and _are_ratings(table) and _overlap(sources, targets):
            log.warning(
                f"{table.path} looks like ratings. If user 7 is not item 7, give {option('bipartite', True)}."
            )
    for name, column in zip(("source", "target", "weight"), (*ends, weight), strict=True):
        if column is not None:
            edges.columns[name] = (table.header and table.header[column]) or str(column + 1)
    return edges


def _konect(table: Table) -> tuple[str, str]:
    """Return the two words of a first line such as `% bip unweighted`, or empty ones."""
    match = re.match(r"%\s*(sym|asym|bip)\b\s*(\w*)", "\n".join(table.preamble).lstrip())
    return (match[1], match[2]) if match else ("", "")


def _declares_direction(table: Table) -> bool:
    for column, name in enumerate(table.header or []):
        if name.lower() == "type" and not table.columns[column].dtype.is_numeric():
            kinds = {kind.lower() for kind in table.text(column).drop_nulls().unique()}
            if {"directed", "undirected"} <= kinds:
                raise InputError(
                    f"{table.path}: {table.title(column)} has both directed and undirected edges.",
                    f"Give {option('directed', True)} or {option('undirected', True)}.",
                    option="directed",
                )
            if "directed" in kinds:
                return True
    declaration = re.compile(r"[#%\s]+directed\b(?!\W*(?:false|no|0)\b)", re.IGNORECASE)
    return _konect(table)[0] == "asym" or any(map(declaration.match, table.preamble))


def _sides(
    table: Table, ends: tuple[int, int], sources: pl.Series, targets: pl.Series, options: ReadOptions
) -> tuple[str, str] | None:
    first, second = (table.header[end] for end in ends) if table.header else _UNNAMED_SIDES
    same_kind = names.same_kind(first, second)
    bipartite = options.bipartite
    if bipartite is None:
        bipartite = _konect(table)[0] == "bip" or same_kind is False
        if not bipartite and same_kind is None and _overlap(sources, targets):
            raise InputError(
                f"{table.path}: some ids are in both {first!r} and {second!r}.",
                f"If they are two kinds of node that happen to share ids, give {option('bipartite', True)}; if one "
                f"kind, {option('bipartite', False)}.",
                option="bipartite",
            )
    if not bipartite:
        return None
    choices = ((names.stem(first), names.stem(second)), (first.lower(), second.lower()), _UNNAMED_SIDES)
    return next(sides for sides in choices if all(sides) and sides[0] != sides[1])


def _are_ratings(table: Table) -> bool:
    """Tell whether the rows are like MovieLens' without a header: two ids, up to five stars and a time."""
    if table.header or len(table.columns) != 4 or _konect(table)[0]:
        return False
    stars = table.text(2, 1000).str.contains(r"^[0-5](?:\.[05])?$").all()
    return stars and kind_of_time(table.numbers(3, 1000)) is not None


def _overlap(sources: pl.Series, targets: pl.Series) -> bool:
    if sources.dtype == pl.Object:
        return not set(sources).isdisjoint(targets)
    return sources.is_in(targets.unique().implode()).any()
