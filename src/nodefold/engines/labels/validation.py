"""A classifier whose settings, probabilities and use of the graph are decided by cross-validation."""

from dataclasses import dataclass, replace

import numpy as np

from nodefold.engines.labels.calibration import Calibration
from nodefold.engines.labels.classifier import (
    Labelled,
    fit_weights,
    graph_scores,
    log_odds,
    regression_scores,
)
from nodefold.engines.labels.decisions import best_threshold, chosen_labels, f1_of
from nodefold.engines.linalg.sparse import Csr
from nodefold.runtime import phase

FOLDS = 5
# Cross-validation needs this many nodes that share a class with another.
MIN_NODES = 10
# The most nodes, and nodes × classes, that are scored. Later folds are left out, since they would add little.
_MAX_SCORED = 20_000
MAX_CELLS = 2**22
_C_VALUES = [1.0, 10.0, 100.0]


@dataclass(frozen=True)
class Unlabelled:
    """What is known of all nodes: forms of their vectors by name, the `rows` to predict, and any graph's `walk`."""

    forms: dict[str, np.ndarray]
    rows: np.ndarray
    walk: Csr | None


@dataclass(frozen=True)
class Recipe:
    """How to predict. `smoothing` is the calibration that includes the graph's scores, if they are used."""

    form: str
    c: float
    calibration: Calibration
    threshold: float | None
    smoothing: Calibration | None = None


@dataclass(frozen=True)
class Validation:
    """The chosen recipe, and Micro-F1 and Macro-F1 of each way to predict on so many held-out `nodes`."""

    recipe: Recipe
    scores: dict[str, tuple[float, float]]
    nodes: int


def predicted_probabilities(data: Unlabelled, known: Labelled, recipe: Recipe) -> np.ndarray:
    """Learn from all the known nodes, and return the probabilities of `data.rows` × classes."""
    features = data.forms[recipe.form]
    with phase("Classifying", len(known.rows) * len(known.sizes)):
        (weights,) = fit_weights(features, known, [recipe.c])
    scores = _with_frequencies(regression_scores(weights, features, data.rows), known)
    probabilities = recipe.calibration.probabilities(scores)
    if recipe.smoothing is None:
        return probabilities
    around = graph_scores(data.walk, known, data.rows, probabilities, data.rows)
    return recipe.smoothing.probabilities([*scores, around])


def cross_validate(data: Unlabelled, known: Labelled, seed: int) -> Validation:
    """Choose a recipe by its loss on held-out nodes. With too few nodes, return a fixed one and no scores."""
    # A class's only node cannot be predicted, and says nothing about how far to trust the scores of others.
    is_learnable = known.membership @ (known.sizes > 1)
    if is_learnable.sum() < MIN_NODES:
        unchanged = Calibration(np.eye(3)[0], known.is_exclusive)
        threshold = None if known.is_exclusive else 0.5
        return Validation(Recipe(list(data.forms)[-1], _C_VALUES[1], unchanged, threshold), {}, 0)
    folds = _Folds(data, known, is_learnable, seed)
    recipe, scores, probabilities = folds.best_regression()
    frequencies = np.broadcast_to(known.frequencies, probabilities.shape)
    figures = {"baseline": folds.decide(frequencies)[1]}
    threshold, figures["vectors"] = folds.decide(probabilities)
    recipe = replace(recipe, threshold=threshold)
    if data.walk is not None:
        with_graph = [*scores, folds.graph_scores(recipe)]
        smoothing = folds.calibrate(with_graph)
        threshold, figures["smoothed"] = folds.decide(smoothing.probabilities(with_graph))
        gains = folds.losses(recipe.calibration, scores) - folds.losses(smoothing, with_graph)
        is_clear = gains.mean() > gains.std() / np.sqrt(len(gains))
        if is_clear and figures["smoothed"][0] > figures["vectors"][0]:
            recipe = replace(recipe, threshold=threshold, smoothing=smoothing)
    return Validation(recipe, figures, len(probabilities))


