"""Which column of a table holds the weights, and which decimal mark they have."""

from typing import Any

from nodefold.errors import InputError, asking, option
from nodefold.io.infer import names
from nodefold.io.infer.times import are_elapsed_seconds, holds_times, kind_of_time
from nodefold.io.options import ReadOptions
from nodefold.io.tables.numbers import EITHER_WAY
from nodefold.io.tables.table import Table


def weight_column(table: Table, ends: tuple[int, int], options: ReadOptions) -> int | None:
    """Return the position of the weights, or None if there are none."""
    if options.weight is not None:
        if (column := table.find(options.weight, "weight")) in ends:
            problem = f"{table.path}: {table.title(column)} is an end, so {option('weight')} cannot name it."
            raise InputError(problem, option="weight")
        return column
    others = [column for column in range(len(table.columns)) if column not in ends]
    if options.ignores_weights or not others:
        return None
    if table.header:
        return _named_weight(table, table.header, others, options)
    is_ncol = options.format == "ncol" and table.columns[2].count()
    if others[0] != 2 or not (options.weighted or is_ncol or table.is_numeric(2)):
        return None
    values = table.numbers(2, 100_000)
    if not options.weighted and (
        kind := "timestamps" if are_elapsed_seconds(values) else kind_of_time(values)
    ):
        problem = f"{table.locate(0)}: column 3 looks like {kind}, not weights."
        raise asking(
            problem, [{"unweighted": True}], "weighted", f"If it is weights, give {option('weight', 3)}."
        )
    return 2


def decimal_mark(table: Table, column: int, options: ReadOptions) -> bool | None:
    """Tell whether the mark is a comma, from the cells that can be read only one way."""
    if options.decimal_comma is not None or table.columns[column].dtype.is_numeric():
        return options.decimal_comma
    cells = table.text(column, 100_000)
    if not cells.str.contains(",", literal=True).any() and (
        not table.dialect or table.dialect.separator != ";"
    ):
        return None
    clear = cells.filter(~cells.str.contains(EITHER_WAY))
    commas, points = (clear.str.contains(rf"^[^{mark}]*\d[{mark}]\d+(?:[eE].*)?$").any() for mark in ",.")
    return commas if commas != points else None


def _named_weight(table: Table, header: list[str], others: list[int], options: ReadOptions) -> int | None:
    candidates = [column for column in others if names.is_weight(header[column])]
    # BioGRID and its like mark an edge without a score.
    candidates = [
        c for c in candidates if not table.text(c, 100_000).fill_null("").is_in(names.MISSING).all()
    ]
    combined = [column for column in candidates if "combined" in names.words(header[column])]
    if combined and all(names.is_score(header[column]) for column in candidates):
        candidates = combined  # STRING lists the parts of its score too.
    if len(candidates) == 1:
        return candidates[0]
    unknown = (c for c in others if not names.is_id_or_time(header[c]) and header[c] not in table.keys)
    if not (candidates := candidates or list(filter(table.is_numeric, unknown))):
        return None
    strengths = [c for c in candidates if not names.is_cost(header[c])]
    if options.weighted and len(candidates) == 1 and strengths:
        return candidates[0]
    # Neither times nor the key in a first column make weights, though they may be named on purpose.
    strengths = [
        c for c in strengths if not holds_times(table, c) and (c or not table.text(0).is_unique().all())
    ]
    answers: list[dict[str, Any]] = [{"weight": header[column]} for column in strengths[:8]]
    # Once the ends are named, a column that is left over is as likely another kind of node.
    is_left_over = options.source is not None and not names.is_weight(header[candidates[0]])
    answers.insert(0 if is_left_over else len(answers), {"unweighted": True})
    listed = " or ".join(repr(header[column]) for column in candidates[:8])
    note = f"If larger values do mean closer nodes, name them with {option('weight')}." * (not strengths)
    raise asking(
        f"{table.path}: is {listed} the strength of an edge?",
        answers,
        "weight",
        note,
    )
