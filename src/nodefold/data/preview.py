"""The corner of an embedding that a notebook shows."""

from html import escape

import numpy as np

from nodefold.data.nodes import Nodes

_ROWS = 5
_COLUMNS = 6


def preview(title: str, nodes: Nodes, vectors: np.ndarray) -> str:
    """Return HTML. It reads only the first rows, so a huge memory-mapped file costs nothing."""
    corner = vectors[:_ROWS, :_COLUMNS]
    more = ["…"] * (vectors.shape[1] > _COLUMNS)
    head = ["id", *map(str, range(corner.shape[1])), *more]
    rows = [
        [node, *(f"{value:.3g}" for value in values), *more]
        for node, values in zip(nodes.take(slice(_ROWS)).printed(), corner, strict=True)
    ]
    rows += [["…"] * len(head)] * (len(nodes) > _ROWS)
    body = "".join(_row("td", cells) for cells in rows)
    return (
        f"<p><strong>{escape(title)}</strong></p>"
        f"<table><thead>{_row('th', head)}</thead><tbody>{body}</tbody></table>"
    )


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
