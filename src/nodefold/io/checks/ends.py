"""Whether the columns that were taken for an edge's ends are the plausible ones, by what the columns hold."""

import itertools
from collections.abc import Iterator
from typing import Any

from nodefold.errors import asking
from nodefold.io.checks.profile import Profile
from nodefold.io.infer import names
from nodefold.io.infer.times import holds_times
from nodefold.io.options import ReadOptions
from nodefold.io.tables.table import Table

_COLUMNS = 20  # Every pair of them is compared.
_HANDFUL = 50
_VARIED = 20
_LARGE = 5000  # This many values may be only a part of a table's, in which few repeat or recur.
_MOST_PAIRS = 4


def question_ends(
    top: Table, table: Table, ends: tuple[int, int], are_sides: bool, options: ReadOptions
) -> None:
    """Ask for the ends if other columns suit better, or as well. `top` is a table's start, and `table` any of it."""
    if None not in (options.source, options.target) or options.format in ("edgelist", "ncol"):
        return
    weight = options.weight or (3 if options.weighted and not table.header and table.columns[2:] else None)
    taken = (*ends, weight and table.find(weight, "weight"))
    first, second = (Profile(table, end) for end in ends)
    others = [Profile(table, at) for at in range(min(len(table.columns), _COLUMNS)) if at not in taken]
    if problem := next(_doubts(top, first, second, others, are_sides), None):
        columns = sorted(filter(_may_hold_nodes, (first, second, *others)), key=lambda column: column.at)
        answers: list[dict[str, Any]] = [{"format": "adjlist"}] * _may_be_lists(columns, top)
        answers += [{"source": a.handle, "target": b.handle} for a, b in _likeliest_pairs(columns, top)]
        note = "Naming both ends overrides this check." * (len(answers) < 2)
        raise asking(f"{table.path}: {problem}.", answers, "source", note)


def _doubts(
    top: Table, first: Profile, second: Profile, others: list[Profile], are_sides: bool
) -> Iterator[str]:
    ends = f"{first} and {second}"
    are_two_kinds = names.same_kind(first.name, second.name) is False
    if not are_sides and (others or top.height > 10) and first.mostly_equals(second):
        yield f"nearly every edge between {ends} would be a self-loop"
    may_be_times = {first.name.lower(), second.name.lower()} == {"start", "end"}
    is_named = bool(names.named_ends([first.name, second.name])) and not may_be_times
    if not is_named and first.is_distinct and second.is_distinct and first.variety > 4:
        is_name = {"name", "label", "title", "symbol"}.intersection(names.words(second.name))
        if is_name and names.is_id(first.name) and not first.overlap(second):
            yield f"{second} only names {first}"
    # Names like source and target settle it. Beside user and item, only a third kind of node is a rival.
    others = [each for each in others if not is_named or (are_two_kinds and names.is_kind(each.name))]
    if not (others := list(filter(_may_hold_nodes, others))):
        return
    if not is_named:
        yield from _better_ends(top, first, second, others, 0 if may_be_times else first.overlap(second))
    rivals = [
        each for each in others if not each.is_numeric or names.is_id(each.name) or names.is_kind(each.name)
    ]
    are_unlike = names.same_kind(first.name, second.name) is None
    if rivals and (is_named or not (first.kinship(second) if are_unlike else first.overlap(second))):
        # The ends are two kinds of node. A column is a third unless it has few values, or only describes.
        fewest = min(max(first.variety / 2, second.variety / 2, 2), _VARIED)
        may_describe = is_named or (top.header and not first.is_distinct and not second.is_distinct)
        for column in rivals:
            describes = may_describe and (
                column.is_distinct or first.determines(column) or second.determines(column)
            )
            if column.variety >= fewest and not describes:
                yield f"{column} could be an end as well as {ends}, and an edge has only two"


