"""The scores of link prediction, as `evaluate_links` returns them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from nodefold import __version__
from nodefold.errors import counted
from nodefold.evaluation.display import Report, Section, left_out, spread
from nodefold.evaluation.leaks import SEEN_WARNING


@dataclass(frozen=True)
class RankingScore:
    """One ranking's scores: means over the queries, then means and deviations over the repeats, from 0 to 1.

    Attributes
    ----------
    recall, recall_std : float
        The share of a query's hidden edges that are among its best k candidates.
    ndcg, ndcg_std : float
        The sum of 1 / log₂(rank + 1) over those, as a share of the most that it could be.
    mrr, mrr_std : float
        One over the rank of the first of them, or 0 if there is none.
    """

    recall: float
    recall_std: float
    ndcg: float
    ndcg_std: float
    mrr: float
    mrr_std: float


@dataclass(frozen=True)
class RankingScores:
    """How well hidden edges were ranked against all candidates.

    Attributes
    ----------
    scores : dict of RankingScore
        Those of the `ranker`, the `vectors` and each baseline, by name.
    k : int
        The length of each query's list.
    hidden_edges : int
        The number of edges that were hidden.
    queries, eligible : int
        The number of nodes that were scored, and of those that have a training edge and a hidden one.
    side : str or None
        The side of the queries, if there are two.
    repeats : int
        The number of times that the vectors were scored.
    """

    scores: dict[str, RankingScore]
    k: int
    hidden_edges: int
    queries: int
    eligible: int
    side: str | None
    repeats: int


@dataclass(frozen=True)
class LinkScore:
    """One operator's or heuristic's scores: means and standard deviations over the repeats, from 0 to 1.

    Attributes
    ----------
    auc, auc_std : float
        The area under the ROC curve.
    average_precision, average_precision_std : float
        The area under the precision-recall curve.
    hits, hits_std : float
        The share of the hidden edges that rank above the k-th best non-edge.
    """

    auc: float
    auc_std: float
    average_precision: float
    average_precision_std: float
    hits: float
    hits_std: float


@dataclass(frozen=True)
class LinkReport(Report):
    """The scores of `evaluate_links`. It prints as two tables, and ``report[name]`` is one row of either.

    Attributes
    ----------
    protocol : str
        How the scores were measured.
    ranking : RankingScores
        The `recall`, `ndcg` and `mrr` of each of its `scores` against all candidates, with their `k` and counts.
    pair_protocol : str
        How the scores below were measured, which is as in node2vec's paper.
    operators, heuristics : dict of LinkScore
        The `auc`, `average_precision` and `hits` of each, by name. They are empty if too few pairs are hidden.
    k : int
        The k of hits@k.
    nodes, isolated : int
        The numbers of nodes with edges and without.
    hidden_edges, scored_edges : int
        The number of edges that were hidden for these, and of those that were scored against as many non-edges.
    method : str or None
        The method that made the vectors, if it is known.
    method_parameters : dict
        Its parameters in the first repeat.
    parameters : dict
        The arguments that the scores depend on.
    may_have_seen : bool
        Whether given vectors fit the hidden edges as well as the training edges, as those of the whole graph do.
    version : str
        The version of nodefold.

    Examples
    --------
    >>> import nodefold as nf
    >>> cliques = [(a, b) for a in range(24) for b in range(a) if a // 8 == b // 8] + [(0, 8), (8, 16)]
    >>> report = nf.evaluate_links(cliques, "prone", dimensions=4, repeats=1)
    >>> report["vectors"].ndcg > report["popularity"].ndcg
    True
    >>> list(report.operators), report["adamic_adar"].auc > 0.5
    (['average', 'hadamard', 'l1', 'l2'], True)
    """

    protocol: str
    ranking: RankingScores
    pair_protocol: str
    operators: dict[str, LinkScore]
    heuristics: dict[str, LinkScore]
    k: int
    nodes: int
    isolated: int
    hidden_edges: int
    scored_edges: int
    method: str | None
    method_parameters: dict[str, Any]
    parameters: dict[str, Any]
    may_have_seen: bool = False
    version: str = __version__

    def __getitem__(self, name: str) -> Any:
        return {**self.ranking.scores, **self.operators, **self.heuristics}[name]

    def _context(self) -> list[str]:
        ranking = self.ranking
        sampled = f"{ranking.queries:,} of " * (ranking.queries < ranking.eligible)
        queries = sampled + counted(ranking.eligible, f"{ranking.side} node" if ranking.side else "node")
        return [
            f"{self.method or 'Given vectors'}: {self.nodes:,} nodes, {counted(ranking.hidden_edges, 'hidden edge')}, "
            f"ranked for {queries}, {counted(ranking.repeats, 'repeat')}",
            *left_out(self.isolated),
            *[SEEN_WARNING] * self.may_have_seen,
        ]

    def _table(self) -> list[list[str]]:
        titles = (f"{metric}@{self.ranking.k}" for metric in ("Recall", "NDCG", "MRR"))
        return [["Ranked by", *titles], *_rows(self.ranking.scores)]

    def _sections(self) -> list[Section]:
        if not self.operators:
            return super()._sections()
        repeats = counted(self.parameters["repeats"], "repeat")
        context = [f"{counted(self.hidden_edges, 'hidden edge')}, {self.scored_edges:,} scored, {repeats}"]
        head = ["Scored by", "AUC", "Average precision", f"Hits@{self.k}"]
        table = [head, *_rows(self.operators | self.heuristics)]
        return [*super()._sections(), Section(self.pair_protocol, context, table)]


def _rows(scores: Mapping[str, LinkScore | RankingScore]) -> Iterator[list[str]]:
    for name, score in scores.items():
        figures = list(vars(score).values())
        yield [name, *(spread(figures[at], figures[at + 1], 4) for at in (0, 2, 4))]
