"""Checking what was read against what was guessed, and asking where the graph is implausible."""

from typing import Any

import numpy as np

from nodefold.data.schema import Schema
from nodefold.errors import InputError, asking, option, undecided
from nodefold.io.edges import Edges
from nodefold.io.infer import names
from nodefold.io.infer.columns import konect
from nodefold.io.infer.ends import question_ends
from nodefold.io.infer.times import holds_times
from nodefold.io.options import ReadOptions
from nodefold.io.tables.table import Rows, Table

_ENOUGH = 100  # With fewer rows, a pattern needs a second sign before it is believed.


def review(rows: Rows, spread: Table, schema: Schema, edges: Edges, options: ReadOptions) -> None:
    """Ask about a table's edges if they contradict its schema. `spread` has rows from all over the table."""
    top = rows.sample
    if not top.header and options.header is None and not rows.is_cut and _counts_the_rest(top, edges):
        problem = f"{top.locate(0)}: this line seems to count the nodes and edges."
        raise asking(
            problem,
            [{"format": "metis"}, {"header": True}],
            "header",
            f"If it is an edge, give {option('header', False)}.",
        )
    question_ends(top, spread, schema.ends, options)
    weight = schema.position("weight")
    if weight is not None and options.weight is None and not options.weighted and options.min_weight is None:
        _question_zeros(spread, weight)
    first, second = (schema.columns[end].name or "" for end in schema.ends)
    if options.bipartite is not None or schema.sides or konect(top)[0]:
        return
    if names.same_kind(first, second) is None:
        if (_degrees(edges.sources, edges) * _degrees(edges.targets, edges)).any():
            raise _one_kind_or_two(f"{top.path}: some ids are in both {first!r} and {second!r}.")
    elif not top.header and not schema.directed:
        stars = spread.numbers(2, 1000) if spread.columns[2:] else np.zeros(1)
        are_stars = np.isin(stars, np.arange(1, 11) / 2).all() and len(set(stars.tolist())) > 2
        question_numberings(edges, top.path, are_stars, are_stars and top.columns[3:] and holds_times(top, 3))


def question_numberings(edges: Edges, path: str, is_suspect: Any = False, is_log: Any = False) -> None:
    """Ask if the two ends seem numbered separately, as users and items are.

    Each end then counts up from the start, and they stop at different numbers. Where two ids are equal, or a pair
    is there both ways, that happens as often as chance has it. One kind of node has these far more often, or never.
    """
    keys, sources, targets = edges.nodes.keys, edges.sources, edges.targets
    if not edges.nodes.are_integers or not (is_suspect or len(sources) >= _ENOUGH) or len(sources) < 6:
        return
    step = 1 + len(sources) // 50_000
    low, high = sorted(int(keys[end[::step].max()]) for end in (sources, targets))
    if (
        keys[0] not in (0, 1)
        or (low > 0.95 * high and not is_log)
        or (sources <= targets).all()
        or (sources >= targets).all()
    ):
        return
    out, into = _degrees(sources, edges), _degrees(targets, edges)
    coverage = [np.count_nonzero(end) / (keys[np.flatnonzero(end)[-1]] + 1 - keys[0]) for end in (out, into)]
    if max(coverage) < 0.9 or (min(coverage) < 0.5 and not is_suspect):
        return
    loops, by_chance = np.count_nonzero(sources == targets), out @ into / len(sources)
    if (
        not by_chance / 4 - 0.75 * bool(is_suspect == "lists" or (len(sources) >= _ENOUGH and is_suspect))
        <= loops
        <= 3 * by_chance + 3
    ):
        return
    pairs = np.unique(sources.astype(np.int64) * len(keys) + targets)
    mutual = np.isin(pairs % len(keys) * len(keys) + pairs // len(keys), pairs).mean()
    if by_chance and mutual <= min(0.9, 3 * (by_chance**2 + by_chance + 1) / len(sources) + 0.02):
        raise _one_kind_or_two(f"{path}: the two ends seem to be numbered separately, like users and items.")


def refuse_turned_edges(edges: Edges, path: str) -> None:
    """Refuse two sides if the ids are one numbering of a bipartite graph, whose edges face either way."""
    from scipy.sparse import coo_array, csgraph

    keys = edges.nodes.keys
    for count in sorted({min(len(edges.sources), 5000), len(edges.sources)}):
        step = len(edges.sources) // count
        sources, targets = keys[edges.sources[::step]], keys[edges.targets[::step]]
        if (sources == targets).any():
            return
        place: dict[Any, int] = {}
        rows = np.array([place.setdefault(key, len(place)) for key in keys.tolist()])
        size = len(place)
        if size == len(keys):
            return
        sources, targets = rows[edges.sources[::step]], rows[edges.targets[::step]]
        # A graph has no odd cycle if no node is connected to its twin in the double cover.
        cover = (
            np.ones(2 * len(sources), bool),
            (np.r_[sources, sources + size], np.r_[targets + size, targets]),
        )
        groups, labels = csgraph.connected_components(coo_array(cover, (2 * size, 2 * size)), directed=False)
        if (labels[:size] == labels[size:]).any():
            return
    cycles = (
        len(np.unique(np.minimum(sources, targets) * size + np.maximum(sources, targets)))
        - size
        + groups // 2
    )
    if cycles >= (10 if edges.nodes.key_types == {int} else 1):
        raise InputError(
            f"{path}: {len(keys) - size:,} ids would be on both sides, since the edges face either way. The ids "
            "already tell the two kinds of node apart.",
            f"Give {option('bipartite', False)}, or put each kind in a column of its own.",
            "bipartite",
        )


def _question_zeros(table: Table, column: int) -> None:
    """Ask if many rows would be lost, or a few in a nameless column that counts from 0 as codes do."""
    values = table.numbers(column, None)
    zeros = np.count_nonzero(values == 0)
    are_codes = (
        zeros > 1
        and not table.header
        and np.array_equal(np.unique(values), np.arange(len(np.unique(values))))
    )
    if are_codes or zeros > max(1, len(values) / 4):
        problem = f"{table.path}: {zeros / len(values):.0%} of {table.title(column)} is 0, which as a weight means no edge."
        note = f"If those rows are no edges, give {option('weighted', True)}."
        raise asking(problem, [{"unweighted": True}], "weighted", note)


def _counts_the_rest(top: Table, edges: Edges) -> bool:
    first = [top.text(column, 1)[0] or "" for column in range(len(top.columns))]
    if len(edges.sources) <= 10 or first[-1] != str(len(edges.sources) - 1) or not first[0].isdecimal():
        return False
    return int(first[0]) >= len(edges.nodes) - 2


def _degrees(end: np.ndarray, edges: Edges) -> np.ndarray:
    return np.bincount(end, minlength=len(edges.nodes))


def _one_kind_or_two(problem: str) -> InputError:
    return undecided(
        f"{problem} Are they two kinds of node, so that 7 at one end is not 7 at the other?", "bipartite"
    )
