"""Labels in a table: one to a row, or several in a row's cells or within one cell."""

import numpy as np
import polars as pl

from nodefold.errors import InputError, option
from nodefold.io.infer import names
from nodefold.io.infer.dialect import find_layout
from nodefold.io.inputs import Paths
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source, list_parts, read_source
from nodefold.io.tables.cells import WidthError, ragged_rows
from nodefold.io.tables.footprint import require_room_for_ids
from nodefold.io.tables.joined import read_parts, table_of
from nodefold.io.tables.node_columns import named, node_column, node_ids, side_column
from nodefold.io.tables.table import Table, id_array
from nodefold.runtime import log

Labels = tuple[np.ndarray, np.ndarray]


def labels_in(path: Paths, options: ReadOptions, multi_label: bool | None, noun: str = "label") -> Labels:
    """Return nodes and labels. `noun` is what messages call a label, and the option that chooses its column."""
    if len(parts := list_parts(path)) > 1:
        return _from_table(read_parts(parts, options), options, multi_label, noun)
    source = read_source(parts[0], options)
    if source.format.key == "mat":
        from nodefold.io.graph_files.matlab import read_groups

        return read_groups(source, options.variable)
    try:
        return _from_table(table_of(source, options), options, multi_label, noun)
    except WidthError as error:
        has_columns = options.source or options.target or multi_label is False
        if has_columns or not (found := _from_ragged(source, options, multi_label)):
            raise InputError(error.problem, error.for_any_table + _if_several(multi_label)) from None
        return found


def _if_several(multi_label: bool | None) -> str:
    """Return the advice on several labels, unless the caller has ruled them out."""
    advice = f" If a row holds several labels, give {option('multi_label', True)}."
    return "" if multi_label is False else advice


def _from_ragged(source: Source, options: ReadOptions, multi_label: bool | None) -> Labels | None:
    """Read rows of a node and any number of labels, unless their lengths look like a mistake."""
    layout = find_layout(source.data, source.path, options)
    has_header = names.is_header(layout.rows[0]) if options.header is None else options.header
    rows = ragged_rows(source.data, source.path, layout.dialect)
    cells = rows.filter(pl.col("line") > len(layout.above) + has_header)["cells"]
    labels = cells.list.slice(1)
    is_plain = not (has_header and layout.width > 2) and cells.list.len().min() != 1
    if not multi_label and not (is_plain and _are_several(labels)):
        return None
    return _pairs(id_array(cells.list.first()), labels, source.path)


def _from_table(table: Table, options: ReadOptions, multi_label: bool | None, noun: str) -> Labels:
    require_room_for_ids(table.columns, table.path)
    node = node_column(table, options.source)
    nodes = node_ids(table, node)
    columns = _label_columns(table, node) if options.target is None else [table.find(options.target, noun)]
    if len(columns) == 1:
        return _pairs(nodes, _lists_in(table, columns[0], multi_label), table.path)
    if not columns:
        raise InputError(
            f"{table.locate(0)}: there is no {noun} beside the node.",
            f"Check {option('delimiter')}.",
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
    joined = cells.str.contains(r"[;|,]|^\[.*\]$")
    if multi_label is not False and (multi_label or joined.any()):
        lists = cells.str.extract_all(r"""[^;|,\[\]]+""" if joined.any() else r"\S+")
        lists = lists.list.eval(pl.element().str.strip_chars(" '\""))
        if multi_label or _are_several(lists):
            return lists
        if len(rows := cells.str.contains(r"[;|]|^\[.*,.*\]$").arg_true()):
            raise InputError(
                f"{table.locate(rows[0])}: is {cells[rows[0]]!r} one label or several?",
                f"Give {option('multi_label', True)} or {option('multi_label', False)}.",
                option="multi_label",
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
