"""A sheet of an Excel or OpenDocument workbook, read by the rules of text tables."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from defusedxml.ElementTree import fromstring
from python_calamine import CalamineWorkbook

from nodefold.errors import InputError, option
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Source, refusing, require_room_to_read, text_source
from nodefold.io.tables.delimited import text_rows
from nodefold.io.tables.table import Hints, Rows

_PER_CELL = 72  # Bytes in Calamine.
_PER_LISTED_CELL = 100  # Bytes in Python's lists and in the text.
_MAX_EMPTY_CELLS = 2**22  # A sheet that spans more cells than this, nearly all of them empty, is a mistake.
_FILLED_CELL = re.compile(rb'c r="([A-Z]+)(\d+)"[^>/]*>')
_FILLED_COLUMN = re.compile(rb'c r="([A-Z]+)\d+"[^>/]*>')


def read_rows(source: Source, options: ReadOptions, hints: Hints) -> Rows:
    with refusing(source.path, "a spreadsheet"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        _check_extents(source, options.sheet)
        sheet = _chosen_sheet(book, source.path, options.sheet)
        require_room_to_read(_PER_LISTED_CELL * sheet.height * sheet.width, source.path)
        rows = sheet.to_python()
    # Blank lines stand for the empty rows on top, so that a line's number is its row's.
    text = io.StringIO()
    text.write("\n" * (sheet.start[0] if rows else 0))
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    return text_rows(
        text_source(text.getvalue().encode(), source.path), replace(options, delimiter="tab"), hints
    )


def _check_extents(source: Source, wanted: str | None) -> None:
    """Refuse a sheet that spans too many cells. Calamine allocates them all, and aborts if it cannot."""
    for title, xml in _xlsx_sheets(source.data, wanted):
        first = _FILLED_CELL.search(xml)
        last = _FILLED_CELL.search(xml, max(0, xml.rfind(b'c r="', 0, xml.rfind(b"c>"))))
        if not first or not last:
            continue
        columns = {_column_number(letters): letters for letters in set(_FILLED_COLUMN.findall(xml))}
        cells = (int(last[2]) - int(first[2]) + 1) * (max(columns) - min(columns) + 1)
        if cells > max(_MAX_EMPTY_CELLS, 100 * len(xml)):
            raise InputError(
                f"{source.path}: the sheet {title} reaches to column {columns[max(columns)].decode()} and row "
                f"{int(last[2]):,}, but is nearly empty.",
                "Delete the stray cells outside the table.",
            )
        require_room_to_read(_PER_CELL * cells, source.path)


def _xlsx_sheets(data: bytes, wanted: str | None) -> Iterator[tuple[str, bytes]]:
    """Yield the title and XML of the wanted sheet, or of all. Other kinds of workbook yield nothing."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        indexes = ["xl/workbook.xml", "xl/_rels/workbook.xml.rels"]
        if not set(indexes) <= set(members := archive.namelist()):
            return
        book, links = (fromstring(archive.read(name)) for name in indexes)
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        for sheet in book.findall(".//{*}sheet"):
            link = next((value for name, value in sheet.items() if name.endswith("}id")), None)
            title = sheet.get("name")
            member = "xl/" + targets.get(link, "").removeprefix("/xl/")
            if member in members and (wanted is None or title.lower() == str(wanted).lower()):
                yield title, archive.read(member)


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - ord("A") + 1) for place, letter in enumerate(reversed(letters)))


def _chosen_sheet(book: Any, path: str, wanted: str | None) -> Any:
    titles = book.sheet_names
    if wanted is None:
        fitting = [title for title in titles if _sheet(book, title).height] or titles[:1]
    else:
        fitting = [title for title in titles if title.lower() == str(wanted).lower()]
    if len(fitting) != 1:
        raise InputError(
            f"{path} has the sheets {', '.join(titles)}.",
            f"Choose one with {option('sheet')}.",
            option="sheet",
        )
    return _sheet(book, fitting[0])


def _sheet(book: Any, title: str) -> Any:
    return book.get_sheet_by_name(title, load_merged_cells=False)


def _as_text(cell: Any) -> str:
    """Return a cell as text. A workbook holds every number as a float, so the id 7 arrives as 7.0."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
