"""Link prediction: hidden edges ranked against all candidates, and then against sampled non-edges."""

from collections import defaultdict
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.errors import InputError, option_name
from nodefold.evaluation import link_pairs
from nodefold.evaluation.held_edges import HeldEdges, default_share, hide_at_random
from nodefold.evaluation.heuristics import HEURISTICS
from nodefold.evaluation.leaks import SEEN_WARNING, may_have_seen
from nodefold.evaluation.link_report import LinkReport, LinkScore, RankingScore, RankingScores
from nodefold.evaluation.notices import notices_once
from nodefold.evaluation.ordering import in_graph_order
from nodefold.evaluation.pair_features import OPERATORS
from nodefold.evaluation.queries import PROTOCOL, USUAL_K, USUAL_QUERIES, Queries, metrics_to_try
from nodefold.evaluation.ranking_baselines import baseline_figures
from nodefold.evaluation.split import Split
from nodefold.evaluation.splitting import as_split, require_split, split_edges
from nodefold.fitting.estimator import Estimator
from nodefold.io import GraphLike
from nodefold.methods import DEFAULT_METHOD, method_class
from nodefold.runtime import log, phase
from nodefold.runtime.parameters import checked
from nodefold.tasks.checks import limited_to

_USUAL_HITS = 100


def evaluate_links(
    graph_or_split: GraphLike | Split,
    method: str | Embedding = DEFAULT_METHOD,
    *,
    test: GraphLike | None = None,
    time: str | int | None = None,
    repeats: int = 3,
    hidden: float | None = None,
    k: int | None = None,
    queries: int = USUAL_QUERIES,
    side: str | None = None,
    ranker: bool = True,
    seed: int = 0,
    workers: int | None = None,
    **method_parameters: Any,
) -> LinkReport:
    """Score how well hidden edges are found by a method's vectors, by `LinkRanker` and by simple baselines.

    Each repeat hides some edges and embeds the rest. Nodes then rank all the others to which they have no edge, and
    the best k are scored by recall, NDCG and MRR. A second table follows node2vec's paper, in which a logistic
    regression tells hidden edges from as many non-edges.

    Parameters
    ----------
    graph_or_split : Split, Graph, path, or anything that `as_graph` takes
        With a `Split`, `test` or `time`, both tables use that one split, and the repeats differ only in the
        method's seed and in the half of the pairs that is scored.
    method : str or Embedding, default 'auto'
        A method's name or, with a `Split` or `test`, any tool's vectors of the training graph.
    test : Graph, path, or anything that `as_graph` takes, optional
        The edges to predict, after training on the whole graph.
    time : str or int, optional
        Hide the latest rows of a table of edges by this column. `split_edges` has more options.
    repeats : int, default 3
        The number of splits and fits. The ranking takes no further random split once it has scored 3,000 nodes
        in all, or `queries` if that is more.
    hidden : float, optional
        The share of the edges to hide. Default: 0.1 for the ranking, or more of a graph with under 500 edges,
        and 0.5 for the paper's protocol.
    k : int, optional
        The length of each node's list, and the k of hits@k. Default: 20 and 100.
    queries : int, default 3000
        The most nodes to rank for, which are drawn at random. 0 takes all, in every repeat.
    side : str, optional
        In a bipartite graph, the side to rank for. Default: the first, such as the users.
    ranker : bool, default True
        Score `LinkRanker` too, which often takes longer than the method's fit.
    seed : int, default 0
        Repeat i uses ``seed + i`` for the split and for the method.
    workers : int, optional
        The number of threads. The result does not depend on it. Default, or 0: all usable cores.
    **method_parameters
        The method's parameters, as for `embed`. ``memory`` holds for the scoring too.

    Returns
    -------
    LinkReport
        Recall, NDCG and MRR for each ranking, and AUC, average precision and hits@k for each operator and heuristic.

    Examples
    --------
    >>> import nodefold as nf
    >>> cliques = [(a, b) for a in range(24) for b in range(a) if a // 8 == b // 8] + [(0, 8), (8, 16)]
    >>> report = nf.evaluate_links(cliques, "prone", dimensions=4, repeats=1, hidden=0.2, k=5)
    >>> report["vectors"].recall > 0.8, report["popularity"].recall < 0.5, report["hadamard"].auc > 0.9
    (True, True, True)
    """
    repeats = checked("repeats", repeats, int, low=1)
    seed = checked("seed", seed, int, low=0)
    k = checked("k", k, int | None, low=1)
    queries = checked("queries", queries, int, low=0)
    ranker = checked("ranker", ranker, bool)
    if isinstance(method, Embedding):
        require_split(graph_or_split, test)
    embedder = _embedder(method, method_parameters, workers)
    with limited_to(workers, method_parameters.get("memory")), notices_once():
        source = as_split(graph_or_split, hidden, seed, test, time)
        run = _Run(embedder, k, queries, side, ranker)
        with phase("Evaluating links", repeats) as advance:
            for repeat in range(seed, seed + repeats):
                if isinstance(source, Split):
                    run.on_split(source, repeat)
                else:
                    run.on_graph(source, hidden, repeat)
                advance(1)
    return run.report({"repeats": repeats, "seed": seed, "queries": queries})


