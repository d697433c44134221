"""The corner of an embedding that a notebook shows."""

from html import escape
from typing import TYPE_CHECKING

from nodefold.data.ids import printed_forms

if TYPE_CHECKING:
    from nodefold.data.embedding import Embedding

_ROWS, _COLUMNS = 5, 6


def preview_of(embedding: "Embedding") -> str:
    """Return HTML. It reads only the first rows, so a huge memory-mapped file costs nothing."""
    corner = embedding.vectors[:_ROWS, :_COLUMNS]
    more = ["…"] * (embedding.dimensions > _COLUMNS)
    head = ["id", *map(str, range(corner.shape[1])), *more]
    rows = [
        [node, *(f"{value:.3g}" for value in values), *more]
        for node, values in zip(printed_forms(embedding.ids[:_ROWS]), corner, strict=True)
    ]
    rows += [["…"] * len(head)] * (len(embedding) > _ROWS)
    body = "".join(_row("td", cells) for cells in rows)
    return (
        f"<p><strong>{escape(repr(embedding)[1:-1])}</strong></p>"
        f"<table><thead>{_row('th', head)}</thead><tbody>{body}</tbody></table>"
    )


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
