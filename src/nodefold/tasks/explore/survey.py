"""From vectors, labels and names to a map."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.ids import as_ids, printed_forms
from nodefold.errors import InputError
from nodefold.evaluation.labelled import as_pairs
from nodefold.runtime import log, threads
from nodefold.runtime.limits import MEMORY_HELP, budget, load_library, require_room
from nodefold.runtime.parameters import checked_values, param
from nodefold.tasks.checks import finite_embedding
from nodefold.tasks.explore.groups import communities_among
from nodefold.tasks.explore.node_map import NodeMap
from nodefold.tasks.explore.projection import LAYOUTS, chosen_layout, lay_out
from nodefold.tasks.inputs import display_names, shared_rows, without_vectors

_PER_NODE, _PER_SAMPLED, _OPEN_TSNE = 900, 8000, 1.5e8  # Bytes, saving the page or picture included.


@dataclass(kw_only=True)
class Surveyor:
    """The parameters of `explore`."""

    layout: Literal["tsne", "pca"] | None = param(
        None, "Default: tsne if the plot extra is installed, else pca."
    )
    sample: int = param(5000, "The most nodes to lay out. The rest go beside their neighbours.", low=10)
    max_nodes: int = param(200_000, "The most nodes to show. Of more, a random sample is shown.", low=1)
    k: int = param(10, "Nearest neighbours to list for each node.", low=1, high=100, flags=("-k",))
    seed: int = param(0, "The same seed gives the same bytes.", low=0)
    workers: int | None = param(None, "Threads. Default, or 0: all usable cores.", low=0)
    memory: str | None = param(None, MEMORY_HELP)

    def __post_init__(self) -> None:
        checked_values(self)
        self._layout = chosen_layout(self.layout)

    def survey(self, source: Any, labels: Any = None, names: Any = None) -> NodeMap:
        with budget(self.memory):
            return self._mapped(source, labels, names)

    def _mapped(self, source: Any, labels: Any, names: Any) -> NodeMap:
        from nodefold.engines.search.exact import directions

        embedding, random = finite_embedding(source), np.random.default_rng(self.seed)
        rows, notes = self._rows_to_show(embedding, random)
        if self._layout == "tsne":
            load_library("openTSNE", _OPEN_TSNE)
        sampled = min(self.sample, len(rows))
        needed = 4 * embedding.dimensions * (3 * len(rows) + 2 * sampled) + _PER_NODE * len(rows)
        needed += _PER_SAMPLED * sampled * (self._layout == "tsne")
        require_room(
            needed, "The map", "Raise memory (--memory), or lower --max-nodes.", embedding.vectors.nbytes
        )
        shown = Embedding(embedding.ids[rows], embedding.vectors[rows], embedding.method)
        titles = _titles(embedding.ids, rows, names)
        given = None if labels is None else _labels_of(embedding.ids, rows, labels)
        units, sample = directions(shown.vectors), _at_most(self.sample, len(rows), random)
        with threads(self.workers):
            positions, layout = lay_out(units, sample, self._layout, self.seed)
            coloured = given or communities_among(units, sample, self.seed)
        notes = [_layout_note(layout, len(sample), len(rows)), _colour_note(given), *notes]
        parameters = checked_values(self) | {"layout": layout}
        del parameters["memory"]
        return NodeMap(shown, positions.astype(np.float32), titles, coloured, notes, parameters)

    def _rows_to_show(
        self, embedding: Embedding, random: np.random.Generator
    ) -> tuple[np.ndarray, list[str]]:
        rows, notes = np.flatnonzero(~embedding.isolated), []
        if not len(rows):
            raise InputError("There is nothing to map: no node has a non-zero vector.")
        if isolated := len(embedding) - len(rows):
            notes.append(f"Left out: {isolated:,} isolated.")
        if len(rows) > self.max_nodes:
            notes.append(
                f"Only a random sample of {self.max_nodes:,} of the {len(rows):,} nodes is shown, and search and "
                "neighbours keep to it. --max-nodes raises the limit."
            )
        for note in notes:
            log.warning(note)
        return rows[_at_most(self.max_nodes, len(rows), random)], notes


def explore(embedding: Any, labels: Any = None, *, names: Any = None, **parameters: Any) -> NodeMap:
    """Return a 2-D map of an `Embedding`, or of a file of vectors, to save as a page or a picture.

    Nodes are coloured by `labels`, or else by communities among their vectors, and shown by their `names`, or
    else their ids. Each is a path, a mapping from nodes, or a pair of arrays. Isolated nodes are left out.
    `parameters` are `layout`, `sample`, `max_nodes`, `k`, `seed`, `workers` and `memory`.

    >>> found = explore(Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 0]]), {"a": "red"}, layout="pca")
    >>> found.ids.tolist(), found.positions.shape, found.labels
    (['a', 'b'], (2, 2), [['red'], []])
    """
    return Surveyor(**parameters).survey(embedding, labels, names)


def _at_most(limit: int, count: int, random: np.random.Generator) -> np.ndarray:
    return np.arange(count) if count <= limit else np.sort(random.choice(count, limit, replace=False))


def _titles(ids: np.ndarray, rows: np.ndarray, names: Any) -> list[str]:
    given = display_names(ids, names) or [None] * len(ids)
    return [given[row] or node for row, node in zip(rows.tolist(), printed_forms(ids[rows]), strict=True)]


def _labels_of(ids: np.ndarray, rows: np.ndarray, labels: Any) -> list[list[str]]:
    nodes, texts = as_pairs(labels)
    if not nodes:
        raise InputError("The labels are empty. Leave them out to colour by community.")
    wanted = as_ids(nodes)
    found = shared_rows(ids, wanted, "The vectors and the labels")
    if unmatched := list(dict.fromkeys(wanted[found < 0].tolist())):
        log.warning(f"Of the labelled nodes, {without_vectors(as_ids(unmatched))}")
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
