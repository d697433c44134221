"""The nodes nearest to one node, to each node, or to a set."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding, is_one_id
from nodefold.data.ids import as_ids, printed, require_rows, selected
from nodefold.engines.search.approximate import index_class, roughly_nearest
from nodefold.engines.search.exact import directions, nearest, renumbered
from nodefold.errors import InputError
from nodefold.runtime import log, threads
from nodefold.runtime.device import on_device
from nodefold.runtime.limits import budget, require_room
from nodefold.tasks.checks import checked_k, checked_workers, finite_embedding
from nodefold.tasks.inputs import Names, chosen_rows, listed_rows, match_rows
from nodefold.tasks.ranking import Ranking

Search = Callable[..., tuple[np.ndarray, np.ndarray]]


def similar(
    embedding: Any,
    node: Any = None,
    *,
    k: int = 10,
    to: Any = None,
    among: Any = None,
    side: str | None = None,
    names: Any = None,
    approximate: bool = False,
    workers: int | None = None,
    memory: str | None = None,
    device: Any = "cpu",
) -> Ranking:
    """Rank by cosine the `k` nodes nearest to `node`, to each of a list of nodes, or by default to each node.

    `to` is a set of nodes instead, as ids or a file: the others are ranked by their mean cosine to it.
    Only nodes `among` some ids, or of one `side`, can be chosen. `names` maps ids to display names,
    which may stand for them in `node`, `to` and `among`.
    `approximate` builds an index, which needs the `ann` extra and pays only for very many queries.
    `device="cuda"` runs the exact search on a GPU. A job that cannot stay within `memory`, such as "6GB", is refused.

    >>> emb = Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
    >>> similar(emb, "a").to_polars()["neighbour"].to_list()
    ['b', 'c']
    """
    k = checked_k(k)
    if to is not None and (node is not None or approximate):
        raise InputError("--to makes one exact ranking, so it cannot go with a node or --approximate.")
    if approximate and str(device) != "cpu":
        raise InputError("--approximate has no GPU path. Leave it out: a GPU searches exactly.")
    if approximate:
        index_class()
    with threads(checked_workers(workers)), budget(memory), on_device(device) as gpu:
        search: Search = roughly_nearest if approximate else partial(nearest, device=gpu)
        embedding = finite_embedding(embedding)
        named = None if names is None else Names(embedding.ids, names)
        shown = named.shown if named else None
        pool, unmatched = chosen_rows(embedding, among, side, "among", named)
        if to is not None:
            members, absent = listed_rows(embedding, to, "to", named)
            found = _near_set(embedding.vectors, members, np.setdiff1d(pool, members), k, search)
            return Ranking(embedding.ids, None, *found, absent + unmatched, shown)
        queries = _queries(embedding, node, named)
        found = _near_each(embedding.vectors, queries, pool, k, search)
    return Ranking(embedding.ids, queries, *found, unmatched, shown)


def _queries(embedding: Embedding, node: Any, names: Names | None) -> np.ndarray:
    if node is None:
        return np.arange(len(embedding))
    wanted = as_ids([node]) if is_one_id(node) else selected(embedding.ids, node)
    rows, doubts = match_rows(embedding.ids, wanted, names)
    if doubts:
        raise InputError(doubts[0])
    if len(unknown := np.flatnonzero(rows < 0)):
        rows[unknown] = require_rows(embedding.ids, wanted[unknown])
    if len(lonely := rows[~embedding.vectors[rows].any(axis=1)]):
        log.warning(f"{printed(embedding.ids[lonely[0]])} is isolated, so it has no neighbours.")
    return rows


def _near_each(
    vectors: np.ndarray, queries: np.ndarray, pool: np.ndarray, k: int, search: Search
) -> tuple[np.ndarray, np.ndarray]:
    copied = len(pool) * (len(pool) < len(vectors)) + len(queries) * (not np.array_equal(queries, pool))
    require_room(4 * copied * vectors.shape[1], "Choosing the nodes", inputs=vectors.nbytes)
    places = np.full(len(vectors), -1)
    places[pool] = np.arange(len(pool))
    candidates = vectors if len(pool) == len(vectors) else vectors[pool]
    asked = candidates if np.array_equal(queries, pool) else vectors[queries]
    rows, cosines = search(asked, candidates, k, places[queries])
    return renumbered(rows, pool), cosines


def _near_set(
    vectors: np.ndarray, members: np.ndarray, pool: np.ndarray, k: int, search: Search
) -> tuple[np.ndarray, np.ndarray]:
    require_room(
        4 * max(2 * len(members), len(pool)) * vectors.shape[1], "Choosing the nodes", inputs=vectors.nbytes
    )
    centre = directions(vectors[members]).mean(axis=0, dtype=np.float64, keepdims=True)
    if not centre.any():
        raise InputError("The vectors of --to cancel out, so every node is as close to them as any other.")
    rows, cosines = search(centre, vectors[pool], k)
    return renumbered(rows, pool), cosines * np.float32(np.linalg.norm(centre))
