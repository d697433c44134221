"""From vectors, labels and names to a map."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.nodes import Nodes
from nodefold.errors import InputError, option_name
from nodefold.io import VectorsLike
from nodefold.runtime import log, threads
from nodefold.runtime.docstrings import described, with_entries
from nodefold.runtime.limits import MEMORY_HELP, budget, load_library, require_room
from nodefold.runtime.parameters import checked_values, param
from nodefold.tasks.checks import finite_embedding, notice_metric
from nodefold.tasks.explore.groups import communities_among
from nodefold.tasks.explore.node_map import NodeMap
from nodefold.tasks.explore.projection import LAYOUTS, Layout, chosen_layout, lay_out
from nodefold.tasks.inputs import display_names, shared_rows, without_vectors
from nodefold.tasks.labels import LabelsLike, label_pairs

_PER_NODE = 900  # Bytes for each node shown, including saving the page or picture.
_PER_SAMPLED = 8000  # Bytes for each node that t-SNE lays out.
_OPEN_TSNE = 1.5e8  # Bytes of the library.


@dataclass(kw_only=True)
class MapParameters:
    """The parameters of `explore`."""

    layout: Layout | None = param(
        None, "How to place the nodes. Default: tsne if the plot extra is installed, else pca."
    )
    sample: int = param(5000, "The most nodes to lay out. The rest go beside their neighbours.", low=10)
    max_nodes: int = param(
        200_000, "The most nodes to show. If there are more, a random sample is shown.", low=1
    )
    k: int = param(
        10, "The number of nearest neighbours to list for each node.", low=1, high=100, flags=("-k",)
    )
    approximate: bool = param(
        False, "List at least 95 in 100 of the nearest neighbours, which is far quicker for very many nodes."
    )
    seed: int = param(0, "The same seed gives the same bytes.", low=0)
    workers: int | None = param(None, "The number of threads. Default, or 0: all usable cores.", low=0)
    memory: str | None = param(None, MEMORY_HELP)


@with_entries(described(fields(MapParameters)))
def explore(
    embedding: VectorsLike,
    labels: LabelsLike | None = None,
    *,
    names: LabelsLike | None = None,
    **parameters: Any,
) -> NodeMap:
    """Return a two-dimensional map of the vectors, to save as a page or a picture.

    Parameters
    ----------
    embedding : Embedding or path
        The vectors, from any method or tool. Isolated nodes are left out.
    labels : mapping, pair of arrays, or path, optional
        What to colour the nodes by. Default: communities among their vectors.
    names : mapping, pair of arrays, or path, optional
        A display name for each node. Default: its id.
    {entries}

    Returns
    -------
    NodeMap
        The map. A notebook displays it as the page.

    Examples
    --------
    >>> import nodefold as nf
    >>> emb = nf.Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 0]])
    >>> found = nf.explore(emb, (["a"], ["red"]), layout="pca")
    >>> found.ids.tolist(), found.positions.shape, found.labels
    (['a', 'b'], (2, 2), [['red'], []])
    """
    chosen = MapParameters(**checked_values(MapParameters(**parameters)))
    chosen.layout = chosen_layout(chosen.layout)
    with budget(chosen.memory):
        return _map(finite_embedding(embedding), labels, names, chosen)


def _map(embedding: Embedding, labels: Any, names: Any, chosen: MapParameters) -> NodeMap:
    from nodefold.engines.search.exact import directions

    notice_metric(embedding, "the map and its lists of neighbours go by cosine.")
    random = np.random.default_rng(chosen.seed)
    rows, notes = _rows_to_show(embedding, chosen.max_nodes, random)
    _require_room(embedding, len(rows), chosen)
    shown = Embedding(embedding.nodes.take(rows), embedding.vectors[rows], embedding.method)
    titles = _titles(embedding.nodes, rows, names)
    given = None if labels is None else _labels_of(embedding.nodes, rows, labels)
    units = directions(shown.vectors)
    sample = _at_most(chosen.sample, len(rows), random)
    with threads(chosen.workers):
        positions, layout = lay_out(units, sample, chosen.layout, chosen.seed)
        coloured = given or communities_among(units, sample, chosen.seed)
    notes = [_layout_note(layout, len(sample), len(rows)), _colour_note(given), *notes]
    if chosen.approximate:
        notes.append("The lists of neighbours are approximate.")
    parameters = vars(chosen) | {"layout": layout}
    del parameters["memory"]
    return NodeMap(shown, positions.astype(np.float32), titles, coloured, notes, parameters)


def _require_room(embedding: Embedding, shown: int, chosen: MapParameters) -> None:
    sampled = min(chosen.sample, shown)
    needed = 4 * embedding.dimensions * (3 * shown + 2 * sampled) + _PER_NODE * shown
    if chosen.layout == "tsne":
        load_library("openTSNE", _OPEN_TSNE)
        needed += _PER_SAMPLED * sampled
    remedy = f"Raise $memory, or lower {option_name('max_nodes')}."
    require_room(needed, "The map", remedy, embedding.vectors.nbytes)


def _rows_to_show(
    embedding: Embedding, limit: int, random: np.random.Generator
) -> tuple[np.ndarray, list[str]]:
    """Return the rows, and a note for each kind of node that is left out."""
    rows = np.flatnonzero(~embedding.isolated)
    if not len(rows):
        raise InputError("There is nothing to map: no node has a non-zero vector.")
    notes = []
    if isolated := len(embedding) - len(rows):
        notes.append(f"Left out: {isolated:,} isolated.")
    if len(rows) > limit:
        notes.append(
            f"Only a random sample of {limit:,} of the {len(rows):,} nodes is shown, and search and "
            f"neighbours keep to it. {option_name('max_nodes')} raises the limit."
        )
    for note in notes:
        log.warning(note)
    return rows[_at_most(limit, len(rows), random)], notes


def _at_most(limit: int, count: int, random: np.random.Generator) -> np.ndarray:
    return np.arange(count) if count <= limit else np.sort(random.choice(count, limit, replace=False))


def _titles(nodes: Nodes, rows: np.ndarray, names: Any) -> list[str]:
    given = display_names(nodes, names) or [None] * len(nodes)
    return [given[row] or node for row, node in zip(rows.tolist(), nodes.take(rows).printed(), strict=True)]


def _labels_of(nodes: Nodes, rows: np.ndarray, labels: Any) -> list[list[str]]:
    labelled, texts = label_pairs(labels)
    if not labelled:
        raise InputError("The labels are empty.", "Leave them out to colour by community.", "labels")
    wanted = Nodes.of(labelled)
    found = shared_rows(nodes, wanted, "The vectors and the labels")
    if unmatched := list(dict.fromkeys(wanted.take(found < 0).ids.tolist())):
        log.warning(f"Of the labelled nodes, {without_vectors(Nodes.of(unmatched))}")
    of_row: dict[int, list[str]] = {}
    for row, text in dict.fromkeys(zip(found.tolist(), texts, strict=True)):
        of_row.setdefault(row, []).append(text)
    return [of_row.get(row, []) for row in rows.tolist()]


def _layout_note(layout: str, sampled: int, shown: int) -> str:
    if sampled == shown:
        return f"Layout: {LAYOUTS[layout]}."
    rest = "placed beside their nearest neighbours in it" if layout == "tsne" else "projected on its axes"
    return f"Layout: {LAYOUTS[layout]} of a sample of {sampled:,} nodes; the other {shown - sampled:,} are {rest}."


def _colour_note(labels: list[list[str]] | None) -> str:
    if labels is None:
        return "Colours: communities among the vectors' nearest neighbours."
    return f"Colours: {'the commonest label of each node' if max(map(len, labels)) > 1 else 'labels'}."
