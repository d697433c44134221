"""A small neural network that turns a pair's features into a term of the log-odds of an edge."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nodefold.runtime import blocks

_HIDDEN = (48, 24)
_BATCH = 2048
_STEPS = 1200
_FEWEST_EPOCHS = 3
_MOST_EPOCHS = 10  # More would learn a small graph by heart.
_RATE = 0.01
_WARM_UP = 20
_DECAY = 0.1
_PRIOR = -3.0  # The output that training starts from, since few candidates are edges.
_MEMORIES = (0.9, 0.99)  # Adam's β₁ and β₂.


class Examples(NamedTuple):
    """Pairs to learn from, of which the non-edges are a sample."""

    features: np.ndarray
    labels: np.ndarray
    offsets: np.ndarray  # Fixed log-odds, to which the network adds.
    weights: np.ndarray


class Network(NamedTuple):
    """Dense layers with ReLUs between them."""

    weights: list[np.ndarray]
    biases: list[np.ndarray]

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        return self.activations(features)[-1][:, 0]

    def activations(self, features: np.ndarray) -> list[np.ndarray]:
        """Return the features, and the output of each layer."""
        outputs = [features]
        for weights, biases in zip(self.weights, self.biases, strict=True):
            output = outputs[-1] @ weights
            output += biases
            outputs.append(output if weights is self.weights[-1] else np.maximum(output, 0, out=output))
        return outputs

    def gradients(self, batch: Examples) -> list[np.ndarray]:
        """Return the gradients of the weighted logistic loss, for the weights and then the biases."""
        *inputs, output = self.activations(batch.features)
        errors = ((chances(output[:, 0] + batch.offsets) - batch.labels) * batch.weights)[:, None]
        of_weights, of_biases = [], []
        for weights, layer_input in zip(self.weights[::-1], inputs[::-1], strict=True):
            of_weights.append(layer_input.T @ errors)
            of_biases.append(np.ones(len(errors), errors.dtype) @ errors)
            if layer_input is not batch.features:
                errors = np.dot(errors, weights.T) * (layer_input > 0)
        return of_weights[::-1] + of_biases[::-1]


def chances(log_odds: np.ndarray) -> np.ndarray:
    """Return the logistic function of some values."""
    return 1 / (1 + np.exp(np.minimum(-log_odds, 60)))


def trained(examples: Examples, seed: int) -> Network:
    """Fit a network by AdamW, with a rate that rises briefly and then falls to zero."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(examples.labels))
    sample = examples.features[order[: 2**14]].astype(np.float32)
    centre, spread = sample.mean(axis=0), sample.std(axis=0) + 0.05
    network = _untrained(examples.features.shape[1], rng)
    parameters = network.weights + network.biases
    means, squares = ([np.zeros_like(each) for each in parameters] for _ in range(2))
    batches = blocks(len(order), _BATCH)
    steps = min(max(_STEPS, _FEWEST_EPOCHS * len(batches)), _MOST_EPOCHS * len(batches))
    for step in range(1, steps + 1):
        features, *others = (column.take(order[batches[step % len(batches)]], axis=0) for column in examples)
        batch = Examples((features - centre) / spread, *others)
        rate = _RATE * min(step / _WARM_UP, 1 - step / (steps + 1))
        first, second = (1 - memory**step for memory in _MEMORIES)
        for values, gradient, mean, square in zip(
            parameters, network.gradients(batch), means, squares, strict=True
        ):
            mean += (1 - _MEMORIES[0]) * (gradient - mean)
            square += (1 - _MEMORIES[1]) * (gradient**2 - square)
            values -= rate * (
                mean / first / (np.sqrt(square / second) + 1e-8) + _DECAY * (values.ndim - 1) * values
            )
    # The first layer takes over the standardisation.
    network.weights[0] /= spread[:, None]
    network.biases[0] -= centre @ network.weights[0]
    return network


def _untrained(n_features: int, rng: np.random.Generator) -> Network:
    shapes = list(pairwise((n_features, *_HIDDEN, 1)))
    weights = [rng.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in shapes]
    biases = [np.zeros(shape[1], np.float32) for shape in shapes]
    weights[-1] /= 10
    biases[-1] += _PRIOR
    return Network(weights, biases)
