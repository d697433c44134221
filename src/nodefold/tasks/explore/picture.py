"""A map as a picture, by matplotlib."""

import io
import textwrap
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from nodefold.errors import printable

if TYPE_CHECKING:
    from nodefold.tasks.explore.node_map import NodeMap

_MOST_NAMED = 100
_LONGEST_TEXT = 32
# Users' text is drawn as it is, though it may look like mathematics. The salt makes an SVG repeatable.
_SETTINGS: Any = {"text.parse_math": False, "text.usetex": False, "svg.hashsalt": "nodefold"}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def draw(node_map: "NodeMap", file: BinaryIO, kind: str) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(_SETTINGS):
        figure = Figure(figsize=(10, 7.5), dpi=120, layout="constrained")
        axes = figure.add_subplot(title=printable(node_map.title), aspect="equal", adjustable="datalim")
        axes.set_axis_off()
        _draw_nodes(axes, node_map)
        _draw_legend(figure, node_map)
        figure.supxlabel(textwrap.fill(" ".join(node_map.notes), 150), fontsize=8, color="0.35")
        if len(node_map.ids) <= _MOST_NAMED:
            _draw_names(axes, node_map)
        # The PDF writer, after a failed write, fails again as it closes and hides the cause.
        figure.savefig(picture := io.BytesIO(), format=kind, metadata=_UNDATED.get(kind))
    file.write(picture.getbuffer())


def _draw_nodes(axes: Any, node_map: "NodeMap") -> None:
    count = len(node_map.ids)
    area = np.clip(40_000 / count, 1, 50)
    for group in reversed(node_map.groups):  # The grey ones go underneath.
        x, y = node_map.positions[group.rows].T
        axes.scatter(x, y, s=area, color=group.colour, linewidths=0, rasterized=count > 10_000)


def _draw_names(axes: Any, node_map: "NodeMap") -> None:
    """Earlier rows win where names would overlap."""
    axes.figure.draw_without_rendering()  # Settles the layout, on which the overlaps depend.
    taken: list[Any] = []
    for name, position in zip(node_map.names, node_map.positions, strict=True):
        text = axes.annotate(_shortened(name), position, (5, 2), textcoords="offset points", fontsize=7)
        text.set_in_layout(False)
        if (box := text.get_window_extent()).count_overlaps(taken):
            text.remove()
        else:
            taken.append(box)


def _draw_legend(figure: Any, node_map: "NodeMap") -> None:
    from matplotlib.lines import Line2D

    dots = [Line2D([], [], color=group.colour, marker="o", linestyle="") for group in node_map.groups]
    legend = figure.legend(dots, ["-"] * len(dots), loc="outside right upper", frameon=False)
    # Set afterwards, because some versions leave out a label that starts with an underscore.
    for text, group in zip(legend.get_texts(), node_map.groups, strict=True):
        text.set_text(f"{_shortened(group.name)} ({len(group.rows):,})")


def _shortened(text: str) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"
