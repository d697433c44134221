"""A sheet of an Excel or OpenDocument workbook, read by the rules of text tables."""

import csv
import io
from dataclasses import replace
from typing import Any

from python_calamine import CalamineWorkbook

from nodefold.errors import InputError
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source, refusing
from nodefold.io.tabular import delimited
from nodefold.io.tabular.table import Table


def read_table(source: Source, options: ReadOptions, hints: delimited.Hints) -> Table:
    with refusing(source.path, "a spreadsheet"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        sheet = _chosen_sheet(book, source.path, options.sheet)
        rows = sheet.to_python()
    # Blank lines stand for the empty rows on top, so that a line's number is its row's.
    text = io.StringIO()
    text.write("\n" * (sheet.start[0] if rows else 0))
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    return delimited.read_table(
        text.getvalue().encode(), source.path, replace(options, delimiter="tab"), hints
    )


def _chosen_sheet(book: Any, path: str, wanted: str | None) -> Any:
    titles = book.sheet_names
    if wanted is None:
        fitting = [title for title in titles if _sheet(book, title).height] or titles[:1]
    else:
        fitting = [title for title in titles if title.lower() == str(wanted).lower()]
    if len(fitting) != 1:
        raise InputError(f"{path} has the sheets {', '.join(titles)}. Choose one with --sheet.")
    return _sheet(book, fitting[0])


def _sheet(book: Any, title: str) -> Any:
    return book.get_sheet_by_name(title, load_merged_cells=False)


def _as_text(cell: Any) -> str:
    """A workbook holds every number as a float, so the id 7 arrives as 7.0."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
