"""Which columns of a table are an edge's ends."""

import itertools

from nodefold.errors import InputError, option
from nodefold.io.infer import names
from nodefold.io.options import ReadOptions
from nodefold.io.tables.table import Table


def end_columns(table: Table, options: ReadOptions) -> tuple[int, int]:
    """Return the positions of the source and the target."""
    if len(table.columns) < 2:
        raise InputError(
            f"{table.locate(0)}: one column, but an edge has two ends.",
            f"If the separator is not a tab, comma, semicolon, bar or space, give {option('delimiter')}.",
            option="delimiter",
        )
    source = None if options.source is None else table.find(options.source, "source")
    target = None if options.target is None else table.find(options.target, "target")
    named = names.named_ends(table.header or [])
    usual = named or _first_two(table)
    if table.header and not named and source is None and target is None:
        _refuse_likelier_ends(table, table.header, usual)
    if source is None:
        source = usual[0] if usual[0] != target else usual[1]
    if target is None:
        target = usual[1] if usual[1] != source else usual[0]
    if source == target:
        raise InputError(
            f"{table.path}: {option('source')} and {option('target')} are both {table.title(source)}.",
            option="source",
        )
    for column, given in ((source, options.source), (target, options.target)):
        if table.header and given is None and table.header[column].lower() in names.WEIGHTS:
            raise _ask(table, f"cannot tell an edge's two ends among the columns {', '.join(table.header)}.")
    return source, target


def _first_two(table: Table) -> tuple[int, int]:
    """Return the first two columns. Row numbers and times are skipped, if two columns remain that are not weights."""
    header = table.header or []
    columns = [column for column, name in enumerate(header) if not names.is_row_number(name)]
    timeless = [column for column in columns if not names.is_time(header[column])]
    if len(timeless) > 1 and not any(names.is_weight(header[column]) for column in timeless[:2]):
        columns = timeless
    if len(columns) < 2:
        return 0, 1
    first, second = columns[:2]
    return (second, first) if names.lead_from_to(header[second], header[first]) else (first, second)


def _refuse_likelier_ends(table: Table, header: list[str], ends: tuple[int, int]) -> None:
    """Ask for the ends if the first column seems to number the records, as in `order,seller,client`."""
    others = [
        column
        for column, name in enumerate(header[:20])
        if column != ends[0]
        and not (names.is_weight(name) or names.is_time(name) or names.is_row_number(name))
    ]
    cells = {column: set(table.text(column, 10_000).drop_nulls()) for column in (*ends, *others)}
    is_record = len(cells[ends[0]]) == min(len(table.columns[0]), 10_000)
    if not is_record or (cells[ends[0]] & cells[ends[1]] and not table.counts_rows(ends[0])):
        return
    for first, second in itertools.combinations(others, 2):
        # Small numbers meet by chance, so they count only where both columns are about as varied.
        fewer, more = sorted((len(cells[first]), len(cells[second])))
        if cells[first] & cells[second] and (not table.is_numeric(second) or 2 * fewer > more > 10):
            raise _which_ends(table, header, ends, (first, second))
    # Two kinds of node share no ids, as in `transaction_id,card,merchant`. One of them then repeats.
    nodes = [column for column in others if not table.is_numeric(column) or names.is_id(header[column])]
    is_key = names.is_id(header[ends[0]]) and not cells[ends[0]] & cells[ends[1]]
    if is_key and len(nodes) > 1 and any(len(cells[column]) < len(cells[ends[0]]) for column in nodes):
        raise _which_ends(table, header, ends, (nodes[0], nodes[1]))


def _which_ends(table: Table, header: list[str], *choices: tuple[int, int]) -> InputError:
    listed = ", or ".join(f"{header[first]!r} and {header[second]!r}" for first, second in choices)
    return _ask(table, f"are an edge's ends {listed}?")


def _ask(table: Table, problem: str) -> InputError:
    remedy = f"Give {option('source')} and {option('target')}."
    return InputError(f"{table.path}: {problem}", remedy, "source")
