"""Labels in a table: one to a row, or several in a row's cells or within one cell."""

from typing import Any

import numpy as np
import polars as pl

from nodefold.errors import InputError, option, undecided
from nodefold.io.boundary import call_here
from nodefold.io.graph_files import GENE_SETS
from nodefold.io.infer import names
from nodefold.io.infer.layout import find_layout
from nodefold.io.inputs import Paths
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source, list_parts
from nodefold.io.tables.delimited import WidthError, ragged_rows
from nodefold.io.tables.footprint import require_room_for_ids, require_room_for_ragged_lines
from nodefold.io.tables.joined import Parts
from nodefold.io.tables.node_columns import named, node_column, node_ids, side_column
from nodefold.io.tables.table import Table, id_array
from nodefold.runtime import log

Labels = tuple[np.ndarray, np.ndarray]

_BY_ROW = "row"  # As the column of nodes, it stands for the rows' numbers, from 0.


def labels_in(path: Paths, options: ReadOptions, multi_label: bool | None, noun: str = "label") -> Labels:
    """Return nodes and labels. `noun` is what messages call a label, and the option that chooses its column."""
    parts = Parts(list_parts(path), options)
    source = parts.first
    if options.source is not None and not source.format.is_table:
        raise InputError(f"{option('node')} has no effect on {source.format.name}.", "Leave it out.", "node")
    if options.target is not None and not source.format.is_table:
        raise InputError(f"{option(noun)} has no effect on {source.format.name}.", "Leave it out.", noun)
    options = options.only((*source.format.takes, "format"), source.format.name)
    if len(parts.paths) == 1:
        if source.format.key == "mat":
            return call_here("graph_files.matlab.read_groups", source, options.variable)
        if source.format.key == "json":
            return _from_json(call_here("graph_files.node_link.parse", source), source.path)
        if source.format is GENE_SETS:
            return _from_sets(source)
    try:
        return _from_table(parts.table(options), options, multi_label, noun)
    except WidthError as error:
        is_fixed = options.source or options.target or multi_label is False or len(parts.paths) > 1
        if is_fixed or not (found := _from_ragged(source, options, multi_label)):
            raise InputError(error.problem, error.remedy + _if_several(multi_label)) from None
        return found


def _from_sets(source: Source) -> Labels:
    """Read GMT: on each line a set's name, a description that may be empty, and its members, between tabs."""
    require_room_for_ragged_lines(source.data, source.path, "\t")
    lines = pl.Series([source.data.decode()]).str.split("\n").explode()
    cells = lines.filter(lines.str.strip_chars() != "").str.split("\t")
    sets = pl.DataFrame({"label": cells.list.first(), "node": cells.list.slice(2)}).explode("node")
    sets = sets.select(pl.all().str.strip_chars()).filter(pl.col("node") != "").unique(maintain_order=True)
    if not sets.height:
        raise InputError(
            f"{source.path} has no set with members.",
            "Put tabs between a name, a description and the members.",
        )
    return id_array(sets["node"]), id_array(sets["label"])


def _from_json(document: Any, path: str) -> Labels:
    """Read an object from nodes to a label, a list of labels, or, as GraphSAGE has it, a 0 or 1 for each class."""
    lists = (
        [each if isinstance(each, list) else [each] for each in document.values()]
        if isinstance(document, dict)
        else []
    )
    if not lists or any(isinstance(label, dict | list) for labels in lists for label in labels):
        raise InputError(f"{path} is JSON, but not an object from each node to its labels.")
    if (
        len(set(map(len, lists))) == 1
        and len(lists[0]) > 1
        and {label for row in lists for label in row} <= {0, 1}
    ):
        lists = [np.flatnonzero(marks).tolist() for marks in lists]
    texts = [[str(label) for label in labels if label is not None] for labels in lists]
    return _pairs(id_array(pl.Series(list(document))), pl.Series(texts, dtype=pl.List(pl.String)), path)


def _if_several(multi_label: bool | None) -> str:
    """Return the advice on several labels, unless the caller has ruled them out."""
    advice = f" If a row holds several labels, give {option('multi_label', True)}."
    return "" if multi_label is False else advice


def _from_ragged(source: Source, options: ReadOptions, multi_label: bool | None) -> Labels | None:
    """Read rows of a node and any number of labels, unless their lengths look like a mistake."""
    layout = find_layout(next(source.blocks()), source, options)
    has_header = names.is_header(layout.rows[0]) if options.header is None else options.header
    require_room_for_ragged_lines(source.data, source.path, layout.dialect.separator)
    rows = ragged_rows(source, layout.dialect)
    cells = rows.filter(pl.col("line") > len(layout.above) + has_header)["cells"]
    labels = cells.list.slice(1)
    is_plain = not (has_header and layout.width > 2) and cells.list.len().min() != 1
    if not multi_label and not (is_plain and _are_several(labels)):
        return None
    return _pairs(id_array(cells.list.first()), labels, source.path)


