"""Several methods on one graph, by score, time and memory."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from typing import Any

from nodefold import __version__
from nodefold.data.graph import Graph
from nodefold.errors import InputError
from nodefold.evaluation.checks import check_run
from nodefold.evaluation.display import Report, counted, left_out, listed, spread
from nodefold.evaluation.measured import Meter
from nodefold.evaluation.notices import notices_once
from nodefold.evaluation.objectives import LabelObjective, LinkObjective, Score, make_objective
from nodefold.fitting.estimator import Estimator
from nodefold.io import as_graph
from nodefold.methods import METHODS, method_class
from nodefold.runtime import current_workers, log, threads
from nodefold.runtime.limits import budget, current_budget, held_memory

_SHARED = 1.5e8  # Bytes that two processes need only once: the libraries' code, and a margin.
_WAITING_PROCESS = 1e8

# The most nodes and edges at which each group of methods runs unasked.
_DEFAULT_METHODS = (
    (float("inf"), float("inf"), ("auto", "prone", "fastrp")),
    (100_000, 2_000_000, ("node2vec", "walklets", "sepne")),
    (12_000, 500_000, ("netmf", "line", "mnmf", "spectral")),
)


@dataclass(frozen=True)
class ComparedMethod:
    """One row. A method that did not run has a `refusal` that says why, and no figures."""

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
    """The `rows` of `compare`, best first. On hidden edges, `baseline` is the best heuristic's score."""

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
        repeats, workers = self.parameters["repeats"], self.parameters["workers"]
        lines = [f"{self.nodes:,} nodes, {counted(repeats, 'repeat')}, {counted(workers, 'thread')}"]
        if best := self.baseline:
            lines.append(f"Without vectors: {spread(best.mean, best.std, 4)} by {best.setting['heuristic']}")
        return lines + left_out(self.isolated, self.missing)

    def _table(self) -> list[list[str]]:
        return [["Method", self.metric, "Seconds", "Peak MB", "Scored with"], *map(self._cells, self.rows)]

    def _cells(self, row: ComparedMethod) -> list[str]:
        twins = [other.parameters for other in self.rows if other.method == row.method]
        differing = {
            key: value for key, value in row.parameters.items() if any(t.get(key) != value for t in twins)
        }
        if row.parameters and len({other.parameters.get("dimensions") for other in self.rows} - {None}) > 1:
            differing["dimensions"] = row.parameters.get("dimensions")
        name = f"{row.method} {listed(differing)}".rstrip()
        if row.score is None or row.score_std is None or row.peak_bytes is None:
            return [name, f"Not run: {row.refusal}"]
        score = spread(row.score, row.score_std, 4 if self.metric == "AUC" else 2)
        return [name, score, f"{row.seconds:.2f}", f"{row.peak_bytes / 1e6:,.0f}", listed(row.setting)]


def compare(
    graph: Any,
    labels: Any = None,
    methods: str | Iterable[str | Estimator] | None = None,
    *,
    dimensions: int | None = None,
    train: float | None = None,
    hidden: float | None = None,
    repeats: int = 3,
    seed: int = 0,
    workers: int | None = None,
    memory: str | None = None,
    scratch: str | None = None,
) -> Comparison:
    """Fit several methods, and rank them: by Micro-F1 on `labels` if given, and else by AUC on hidden edges.

    `methods` are "all", or names, which get `dimensions` (128) and `seed`, or estimators, which keep their own
    parameters and may be of a subclass. `workers` and `scratch` serve each method that has none of its own,
    and none may use more than `memory`. The default `methods` follow the graph's size. All see the same splits.

    Each is fitted in a process of its own, after a warm-up on a small graph, so its time and the peak memory
    that it adds to the graph's leave out compilation and the other methods. A given estimator is not changed.

    >>> cliques = [(a, b) for a in range(24) for b in range(a) if a // 8 == b // 8] + [(0, 8), (8, 16)]
    >>> sorted(row.method for row in compare(cliques, methods=["prone", "fastrp"], dimensions=4).rows)
    ['fastrp', 'prone']
    """
    run = check_run(repeats, seed, workers)
    with threads(workers), budget(memory), notices_once():
        graph = as_graph(graph)
        methods = default_methods(graph) if methods is None else methods
        estimators = make_estimators(methods, dimensions, seed=seed, scratch=scratch)
        objective = make_objective(graph, labels, train, hidden, hold_out=False, **run)
        rows = []
        with closing(Meter(objective.graph, len(estimators), scratch)) as meter:
            for place, estimator in enumerate(estimators, 1):
                log.info(f"Fitting {_name(estimator)} ({place} of {len(estimators)}).")
                rows.append(_row(estimator, meter, objective))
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
    Estimator(**shared).resolved_params()
    given = list(methods) if isinstance(methods, Iterable) and not isinstance(methods, str) else [methods]
    if not given:
        raise InputError(f"methods is empty. The methods are: {', '.join(METHODS)}.")
    widths = {each.dimensions if isinstance(each, Estimator) else dimensions for each in given}
    if dimensions is not None and dimensions not in widths:
        raise InputError(
            f"dimensions={dimensions} is for methods given by name, and an estimator keeps its own. "
            f"Give it to each estimator, as in ProNE(dimensions={dimensions})."
        )
    return [
        each if isinstance(each, Estimator) else method_class(each)(**shared)
        for each in (METHODS if given == ["all"] else given)
    ]


def _name(estimator: Estimator) -> str:
    """A subclass without a `name` of its own goes by its class's, so that it is not taken for its base."""
    return vars(type(estimator)).get("name", type(estimator).__name__)


def _budget_less(elsewhere: float) -> AbstractContextManager[None]:
    """Hold one of the two processes to what a budget leaves beside the other."""
    total = current_budget.get()
    return budget(max(total - elsewhere, 1e6) if total else None)


def _row(estimator: Estimator, meter: Meter, objective: LabelObjective | LinkObjective) -> ComparedMethod:
    parameters: dict[str, Any] = {}
    try:
        parameters = estimator.resolved_params()
        with _budget_less(held_memory() - _SHARED + 4 * objective.graph.n_nodes * estimator.dimensions):
            fit = meter.fit(estimator)
    except InputError as refusal:
        return ComparedMethod(_name(estimator), parameters, refusal=str(refusal))
    with _budget_less(_WAITING_PROCESS):
        score = objective.score(fit.vectors)
    return ComparedMethod(
        _name(estimator), fit.parameters, score.mean, score.std, score.setting, fit.seconds, fit.peak_bytes
    )
