"""What a map shows, and its coloured groups: the user's labels, or communities among the vectors."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

# Neighbours in this list differ in hue and in lightness.
_PALETTE = (
    *("#2f6fdb", "#f28a1e", "#1f9e5a", "#d9363e", "#8a55d6", "#17b3c7", "#e05fb0", "#8c5a34", "#a9b31a"),
    *("#173a75", "#f2c230", "#0d5c4a", "#8f1d45", "#8fb4f2", "#f7a890", "#7fd68f", "#c9a6ee", "#4d4d4d"),
)
_POOLED = "#a3a7ad"
_UNLABELLED = "#d9dce0"
_LINKS = 10  # Each node's edges in the nearest-neighbour graph.


@dataclass(frozen=True)
class Group:
    """A line of the legend, and the rows that take its colour."""

    name: str
    colour: str
    rows: np.ndarray


@dataclass(frozen=True)
class Scene:
    """What both the page and the picture show."""

    title: str
    notes: list[str]
    names: list[str]
    positions: np.ndarray
    groups: list[Group]


def grouped(labels: list[list[str]]) -> list[Group]:
    """Group rows by their commonest label, largest first. Groups beyond the last colour are pooled."""
    counts = Counter(label for own in labels for label in own)
    members: dict[str | None, list[int]] = {}
    for row, own in enumerate(labels):
        members.setdefault(max(own, key=counts.__getitem__, default=None), []).append(row)
    names = sorted((name for name in members if name is not None), key=lambda name: -len(members[name]))
    groups = [Group(n, colour, np.array(members[n])) for n, colour in zip(names, _PALETTE, strict=False)]
    if rest := names[len(_PALETTE) :]:
        groups.append(Group(f"({len(rest):,} more)", _POOLED, np.concatenate([members[n] for n in rest])))
    if None in members:
        groups.append(Group("(no label)", _UNLABELLED, np.array(members[None])))
    return groups


def communities_among(units: np.ndarray, sample: np.ndarray, seed: int) -> list[list[str]]:
    """Find communities in the sample's nearest-neighbour graph. Each other row joins its nearest in the sample."""
    from nodefold.engines.graphs.leiden import by_falling_size, leiden
    from nodefold.engines.linalg.sparse import csr
    from nodefold.engines.search.exact import nearest

    anchors = units[sample]
    count = len(sample)
    found = np.zeros(count, np.int64)
    if links := min(_LINKS, int(np.sqrt(count)), count - 1):
        rows = nearest(anchors, anchors, links, exclude=np.arange(count))[0]
        graph = csr(np.ones(rows.size), rows.ravel(), np.arange(count + 1) * links, count)
        found = leiden((graph + graph.T).tocsr(), seed)
    if count < len(units):
        found = by_falling_size(found[nearest(units, anchors, 1)[0][:, 0]])
    return [[f"Community {number + 1}"] for number in found.tolist()]