def _better_ends(
    top: Table, first: Profile, second: Profile, others: list[Profile], overlap: float
) -> Iterator[str]:
    third = others[0]
    if not overlap and holds_times(top, first.at) and not holds_times(top, second.at):
        yield f"{first} looks like times, not nodes"
    if first.merely_names(second):
        yield f"{second} only names {first}"
    is_ring = overlap == 1 and second.is_distinct
    may_be_index = top.height > 5 and not is_ring and third.variety > 3 and second.overlap(third) > 0.4
    if may_be_index and _is_index(top, first, second):
        yield f"{first} looks like row numbers, not nodes"
    few, many = sorted((first, second), key=lambda column: column.variety)
    is_star = many.is_distinct and many.variety < _LARGE
    has_leaves = is_star and few.is_numeric and 10 * few.variety <= many.variety
    for column, other in itertools.combinations((first, second, *others), 2):
        is_kin = other is not second and column.kinship(other) > max(3 * overlap, 0.01)
        # Weights can cover the numbers of a star's leaves, or of a small first side with more varied partners.
        is_covered = (column is many and has_leaves) or (
            column is first and second.variety > 1.5 * other.variety
        )
        if is_kin and not (is_covered and other.is_numeric) and not column.mostly_equals(other):
            yield f"{column} and {other} share more ids than {first} and {second} do"
    is_word = not few.is_numeric and few.variety < min(4, many.variety) and many.overlap(third) > 0.4
    is_handful = not is_star and 10 * few.variety <= min(many.variety, third.variety, 10 * _HANDFUL)
    if (is_word or is_handful) and 3 * third.variety > many.variety:
        yield f"{few} has only a handful of values, and {third} looks like ids"
    if not top.header and (
        _are_lists([first, second, *others]) or (not third.is_numeric and first.kinship(third) > 0.3)
    ):
        yield "every column holds the same ids, as in an adjacency list"


def _may_hold_nodes(column: Profile) -> bool:
    is_other = names.is_weight(column.name) or names.is_time(column.name) or names.is_row_number(column.name)
    is_other = bool(column.name) and (is_other or column.name in column.table.keys)
    return (
        not (is_other or column.has_fractions or holds_times(column.table, column.at)) and column.variety > 0
    )


def _are_unlike_numbers(first: Profile, second: Profile) -> bool:
    """Tell two kinds of node that are both numbered, and so share ids by chance."""
    return first.is_numeric and names.same_kind(first.name, second.name) is False


def _is_index(top: Table, first: Profile, second: Profile) -> bool:
    """A tree or a path numbers its rows too, but there each row's other end is on the same side of its number."""
    steps = top.numbers(first.at, 100) - top.numbers(second.at, 100)
    return top.counts_rows(first.at) and not ((steps > 0).all() or (steps < 0).all())


def _are_lists(columns: list[Profile]) -> bool:
    """Tell whether each node has one row, which lists other nodes."""
    heads = columns[0]
    if len(columns) < len(heads.table.columns) or not heads.is_distinct or heads.variety * len(columns) < 15:
        return False
    if len(columns) == 3 and columns[1].is_distinct and not columns[2].is_distinct:
        return False  # A ring with weights. The columns of a list are alike.
    rows = (list(filter(None, row)) for row in zip(*(column.cells[:100] for column in columns), strict=True))
    is_closed = all(column.values <= heads.values for column in columns)
    if heads.variety >= _LARGE:
        is_closed = all(2 * column.variety > heads.variety and heads.overlap(column) for column in columns)
    return is_closed and all(len(set(row)) == len(row) for row in rows)


def _may_be_lists(columns: list[Profile], top: Table) -> bool:
    """Tell whether all columns may hold one kind of node. One of relations has the fewest values, and its own."""
    if top.header or top.is_typed or not 2 < len(columns) == len(top.columns):
        return False
    kin = [any(column.overlap(other) for other in columns if other is not column) for column in columns]
    is_even = not any(kin) and all(column.variety >= columns[0].variety for column in columns)
    return _are_lists(columns) or (not any(column.is_numeric for column in columns) and (all(kin) or is_even))


def _likeliest_pairs(columns: list[Profile], top: Table) -> list[tuple[Profile, Profile]]:
    """Rank pairs by the ids that they share, or else by their variety, and keep those near the best."""
    is_key = columns and (names.is_id(columns[0].name) or (top.height > 5 and top.counts_rows(columns[0].at)))
    if len(columns) > 2 and is_key and columns[0].is_distinct:
        columns = columns[1:]  # It identifies the rows.
    columns = [each for at, each in enumerate(columns) if not any(map(each.merely_names, columns[:at]))]
    pairs = [(a, b) for a, b in itertools.combinations(columns, 2) if not a.mostly_equals(b)]
    pairs = pairs if len(columns) > 2 or len(top.columns) > 2 else []
    scores = {(a, b): a.kinship(b) * (not _are_unlike_numbers(a, b)) for a, b in pairs}
    if sum(names.is_kind(each.name) for each in columns) > 2 and max(scores.values(), default=0) <= 0.01:
        return pairs[:_MOST_PAIRS]  # Several kinds of node, among which only the user can choose.
    if max(scores.values(), default=0) <= 0.01:
        pairs = [(a, b) for a, b in pairs if names.is_id(a.name) and names.is_id(b.name)] or pairs
        scores = {(a, b): min(a.variety, b.variety) * (1 + a.overlap(b)) for a, b in pairs}
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    return [pair for pair in ranked if 2 * scores[pair] > scores[ranked[0]]][:_MOST_PAIRS]
