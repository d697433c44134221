"""Several methods on one graph, by score, time and memory."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from typing import Any

from nodefold import __version__
from nodefold.data.graph import Graph
from nodefold.errors import InputError, counted, option, option_name
from nodefold.evaluation.display import Report, left_out, listed, spread
from nodefold.evaluation.given_vectors import GivenVectors, named_vectors
from nodefold.evaluation.leaks import SEEN_WARNING
from nodefold.evaluation.measured import FitRunner
from nodefold.evaluation.notices import notices_once
from nodefold.evaluation.objectives import LabelObjective, LinkObjective, Score, make_objective
from nodefold.evaluation.ordering import in_graph_order
from nodefold.evaluation.split import Split
from nodefold.evaluation.splitting import require_split
from nodefold.fitting.estimator import Estimator
from nodefold.io import GraphLike, PathLike, VectorsLike
from nodefold.methods import METHODS, method_class
from nodefold.runtime import current_workers, log
from nodefold.runtime.limits import budget, current_budget, held_memory, require_room
from nodefold.runtime.parameters import checked, checked_values
from nodefold.tasks.checks import as_embedding, limited_to
from nodefold.tasks.labels import LabelsLike

_SHARED = 1.5e8  # Bytes that two processes need only once: the libraries' code, and a margin.
_WAITING_PROCESS = 1e8  # Bytes of a process that is waiting for the next fit.

# The most nodes and edges at which each group of methods runs by default.
_DEFAULT_METHODS = (
    (float("inf"), float("inf"), ("auto", "prone", "fastrp")),
    (100_000, 2_000_000, ("node2vec", "walklets", "sepne")),
    (12_000, 500_000, ("netmf", "line", "mnmf", "spectral")),
)


@dataclass(frozen=True)
class ComparedMethod:
    """One row of a `Comparison`.

    Attributes
    ----------
    method : str
        The method's name, or that of given vectors, which have no time or memory.
    parameters : dict
        Its parameters.
    score, score_std : float or None
        The mean and the standard deviation over the repeats.
    setting : dict
        The metric, or the rows and C, that gave the score.
    seconds : float or None
        The time of the fit, without compilation.
    peak_bytes : int or None
        The most memory that the fit added to that of the graph and the libraries.
    refusal : str or None
        Why the method did not run. It then has no figures.
    may_have_seen : bool
        Whether given vectors fit the hidden edges as well as the training edges, as those of the whole graph do.
    """

    method: str
    parameters: dict[str, Any]
    score: float | None = None
    score_std: float | None = None
    setting: dict[str, Any] = field(default_factory=dict)
    seconds: float | None = None
    peak_bytes: int | None = None
    refusal: str | None = None
    may_have_seen: bool = False


@dataclass(frozen=True)
class Comparison(Report):
    """The ranking that `compare` returns. It prints as a table.

    Attributes
    ----------
    protocol : str
        How the scores were measured.
    metric : str
        What the scores are: 'Micro-F1' in percent, or a recall such as 'Recall@20', from 0 to 1.
    rows : tuple of ComparedMethod
        Each method's `score`, `seconds` and `peak_bytes`, best first.
    baseline, ranker : Score or None
        On hidden edges, the `mean` and `std` of the best heuristic and of `LinkRanker`, which need no vectors.
    nodes : int
        The number of nodes that were scored.
    isolated, missing : int
        The numbers of nodes that were left out because their vector is zero, or because they have none.
    parameters : dict
        The arguments that the scores depend on.
    version : str
        The version of nodefold.

    Examples
    --------
    >>> import nodefold as nf
    >>> cliques = [(a, b) for a in range(24) for b in range(a) if a // 8 == b // 8] + [(0, 8), (8, 16)]
    >>> report = nf.compare(cliques, methods="fastrp", dimensions=4)
    >>> report.metric, report.rows[0].method
    ('Recall@4', 'fastrp')
    """

    protocol: str
    metric: str
    rows: tuple[ComparedMethod, ...]
    baseline: Score | None
    ranker: Score | None
    nodes: int
    isolated: int
    missing: int
    parameters: dict[str, Any]
    version: str = __version__

    def _context(self) -> list[str]:
        repeats = self.parameters["repeats"]
        workers = self.parameters["workers"]
        lines = [f"{self.nodes:,} nodes, {counted(repeats, 'repeat')}, {counted(workers, 'thread')}"]
        if best := self.baseline:
            line = f"Without vectors: {spread(best.mean, best.std, 4)} by {best.setting['heuristic']}"
            learned = self.ranker
            lines.append(
                line + (f", {spread(learned.mean, learned.std, 4)} by the ranker" if learned else "")
            )
        lines += [f"{row.method}: {SEEN_WARNING}" for row in self.rows if row.may_have_seen]
        return lines + left_out(self.isolated, self.missing)

    def _table(self) -> list[list[str]]:
        return [["Method", self.metric, "Seconds", "Peak MB", "Scored with"], *map(self._cells, self.rows)]

    def _cells(self, row: ComparedMethod) -> list[str]:
        same_method = [other.parameters for other in self.rows if other.method == row.method]
        differing = {
            key: value
            for key, value in row.parameters.items()
            if any(other.get(key) != value for other in same_method)
        }
        if row.parameters and len({other.parameters.get("dimensions") for other in self.rows} - {None}) > 1:
            differing["dimensions"] = row.parameters.get("dimensions")
        name = f"{row.method} {listed(differing)}".rstrip()
        if row.score is None or row.score_std is None:
            return [name, f"Not run: {row.refusal}"]
        score = spread(row.score, row.score_std, 2 if self.metric == "Micro-F1" else 4)
        costs = ["", ""] if row.peak_bytes is None else [f"{row.seconds:.2f}", f"{row.peak_bytes / 1e6:,.0f}"]
        return [name, score + " (?)" * row.may_have_seen, *costs, listed(row.setting)]


def compare(
    graph: GraphLike | Split,
    labels: LabelsLike | None = None,
    methods: str | Iterable[str | Estimator] | None = None,
    *,
    vectors: GivenVectors | None = None,
    dimensions: int | None = None,
    train: float | None = None,
    hidden: float | None = None,
    test: GraphLike | None = None,
    time: str | int | None = None,
    ranker: bool = True,
    repeats: int = 3,
    seed: int = 0,
    workers: int | None = None,
    memory: str | float | None = None,
    scratch: PathLike | None = None,
) -> Comparison:
    """Fit several methods, and rank them by their scores on the same splits.

    Each is fitted in a process of its own, after a warm-up on a small graph, so that its time and its peak memory
    leave out compilation and the other methods.

    Parameters
    ----------
    graph : Split, Graph, path, or anything that `as_graph` takes
        The graph to embed, or a split whose hidden edges are to be found.
    labels : mapping, pair of arrays, or path, optional
        Score by Micro-F1 on these labels, as `classify` takes them. Default: by Recall@20 of hidden edges.
    methods : 'all', or list of names and estimators, optional
        An estimator keeps its own parameters, may be of a subclass, and is not changed.
        Default: the methods that suit the graph's size. With `vectors` it may be empty.
    vectors : Embedding, path, list of them, or mapping from names to them, optional
        Any tool's vectors, to score too. Without labels they must be of the training graph of a `Split` or `test`.
    dimensions : int, default 128
        The width for the methods that are given by name.
    train : float, default 0.5
        With labels, the share of the labelled nodes to train on.
    hidden : float, optional
        Without labels, the share of the edges to hide. Default: 0.1, or more of a graph with under 500 edges.
    test : Graph, path, or anything that `as_graph` takes, optional
        Without labels, the edges to predict, after training on the whole graph.
    time : str or int, optional
        Without labels, hide the latest rows of a table of edges by this column.
    ranker : bool, default True
        Without labels, score `LinkRanker` too, which often takes longer than the method's fit.
    repeats : int, default 3
        The number of random splits of the labels, or of parts of the queries, that give the spread.
    seed : int, default 0
        The random seed for the splits and the fits.
    workers : int, optional
        The number of threads for each method that has none of its own. Default, or 0: all usable cores.
    memory : str or number of bytes, optional
        The most memory that this process and the fit's may use together, such as "6GB".
    scratch : str or path, optional
        The folder for matrices that do not fit in memory, for each method that has none of its own.

    Returns
    -------
    Comparison
        Each method's score, time and peak memory, best first.

    Examples
    --------
    >>> import nodefold as nf
    >>> cliques = [(a, b) for a in range(24) for b in range(a) if a // 8 == b // 8] + [(0, 8), (8, 16)]
    >>> sorted(row.method for row in nf.compare(cliques, methods=["prone", "fastrp"], dimensions=4).rows)
    ['fastrp', 'prone']
    """
    repeats = checked("repeats", repeats, int, low=1)
    seed = checked("seed", seed, int, low=0)
    ranker = checked("ranker", ranker, bool)
    given = named_vectors(vectors)
    if given and labels is None:
        require_split(graph, test)
    with limited_to(workers, memory), notices_once():
        shared = {"dimensions": dimensions, "seed": seed, "scratch": scratch}
        wants_none = given and isinstance(methods, list | tuple) and not methods
        estimators = [] if methods is None or wants_none else make_estimators(methods, **shared)
        hiding = {"hidden": hidden, "test": test, "time": time}
        objective = make_objective(graph, labels, train, hiding, repeats, seed, hold_out=False)
        if methods is None:
            estimators = make_estimators(default_methods(objective.graph), **shared)
        rows = [_given_row(name, source, objective) for name, source in given]
        baseline, learned = objective.baseline(), objective.ranker() if ranker else None
        require_room(_WAITING_PROCESS, "Fitting in a second process")
        with closing(FitRunner(objective.graph, len(estimators), scratch)) as runner:
            for place, estimator in enumerate(estimators, 1):
                log.info(f"Fitting {_name(estimator)} ({place} of {len(estimators)}).")
                rows.append(_row(estimator, runner, objective))
        return Comparison(
            protocol=objective.protocol,
            metric=objective.metric,
            rows=tuple(sorted(rows, key=lambda row: 1 if row.score is None else -row.score)),
            baseline=baseline,
            ranker=learned,
            nodes=objective.nodes,
            isolated=objective.isolated,
            missing=objective.missing,
            parameters=objective.parameters | {"workers": current_workers()},
        )


def default_methods(graph: Graph) -> list[str]:
    fitting = (
        names for nodes, edges, names in _DEFAULT_METHODS if graph.n_nodes <= nodes and graph.n_edges <= edges
    )
    return [name for names in fitting for name in names] + ["cf"] * bool(graph.sides)


def make_estimators(methods: Any, dimensions: int | None = None, **shared: Any) -> list[Estimator]:
    """Return an estimator for each method. Refuse an unknown name, or a width that no method takes."""
    shared |= {} if dimensions is None else {"dimensions": dimensions}
    checked_values(Estimator(**shared))
    given = list(methods) if isinstance(methods, Iterable) and not isinstance(methods, str) else [methods]
    if not given:
        problem = f"{option_name('methods')} is empty."
        raise InputError(problem, f"The methods are: {', '.join(METHODS)}.", "methods")
    widths = {each.dimensions if isinstance(each, Estimator) else dimensions for each in given}
    if dimensions is not None and dimensions not in widths:
        raise InputError(
            f"{option('dimensions', dimensions)} is for methods given by name, and an estimator keeps its own.",
            f"Give it to each estimator, as in ProNE(dimensions={dimensions}).",
            "dimensions",
        )
    return [
        each if isinstance(each, Estimator) else method_class(each)(**shared)
        for each in (METHODS if given == ["all"] else given)
    ]


def _name(estimator: Estimator) -> str:
    """Return a row's name. A subclass without its own `name` gets its class's, to tell it from its base."""
    return vars(type(estimator)).get("name", type(estimator).__name__)


def _budget_less(elsewhere: float) -> AbstractContextManager[None]:
    """Hold one of the two processes to what a budget leaves beside the other."""
    total = current_budget.get()
    return budget(max(total - elsewhere, 1e6) if total else None)


def _row(
    estimator: Estimator, runner: FitRunner, objective: LabelObjective | LinkObjective
) -> ComparedMethod:
    parameters: dict[str, Any] = {}
    try:
        unfitted = estimator.checked_copy()
        parameters = unfitted.recorded_params()
        with _budget_less(held_memory() - _SHARED + 4 * objective.graph.n_nodes * unfitted.dimensions):
            fit = runner.fit(unfitted)
    except InputError as refusal:
        return ComparedMethod(_name(estimator), parameters, refusal=str(refusal))
    with _budget_less(_WAITING_PROCESS):
        score = objective.score(fit.embedding)
    figures = score.mean, score.std, score.setting, fit.seconds, fit.peak_bytes
    return ComparedMethod(_name(estimator), fit.embedding.parameters, *figures)


def _given_row(name: str, source: VectorsLike, objective: LabelObjective | LinkObjective) -> ComparedMethod:
    """Score given vectors. They must cover all the scored nodes, or their score could not be set beside others."""
    embedding = as_embedding(source)
    try:
        embedding = in_graph_order(embedding, objective.graph, objective.needed)
    except InputError as error:
        problem = f"{name} cannot be compared. {error.problem}"
        raise InputError(problem, error.remedy, "vectors") from None
    score = objective.score(embedding)
    if is_suspect := objective.may_have_seen(embedding):
        log.warning(f"{name}: {SEEN_WARNING}")
    parameters = {"dimensions": embedding.dimensions} | embedding.parameters
    return ComparedMethod(name, parameters, score.mean, score.std, score.setting, may_have_seen=is_suspect)
