"""From a sample of a table to its `Schema`: the ends, the weight, the direction and the sides."""

import re
from typing import Any

import polars as pl

from nodefold.data.schema import CellType, Column, Role, Schema
from nodefold.errors import InputError, asking, option
from nodefold.io.checks.ends import question_ends
from nodefold.io.infer import names
from nodefold.io.infer.matrices import is_matrix
from nodefold.io.infer.weights import decimal_mark, weight_column
from nodefold.io.options import ReadOptions
from nodefold.io.tables.table import Table

UNNAMED_SIDES = ("source", "target")
DIRECTIONS = {"directed": True, "undirected": False, "mutual": False}  # The words of Gephi's column Type.

_SAVED_FLOAT = r"^-?\d\.(?:\d{15,}[eE]\+\d\d|\d{7,}[eE]\+0[0-6])$"  # As NumPy and MATLAB save a whole number.


def infer(sample: Table, options: ReadOptions) -> Schema:
    """Decide how to read a table of edges, or ask. A matrix has no columns in its schema."""
    if is_matrix(sample, options):
        return Schema(format="matrix", dialect=sample.dialect)
    ends = _end_columns(sample, options)
    sides = _sides(sample, ends, options)
    try:
        weight = weight_column(sample, ends, options)
    except InputError:
        question_ends(sample, sample, ends, bool(sides), options)  # What could be the weight may be an end.
        raise
    if konect(sample)[1] == "dynamic" and options.min_weight is None:
        problem = f"{sample.path} is a log in which 1 adds an edge and -1 removes it."
        raise asking(
            problem, [{"repeats": "sum", "min_weight": 1}], "min_weight", "That keeps the edges at its end."
        )
    direction = _direction_column(sample, ends) if options.directed is None else None
    roles: dict[int | None, Role] = {
        direction: "direction",
        weight: "weight",
        ends[0]: "source",
        ends[1]: "target",
    }
    are_floats = all(sample.text(end, 100).str.contains(_SAVED_FLOAT).all() for end in ends)
    columns = [
        Column(at + 1, name, roles.get(at, "unused"), _cell_type(sample, at, at in ends and not are_floats))
        for at, name in enumerate(sample.header or [None] * len(sample.columns))
    ]
    is_score = weight is not None and names.is_score(columns[weight].name or "")
    return Schema(
        format="ncol" if options.format == "ncol" else None,
        dialect=sample.dialect,
        columns=tuple(columns),
        decimal_comma=None if weight is None else decimal_mark(sample, weight, options),
        are_scores=is_score
        or konect(sample)[1] in ("weighted", "multiweighted"),  # KONECT's words for ratings.
        directed=_is_directed(sample, direction),
        sides=sides,
    )


def konect(table: Table) -> tuple[str, str]:
    """Return the two words of a first line such as `% bip unweighted`, or empty ones."""
    match = re.match(r"%\s*(sym|asym|bip)\b\s*(\w*)", "\n".join(table.preamble).lstrip())
    return (match[1], match[2]) if match else ("", "")


def _cell_type(sample: Table, column: int, is_id: bool) -> CellType:
    if sample.holds_integers(column):
        return "integer"
    return "number" if not is_id and sample.is_numeric(column) else "text"


def _end_columns(table: Table, options: ReadOptions) -> tuple[int, int]:
    if len(table.columns) < 2:
        raise InputError(
            f"{table.locate(0)}: one column, but an edge has two ends.",
            f"If the separator is not a tab, comma, semicolon, bar or space, give {option('delimiter')}.",
            option="delimiter",
        )
    source = None if options.source is None else table.find(options.source, "source")
    target = None if options.target is None else table.find(options.target, "target")
    header = table.header or []
    usual = names.named_ends(header) or names.first_two(header)
    if source is None:
        source = usual[0] if usual[0] != target else usual[1]
    if target is None:
        target = usual[1] if usual[1] != source else usual[0]
    if source == target:
        problem = f"{table.path}: {option('source')} and {option('target')} are both {table.title(source)}."
        raise InputError(problem, option="source")
    for column, given in ((source, options.source), (target, options.target)):
        if header and given is None and header[column].lower() in names.WEIGHTS:
            problem = f"{table.path}: cannot tell an edge's two ends among the columns {', '.join(header)}."
            raise InputError(problem, f"Give {option('source')} and {option('target')}.", "source")
    return source, target


def _direction_column(table: Table, ends: tuple[int, int]) -> int | None:
    """Find Gephi's column. Spelled as Gephi does and with two values at most, it is that in any language."""
    for column, name in enumerate(table.header or []):
        if name.lower() == "type" and column not in ends and not table.is_numeric(column):
            words = set(table.text(column).drop_nulls().unique().cast(pl.String).str.to_lowercase())
            if words & DIRECTIONS.keys() or (name == "Type" and 0 < len(words) <= 2):
                return column
    return None


def _is_directed(table: Table, direction: int | None) -> bool:
    if direction is not None:
        return DIRECTIONS.get(table.text(direction).drop_nulls()[0].lower(), False)
    declaration = re.compile(r"[#%\s]+directed\b(?!\W*(?:false|no|0)\b)", re.IGNORECASE)
    return konect(table)[0] == "asym" or any(map(declaration.match, table.preamble))


def _sides(table: Table, ends: tuple[int, int], options: ReadOptions) -> Any:
    first, second = (table.header[end] for end in ends) if table.header else UNNAMED_SIDES
    is_declared = konect(table)[0] == "bip" or names.same_kind(first, second) is False
    if not (is_declared if options.bipartite is None else options.bipartite):
        return None
    choices = ((names.stem(first), names.stem(second)), (first.lower(), second.lower()), UNNAMED_SIDES)
    return next(sides for sides in choices if all(sides) and sides[0] != sides[1])