class _Run:
    """The figures of the repeats so far, and the counts and parameters of the first."""

    def __init__(
        self, embedder: Estimator | Embedding, k: int | None, limit: int, side: str | None, ranker: bool
    ) -> None:
        self.embedder = embedder
        self.k = k
        self.limit = limit
        self.side = side
        self.has_ranker = ranker
        self.ranked: dict[str, list[Any]] = defaultdict(list)
        self.paired: dict[str, list[Any]] = defaultdict(list)
        self.first: dict[str, Any] = {}
        self.asked = 0
        self.queries: Queries

    def on_graph(self, graph: Graph, hidden: float | None, seed: int) -> None:
        """Score one repeat on two splits. The paper's keeps the graph connected, which would bias a ranking."""
        split = split_edges(graph, hidden, seed)
        if len(split.hidden_rows) < 2:
            problem = "Only one edge is hidden, and link prediction needs one to fit on and one to score."
            raise InputError(problem, f"Use a larger graph, or raise {option_name('hidden')}.", "hidden")
        if not self.limit or self.asked < max(self.limit, USUAL_QUERIES):
            share = hidden or default_share(graph)
            self._ask(hide_at_random(graph, share, seed), share, seed)
            self._rank(self._embed(self.queries.train, seed))
        self._pair(split, self._embed(split.train, seed), seed)

    def on_split(self, split: Split, seed: int) -> None:
        held = HeldEdges(split.train, split.all_hidden_rows)
        embedding = self._embed(split.train, seed)
        if is_first := not self.ranked:
            self._ask(held, split.parameters["hidden"], seed)
        if is_first or isinstance(self.embedder, Estimator):
            self._rank(embedding)
        if is_first and isinstance(self.embedder, Embedding) and may_have_seen(embedding.vectors, held):
            log.warning(SEEN_WARNING)
            self.first["may_have_seen"] = True
        self._pair(split, embedding, seed)

    def report(self, parameters: dict[str, Any]) -> LinkReport:
        first, train = self.first, self.queries.train
        names = sorted(self.ranked, key=lambda name: (name != "ranker", not name.startswith("vectors")))
        scores = {name: RankingScore(*_spreads(self.ranked[name])) for name in names}
        side = train.sides and train.sides[train.node_sides[self.queries.rows[0]]]
        paired = {name: LinkScore(*_spreads(figures)) for name, figures in self.paired.items()}
        split = dict(first["split"])
        split["split_seed"] = split.pop("seed")
        return LinkReport(
            protocol=PROTOCOL,
            ranking=RankingScores(
                scores, self.queries.k, side=side, repeats=len(self.ranked["vectors"]), **first["ranking"]
            ),
            pair_protocol=link_pairs.PROTOCOL,
            operators={name: score for name, score in paired.items() if name in OPERATORS},
            heuristics={name: score for name, score in paired.items() if name in HEURISTICS},
            **first["pairs"],
            method=first["method"][0],
            method_parameters=first["method"][1],
            parameters=parameters | split | {"k": first["pairs"]["k"], "ranking_hidden": first["share"]},
            may_have_seen=first.get("may_have_seen", False),
        )

    def _embed(self, graph: Graph, seed: int) -> Embedding:
        embedding = self.embedder
        if isinstance(embedding, Estimator):
            embedding = embedding.set_params(seed=seed).fit(graph).embedding_
        self.first.setdefault("method", (embedding.method, embedding.parameters))
        return in_graph_order(embedding, graph)

    def _ask(self, held: HeldEdges, share: float | None, seed: int) -> None:
        """Draw the queries, and score the rankings that need no vectors."""
        self.queries = queries = Queries.of(held, self.k or USUAL_K, self.limit, seed, self.side)
        self.asked += len(queries.rows)
        counts = {
            "hidden_edges": len(held.hidden),
            "queries": len(queries.rows),
            "eligible": queries.eligible,
        }
        self.first.setdefault("ranking", counts)
        self.first.setdefault("share", share)
        learned = {"ranker": queries.by_ranker(seed)} if self.has_ranker else {}
        for name, figures in (learned | baseline_figures(queries)).items():
            self.ranked[name].append(figures.mean(axis=1))

    def _rank(self, embedding: Embedding) -> None:
        for metric in metrics_to_try(embedding):
            name = "vectors" if metric == embedding.metric else f"vectors_{metric}"
            self.ranked[name].append(self.queries.by_vectors(embedding, metric).mean(axis=1))

    def _pair(self, split: Split, embedding: Embedding, seed: int) -> None:
        count = len(split.hidden_rows)
        scored = count - count // 2 if count > 1 else 0
        k = min(self.k or _USUAL_HITS, scored)
        isolated = int(split.train.isolated.sum())
        counts = {"nodes": split.train.n_nodes - isolated, "isolated": isolated, "hidden_edges": count}
        self.first.setdefault("pairs", counts | {"scored_edges": scored, "k": k})
        self.first.setdefault("split", split.parameters)
        if not scored:
            log.warning("Fewer than two hidden edges have a non-edge to be told from, so there is no AUC.")
            return
        vectors = embedding.vectors
        if isinstance(self.embedder, Embedding):  # Another tool's products might not fit in float32.
            vectors = vectors / (np.abs(vectors).max() or 1)
        for name, figures in link_pairs.pair_figures(split, vectors, k, seed).items():
            self.paired[name].append(figures)


def _embedder(
    method: str | Embedding, parameters: dict[str, Any], workers: int | None
) -> Estimator | Embedding:
    if not isinstance(method, Embedding):
        estimator = method_class(method)(**parameters, workers=workers)
        estimator.resolved_params()
        return estimator
    if unused := [name for name in parameters if name != "memory"]:
        problem = f"Given vectors take no method parameters, such as {option_name(unused[0])}."
        raise InputError(problem, option=unused[0])
    return method


def _spreads(figures: list[Any]) -> list[float]:
    """Return the mean and the deviation of each metric in turn."""
    return np.column_stack([np.mean(figures, axis=0), np.std(figures, axis=0)]).ravel().tolist()
