"""Whether the columns that were taken for an edge's ends are the plausible ones, by what the columns hold."""

import itertools
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from nodefold.errors import asking
from nodefold.io.infer import names
from nodefold.io.infer.times import holds_times
from nodefold.io.options import ReadOptions
from nodefold.io.tables.table import Table

OVERRIDE = "Naming both ends overrides this check."

_ROWS = 20_000
_COLUMNS = 20
_HANDFUL = 50
_MOST_PAIRS = 4


class _Cells:
    """What one column of a sample holds."""

    def __init__(self, table: Table, at: int) -> None:
        self.table, self.at = table, at
        self.name = table.header[at] if table.header else ""
        self.is_numeric = table.is_numeric(at)

    @cached_property
    def cells(self) -> list[str]:
        return self.table.text(self.at, _ROWS).str.strip_suffix(".0" * self.is_numeric).to_list()

    @cached_property
    def values(self) -> set[str]:
        return set(filter(None, self.cells))

    def may_hold_nodes(self) -> bool:
        if self.name and (
            names.is_weight(self.name) or names.is_time(self.name) or names.is_row_number(self.name)
        ):
            return False
        is_fraction = self.is_numeric and (self.table.numbers(self.at, 1000) % 1 > 0).any()
        return not is_fraction and not holds_times(self.table, self.at) and bool(self.values)

    def overlap(self, other: "_Cells") -> float:
        return len(self.values & other.values) / max(len(self.values), len(other.values), 1)

    def kinship(self, other: "_Cells") -> float:
        """Return the overlap, unless it is no more than small numbers, such as counts, have by chance."""
        shared = self.values & other.values
        if (
            shared
            and all(map(str.isdecimal, shared))
            and np.median(list(map(float, shared))) < 10 * len(shared) + 20
        ):
            return self.overlap(other) * (len(shared) > 10 and self.overlap(other) > 0.4)
        return self.overlap(other)

    def determines(self, other: "_Cells") -> bool:
        return len(set(zip(self.cells, other.cells, strict=True))) <= 1.02 * len(set(self.cells))

    def merely_names(self, other: "_Cells") -> bool:
        is_one_to_one = len(self.cells) > 2 and self.determines(other) and other.determines(self)
        return is_one_to_one and not self.overlap(other)

    def mostly_equals(self, other: "_Cells") -> bool:
        return sum(map(str.__eq__, map(str, self.cells), map(str, other.cells))) > max(
            2, 0.7 * len(self.cells)
        )


def question_ends(top: Table, table: Table, ends: tuple[int, int], options: ReadOptions) -> None:
    """Ask for the ends if other columns suit better, or as well. `top` is a table's start, and `table` any of it."""
    if None not in (options.source, options.target) or options.format in ("edgelist", "ncol"):
        return
    first, second = (_Cells(table, end) for end in ends)
    is_weight_given = options.weight is not None or (options.weighted and not table.header)
    taken = {
        *ends,
        table.find(options.weight or 3, "weight") if is_weight_given and table.columns[2:] else None,
    }
    others = [_Cells(table, at) for at in range(min(len(table.columns), _COLUMNS)) if at not in taken]
    if problem := next(_doubts(top, first, second, others), None):
        columns = sorted(
            filter(_Cells.may_hold_nodes, (first, second, *others)), key=lambda column: column.at
        )
        if top.counts_rows(0) and len(columns) > 2 and columns[0].at == 0 and len(columns[0].values) > 2:
            columns = columns[1:]
        answers: list[dict[str, Any]] = [
            {"source": source.name or source.at + 1, "target": target.name or target.at + 1}
            for source, target in _likeliest_pairs(columns)
        ]
        if (
            not table.header
            and not table.is_typed
            and len(table.columns) > 2
            and _may_be_lists(columns, table)
        ):
            answers.insert(0, {"format": "adjlist"})
        if first.mostly_equals(second):
            answers += [{"bipartite": True}] * (not answers and options.bipartite is None)
        raise asking(f"{table.path}: {problem}", answers, "source", OVERRIDE * (len(answers) < 2))


def _doubts(top: Table, first: _Cells, second: _Cells, others: list[_Cells]) -> Iterator[str]:
    def titles(*columns: _Cells) -> str:
        return " and ".join(top.title(column.at) for column in columns)

    ends = titles(first, second)
    if top.text(first.at, 3).equals(top.text(second.at, 3)) or others:
        if first.mostly_equals(second) and names.same_kind(first.name, second.name) is not False:
            yield f"nearly every edge between {ends} would be a self-loop."
    may_be_times = {first.name.lower(), second.name.lower()} == {"start", "end"}
    is_named = bool(names.named_ends([first.name, second.name])) and not may_be_times
    are_two_kinds = names.same_kind(first.name, second.name) is False
    if is_named and not are_two_kinds:
        return
    others = [
        column
        for column in others
        if column.may_hold_nodes() and (not is_named or names.is_kind(column.name))
    ]
    if others and not is_named:
        yield from _better_ends(top, first, second, others, titles)
    rivals = [column for column in others if not column.is_numeric or names.is_id(column.name)]
    if not rivals or (first.overlap(second) and not is_named and not may_be_times):
        return
    if first.merely_names(second) and not is_named and len(first.values) < len(first.cells):
        yield f"of {ends}, one only names the other."
    # Beside two kinds of node, a column is a third unless it has few values, or describes one end or one row.
    fewest = min(len(first.values), len(second.values), _HANDFUL)
    is_record = not is_named and len(first.cells) in (len(first.values), len(second.values))
    for column in rivals:
        is_detail = len(column.values) == len(column.cells) or any(
            end.determines(column) for end in (first, second)
        )
        if len(column.values) >= max(min(fewest, 2), fewest) and (
            is_record or not (top.header and is_detail)
        ):
            yield f"{titles(column)} could be an end as well as {ends}, and an edge has only two."


