"""Link prediction, as node2vec's paper scores it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nodefold import __version__
from nodefold.data.embedding import Embedding
from nodefold.engines.labels.logistic import LogisticSolver, solver_bytes
from nodefold.errors import InputError, counted, option_name
from nodefold.evaluation.display import Report, left_out, spread
from nodefold.evaluation.heuristics import HEURISTICS, heuristic_scores
from nodefold.evaluation.link_metrics import ranked
from nodefold.evaluation.notices import notices_once
from nodefold.evaluation.ordering import in_graph_order
from nodefold.evaluation.pair_features import OPERATORS, pair_features
from nodefold.evaluation.split import Split
from nodefold.evaluation.splitting import split_edges
from nodefold.fitting.estimator import Estimator
from nodefold.io import GraphLike, as_graph
from nodefold.methods import DEFAULT_METHOD, method_class
from nodefold.runtime import blocks, current_workers, parallel_map, phase
from nodefold.runtime.limits import require_room
from nodefold.runtime.parameters import checked
from nodefold.tasks.checks import limited_to

PROTOCOL = "hidden edges against as many non-edges; logistic regression fitted on half, scored on the rest"
# The most edges, and the most non-edges, to fit on. A few hundred weights need no more.
_MAX_FITTED_PAIRS = 25_000
_BLOCK_PAIRS = 1024
_PER_PAIR = 96  # Bytes of the scores, and of ranking them.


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
    """The scores of `evaluate_links`. It prints as a table, and ``report[name]`` is one row of it.

    Attributes
    ----------
    protocol : str
        How the scores were measured.
    operators, heuristics : dict of LinkScore
        The `auc`, `average_precision` and `hits` of each, by name.
    k : int
        The k of hits@k.
    nodes, isolated : int
        The numbers of nodes with edges and without.
    hidden_edges, scored_edges : int
        The number of edges that were hidden, and of those that were scored against as many non-edges.
    method : str or None
        The method that made the vectors, if it is known.
    method_parameters : dict
        Its parameters in the first repeat.
    parameters : dict
        The arguments that the scores depend on.
    version : str
        The version of nodefold.

    Examples
    --------
    >>> import nodefold as nf
    >>> cliques = [(a, b) for a in range(24) for b in range(a) if a // 8 == b // 8] + [(0, 8), (8, 16)]
    >>> report = nf.evaluate_links(cliques, "prone", dimensions=4, repeats=1)
    >>> list(report.operators), report["adamic_adar"].auc > 0.5
    (['average', 'hadamard', 'l1', 'l2'], True)
    """

    protocol: str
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
    version: str = __version__

    def __getitem__(self, name: str) -> LinkScore:
        return (self.operators | self.heuristics)[name]

    def _context(self) -> list[str]:
        return [
            f"{self.method or 'Given vectors'}: {self.nodes:,} nodes, {counted(self.hidden_edges, 'hidden edge')}, "
            f"{self.scored_edges:,} scored, {counted(self.parameters['repeats'], 'repeat')}",
            *left_out(self.isolated),
        ]

    def _table(self) -> list[list[str]]:
        rows = [["Scored by", "AUC", "Average precision", f"Hits@{self.k}"]]
        for name, score in (self.operators | self.heuristics).items():
            figures = list(vars(score).values())
            rows.append([name, *(spread(figures[at], figures[at + 1], 4) for at in (0, 2, 4))])
        return rows


def evaluate_links(
    graph_or_split: GraphLike | Split,
    method: str | Embedding = DEFAULT_METHOD,
    *,
    repeats: int = 3,
    hidden: float | None = None,
    k: int = 100,
    seed: int = 0,
    workers: int | None = None,
    **method_parameters: Any,
) -> LinkReport:
    """Score how well a method's vectors tell hidden edges from non-edges, beside four heuristics.

    Each repeat hides some edges and embeds the rest. For each operator, a logistic regression learns from half of
    the hidden edges and non-edges, and ranks the other half. The heuristics rank the same pairs.

    Parameters
    ----------
    graph_or_split : Split, Graph, path, or anything that `as_graph` takes
        With a `Split`, the repeats differ only in the method's seed and in the half that is scored.
    method : str or Embedding, default 'auto'
        A method's name or, with a `Split`, any tool's vectors of ``split.train``.
    repeats : int, default 3
        The number of splits and fits.
    hidden : float, default 0.5
        The share of a graph's edges to hide.
    k : int, default 100
        The k of hits@k.
    seed : int, default 0
        Repeat i uses ``seed + i`` for the split and for the method.
    workers : int, optional
        The number of threads. The result does not depend on it. Default, or 0: all usable cores.
    **method_parameters
        The method's parameters, as for `embed`. ``memory`` holds for the scoring too.

    Returns
    -------
    LinkReport
        AUC, average precision and hits@k for each operator and heuristic.

    Examples
    --------
    >>> import nodefold as nf
    >>> cliques = [(a, b) for a in range(24) for b in range(a) if a // 8 == b // 8] + [(0, 8), (8, 16)]
    >>> nf.evaluate_links(cliques, "prone", dimensions=4, repeats=1)["hadamard"].auc > 0.9
    True
    """
    repeats = checked("repeats", repeats, int, low=1)
    seed = checked("seed", seed, int, low=0)
    k = checked("k", k, int, low=1)
    embedder = _embedder(graph_or_split, method, method_parameters, workers)
    figures = []
    first = None
    memory = method_parameters.get("memory")
    with limited_to(workers, memory), notices_once(), phase("Evaluating links", repeats) as advance:
        for repeat, split in enumerate(_splits(graph_or_split, hidden, repeats, seed), seed):
            fitted, scored = halves(split, repeat)
            embedding = embedder
            if isinstance(embedding, Estimator):
                embedding = embedding.set_params(seed=repeat).fit(split.train).embedding_
            first = first or (split.parameters, embedding.method, embedding.parameters)
            k = min(k, len(scored[0]))
            scores = operator_scores(_vectors(embedding, split), fitted, scored)
            scores |= heuristic_scores(split.train, np.concatenate(scored))
            figures.append(ranked(scores, k))
            advance(1)
    assert first is not None
    isolated = int(split.train.isolated.sum())
    return LinkReport(
        protocol=PROTOCOL,
        operators={name: _summarise([each[name] for each in figures]) for name in OPERATORS},
        heuristics={name: _summarise([each[name] for each in figures]) for name in HEURISTICS},
        k=k,
        nodes=split.train.n_nodes - isolated,
        isolated=isolated,
        hidden_edges=len(split.hidden_rows),
        scored_edges=len(scored[0]),
        method=first[1],
        method_parameters=first[2],
        parameters={
            "repeats": repeats,
            "seed": seed,
            "hidden": first[0]["hidden"],
            "split_seed": first[0]["seed"],
            "k": k,
        },
    )


def halves(split: Split, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs to fit on and the pairs to score. Each is (hidden edges, non-edges) × pairs × 2 rows."""
    count = len(split.hidden_rows)
    if count < 2:
        problem = "Only one edge is hidden, and link prediction needs one to fit on and one to score."
        raise InputError(problem, f"Use a larger graph, or raise {option_name('hidden')}.", "hidden")
    order = np.random.default_rng([seed, 2]).permutation(count)
    pairs = np.stack([split.hidden_rows, split.non_edge_rows])[:, order]
    return pairs[:, : min(count // 2, _MAX_FITTED_PAIRS)], pairs[:, count // 2 :]


def operator_scores(
    vectors: np.ndarray, fitted: np.ndarray, scored: np.ndarray, operators: Iterable[str] = OPERATORS
) -> dict[str, np.ndarray]:
    """Return each operator's scores of the `scored` edges, followed by those of the `scored` non-edges."""
    names = list(operators)
    count = 2 * fitted.shape[1]
    width = vectors.shape[1]
    fitting = min(current_workers(), len(names)) * (16 * count * width + solver_bytes(count, width))
    require_room(max(fitting, _PER_PAIR * 2 * scored.shape[1]), "Scoring the pairs")
    weights = parallel_map(lambda name: _fit_operator(vectors, fitted, name), names)
    pairs = np.concatenate(scored)

    def score(part: slice) -> list[np.ndarray]:
        first, second = vectors[pairs[part, 0]], vectors[pairs[part, 1]]
        return [OPERATORS[name](first, second) @ each for name, each in zip(names, weights, strict=True)]

    return dict(zip(names, np.hstack(parallel_map(score, blocks(len(pairs), _BLOCK_PAIRS))), strict=True))


def _fit_operator(vectors: np.ndarray, fitted: np.ndarray, operator: str) -> np.ndarray:
    features = pair_features(vectors, np.concatenate(fitted), operator)
    # One factor for all features, so that the vectors' length does not set the strength of the penalty.
    features /= np.sqrt(np.einsum("ij,ij->", features, features, dtype=np.float64) / len(features)) or 1
    targets = np.repeat([[True, False]], fitted.shape[1], axis=1)
    return LogisticSolver(features).fit(targets, 1.0)[0, :-1].astype(np.float32)


def _embedder(
    source: Any, method: str | Embedding, parameters: dict[str, Any], workers: int | None
) -> Estimator | Embedding:
    if not isinstance(method, Embedding):
        estimator = method_class(method)(**parameters, workers=workers)
        estimator.resolved_params()
        return estimator
    if not isinstance(source, Split):
        remedy = "Call split_edges, embed split.train, and give that split with its vectors."
        raise InputError("Vectors of the whole graph have seen the edges that would be hidden.", remedy)
    if unused := [name for name in parameters if name != "memory"]:
        problem = f"Given vectors take no method parameters, such as {option_name(unused[0])}."
        raise InputError(problem, option=unused[0])
    return method


def _splits(source: Any, hidden: float | None, repeats: int, seed: int) -> Iterator[Split]:
    if isinstance(source, Split):
        if hidden is not None:
            problem = "A split has its edges hidden already."
            raise InputError(problem, f"Leave out {option_name('hidden')}.", "hidden")
        return iter([source] * repeats)
    share = checked("hidden", 0.5 if hidden is None else hidden, float, above=0, below=1)
    graph = as_graph(source)
    return (split_edges(graph, share, seed + repeat) for repeat in range(repeats))


def _vectors(embedding: Embedding, split: Split) -> np.ndarray:
    """Return the vectors by the graph's rows. Another tool's are scaled, so that their products fit in float32."""
    vectors = in_graph_order(embedding, split.train)
    return vectors if embedding.nodes is split.train.nodes else vectors / (np.abs(vectors).max() or 1)


def _summarise(figures: list[tuple[float, float, float]]) -> LinkScore:
    return LinkScore(*np.column_stack([np.mean(figures, axis=0), np.std(figures, axis=0)]).ravel().tolist())
