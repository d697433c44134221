"""The schedule: the start, epochs at a falling rate, and checkpoints. A learner takes the steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from nodefold.engines.skipgram.corpora import Corpus
from nodefold.engines.skipgram.rounds import TaskLearner, working_bytes
from nodefold.engines.skipgram.rules import Rules, Table, matrix_shape, rules_for
from nodefold.errors import InputError, option
from nodefold.runtime import blocks, parallel_map, phase
from nodefold.runtime.buffers import aligned_zeros
from nodefold.runtime.limits import FEWER_DIMENSIONS, require_room
from nodefold.runtime.random import fill_random, stream
from nodefold.runtime.scratch import Scratch, read_into

_PER_NODE = 24  # Bytes beside the tables.
_LAST_RATE = 1e-4
# From smaller values, much of the first epoch goes on growing the vectors. Larger ones stay in them as noise.
_START_SIZE = 1 / 64


class Learner(Protocol):
    """Takes the gradient steps. It is made from the corpus, the rules and the number of epochs."""

    stride: int  # The chunks that `learn` takes at a time.
    spare_rows: int  # The rows that it needs for itself, after the model's.

    def load(self, matrix: np.ndarray, trained: np.ndarray) -> None:
        """Take the vectors, and for each table the mask of the nodes that have been the centre of a pair."""

    def learn(self, numbers: range, rate: Callable[[float], float], key: int) -> np.ndarray:
        """Train on these chunks, each at the `rate` of its number. Return each one's summed loss and pairs."""

    def flush(self) -> None:
        """Bring the loaded arrays up to date."""


@dataclass(frozen=True)
class Trained:
    vectors: np.ndarray  # The tables side by side, with zeros for a node that was in no pair.
    losses: list[float]  # In each epoch: the mean over positive pairs, their negatives included.
    pairs: int


def train(
    corpus: Corpus,
    tables: Sequence[Table],
    *,
    negatives: int,
    epochs: int,
    rate: float,
    seed: int,
    subsample: float = 0,
    forward: bool = False,
    one_table: bool = False,
    start: np.ndarray | None = None,
    guess: Callable[[], list[np.ndarray]] | None = None,
    scratch: Scratch | None = None,
    new_learner: Callable[[Corpus, Rules, int], Learner] = TaskLearner,
) -> Trained:
    """Train several tables on one pass of the corpus.

    `start` has earlier vectors, which are kept if training does not reach them. `guess` returns rows to add to the
    first columns of each table, for nodes and contexts alike.
    """
    rules = rules_for(
        corpus.counts,
        tables,
        negatives,
        subsample,
        rate,
        forward=forward,
        one_table=one_table,
        warm=bool(guess),
    )
    nodes = len(corpus.counts)
    rows, width = matrix_shape(rules)
    needed = training_bytes(
        nodes, rows, width, new_learner is TaskLearner, max(table.farthest for table in tables)
    )
    require_room(needed, "Training", FEWER_DIMENSIONS)
    restored = scratch.restored() if scratch else None
    # The guess comes first, because its work needs the room that the matrix will take.
    guessed = guess() if guess and not restored else [np.zeros((nodes, 0))] * len(tables)
    learner = new_learner(corpus, rules, epochs)
    matrix = aligned_zeros(rows + learner.spare_rows, width)
    columns = np.concatenate(
        [first + np.arange(m.dimensions) for first, m in zip(rules.tables[:, 0], tables, strict=True)]
    )
    parallel_map(partial(_initialise, matrix, rules, tables, guessed, stream(seed, 12)), blocks(nodes, 2**12))
    del guessed
    trained = np.zeros((len(tables), nodes), bool)
    if start is not None:
        trained[:] = given = start.any(axis=1)
        matrix[np.ix_(np.flatnonzero(given), columns)] = start[given]
    sums = _run_epochs(
        learner, corpus.chunks, matrix, trained, epochs, rate, stream(seed, 13), scratch, restored
    )
    del learner
    if not np.isfinite(sums).all():
        raise InputError(
            "Training diverged.",
            f"Lower {option('learning_rate')}, or start from shorter vectors.",
            "learning_rate",
        )
    vectors = np.empty((nodes, len(columns)), np.float32)
    widths = [m.dimensions for m in tables]

    def copy_out(rows: slice) -> None:
        vectors[rows] = matrix[rows].take(columns, axis=1) * np.repeat(trained[:, rows].T, widths, axis=1)

    parallel_map(copy_out, blocks(nodes, 2**11))
    return Trained(vectors, (sums[:, 0] / np.maximum(sums[:, 1], 1)).tolist(), int(sums[:, 1].sum()))


def training_bytes(nodes: int, rows: int, width: int, on_cpu: bool, farthest: int = 1) -> int:
    """Return the peak memory: the matrix, whose spare rows stay to the end, and the output or the guess beside it."""
    working = working_bytes(nodes, width, farthest) if on_cpu else 0
    return 4 * (rows + nodes) * width + working + _PER_NODE * nodes


def _run_epochs(
    learner: Learner,
    chunks: int,
    matrix: np.ndarray,
    trained: np.ndarray,
    epochs: int,
    first_rate: float,
    key: int,
    scratch: Scratch | None,
    restored: Path | None,
) -> np.ndarray:
    """Return each epoch's summed loss and pairs. Go on from the checkpoint in `restored`, if any."""
    total = epochs * chunks
    sums = np.zeros((epochs, 2))
    done = np.zeros(1, np.int64)
    model = matrix[: len(matrix) - learner.spare_rows]
    state = (model, trained, sums, done)

    def rate(number: float) -> float:
        return first_rate * max(_LAST_RATE, 1 - number / total)

    def save(folder: Path) -> None:
        learner.flush()
        for number, array in enumerate(state):
            array.tofile(folder / str(number))

    if restored:
        for number, array in enumerate(state):
            read_into(array, restored / str(number))
    learner.load(matrix, trained)
    with phase("training", total - done[0]) as advance:
        for first in range(done[0], total, learner.stride):
            numbers = range(first, min(first + learner.stride, total))
            np.add.at(sums, np.array(numbers) // chunks, learner.learn(numbers, rate, key))
            advance(len(numbers))
            done[0] = numbers.stop
            if scratch and numbers.stop < total:
                scratch.checkpoint(model.nbytes, save)
    learner.flush()
    return sums


def _initialise(
    matrix: np.ndarray,
    rules: Rules,
    tables: Sequence[Table],
    guessed: list[np.ndarray],
    key: int,
    rows: slice,
) -> None:
    """Draw the context vectors. The nodes' own get no noise, which would stay in the output."""
    for number, table in enumerate(tables):
        values = np.empty((rows.stop - rows.start, table.dimensions), np.float32)
        fill_random(values, np.arange(rows.start, rows.stop), key ^ number, _START_SIZE)
        own = matrix[:, rules.tables[number, 0] :][:, : table.dimensions]
        known = guessed[number][rows, : table.dimensions]
        values[:, : known.shape[1]] += known
        own[rows, : known.shape[1]] = known
        own[rules.context_rows :][rows] = values
