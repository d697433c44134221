"""A search of one method's parameters, reported on data that the search did not see."""

from dataclasses import dataclass
from time import perf_counter
from typing import Any

from nodefold import __version__
from nodefold.data.embedding import Embedding
from nodefold.errors import InputError, counted, option_name
from nodefold.evaluation.display import Report, left_out, listed, spread
from nodefold.evaluation.notices import notices_once
from nodefold.evaluation.objectives import LabelObjective, LinkObjective, Score, make_objective
from nodefold.evaluation.search_space import Grid, search_space
from nodefold.evaluation.split import Split
from nodefold.fitting.configured import RESOURCES
from nodefold.io import GraphLike
from nodefold.methods import DEFAULT_METHOD, embed, method_class
from nodefold.runtime import log
from nodefold.runtime.parameters import checked
from nodefold.tasks.checks import limited_to
from nodefold.tasks.labels import LabelsLike


@dataclass(frozen=True)
class Trial:
    """One setting that `tune` tried.

    Attributes
    ----------
    values : dict
        The values of the searched parameters.
    seconds : float
        The time to fit and score it.
    score : float or None
        Its score in the search.
    refusal : str or None
        Why it has no score.
    """

    values: dict[str, Any]
    seconds: float
    score: float | None = None
    refusal: str | None = None


@dataclass(frozen=True)
class Finalist:
    """The best setting or the default one, scored on held-out data.

    Attributes
    ----------
    values, parameters : dict
        The values of the searched parameters, and of all parameters.
    search_score : float
        Its score in the search.
    score, score_std : float
        The mean and the standard deviation over five parts of the held-out data.
    setting : dict
        The metric, or the rows and C, that gave the scores.
    """

    values: dict[str, Any]
    parameters: dict[str, Any]
    search_score: float
    score: float
    score_std: float
    setting: dict[str, Any]


@dataclass(frozen=True)
class Tuning(Report):
    """The outcome of `tune`. It prints as a table.

    Attributes
    ----------
    protocol : str
        How the scores were measured.
    metric : str
        What the scores are: 'Micro-F1' in percent, or a recall such as 'Recall@20', from 0 to 1.
    method : str
        The method's name.
    best_parameters : dict
        The keywords with which `embed` uses the best setting.
    best, defaults : Finalist
        The `values` of the best setting and of the default one, and their `score` on held-out data.
    trials : tuple of Trial
        Every setting that was tried, in order.
    untried : int
        The number of settings that were left.
    seconds : float
        The time that the search took.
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
    >>> report = nf.tune(cliques, "prone", dimensions=4, trials=2)
    >>> nf.embed(cliques, report.method, **report.best_parameters).dimensions
    4
    """

    protocol: str
    metric: str
    method: str
    best_parameters: dict[str, Any]
    best: Finalist
    defaults: Finalist
    trials: tuple[Trial, ...]
    untried: int
    seconds: float
    nodes: int
    isolated: int
    missing: int
    parameters: dict[str, Any]
    version: str = __version__

    def _context(self) -> list[str]:
        tried = f"{len(self.trials):,} of {counted(len(self.trials) + self.untried, 'setting')}"
        lines = [f"{self.method}: {self.nodes:,} nodes, {tried} in {self.seconds:.1f} s"]
        if len(self.trials) == 1 and self.untried:
            lines.append(
                f"Only the defaults were tried. Raise {option_name('budget')} or {option_name('trials')}."
            )
        elif self.best.values == self.defaults.values:
            lines.append("The search found nothing better than the defaults.")
        elif self.best.score <= self.defaults.score:
            lines.append("The winner's lead did not hold on the held-out data: keep the defaults.")
        return lines + left_out(self.isolated, self.missing)

    def _table(self) -> list[list[str]]:
        decimals = 2 if self.metric == "Micro-F1" else 4
        rows = [["Setting", f"Held-out {self.metric}", "In the search", "Values"]]
        for name, each in (("best", self.best), ("defaults", self.defaults)):
            held_out = spread(each.score, each.score_std, decimals)
            rows.append([name, held_out, f"{each.search_score:.{decimals}f}", listed(each.values)])
        return rows


