"""Which nodes moved between two embeddings."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.nodes import Nodes
from nodefold.engines.search.exact import directions
from nodefold.errors import InputError
from nodefold.io import PathLike, VectorsLike, to_frame, write_table
from nodefold.runtime import blocks, log, parallel_map, threads
from nodefold.runtime.docstrings import RESOURCE_ENTRIES, with_entries
from nodefold.runtime.limits import require_room
from nodefold.tasks.checks import finite_embedding, limited_to, notice_metric
from nodefold.tasks.inputs import display_names, shared_rows
from nodefold.tasks.labels import LabelsLike
from nodefold.tasks.ranking import node_columns

if TYPE_CHECKING:
    import polars as pl

_REWEIGHTINGS = 3
_SAMPLE = 2**16  # Enough nodes to fix a rotation.
_PER_NODE = 200  # Bytes of matching the ids, and of the table.
_BLOCK = 2**11
_ROUNDING = 1e-6  # Of a float32 cosine.
_CHANCE = 1e-6  # How rarely two unrelated directions may pass for one.
_EXPLAINED = 0.2  # A rotation that leaves less than this share of the distance is the right one.


@dataclass(frozen=True, repr=False)
class Drift:
    """What `drift` returns: the nodes that have a vector in both embeddings, those that moved furthest first.

    Attributes
    ----------
    ids : numpy.ndarray
        The nodes that were compared.
    distances : numpy.ndarray
        For each, 1 − the cosine of its old vector and its aligned new one.
    added, removed : numpy.ndarray
        The ids that only the new embedding has, and that only the old one has.
    isolated : int
        The number of shared nodes that were left out because a vector is zero.
    rotation : numpy.ndarray
        The matrix that takes the vectors of ``new`` into the old space.
    new : Embedding
        The later embedding, as it was given.
    unturned : numpy.ndarray
        The rows of ``new`` that were in the old space already, and so are not rotated.
    names : list or None
        A display name or None for each of ``ids``, if names were given.

    Examples
    --------
    >>> vectors = Embedding(list("abcd"), [[1, 0], [0, 1], [1, 1], [1, 2]])
    >>> drift(vectors, vectors)
    <Drift: 4 nodes compared, median 0.000, 0 added, 0 removed>
    """

    ids: np.ndarray
    distances: np.ndarray
    added: np.ndarray
    removed: np.ndarray
    isolated: int
    rotation: np.ndarray
    new: Embedding
    unturned: np.ndarray
    names: list[str | None] | None = None

    @property
    def median(self) -> float:
        """The usual distance, against which a node's own should be read."""
        return float(np.median(self.distances))

    @cached_property
    def aligned(self) -> Embedding:
        """The whole new embedding, turned into the old one's space."""
        new = self.new
        require_room(4 * len(new) * self.rotation.shape[1], "Aligning the vectors")
        vectors = np.empty((len(new), self.rotation.shape[1]), np.float32)
        parts = blocks(len(new), _BLOCK)
        with threads():
            parallel_map(lambda part: np.matmul(new.vectors[part], self.rotation, out=vectors[part]), parts)
        if len(self.unturned):
            vectors[self.unturned] = new.vectors[self.unturned]
        if new.metric == "dot" and vectors.shape[1] >= new.dimensions:  # A rotation keeps dot products.
            return new.with_rows(new.nodes, vectors)
        notice_metric(
            new, "aligning them does not keep those scores. The result is to be compared by cosine."
        )
        return Embedding(new.nodes, vectors, new.method, new.parameters, reading=new.reading)

    def __repr__(self) -> str:
        return (
            f"<Drift: {len(self.ids):,} nodes compared, median {self.median:.3f}, "
            f"{len(self.added):,} added, {len(self.removed):,} removed>"
        )

    def to_polars(self) -> "pl.DataFrame":
        """Return the ranking as a table.

        Returns
        -------
        polars.DataFrame
            The columns ``rank``, ``node`` and ``drift``, with the side and name if there are any.
        """
        ranks = np.arange(1, len(self.ids) + 1)
        nodes = node_columns(Nodes.of(self.ids), self.names)
        return to_frame({"rank": ranks, **nodes, "drift": self.distances})

    def save(self, path: PathLike) -> None:
        """Write the table.

        Parameters
        ----------
        path : str or path
            It ends in .csv, .tsv or .parquet.
        """
        write_table(self.to_polars(), path)


