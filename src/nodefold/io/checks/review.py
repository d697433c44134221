"""Checking what was read against what was guessed, and asking where the graph is implausible."""

import numpy as np

from nodefold.data.schema import Schema
from nodefold.errors import InputError, asking, option
from nodefold.io.checks.edge_measures import degrees, even_cycles_without_sides
from nodefold.io.checks.ends import question_ends
from nodefold.io.checks.numberings import ENOUGH, seem_numbered_separately
from nodefold.io.checks.shapes import refuse_second_header
from nodefold.io.edges import Edges
from nodefold.io.infer import names
from nodefold.io.infer.columns import konect
from nodefold.io.infer.times import holds_times
from nodefold.io.options import ReadOptions
from nodefold.io.tables.table import Rows, Table

_STARS = {half / 2 for half in range(1, 11)}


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
    refuse_second_header(top, schema.ends)
    question_ends(top, spread, schema.ends, bool(schema.sides), options)
    weight = schema.position("weight")
    if weight is not None and options.weight is None and not options.weighted and options.min_weight is None:
        _question_zeros(spread, weight)
    first, second = (schema.columns[end].name or "" for end in schema.ends)
    if options.bipartite is not None or schema.sides or konect(top)[0]:
        return
    if names.same_kind(first, second) is None:
        if _share_ids(edges):
            # Ids that count from 0 or 1 meet by chance. Others that meet are more likely the same nodes.
            are_counted = edges.nodes.are_integers and edges.nodes.keys[0] in (0, 1)
            raise _one_kind_or_two(f"{top.path}: some ids are in both {first!r} and {second!r}.", are_counted)
    elif not top.header and not schema.directed:
        stars = set(spread.numbers(2, 1000).tolist()) if spread.columns[2:] else set()
        is_log = stars and stars != {1} and stars <= _STARS and top.columns[3:] and holds_times(top, 3)
        if is_log and top.height < ENOUGH and edges.nodes.are_integers and _share_ids(edges):
            raise _one_kind_or_two(
                f"{top.path} looks like ratings, with a user, an item, stars and a time.", True
            )
        are_stars = stars <= _STARS and len(stars) > 2
        if seem_numbered_separately(edges, signs=are_stars * (1 + (top.height >= ENOUGH))):
            raise numbered_separately(top.path)


def numbered_separately(path: str) -> InputError:
    problem = f"{path}: the two ends seem to be numbered separately, like users and items."
    return _one_kind_or_two(problem, True)


def refuse_turned_edges(edges: Edges, path: str) -> None:
    """Refuse two sides if the ids are one numbering of a bipartite graph, whose edges face either way."""
    shared, cycles = even_cycles_without_sides(edges)
    if shared and cycles >= (10 if edges.nodes.key_types == {int} else 1):
        problem = f"{path}: {shared:,} ids would be on both sides, since the edges face either way."
        note = "The ids already tell the two kinds of node apart. To have sides, put each kind in a column of its own."
        raise asking(problem, [{"bipartite": False}], "bipartite", note)


def _question_zeros(table: Table, column: int) -> None:
    """Ask if many rows would be lost, or a few in a nameless column that counts from 0 as codes do."""
    values = table.numbers(column, None)
    zeros = np.count_nonzero(values == 0)
    if table.header and table.header[column].lower() == "weight" and zeros < len(values):
        return  # That is no guess, and zero is no edge.
    distinct = np.unique(values)
    are_codes = zeros > 1 and not table.header and np.array_equal(distinct, np.arange(len(distinct)))
    if are_codes or zeros > max(1, len(values) / 4):
        problem = f"{table.path}: {table.title(column)} is often 0, which as a weight means no edge."
        answers = [{"unweighted": True}, {"weighted": True}]
        # A column of only 0 and 1 tells edges from non-edges, as in a test set, more often than it holds codes.
        answers = answers[::-1] if np.isin(distinct, (0, 1)).all() else answers
        note = f"With {option('weighted', True)}, those rows are dropped."
        raise asking(problem, answers, "weighted", note)


def _counts_the_rest(top: Table, edges: Edges) -> bool:
    first = [top.text(column, 1)[0] or "" for column in range(len(top.columns))]
    if len(edges.sources) <= 10 or first[-1] != str(len(edges.sources) - 1) or not first[0].isdecimal():
        return False
    return int(first[0]) >= len(edges.nodes) - 2


def _share_ids(edges: Edges) -> bool:
    return bool(degrees(edges.sources, edges) @ degrees(edges.targets, edges))


def _one_kind_or_two(problem: str, likely_two: bool) -> InputError:
    question = f"{problem} Are they two kinds of node, so that 7 at one end is not 7 at the other?"
    return asking(question, [{"bipartite": likely_two}, {"bipartite": not likely_two}], "bipartite")
