"""A map as a picture, by matplotlib."""

import io
import textwrap
from typing import Any, BinaryIO

import numpy as np

from nodefold.errors import printable
from nodefold.tasks.explore.groups import Scene

_MOST_NAMED = 100
_LONGEST_TEXT = 32
# Users' text is drawn as it is, though it may look like mathematics. The salt makes an SVG repeatable.
_SETTINGS: Any = {"text.parse_math": False, "text.usetex": False, "svg.hashsalt": "nodefold"}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def draw(scene: Scene, file: BinaryIO, kind: str) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(_SETTINGS):
        figure = Figure(figsize=(10, 7.5), dpi=120, layout="constrained")
        axes = figure.add_subplot(title=printable(scene.title), aspect="equal", adjustable="datalim")
        axes.set_axis_off()
        _draw_nodes(axes, scene)
        _draw_legend(figure, scene)
        figure.supxlabel(textwrap.fill(" ".join(scene.notes), 150), fontsize=8, color="0.35")
        if len(scene.names) <= _MOST_NAMED:
            _draw_names(axes, scene)
        # The PDF writer, after a failed write, fails again as it closes and hides the cause.
        figure.savefig(picture := io.BytesIO(), format=kind, metadata=_UNDATED.get(kind))
    file.write(picture.getbuffer())


def _draw_nodes(axes: Any, scene: Scene) -> None:
    count = len(scene.names)
    area = np.clip(40_000 / count, 1, 50)
    for group in reversed(scene.groups):  # The grey ones go underneath.
        x, y = scene.positions[group.rows].T
        axes.scatter(x, y, s=area, color=group.colour, linewidths=0, rasterized=count > 10_000)


def _draw_names(axes: Any, scene: Scene) -> None:
    """Write each name beside its node, unless it would overlap an earlier one."""
    axes.figure.draw_without_rendering()  # Settles the layout, on which the overlaps depend.
    taken: list[Any] = []
    for name, position in zip(scene.names, scene.positions, strict=True):
        text = axes.annotate(_shortened(name), position, (5, 2), textcoords="offset points", fontsize=7)
        text.set_in_layout(False)
        if (box := text.get_window_extent()).count_overlaps(taken):
            text.remove()
        else:
            taken.append(box)


def _draw_legend(figure: Any, scene: Scene) -> None:
    from matplotlib.lines import Line2D

    dots = [Line2D([], [], color=group.colour, marker="o", linestyle="") for group in scene.groups]
    legend = figure.legend(dots, ["-"] * len(dots), loc="outside right upper", frameon=False)
    # Set afterwards, because some versions leave out a label that starts with an underscore.
    for text, group in zip(legend.get_texts(), scene.groups, strict=True):
        text.set_text(f"{_shortened(group.name)} ({len(group.rows):,})")


def _shortened(text: str) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"