@with_entries(RESOURCE_ENTRIES)
def drift(
    old: VectorsLike,
    new: VectorsLike,
    *,
    names: LabelsLike | None = None,
    workers: int | None = None,
    memory: str | float | None = None,
) -> Drift:
    """Rotate `new` onto `old` by their shared ids, and rank those by 1 − the cosine of their two vectors.

    The rotation is orthogonal Procrustes, reweighted so that the nodes that moved do not bend it. A refit turns
    a graph's main component but leaves the others in place, so a node is not rotated if its two vectors
    agree better without the rotation, and better than they could by chance.

    Parameters
    ----------
    old, new : Embedding or path
        The earlier and the later vectors. Their widths may differ.
    names : mapping or path, optional
        A display name for each id, for the table.
    {entries}

    Returns
    -------
    Drift

    Examples
    --------
    >>> old = Embedding(list("abcde"), [[1, 0], [0, 1], [1, 1], [1, 2], [2, 1]])
    >>> drift(old, Embedding(list("abcde"), [[0, 1], [1, 0], [1, -1], [2, 1], [1, 2]])).ids[0]
    'c'
    """
    with limited_to(workers, memory):
        old, new = finite_embedding(old), finite_embedding(new)
        sampled = 4 * min(len(new), _SAMPLE) * (old.dimensions + new.dimensions)
        require_room(sampled + _PER_NODE * len(new), "drift", inputs=old.vectors.nbytes + new.vectors.nbytes)
        rows = shared_rows(old.nodes, new.nodes, "The two embeddings")
        compared = np.flatnonzero((rows >= 0) & ~new.isolated & ~old.isolated[rows])
        _check_count(len(compared), min(old.dimensions, new.dimensions))

        def both(part: slice) -> tuple[np.ndarray, np.ndarray]:
            return directions(old.vectors[rows[compared[part]]]), directions(new.vectors[compared[part]])

        _notice_seeds(old, new)
        rotation = _rotation(parallel_map(both, _sample(len(compared))))
        parts = blocks(len(compared), _BLOCK)
        measured = parallel_map(lambda part: _both_distances(*both(part), rotation), parts)
        turned, plain, stays = map(np.concatenate, zip(*measured, strict=True))
    unturned = _unturned_rows(new, compared, stays)
    distances = np.where(np.isin(compared, unturned), plain, turned)
    order = np.argsort(-distances, kind="stable")
    nodes = new.nodes.take(compared[order])
    removed = np.delete(old.ids, rows[rows >= 0])
    isolated = int((rows >= 0).sum()) - len(nodes)
    shown = display_names(nodes, names)
    added = new.ids[rows < 0]
    return Drift(nodes.ids, distances[order], added, removed, isolated, rotation, new, unturned, shown)


def _check_count(nodes: int, dimensions: int) -> None:
    if not nodes:
        raise InputError("No shared node has a non-zero vector in both embeddings.")
    if nodes < 2 * dimensions:
        log.warning(
            f"With only {nodes:,} shared nodes in {dimensions} dimensions, the rotation can absorb real movement. "
            "Embed with fewer dimensions."
        )


def _sample(count: int) -> list[slice]:
    """Return evenly spaced positions, in blocks."""
    step = count // _SAMPLE + 1
    return [slice(part.start, part.stop, step) for part in blocks(count, _BLOCK * step)]


def _rotation(sample: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Fit the rotation to blocks of old and new directions.

    Vectors that are the same in both would hold back the rotation of a component that did turn. They are
    left out if the others are many, and a rotation explains nearly all of their change.
    """
    plain = parallel_map(lambda pair: _unturned_distances(*pair), sample)
    changed = [
        (old[moved > _ROUNDING], new[moved > _ROUNDING])
        for (old, new), moved in zip(sample, plain, strict=True)
    ]
    before = np.concatenate(plain)
    if 2 * sample[0][0].shape[1] <= np.count_nonzero(before > _ROUNDING) < len(before):
        rotation = _robust_procrustes(changed)
        after = np.concatenate([_distances(*pair, rotation) for pair in changed])
        if np.median(after) < _EXPLAINED * np.median(before[before > _ROUNDING]):
            return rotation
    return _robust_procrustes(sample)


def _robust_procrustes(sample: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    rotation = _procrustes(parallel_map(lambda pair: pair[1].T @ pair[0], sample))
    for _ in range(_REWEIGHTINGS):
        rotation = _reweighted(sample, rotation)
    return rotation


def _reweighted(sample: list[tuple[np.ndarray, np.ndarray]], rotation: np.ndarray) -> np.ndarray:
    distances = parallel_map(lambda pair: _distances(*pair, rotation), sample)
    usual = max(float(np.median(np.concatenate(distances))), 1e-4)

    def product(block: int) -> np.ndarray:
        before, after = sample[block]
        return (after * (usual / (usual + distances[block]))[:, None]).T @ before

    return _procrustes(parallel_map(product, range(len(sample))))


def _procrustes(products: list[np.ndarray]) -> np.ndarray:
    left, _, right = np.linalg.svd(np.sum(products, axis=0, dtype=np.float64), full_matrices=False)
    return (left @ right).astype(np.float32)


def _distances(before: np.ndarray, after: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    return (1 - np.vecdot(before, after @ rotation)).clip(0, 2)


def _unturned_distances(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    if before.shape != after.shape:
        return np.full(len(before), np.inf, np.float32)
    return (1 - np.vecdot(before, after)).clip(0, 2)


def _both_distances(before: np.ndarray, after: np.ndarray, rotation: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each node's distance with the rotation and without, and a mask of those that are better without."""
    turned, plain = _distances(before, after, rotation), _unturned_distances(before, after)
    # Two random directions in d dimensions are within ε of each other with a chance under (2ε)^((d − 1)/2).
    beyond_chance = max(_ROUNDING, _CHANCE ** (2 / max(1, before.shape[1] - 1)) / 2)
    return turned, plain, (plain < beyond_chance) & (2 * plain + _ROUNDING < turned)


def _unturned_rows(new: Embedding, compared: np.ndarray, stays: np.ndarray) -> np.ndarray:
    """Return the rows of `new` to leave as they are, given a mask of the `compared` ones that are better so.

    The components that are not main keep to the last columns. If most of the nodes that do so stay, all of
    them do, so that a new or changed node is not torn from its neighbours.
    """
    in_last_columns = (new.vectors[:, 0] == 0) & ~new.isolated
    if 2 * np.count_nonzero(stays & in_last_columns[compared]) > np.count_nonzero(in_last_columns[compared]):
        return np.union1d(np.flatnonzero(in_last_columns), compared[stays])
    return compared[stays]


def _notice_seeds(old: Embedding, new: Embedding) -> None:
    seeds = [each.parameters.get("seed") for each in (old, new)]
    if None not in seeds and seeds[0] != seeds[1]:
        log.warning(
            f"The two fits have the seeds {seeds[0]} and {seeds[1]}, so any small components will seem to have "
            "moved. Fit both with one seed."
        )
