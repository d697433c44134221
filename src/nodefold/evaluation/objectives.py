"""What `compare` and `tune` score a method on: labels if there are any, and otherwise hidden edges."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from nodefold.data.graph import Graph
from nodefold.engines.labels.one_vs_rest import score_split, split_bytes
from nodefold.errors import InputError, option_name
from nodefold.evaluation.classification import classify_joined, row_forms, training_size
from nodefold.evaluation.heuristics import heuristic_scores
from nodefold.evaluation.link_metrics import ranked
from nodefold.evaluation.link_prediction import PROTOCOL, halves, operator_scores
from nodefold.evaluation.splitting import split_edges
from nodefold.runtime.limits import require_room
from nodefold.runtime.parameters import checked
from nodefold.tasks.labelled import labels_on

# The share of the labelled nodes, or of the hidden pairs, that a search never sees, and its number of parts.
_HELD_OUT = 0.3
_FOLDS = 5


@dataclass(frozen=True)
class Score:
    """A mean and a standard deviation, and the operator, or the rows and C, that gave them."""

    mean: float
    std: float
    setting: dict[str, Any]


class LabelObjective:
    """Classify the nodes. `graph` is the one to embed."""

    metric = "Micro-F1"
    protocol = "one-vs-rest logistic regression, label counts known, scale-free"

    def __init__(
        self, graph: Graph, labels: Any, train: float, repeats: int, seed: int, hold_out: bool
    ) -> None:
        self.graph = graph
        self.parameters = {"train": train, "repeats": repeats, "seed": seed}
        self._data = labels_on(graph, labels)
        self.nodes = len(self._data.rows)
        self.isolated = self._data.isolated
        self.missing = self._data.missing
        self._seen, self._folds = _set_aside(self.nodes, "labelled nodes", seed, hold_out)
        training_size(train, len(self._seen))
        self._classify = partial(
            classify_joined, shares=[train], scale_free=True, known_counts=True, repeats=repeats, seed=seed
        )

    def score(self, vectors: np.ndarray) -> Score:
        require_room(4 * len(self._seen) * vectors.shape[1], "Classifying")
        rows = self._data.rows[self._seen]
        data = replace(
            self._data, rows=rows, vectors=vectors[rows], membership=self._data.membership[self._seen]
        )
        best = self._classify(data).scores[0]
        return Score(best.micro_f1, best.micro_f1_std, {"rows": best.rows, "c": best.c})

    def held_out_score(self, vectors: np.ndarray, setting: dict[str, Any]) -> Score:
        membership = self._data.membership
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


class LinkObjective:
    """Rank the hidden edges of one split. `graph` is the one to embed."""

    metric = "AUC"
    protocol = PROTOCOL + ", best operator"

    def __init__(self, graph: Graph, hidden: float, repeats: int, seed: int, hold_out: bool) -> None:
        split = split_edges(graph, hidden, seed)
        self.graph = split.train
        self.parameters = {"hidden": hidden, "repeats": repeats, "seed": seed}
        self.isolated = int(graph.isolated.sum())
        self.missing = 0
        self.nodes = graph.n_nodes - self.isolated
        seen, folds = _set_aside(len(split.hidden_rows), "hidden edges", seed, hold_out)
        pairs = np.stack([split.hidden_rows, split.non_edge_rows])
        self._folds = [pairs[:, fold] for fold in folds]
        split = replace(split, hidden_rows=pairs[0, seen], non_edge_rows=pairs[1, seen])
        self._halves = [halves(split, seed + repeat) for repeat in range(repeats)]

    def score(self, vectors: np.ndarray) -> Score:
        return _best("operator", [_aucs(operator_scores(vectors, *half)) for half in self._halves])

    def held_out_score(self, vectors: np.ndarray, setting: dict[str, Any]) -> Score:
        fitted = self._halves[0][0]
        operator = setting["operator"]
        return _best(
            "operator", [_aucs(operator_scores(vectors, fitted, fold, [operator])) for fold in self._folds]
        )

    def baseline(self) -> Score | None:
        """Return the score of the best heuristic."""
        pairs = (np.concatenate(scored) for _, scored in self._halves)
        return _best("heuristic", [_aucs(heuristic_scores(self.graph, each)) for each in pairs])


def make_objective(
    graph: Graph,
    labels: Any,
    train: float | None,
    hidden: float | None,
    repeats: int,
    seed: int,
    hold_out: bool,
) -> LabelObjective | LinkObjective:
    if labels is None:
        if train is not None:
            problem = f"{option_name('train')} is a share of the labels."
            raise InputError(problem, f"Give {option_name('labels')}, or leave it out.", "train")
        share = checked("hidden", 0.5 if hidden is None else hidden, float, above=0, below=1)
        return LinkObjective(graph, share, repeats, seed, hold_out)
    if hidden is not None:
        problem = "With labels, no edges are hidden."
        raise InputError(problem, f"Leave out {option_name('hidden')} or the labels.", "hidden")
    share = checked("train", 0.5 if train is None else train, float, above=0, below=1)
    return LabelObjective(graph, labels, share, repeats, seed, hold_out)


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


def _aucs(scores: dict[str, np.ndarray]) -> dict[str, float]:
    return {name: auc for name, (auc, _, _) in ranked(scores, 1).items()}


def _best(kind: str, repeats: list[dict[str, float]]) -> Score:
    scores = (_averaged([each[name] for each in repeats], {kind: name}) for name in repeats[0])
    return max(scores, key=lambda score: score.mean)


def _averaged(figures: list[float], setting: dict[str, Any]) -> Score:
    return Score(float(np.mean(figures)), float(np.std(figures)), setting)
