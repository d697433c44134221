"""A map as one HTML file, with its data, style and script inside."""

import base64
import json
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from nodefold.tasks.explore.groups import Scene


def page_of(
    scene: Scene, ids: list[str], labels: list[list[str]], neighbours: tuple[np.ndarray, np.ndarray]
) -> str:
    """Return the page. `neighbours` has the rows of each node's nearest neighbours, and their cosines."""
    # Users' text is only in the data, and without a "<" nothing there can end its element.
    data = json.dumps(_data(scene, ids, labels, *neighbours), separators=(",", ":")).replace("<", "\\u003c")
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"), script=_asset("page.js"), data=data
    )


def _data(
    scene: Scene, ids: list[str], labels: list[list[str]], rows: np.ndarray, cosines: np.ndarray
) -> dict[str, Any]:
    captions: dict[str, int] = {}
    caption_of = [captions.setdefault(", ".join(own), len(captions)) for own in labels]
    return {
        "title": scene.title,
        "notes": scene.notes,
        "ids": ids,
        "names": None if scene.names == ids else scene.names,
        "captions": list(captions),
        "captionOf": _packed(caption_of, "<u4"),
        "groups": [
            {"name": g.name, "colour": g.colour, "rows": _packed(g.rows, "<u4")} for g in scene.groups
        ],
        "positions": _packed(_centred_in_unit_square(scene.positions), "<f4"),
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
