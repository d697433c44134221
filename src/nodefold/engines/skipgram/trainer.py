"""The schedule: a random start, epochs at a falling rate, and checkpoints. A learner takes the steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from nodefold.engines.skipgram.corpora import CHUNK_VISITS, Corpus
from nodefold.engines.skipgram.rounds import TaskLearner, copies_bytes
from nodefold.engines.skipgram.rules import Rules, Table, rules_for, table_shape
from nodefold.errors import InputError
from nodefold.runtime import blocks, parallel_map, phase
from nodefold.runtime.buffers import aligned_zeros
from nodefold.runtime.limits import FEWER_DIMENSIONS, require_room
from nodefold.runtime.random import fill_random, stream
from nodefold.runtime.scratch import Scratch, read_into

_PER_NODE = 24  # Bytes beside the tables.
_LAST_RATE = 1e-4
_START_SIZE = 1 / 40  # word2vec's 1/dimensions spends much of one epoch on leaving the origin.


class Learner(Protocol):
    """It is made from the corpus, the rules and the number of epochs, and refuses a job that cannot fit."""

    stride: int  # The chunks that `learn` takes at a time.

    def load(self, table: np.ndarray, trained: np.ndarray) -> None:
        """Take the vectors, and for each model the mask of the nodes that have been the centre of a pair."""

    def learn(self, numbers: range, rate: Callable[[float], float], key: int) -> np.ndarray:
        """Train on these chunks, each at the `rate` of its number. Return each one's summed loss and pairs."""

    def flush(self) -> None:
        """Bring the loaded arrays up to date."""


@dataclass(frozen=True)
class Trained:
    vectors: np.ndarray  # The models' side by side. Zero where a node was in no pair.
    losses: list[float]  # In each epoch: the mean over positive pairs, their negatives included.
    pairs: int


def train(
    corpus: Corpus,
    models: Sequence[Table],
    *,
    negatives: int,
    epochs: int,
    rate: float,
    seed: int,
    subsample: float = 0,
    forward: bool = False,
    one_table: bool = False,
    start: np.ndarray | None = None,
    scratch: Scratch | None = None,
    new_learner: Callable[[Corpus, Rules, int], Learner] = TaskLearner,
) -> Trained:
    """Train several models on one pass of the corpus, from the vectors `start` if given."""
    rules = rules_for(corpus.counts, models, negatives, subsample, forward, one_table)
    nodes, (rows, width) = len(corpus.counts), table_shape(rules)
    needed = training_bytes(nodes, rows, width, new_learner is TaskLearner, corpus.longest_chunk)
    require_room(needed, "Training", FEWER_DIMENSIONS)
    learner, table = new_learner(corpus, rules, epochs), aligned_zeros(rows, width)
    columns = np.concatenate(
        [first + np.arange(m.dimensions) for first, m in zip(rules.models[:, 0], models, strict=True)]
    )
    parallel_map(partial(_initialise, table, rules, models, stream(seed, 12)), blocks(nodes, 2**12))
    trained = np.zeros((len(models), nodes), bool)
    if start is not None:
        trained[:] = given = start.any(axis=1)
        table[np.ix_(np.flatnonzero(given), columns)] = start[given]
    sums = _run_epochs(learner, corpus.chunks, table, trained, epochs, rate, stream(seed, 13), scratch)
    del learner
    if not np.isfinite(sums).all():
        raise InputError("Training diverged. Lower learning_rate, or start from shorter vectors.")
    vectors, owners = np.empty((nodes, len(columns)), np.float32), [m.dimensions for m in models]

    def copy_out(rows: slice) -> None:
        vectors[rows] = table[rows].take(columns, axis=1) * np.repeat(trained[:, rows].T, owners, axis=1)

    parallel_map(copy_out, blocks(nodes, 2**11))
    return Trained(vectors, (sums[:, 0] / np.maximum(sums[:, 1], 1)).tolist(), int(sums[:, 1].sum()))


def training_bytes(nodes: int, rows: int, width: int, on_cpu: bool, longest_chunk: int = CHUNK_VISITS) -> int:
    """Return the memory of a table, and of the learner's copies or else the output, which is made after they go."""
    copies = copies_bytes(nodes, rows, width, longest_chunk) if on_cpu else 0
    return 4 * rows * width + max(copies, 4 * nodes * width) + _PER_NODE * nodes


def _run_epochs(
    learner: Learner,
    chunks: int,
    table: np.ndarray,
    trained: np.ndarray,
    epochs: int,
    first_rate: float,
    key: int,
    scratch: Scratch | None,
) -> np.ndarray:
    """Return each epoch's summed loss and pairs."""
    total, sums, done = epochs * chunks, np.zeros((epochs, 2)), np.zeros(1, np.int64)
    state = (table, trained, sums, done)

    def rate(number: float) -> float:
        return first_rate * max(_LAST_RATE, 1 - number / total)

    def save(folder: Path) -> None:
        learner.flush()
        for number, array in enumerate(state):
            array.tofile(folder / str(number))

    if scratch and (restored := scratch.restored()):
        for number, array in enumerate(state):
            read_into(array, restored / str(number))
    learner.load(table, trained)
    with phase("training", total - done[0]) as advance:
        for first in range(done[0], total, learner.stride):
            numbers = range(first, min(first + learner.stride, total))
            np.add.at(sums, np.array(numbers) // chunks, learner.learn(numbers, rate, key))
            advance(len(numbers))
            done[0] = numbers.stop
            if scratch and numbers.stop < total:
                scratch.checkpoint(table.nbytes, save)
    learner.flush()
    return sums


def _initialise(table: np.ndarray, rules: Rules, models: Sequence[Table], key: int, rows: slice) -> None:
    """Draw the context vectors. The nodes' own start at zero, which keeps the noise out of the output."""
    for number, model in enumerate(models):
        values = np.empty((rows.stop - rows.start, model.dimensions), np.float32)
        fill_random(values, np.arange(rows.start, rows.stop), key ^ number, _START_SIZE)
        table[rules.context_rows :][rows, rules.models[number, 0] :][:, : model.dimensions] = values