def tune(
    graph: GraphLike | Split,
    method: str = DEFAULT_METHOD,
    labels: LabelsLike | None = None,
    *,
    budget: float = 60,
    trials: int | None = None,
    space: dict[str, list[Any]] | None = None,
    train: float | None = None,
    hidden: float | None = None,
    test: GraphLike | None = None,
    time: str | int | None = None,
    repeats: int = 3,
    seed: int = 0,
    workers: int | None = None,
    **fixed: Any,
) -> Tuning:
    """Search a method's main parameters.

    The search starts from the defaults, and changes one value of the best setting at a time. It never sees 30 % of
    the labels or hidden edges, on which the best setting and the defaults are then scored.

    Parameters
    ----------
    graph : Split, Graph, path, or anything that `as_graph` takes
        The graph to embed, or a split whose hidden edges are to be found.
    method : str, default 'auto'
        The method's name.
    labels : mapping, pair of arrays, or path, optional
        Score by Micro-F1 on these labels, as `classify` takes them. Default: by Recall@20 of hidden edges.
    budget : float, default 60
        Stop when another fit would take the search past this many seconds.
    trials : int, optional
        Stop after this many fits.
    space : dict of lists, optional
        The values to try for each parameter. Default: those that the method declares.
    train : float, default 0.5
        With labels, the share of the labelled nodes to train on.
    hidden : float, optional
        Without labels, the share of the edges to hide. Default: 0.1, or more of a graph with under 500 edges.
    test : Graph, path, or anything that `as_graph` takes, optional
        Without labels, the edges to predict, after training on the whole graph.
    time : str or int, optional
        Without labels, hide the latest rows of a table of edges by this column.
    repeats : int, default 3
        The number of random splits of the labels, or of parts of the queries, that give the spread.
    seed : int, default 0
        The random seed for the splits and the fits.
    workers : int, optional
        The number of threads. The result does not depend on it. Default, or 0: all usable cores.
    **fixed
        Parameters of the method that are not searched, including those such as ``memory`` and ``client``.

    Returns
    -------
    Tuning
        The best parameters, and their held-out score beside that of the defaults.

    Examples
    --------
    >>> import nodefold as nf
    >>> cliques = [(a, b) for a in range(24) for b in range(a) if a // 8 == b // 8] + [(0, 8), (8, 16)]
    >>> nf.tune(cliques, "prone", space={"dimensions": [2, 4]}).best_parameters["dimensions"] in (2, 4)
    True
    """
    repeats = checked("repeats", repeats, int, low=1)
    seed = checked("seed", seed, int, low=0)
    budget, trials = checked_limits(budget, trials)
    start = method_class(method)(**fixed, seed=seed, workers=workers)
    fixed = {name: value for name, value in start.resolved_params().items() if name in (*fixed, "seed")}
    space = search_space(start, fixed, space)
    with limited_to(workers, start.memory), notices_once():
        hiding = {"hidden": hidden, "test": test, "time": time}
        objective = make_objective(graph, labels, train, hiding, repeats, seed, hold_out=True)
        search = _Search(start.name, fixed | {name: getattr(start, name) for name in RESOURCES}, objective)
        untried = search.run(space, budget, trials, seed)
        defaults = search.finalist(search.first)
        best = defaults if search.best is search.first else search.finalist(search.best)
    return Tuning(
        protocol=objective.protocol + "; searched on 70 %, reported on the other 30 %",
        metric=objective.metric,
        method=start.name,
        best_parameters=fixed | best.values,
        best=best,
        defaults=defaults,
        trials=tuple(search.trials),
        untried=untried,
        seconds=perf_counter() - search.started,
        nodes=objective.nodes,
        isolated=objective.isolated,
        missing=objective.missing,
        parameters=objective.parameters | {"budget": budget, "trials": trials, "space": space},
    )


def checked_limits(budget: float, trials: int | None) -> tuple[float, int | None]:
    """Return the most seconds and the most fits that a search may take."""
    return checked("budget", budget, float, above=0), checked("trials", trials, int | None, low=1)


@dataclass(frozen=True)
class _Fit:
    values: dict[str, Any]
    embedding: Embedding
    score: Score


class _Search:
    """The trials so far. Only the first fit and the best keep their vectors."""

    def __init__(self, method: str, fixed: dict[str, Any], objective: LabelObjective | LinkObjective) -> None:
        self.method = method
        self.fixed = fixed
        self.objective = objective
        self.trials: list[Trial] = []
        self.started = perf_counter()

    def run(self, space: dict[str, list[Any]], budget: float, limit: int | None, seed: int) -> int:
        """Search, and return the number of settings left untried."""
        grid = Grid(space, seed)
        self.first = self.best = self._fit(grid.take({name: values[0] for name, values in space.items()}))
        while grid and len(self.trials) != limit and self._time_after_another() <= budget:
            values = grid.take(self.best.values)
            started = perf_counter()
            try:
                self.best = max(self.best, self._fit(values), key=lambda fit: fit.score.mean)
            except InputError as refusal:
                self.trials.append(Trial(values, perf_counter() - started, refusal=str(refusal)))
        return len(grid)

    def finalist(self, fit: _Fit) -> Finalist:
        score = self.objective.held_out_score(fit.embedding, fit.score.setting)
        return Finalist(
            fit.values, fit.embedding.parameters, fit.score.mean, score.mean, score.std, score.setting
        )

    def _fit(self, values: dict[str, Any]) -> _Fit:
        started = perf_counter()
        embedding = embed(self.objective.graph, self.method, **self.fixed | values)
        score = self.objective.score(embedding)
        self.trials.append(Trial(values, perf_counter() - started, score.mean))
        log.info(f"Trial {len(self.trials)}: {self.objective.metric} {score.mean:.4g} with {listed(values)}.")
        return _Fit(values, embedding, score)

    def _time_after_another(self) -> float:
        # The first fit may have paid for compilation, so it stands in only until there is a second.
        longest = max(trial.seconds for trial in self.trials[1:] or self.trials)
        return perf_counter() - self.started + longest
