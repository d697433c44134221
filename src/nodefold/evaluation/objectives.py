"""What `compare` and `tune` score a method on: labels if there are any, and otherwise hidden edges."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.engines.labels.one_vs_rest import row_forms, score_split, split_bytes
from nodefold.errors import InputError, option_name
from nodefold.evaluation.classification import classify_joined, training_size
from nodefold.evaluation.held_edges import HeldEdges, default_share, hide_at_random
from nodefold.evaluation.leaks import may_have_seen
from nodefold.evaluation.queries import PROTOCOL, USUAL_K, Queries, metrics_to_try
from nodefold.evaluation.ranking_baselines import baseline_figures
from nodefold.evaluation.split import Split
from nodefold.evaluation.splitting import as_split
from nodefold.io import GraphLike, as_graph
from nodefold.runtime.limits import require_room
from nodefold.runtime.parameters import checked
from nodefold.tasks.labelled import labels_on

# The share of the labelled nodes, or of the hidden edges, that a search never sees, and its number of parts.
_HELD_OUT = 0.3
_FOLDS = 5
# A list holds at most one in so many of the candidates. A longer one would hold most hidden edges by chance.
_CANDIDATES_PER_PICK = 5


@dataclass(frozen=True)
class Score:
    """A mean and a standard deviation, and the metric or heuristic, or the rows and C, that gave them."""

    mean: float
    std: float
    setting: dict[str, Any]


class LabelObjective:
    """Classify the nodes. `graph` is the one to embed, and the rows `needed` must have a vector."""

    metric = "Micro-F1"
    protocol = "one-vs-rest logistic regression, label counts known, scale-free"

    def __init__(
        self, graph: Graph, labels: Any, train: float, repeats: int, seed: int, hold_out: bool
    ) -> None:
        self.graph = graph
        self.parameters = {"train": train, "repeats": repeats, "seed": seed}
        self._data = labels_on(graph, labels)
        self.needed = self._data.rows
        self.nodes = len(self._data.rows)
        self.isolated = self._data.isolated
        self.missing = self._data.missing
        self._seen, self._folds = _set_aside(self.nodes, "labelled nodes", seed, hold_out)
        training_size(train, len(self._seen))
        self._classify = partial(
            classify_joined, shares=[train], scale_free=True, known_counts=True, repeats=repeats, seed=seed
        )

    def score(self, embedding: Embedding) -> Score:
        vectors = embedding.vectors
        require_room(4 * len(self._seen) * vectors.shape[1], "Classifying")
        rows = self._data.rows[self._seen]
        data = replace(
            self._data, rows=rows, vectors=vectors[rows], membership=self._data.membership[self._seen]
        )
        best = self._classify(data).scores[0]
        return Score(best.micro_f1, best.micro_f1_std, {"rows": best.rows, "c": best.c})

    def held_out_score(self, embedding: Embedding, setting: dict[str, Any]) -> Score:
        vectors, membership = embedding.vectors, self._data.membership
        width = vectors.shape[1]
        require_room(
            8 * self.nodes * width + split_bytes(len(self._seen), width, membership.shape[1], True),
            "Classifying",
        )
        forms = row_forms(vectors[self._data.rows])
        features = forms.get(setting["rows"], forms["raw"])
        (f1,) = score_split(
            features, membership, self._seen, self._folds, [setting["c"]], lambda amount: None
        )
        return _averaged([micro for micro, _ in f1], setting)

    def baseline(self) -> Score | None:
        return None

    def ranker(self) -> Score | None:
        return None

    def may_have_seen(self, embedding: Embedding) -> bool:
        return False


class LinkObjective:
    """Rank the hidden edges of one split. `graph` is the one to embed, and the rows `needed` must have a vector."""

    protocol = PROTOCOL

    def __init__(self, held: HeldEdges, parameters: dict[str, Any], hold_out: bool) -> None:
        self.graph = graph = held.train
        self.parameters = parameters
        self.needed = np.flatnonzero(~graph.isolated)
        self.nodes = len(self.needed)
        self.isolated = graph.n_nodes - self.nodes
        self.missing = 0
        self._held = held
        seed = parameters["seed"]
        candidates = int(graph.node_sides.sum()) if graph.sides else graph.n_nodes
        k = min(USUAL_K, max(candidates // _CANDIDATES_PER_PICK, 1))
        self.metric = f"Recall@{k}"
        seen, folds = _set_aside(len(held.hidden), "hidden edges", seed, hold_out)
        self._queries = Queries.of(HeldEdges(graph, held.hidden[seen]), k, seed=seed)
        if hold_out:
            self._held_out = Queries.of(HeldEdges(graph, held.hidden[np.concatenate(folds)]), k, seed=seed)

    def score(self, embedding: Embedding) -> Score:
        figures = {
            metric: self._queries.by_vectors(embedding, metric) for metric in metrics_to_try(embedding)
        }
        return self._best("metric", figures)

    def held_out_score(self, embedding: Embedding, setting: dict[str, Any]) -> Score:
        return self._recall(self._held_out.by_vectors(embedding, setting["metric"]), setting, _FOLDS)

    def baseline(self) -> Score | None:
        """Return the score of the best heuristic."""
        return self._best("heuristic", baseline_figures(self._queries))

    def ranker(self) -> Score | None:
        return self._recall(self._queries.by_ranker(self.parameters["seed"]), {})

    def may_have_seen(self, embedding: Embedding) -> bool:
        return may_have_seen(embedding.vectors, self._held)

    def _best(self, kind: str, figures: dict[Any, np.ndarray]) -> Score:
        scores = (self._recall(each, {kind: name}) for name, each in figures.items())
        return max(scores, key=lambda score: score.mean)

    def _recall(self, figures: np.ndarray, setting: dict[str, Any], parts: int | None = None) -> Score:
        """Return the mean over the queries, and its deviation among random parts of them: one for each repeat."""
        recalls = np.random.default_rng([self.parameters["seed"], 7]).permutation(figures[0])
        split = np.array_split(recalls, min(parts or self.parameters["repeats"], len(recalls)))
        return Score(float(figures[0].mean()), float(np.std([part.mean() for part in split])), setting)


def make_objective(
    source: GraphLike | Split,
    labels: Any,
    train: float | None,
    hiding: dict[str, Any],
    repeats: int,
    seed: int,
    hold_out: bool,
) -> LabelObjective | LinkObjective:
    """Return what to score on. `hiding` has the arguments `hidden`, `test` and `time`."""
    if labels is None:
        if train is not None:
            problem = f"{option_name('train')} is a share of the labels."
            raise InputError(problem, f"Give {option_name('labels')}, or leave it out.", "train")
        split = as_split(source, seed=seed, **hiding)
        if isinstance(split, Split):
            held, parameters = HeldEdges(split.train, split.all_hidden_rows), split.parameters
        else:
            share = float(hiding["hidden"] or default_share(split))
            held, parameters = hide_at_random(split, share, seed), {"hidden": share}
        return LinkObjective(held, parameters | {"repeats": repeats, "seed": seed}, hold_out)
    problem = "With labels, no edges are hidden."
    if isinstance(source, Split):
        raise InputError(problem, "Give a whole graph, or leave out the labels.", "labels")
    for name, value in hiding.items():
        if value is not None:
            raise InputError(problem, f"Leave out {option_name(name)} or the labels.", name)
    share = checked("train", 0.5 if train is None else train, float, above=0, below=1)
    return LabelObjective(as_graph(source), labels, share, repeats, seed, hold_out)


def _set_aside(count: int, what: str, seed: int, hold_out: bool) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the positions that may be seen, and the folds of those that may not."""
    if not hold_out:
        return np.arange(count), []
    if (held := int(_HELD_OUT * count)) < _FOLDS:
        raise InputError(
            f"{count} {what} are too few to search on some and report on others. "
            f"At least {np.ceil(_FOLDS / _HELD_OUT):.0f} are needed."
        )
    order = np.random.default_rng([seed, 3]).permutation(count)
    return order[held:], np.array_split(order[:held], _FOLDS)


def _averaged(figures: list[float], setting: dict[str, Any]) -> Score:
    return Score(float(np.mean(figures)), float(np.std(figures)), setting)