class _Folds:
    """The folds, and the regressions that were fitted without each. Tables list the held-out nodes fold by fold."""

    def __init__(self, data: Unlabelled, known: Labelled, is_learnable: np.ndarray, seed: int) -> None:
        self.data = data
        self.known = known
        held_out = _stratified_folds(known, seed)
        everyone = np.arange(len(known.rows))
        self.training = [known.take(np.delete(everyone, fold)) for fold in held_out]
        self.held_out = [known.rows[fold] for fold in held_out]
        self.truth = known.membership[np.concatenate(held_out)].toarray()
        self.is_learnable = is_learnable[np.concatenate(held_out)]
        self.weights: dict[tuple[str, float], list[np.ndarray]] = {}

    def best_regression(self) -> tuple[Recipe, list[np.ndarray], np.ndarray]:
        """Return the form and C with the least held-out loss, with their scores and probabilities."""
        cells = sum(len(each.rows) for each in self.training) * self.truth.shape[1]
        with phase("Cross-validating", cells * len(self.data.forms) * len(_C_VALUES)):
            for form, features in self.data.forms.items():
                fits = [fit_weights(features, each, _C_VALUES) for each in self.training]
                self.weights |= {(form, c): [fit[at] for fit in fits] for at, c in enumerate(_C_VALUES)}
        _, form, c, calibration = min(self._trial(*setting) for setting in self.weights)
        scores = self._scores(form, c)
        return Recipe(form, c, calibration, None), scores, calibration.probabilities(scores)

    def graph_scores(self, recipe: Recipe) -> np.ndarray:
        """Return the held-out nodes' smoothed scores. Neither their labels nor a fit to them reaches those."""
        features = self.data.forms[recipe.form]
        parts = []
        with phase("Smoothing", len(self.training)) as advance:
            fits = self.weights[recipe.form, recipe.c]
            for training, held_out, weights in zip(self.training, self.held_out, fits, strict=True):
                guessed = np.concatenate([self.data.rows, held_out])
                scores = _with_frequencies(regression_scores(weights, features, guessed), training)
                guesses = recipe.calibration.probabilities(scores)
                parts.append(graph_scores(self.data.walk, training, guessed, guesses, held_out))
                advance(1)
        return np.concatenate(parts)

    def calibrate(self, scores: list[np.ndarray]) -> Calibration:
        return Calibration.fit(*self._learnable(scores), self.known.is_exclusive)

    def losses(self, calibration: Calibration, scores: list[np.ndarray]) -> np.ndarray:
        return calibration.losses(*self._learnable(scores))

    def decide(self, probabilities: np.ndarray) -> tuple[float | None, tuple[float, float]]:
        """Return the threshold for further labels, if nodes may have several, and the F1 scores with it."""
        threshold = None if self.known.is_exclusive else best_threshold(probabilities, self.truth)
        return threshold, f1_of(chosen_labels(probabilities, threshold), self.truth)

    def _trial(self, form: str, c: float) -> tuple[float, str, float, Calibration]:
        scores = self._scores(form, c)
        calibration = self.calibrate(scores)
        return float(self.losses(calibration, scores).sum()), form, c, calibration

    def _scores(self, form: str, c: float) -> list[np.ndarray]:
        pairs = zip(self.weights[form, c], self.held_out, strict=True)
        parts = [regression_scores(weights, self.data.forms[form], rows) for weights, rows in pairs]
        return _with_frequencies(np.concatenate(parts), self.known)

    def _learnable(self, scores: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        return np.array([each[self.is_learnable] for each in scores], np.float64), self.truth[
            self.is_learnable
        ]


def _stratified_folds(known: Labelled, seed: int) -> list[np.ndarray]:
    """Return the positions of each fold's nodes. The nodes of each first class are dealt out in turn."""
    random = np.random.default_rng([seed, 4])
    order = random.permutation(len(known.rows))
    first_classes = known.membership.indices[known.membership.indptr[:-1]]
    order = order[np.argsort(first_classes[order], kind="stable")]
    limit = max(min(_MAX_SCORED, MAX_CELLS // len(known.sizes)), MIN_NODES)
    count = min(max(limit * FOLDS // len(order), 1), FOLDS)
    return [random.permutation(order[fold::FOLDS])[:limit] for fold in range(count)]


def _with_frequencies(scores: np.ndarray, known: Labelled) -> list[np.ndarray]:
    """Add each class's log odds and a constant as further scores, to fall back on where vectors say little."""
    others = log_odds(known.frequencies), np.float32(1)
    return [scores, *(np.broadcast_to(each, scores.shape) for each in others)]
