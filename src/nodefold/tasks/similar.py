"""The nodes nearest to one node, to each node, or to a set."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding, is_one_id
from nodefold.data.metric import Metric
from nodefold.data.nodes import Nodes, printed
from nodefold.engines.search.approximate import roughly_nearest
from nodefold.engines.search.exact import nearest
from nodefold.errors import InputError, option
from nodefold.io import GraphLike, NodesLike, ReadOptions, VectorsLike
from nodefold.runtime import log
from nodefold.runtime.device import on_device
from nodefold.runtime.docstrings import RESOURCE_ENTRIES, with_entries
from nodefold.runtime.parameters import checked
from nodefold.tasks.by_metric import Search
from nodefold.tasks.checks import finite_embedding, limited_to
from nodefold.tasks.extend.later_edges import read_like
from nodefold.tasks.inputs import Names, chosen_rows, listed_rows, match_rows
from nodefold.tasks.labels import LabelsLike
from nodefold.tasks.neighbours import neighbours
from nodefold.tasks.ranking import Ranking
from nodefold.tasks.sets.ranking import SetRanking, best_for_set


@with_entries(RESOURCE_ENTRIES)
def similar(
    embedding: VectorsLike,
    node: Hashable | Iterable[Hashable] | None = None,
    *,
    k: int = 10,
    to: NodesLike | None = None,
    graph: GraphLike | None = None,
    among: NodesLike | None = None,
    side: str | None = None,
    names: LabelsLike | None = None,
    metric: Metric | None = None,
    approximate: bool = False,
    workers: int | None = None,
    memory: str | float | None = None,
    device: str = "cpu",
    **reading: Any,
) -> Ranking:
    """Rank the nodes that are nearest to one node, to each node, or to a set.

    Parameters
    ----------
    embedding : Embedding or path
        The vectors, from any method or tool.
    node : id, list of ids, or mask, optional
        The nodes whose neighbours to list. Default: every node.
    k : int, default 10
        The number of neighbours for each.
    to : list of ids, mask, or path, optional
        A set of nodes, in place of `node`. The others are ranked by what sets its vectors apart from the rest.
    graph : Graph, path, or anything that `as_graph` takes, optional
        With `to`, a restart walk from the set over this graph adds to the scores.
    among : list of ids, mask, or path, optional
        The nodes that may be neighbours.
    side : str, optional
        The kind of node that the neighbours must be, such as "item".
    names : mapping, pair of arrays, or path, optional
        A display name for each node. Names may then stand for ids in `node`, `to` and `among`.
    metric : {'cosine', 'dot', 'source_target'}, optional
        What to rank every pair by. Default: the embedding's metric, except that users and items that are scored by
        dot product get the nodes of their own kind, by cosine, unless `side` or `among` leaves only the other kind.
        With `to`, a metric ranks by the mean of its scores from the set's nodes.
    approximate : bool, default False
        Stop once a sample shows that 95 % of the true neighbours are found. It is far quicker for every node of a
        large embedding. Where it would save nothing, the search is exact.
    {entries}
    device : str, default 'cpu'
        "cuda" runs the exact search on a GPU. A set is ranked on the CPU.
    **reading
        Keywords of `read_graph`. They override the rules for reading that are stored with the embedding.

    Returns
    -------
    Ranking
        The neighbours, nearest first. An isolated node has none, and is no other node's. With `to` it is a
        `SetRanking`, which has a cross-validated `quality`.

    Examples
    --------
    >>> import nodefold as nf
    >>> emb = nf.Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
    >>> nf.similar(emb, "a").to_polars()["neighbour"].to_list()
    ['b', 'c']
    """
    k = checked("k", k, int, low=1)
    if to is not None and (node is not None or approximate):
        raise InputError(
            f"{option('to')} makes one exact ranking, so it cannot go with a node or {option('approximate', True)}.",
            option="to",
        )
    if graph is not None and to is None:
        raise InputError(f"{option('graph')} is only for ranking by a set.", f"Give {option('to')}.", "graph")
    if graph is None and (given := ReadOptions.from_keywords(reading).given()):
        raise InputError(f"{option(min(given))} is for reading a graph, and there is no {option('graph')}.")
    if approximate and str(device) != "cpu":
        problem = f"{option('approximate', True)} has no GPU path."
        raise InputError(problem, "Leave it out: a GPU searches exactly.", "approximate")
    with limited_to(workers, memory), on_device(device) as gpu:
        search: Search = roughly_nearest if approximate else partial(nearest, device=gpu)
        embedding = finite_embedding(embedding)
        named = None if names is None else Names(embedding.nodes, names)
        shown = named.shown if named else None
        pool, unmatched = chosen_rows(embedding, among, side, "among", named)
        if to is not None:
            members, absent = listed_rows(embedding, to, "to", named)
            edges = None if graph is None else read_like(embedding, graph, reading)
            found, further = best_for_set(embedding, members, pool, k, edges, metric)
            return SetRanking(embedding.nodes, None, *found, absent + unmatched, shown, **further)
        queries = _queries(embedding, node, named)
        found = neighbours(embedding, queries, pool, k, metric, search)
    return Ranking(embedding.nodes, queries, *found, unmatched, shown)


def _queries(embedding: Embedding, node: Any, names: Names | None) -> np.ndarray:
    if node is None:
        return np.arange(len(embedding))
    wanted = Nodes.of([node]) if is_one_id(node) else embedding.nodes.selected(node)
    rows, ambiguities = match_rows(embedding.nodes, wanted, names)
    if ambiguities:
        raise InputError(ambiguities[0])
    if len(unknown := np.flatnonzero(rows < 0)):
        rows[unknown] = embedding.nodes.require(wanted.take(unknown))
    if len(isolated := rows[~embedding.vectors[rows].any(axis=1)]):
        log.warning(f"{printed(embedding.nodes.id_at(isolated[0]))} is isolated, so it has no neighbours.")
    return rows