def _better_ends(
    top: Table, first: _Cells, second: _Cells, others: list[_Cells], titles: Any
) -> Iterator[str]:
    ends = titles(first, second)
    overlap = first.overlap(second)
    if not overlap and holds_times(top, first.at) and not holds_times(top, second.at):
        yield f"{titles(first)} looks like times, not nodes."
    # A tree or a path numbers its rows too, but there each row's other end is on one side of its number.
    steps = np.sign(top.numbers(first.at, 100) - top.numbers(second.at, 100))
    is_index = top.height > 5 and top.counts_rows(first.at) and len(set(steps.tolist())) > 1
    if is_index and second.overlap(others[0]) > 0.4 and len(others[0].values) > 3:
        yield f"{titles(first)} looks like row numbers, not nodes."
    few, many = sorted((first, second), key=lambda column: len(column.values))
    for column, other in itertools.combinations((first, second, *others), 2):
        if other is not second and column.kinship(other) > max(3 * overlap, 0.01):
            yield f"{titles(column, other)} hold the same ids, more than {ends} do."
    is_word = not few.is_numeric and len(few.values) < min(4, len(many.values))
    if 10 * len(few.values) <= min(len(many.values), len(others[0].values), 10 * _HANDFUL) or (
        is_word and many.overlap(others[0]) > 0.4
    ):
        if 3 * len(others[0].values) > len(many.values):
            yield f"{titles(few)} has only a handful of values, and {titles(others[0])} looks like ids."
    if not top.header and (
        _are_lists([first, second, *others], top)
        or (first.kinship(others[0]) > 0.3 * others[0].is_numeric + 0.3 and not others[0].is_numeric)
    ):
        yield "it looks like an adjacency list, since every column holds the same ids."


def _are_lists(columns: list[_Cells], table: Table) -> bool:
    """Tell whether each node has one row, which lists other nodes."""
    heads = columns[0]
    if (
        len(columns) < len(table.columns)
        or len(heads.values) < len(heads.cells)
        or len(heads.cells) * len(columns) < 15
    ):
        return False
    rows = (list(filter(None, row)) for row in zip(*(column.cells[:100] for column in columns), strict=True))
    is_closed = all(column.values <= heads.values for column in columns) or len(heads.cells) > _ROWS / 2
    return (
        is_closed
        and all(len(set(row)) == len(row) for row in rows)
        and all(c.overlap(heads) for c in columns)
    )


def _may_be_lists(columns: list[_Cells], table: Table) -> bool:
    """Tell whether every column may hold nodes of one kind. A column of relations shares nothing with the others."""
    are_words = len(columns) == len(table.columns) and not any(column.is_numeric for column in columns)
    kin = [any(column.overlap(other) for other in columns if other is not column) for column in columns]
    is_even = (
        min(len(column.values) for column in columns[1:] or columns) >= len(columns[0].values)
        if columns
        else False
    )
    return bool(columns) and (
        _are_lists(columns, table) or (are_words and (all(kin) or (is_even and not any(kin))))
    )


def _likeliest_pairs(columns: list[_Cells]) -> list[tuple[_Cells, _Cells]]:
    """Rank pairs by the ids that they share, or else by their variety, and keep those near the best."""
    repeated = [column for column in columns if len(column.values) < len(column.cells)]
    columns = [c for c in columns if not any(o.at < c.at and o.merely_names(c) for o in repeated)]
    pairs = [(a, b) for a, b in itertools.combinations(columns, 2) if not a.mostly_equals(b)]
    if any(a.kinship(b) > 0.01 for a, b in pairs):
        scores = [a.kinship(b) for a, b in pairs]
    else:
        for fitting in (
            repeated if len(repeated) > 1 else columns,
            [c for c in columns if names.is_id(c.name)],
        ):
            pairs = [pair for pair in pairs if set(pair) <= set(fitting)] or pairs
        scores = [
            min(len(a.values), len(b.values)) * (1 + a.overlap(b)) + 1e-6 * len(a.values | b.values)
            for a, b in pairs
        ]
    ranked = sorted(zip(scores, pairs, strict=True), key=lambda scored: -scored[0])
    return [pair for score, pair in ranked if 2 * score > ranked[0][0]][:_MOST_PAIRS]
