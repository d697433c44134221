"""Several methods on one graph, by score, time and memory."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from typing import Any

from nodefold import __version__
from nodefold.data.graph import Graph
from nodefold.errors import InputError, counted, option, option_name
from nodefold.evaluation.display import Report, left_out, listed, spread
from nodefold.evaluation.measured import FitRunner
from nodefold.evaluation.notices import notices_once
from nodefold.evaluation.objectives import LabelObjective, LinkObjective, Score, make_objective
from nodefold.fitting.estimator import Estimator
from nodefold.io import GraphLike, PathLike, as_graph
from nodefold.methods import METHODS, method_class
from nodefold.runtime import current_workers, log
from nodefold.runtime.limits import budget, current_budget, held_memory, require_room
from nodefold.runtime.parameters import checked, checked_values
from nodefold.tasks.checks import limited_to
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
        The method's name.
    parameters : dict
        Its parameters.
    score, score_std : float or None
        The mean and the standard deviation over the repeats.
    setting : dict
        The operator, or the rows and C, that gave the score.
    seconds : float or None
        The time of the fit, without compilation.
    peak_bytes : int or None
        The most memory that the fit added to that of the graph and the libraries.
    refusal : str or None
        Why the method did not run. It then has no figures.
    """

    method: str
    parameters: dict[str, Any]
    score: float | None = None
    score_std: float | None = None
    setting: dict[str, Any] = field(default_factory=dict)
    seconds: float | None = None
    peak_bytes: int | None = None
    refusal: str | None = None


@dataclass(frozen=True)
class Comparison(Report):
    """The ranking that `compare` returns. It prints as a table.

    Attributes
    ----------
    protocol : str
        How the scores were measured.
    metric : {'Micro-F1', 'AUC'}
        What the scores are.
    rows : tuple of ComparedMethod
        Each method's `score`, `seconds` and `peak_bytes`, best first.
    baseline : Score or None
        On hidden edges, the `mean` and `std` of the best heuristic, which needs no vectors.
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
    ('AUC', 'fastrp')
    """

    protocol: str
    metric: str
    rows: tuple[ComparedMethod, ...]
    baseline: Score | None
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
            lines.append(f"Without vectors: {spread(best.mean, best.std, 4)} by {best.setting['heuristic']}")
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
        if row.score is None or row.score_std is None or row.peak_bytes is None:
            return [name, f"Not run: {row.refusal}"]
        score = spread(row.score, row.score_std, 4 if self.metric == "AUC" else 2)
        return [name, score, f"{row.seconds:.2f}", f"{row.peak_bytes / 1e6:,.0f}", listed(row.setting)]


def compare(
    graph: GraphLike,
    labels: LabelsLike | None = None,
    methods: str | Iterable[str | Estimator] | None = None,
    *,
    dimensions: int | None = None,
    train: float | None = None,
    hidden: float | None = None,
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
    graph : Graph, path, or anything that `as_graph` takes
        The graph to embed.
    labels : mapping, pair of arrays, or path, optional
        Score by Micro-F1 on these labels, as `classify` takes them. Default: by AUC on hidden edges.
    methods : 'all', or list of names and estimators, optional
        An estimator keeps its own parameters, may be of a subclass, and is not changed.
        Default: the methods that suit the graph's size.
    dimensions : int, default 128
        The width for the methods that are given by name.
    train : float, default 0.5
        With labels, the share of the labelled nodes to train on.
    hidden : float, default 0.5
        Without labels, the share of the edges to hide.
    repeats : int, default 3
        The number of random splits on which each fit is scored.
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
    with limited_to(workers, memory), notices_once():
        graph = as_graph(graph)
        methods = default_methods(graph) if methods is None else methods
        estimators = make_estimators(methods, dimensions, seed=seed, scratch=scratch)
        objective = make_objective(graph, labels, train, hidden, repeats, seed, hold_out=False)
        require_room(_WAITING_PROCESS, "Fitting in a second process")
        rows = []
        with closing(FitRunner(objective.graph, len(estimators), scratch)) as runner:
            for place, estimator in enumerate(estimators, 1):
                log.info(f"Fitting {_name(estimator)} ({place} of {len(estimators)}).")
                rows.append(_row(estimator, runner, objective))
        return Comparison(
            protocol=objective.protocol,
            metric=objective.metric,
            rows=tuple(sorted(rows, key=lambda row: 1 if row.score is None else -row.score)),
            baseline=objective.baseline(),
            nodes=objective.nodes,
            isolated=objective.isolated,
            missing=objective.missing,
            parameters=objective.parameters | {"workers": current_workers()},
        )


def default_methods(graph: Graph) -> list[str]:
    fitting = (
        names for nodes, edges, names in _DEFAULT_METHODS if graph.n_nodes <= nodes and graph.n_edges <= edges
    )
    return [name for names in fitting for name in names]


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
        parameters = estimator.resolved_params()
        with _budget_less(held_memory() - _SHARED + 4 * objective.graph.n_nodes * estimator.dimensions):
            fit = runner.fit(estimator)
    except InputError as refusal:
        return ComparedMethod(_name(estimator), parameters, refusal=str(refusal))
    with _budget_less(_WAITING_PROCESS):
        score = objective.score(fit.vectors)
    return ComparedMethod(
        _name(estimator), fit.parameters, score.mean, score.std, score.setting, fit.seconds, fit.peak_bytes
    )
