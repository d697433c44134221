"""A map as one HTML file, with its data, style and script inside."""

import base64
import json
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING, Any

import numpy as np

from nodefold.data.ids import printed_forms

if TYPE_CHECKING:
    from nodefold.tasks.explore.node_map import NodeMap


def page_of(node_map: "NodeMap") -> str:
    # Users' text is only in the data, and without a "<" nothing there can end its element.
    data = json.dumps(_data(node_map), separators=(",", ":")).replace("<", "\\u003c")
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"), script=_asset("page.js"), data=data
    )


def _data(node_map: "NodeMap") -> dict[str, Any]:
    ids, (rows, cosines) = printed_forms(node_map.ids), node_map.neighbours
    captions: dict[str, int] = {}
    caption_of = [captions.setdefault(", ".join(own), len(captions)) for own in node_map.labels]
    return {
        "title": node_map.title,
        "notes": node_map.notes,
        "ids": ids,
        "names": None if node_map.names == ids else node_map.names,
        "captions": list(captions),
        "captionOf": _packed(caption_of, "<u4"),
        "groups": [
            {"name": g.name, "colour": g.colour, "rows": _packed(g.rows, "<u4")} for g in node_map.groups
        ],
        "positions": _packed(_centred_in_unit_square(node_map.positions), "<f4"),
        "neighbours": _packed(rows, "<u4"),
        "thousandths": _packed(np.rint(1000 * cosines), "<i2"),
    }


def _centred_in_unit_square(positions: np.ndarray) -> np.ndarray:
    low, high = positions.min(axis=0), positions.max(axis=0)
    return (positions - (low + high) / 2) / ((high - low).max() or 1)


def _packed(values: Any, dtype: str) -> str:
    return base64.b64encode(np.asarray(values).astype(dtype).tobytes()).decode()


def _asset(name: str) -> str:
    return (files("nodefold.tasks.explore") / "assets" / name).read_text(encoding="utf-8")