def _from_table(table: Table, options: ReadOptions, multi_label: bool | None, noun: str) -> Labels:
    require_room_for_ids(table.columns, table.path)
    is_by_row = options.source == _BY_ROW and _BY_ROW not in map(str.lower, table.header or [])
    node = -1 if is_by_row else node_column(table, options.source)
    nodes = np.arange(table.height) if is_by_row else node_ids(table, node)
    columns = _label_columns(table, node) if options.target is None else [table.find(options.target, noun)]
    if len(columns) == 1:
        return _pairs(nodes, _lists_in(table, columns[0], multi_label), table.path)
    if not columns:
        raise InputError(
            f"{table.locate(0)}: there is no {noun} beside the node.",
            f"If the rows are the {noun}s of the nodes 0, 1, 2 and so on, give {option('node', _BY_ROW)}. "
            f"Otherwise check {option('delimiter')}.",
            option="delimiter",
        )
    if not multi_label:
        raise InputError(
            f"{table.locate(0)}: {len(columns)} columns could be the {noun}.",
            f"Choose one with {option(noun)}.{_if_several(multi_label)}",
            option=noun,
        )
    return _pairs(nodes, _lists_across(table, columns), table.path)


def _label_columns(table: Table, node: int) -> list[int]:
    others = [column for column in range(len(table.columns)) if column not in (node, side_column(table))]
    others = [column for column in others if table.columns[column].count()]
    others = [
        column for column in others if column not in named(table, others, names.is_row_number)
    ] or others
    if not named(table, others, lambda name: name.lower() in names.LABELS):
        return others
    # Gephi's `Label` is the node's name, so it does not outrank a `modularity_class` beside it.
    return named(table, others, lambda name: bool(names.LABELS.intersection(names.words(name)[-1:])))


def _lists_across(table: Table, columns: list[int]) -> pl.Series:
    """Return each row's labels from several columns. If all hold 0 and 1, their names are the labels."""
    cells = table.unescaped(*map(table.text, columns))
    if all(column.drop_nulls().is_in(["0", "1", "false", "true"]).all() for column in cells):
        titles = [table.header[column] if table.header else str(column + 1) for column in columns]
        marks = [column.is_in(["1", "true"]) for column in cells]
        return pl.select(
            pl.concat_list(
                pl.when(mark).then(pl.lit(title)) for mark, title in zip(marks, titles, strict=True)
            )
        ).to_series()
    return pl.select(pl.concat_list(cells)).to_series()


def _lists_in(table: Table, column: int, multi_label: bool | None) -> pl.Series:
    """Return each cell's labels, as in `a;b`, `a|b`, `a,b` or `[a, b]`."""
    cells = table.columns[column]
    if cells.dtype.is_nested():
        return cells.cast(pl.List(pl.String))
    (cells,) = table.unescaped(table.text(column))
    if table.columns[column].dtype.is_float():
        cells = cells.str.strip_suffix(".0")
    if multi_label is not False:
        is_joined = cells.str.contains(r"[;|,]|^\[.*\]$").any()
        lists = cells.str.extract_all(r"""[^;|,\[\]]+""" if is_joined else r"\S+")
        lists = lists.list.eval(pl.element().str.strip_chars(" '\""))
        if multi_label or (is_joined and _are_several(lists)):
            return lists
        is_doubtful = cells.str.contains(r"[;|]|^\[.*,.*\]$" if is_joined or not _are_several(lists) else " ")
        if len(rows := is_doubtful.arg_true()):
            raise undecided(
                f"{table.locate(rows[0])}: is {cells[rows[0]]!r} one label or several?", "multi_label"
            )
    return pl.select(pl.concat_list(cells)).to_series()


def _are_several(lists: pl.Series) -> bool:
    """Tell whether what follows a row's first label is mostly the first label of other rows."""
    later = lists.list.slice(1).explode().drop_nulls()
    return len(later) > 0 and 2 * later.is_in(lists.list.first().unique().implode()).sum() >= len(later)


def _pairs(nodes: np.ndarray, lists: pl.Series, path: str) -> Labels:
    frame = lists.to_frame("label").with_row_index("row").explode("label").drop_nulls()
    if several := frame["row"].filter(frame["row"].is_duplicated()).n_unique():
        log.info(f"{path}: {several:,} rows were read as holding several labels.")
    return nodes[frame["row"].to_numpy()], id_array(frame["label"])
