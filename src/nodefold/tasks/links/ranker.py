"""The public ranker of missing edges and recommendations."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from nodefold.data.nodes import Nodes
from nodefold.errors import InputError, option_name
from nodefold.fitting.configured import Configured, declared
from nodefold.io import GraphLike, NodesLike, PathLike, as_graph, load
from nodefold.runtime import log
from nodefold.tasks.checks import limited_to
from nodefold.tasks.inputs import Names
from nodefold.tasks.labels import LabelsLike
from nodefold.tasks.links import stored
from nodefold.tasks.links.fitted import Fitted, Picks, prepared
from nodefold.tasks.links.given import given_pairs
from nodefold.tasks.links.requests import (
    Asked,
    known_rows,
    listed_queries,
    not_in_graph,
    pair_rows,
    picks_for,
    side_name,
)
from nodefold.tasks.ranking import Ranking


@declared
class LinkRanker(Configured):
    """Rank the edges that a graph lacks: missing links, or recommendations if it has two sides.

    Short paths propose a node's candidates. A small neural network ranks them, from path counts, low-rank
    reconstructions and degrees. It is trained on the graph itself, with a tenth of the edges hidden, so there
    is nothing to tune. A graph of under 200 edges is ranked by a fixed blend of the path counts.

    Attributes
    ----------
    ids : numpy.ndarray
        The ids of the graph's nodes, and then of those that only the context has.
    learned_ : bool
        Whether the graph was large enough to learn from.

    Examples
    --------
    >>> import nodefold as nf
    >>> sales = [("ann", "tea"), ("ann", "jam"), ("bob", "tea"), ("cy", "gin")]
    >>> ranker = nf.LinkRanker().fit(sales, bipartite=True)
    >>> ranker.top(["bob"], k=1).to_polars()["node", "neighbour"].rows()
    [('bob', 'jam')]
    """

    name = "LinkRanker"

    def fit(self, graph: GraphLike, *, context: GraphLike | None = None, **reading: Any) -> Self:
        """Learn to rank a graph's missing edges.

        Parameters
        ----------
        graph : Graph, path, or anything that `as_graph` takes
            The known edges, such as purchases. They are never listed.
        context : Graph, path, or anything that `as_graph` takes, optional
            Further edges to learn from, such as views. They may be listed. They are read as the graph was,
            but `min_weight` does not apply, and their columns may differ.
        **reading
            Keywords of `read_graph`.

        Returns
        -------
        self

        Examples
        --------
        >>> import nodefold as nf
        >>> ranker = nf.LinkRanker().fit([("a", "b"), ("b", "c"), ("b", "d")], context=[("a", "d")])
        >>> ranker.top(["a"]).to_polars()["neighbour"].to_list()
        ['d', 'c']
        """
        job = self.checked_copy()
        job.refuse_ignored(["preset"], "The ranker comes from no paper.")
        with limited_to(job.workers, job.memory):
            self.fitted_ = Fitted.of(*prepared(as_graph(graph, **reading), context), job.seed)
        return self

    @property
    def learned_(self) -> bool:
        return bool(self.fitted_.scorer.networks)

    @property
    def ids(self) -> np.ndarray:
        return self.fitted_.graph.ids

    def top(
        self,
        nodes: NodesLike | None = None,
        k: int = 10,
        *,
        among: NodesLike | None = None,
        exclude: NodesLike | GraphLike | Ranking | None = None,
        side: str | None = None,
        names: LabelsLike | None = None,
        explain: int = 0,
    ) -> Ranking:
        """List the likeliest new edges of some nodes.

        Parameters
        ----------
        nodes : list of ids, mask, table, or path, optional
            The nodes whose links to list. One that is not in the graph gets the most popular. Default: all.
        k : int, default 10
            The number of links for each node.
        among : list of ids, mask, table, or path, optional
            The nodes that may be listed, such as the items in stock.
        exclude : list of ids or of pairs, mapping, table, Graph, Ranking, or path, optional
            Nodes to leave out of every list, or pairs to leave out. A mapping gives each node's own list.
        side : str, optional
            The side whose links to list, such as "user". Bare ids in `nodes` are on it.
        names : mapping, pair of arrays, or path, optional
            A display name for each node. Names may then stand for ids.
        explain : int, default 0
            The number of supporting nodes to give for each link: shared neighbours, or a user's own items.

        Returns
        -------
        Ranking
            The links of each node, in the order of `nodes`, best first.

        Examples
        --------
        >>> import nodefold as nf
        >>> ranker = nf.LinkRanker().fit([("a", "b"), ("b", "c"), ("b", "d")])
        >>> ranker.top(["a"], exclude=["c"], explain=1).to_polars()["neighbour", "support_1"].rows()
        [('d', 'b')]
        """
        with self._working() as fitted:
            named = None if names is None else Names(fitted.graph.nodes, names)
            asked = listed_queries(fitted.graph, nodes, side, named)
            picks = picks_for(fitted.graph, asked, asked.side, k, among, exclude, explain, named)
            return ranked(fitted, asked, picks, named)

    def top_for(
        self,
        neighbours: NodesLike,
        k: int = 10,
        *,
        among: NodesLike | None = None,
        exclude: NodesLike | Ranking | None = None,
        names: LabelsLike | None = None,
        explain: int = 0,
    ) -> Ranking:
        """List the likeliest edges of a node that is not in the graph, such as a visitor's session.

        Parameters
        ----------
        neighbours : list of ids, table, or path
            The node's neighbours, such as the items in a basket. In a bipartite graph, bare ids are on the second
            side. Those that are not in the graph are left out. With none, the most popular nodes are listed.
        k, among, exclude, names, explain
            As for `top`. `exclude` is a list of nodes.

        Returns
        -------
        Ranking
            One list, without the column `node`.

        Examples
        --------
        >>> import nodefold as nf
        >>> sales = [("ann", "tea"), ("ann", "jam"), ("cy", "gin")]
        >>> nf.LinkRanker().fit(sales, bipartite=True).top_for(["tea"], k=1).to_polars()["neighbour"].to_list()
        ['jam']
        """
        with self._working() as fitted:
            graph = fitted.graph
            named = None if names is None else Names(graph.nodes, names)
            rows, unknown = known_rows(graph, neighbours, "neighbours", side_name(graph, 1), named)
            sides = np.unique(graph.node_sides[rows])
            if len(sides) > 1:
                raise InputError(f"{option_name('neighbours')} must all be on one side.", option="neighbours")
            side = 1 - sides[0] if graph.sides and len(sides) else 0
            picks = picks_for(graph, None, side, k, among, exclude, explain, named)
            found, scores, support = fitted.top_for(rows, side, picks)
        return Ranking(
            graph.nodes, None, found, scores, None, unknown, named.shown if named else None, support
        )

    def score(self, pairs: Iterable[Any] | PathLike) -> np.ndarray:
        """Score given pairs, as `top` would for the first node of each.

        Parameters
        ----------
        pairs : list of pairs of ids, table, or path
            A table's columns are found by their names. Otherwise, in a bipartite graph, bare ids are on the first
            side and then the second.

        Returns
        -------
        numpy.ndarray
            A float32 score from 0 to 1 for each pair. It is NaN if a node is not in the graph, and 0 for a pair
            that cannot be linked: a node with itself, or two nodes of one side.

        Examples
        --------
        >>> import nodefold as nf
        >>> near, far = nf.LinkRanker().fit([(0, 1), (1, 2), (3, 4)]).score([(0, 2), (0, 4)])
        >>> bool(near > far)
        True
        """
        with self._working() as fitted:
            graph = fitted.graph
            ends = given_pairs(graph, pairs, "pairs")
            sources, targets = pair_rows(graph, ends, "pairs")
            if len(unknown := Nodes.joined(ends[0].take(sources < 0), ends[1].take(targets < 0))):
                log.warning(f"Of the nodes of the pairs, {not_in_graph(unknown)} Their pairs score NaN.")
            is_known = (sources >= 0) & (targets >= 0)
            differ = (
                graph.node_sides[sources] != graph.node_sides[targets] if graph.sides else sources != targets
            )
            scores = np.where(is_known, 0, np.nan).astype(np.float32)
            scores[is_known & differ] = fitted.scores(sources[is_known & differ], targets[is_known & differ])
        return scores

    def save(self, path: PathLike) -> None:
        """Write the fitted ranker, which `load_model` opens. The file holds the graph's edges.

        Parameters
        ----------
        path : str or path
            A file name that ends in .nodefold.

        Examples
        --------
        >>> import nodefold as nf, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     nf.LinkRanker().fit([(0, 1), (1, 2)]).save(f"{folder}/ranker.nodefold")
        """
        with self._working() as fitted:
            stored.save(fitted, path)

    @contextmanager
    def _working(self) -> Iterator[Fitted]:
        if not hasattr(self, "fitted_"):
            raise InputError(
                "This LinkRanker is not fitted.", "Call fit, or open a saved one with load_model."
            )
        with limited_to(self.workers, self.memory):
            yield self.fitted_


def ranked(fitted: Fitted, asked: Asked, picks: Picks, names: Names | None) -> Ranking:
    """Return the links of the nodes that were asked about."""
    rows = np.where(asked.rows < fitted.graph.n_nodes, asked.rows, -1)
    found, scores, support = fitted.top(rows, asked.sides, picks)
    n_outside = len(asked.nodes) - fitted.graph.n_nodes
    shown = names.shown + [None] * n_outside if names else None
    return Ranking(asked.nodes, asked.rows, found, scores, None, asked.unknown, shown, support, n_outside)


def load_model(path: PathLike) -> LinkRanker:
    """Open a ranker that `LinkRanker.save` wrote. No pickle is loaded.

    Parameters
    ----------
    path : str or path
        A .nodefold file.

    Returns
    -------
    LinkRanker
        It gives the same answers as the one that was saved.

    Examples
    --------
    >>> import nodefold as nf, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     nf.LinkRanker().fit([(0, 1), (1, 2)]).save(f"{folder}/ranker.nodefold")
    ...     nf.load_model(f"{folder}/ranker.nodefold").top([0]).rows[0, 0].item()
    2
    """
    embedding = load(path)
    if embedding.method != stored.METHOD:
        raise InputError(f"{path} holds vectors, not a ranker.", "Open it with load.")
    with limited_to(None, None):
        fitted = stored.restore(embedding, path)
    ranker = LinkRanker(seed=fitted.seed)
    ranker.fitted_ = fitted
    return ranker
