"""The schedule: rounds of independent tasks, each followed by a merge.

Tasks only read the table, and merges touch disjoint rows. Their number follows the graph's size and never
the workers', so the result is the same on any machine size.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from nodefold.errors import InputError
from nodefold.runtime import blocks, parallel_map, phase
from nodefold.runtime.alias import alias_tables
from nodefold.runtime.buffers import LINE, aligned_zeros
from nodefold.runtime.limits import require_memory
from nodefold.runtime.random import fill_random, stream
from nodefold.runtime.scratch import Scratch, read_into
from nodefold.skipgram.corpora import Corpus
from nodefold.skipgram.merge import NONE, merge_part
from nodefold.skipgram.task import Copies, Rules, learn
from nodefold.skipgram.tiles import SPAN, TILE

_NODES_PER_TASK = 2500  # A round then visits a node about three times, so few changes are stale.
_MOST_TASKS = 32
_CURVATURE = 0.07  # Of the loss, for each unit of a pair's weight, in its steepest direction.
_LARGEST_STEP = 4.0  # Of all a visit's pairs together.
_LAST_RATE = 1e-4
_NOISE_EXPONENT = 0.75
_START_SIZE = 1 / 40  # word2vec's 1/dimensions spends much of one epoch on leaving the origin.
# The negatives that a tile shares. With fewer, each weighs so much that its noise costs F1.
_SHARED_IN_WINDOW, _SHARED_AT_ONE_DISTANCE, _FRESH = 32, 16, 4


@dataclass(frozen=True)
class Model:
    """Vectors of `dimensions` that predict the visits from `nearest` to `farthest` steps away."""

    dimensions: int
    nearest: int
    farthest: int


@dataclass(frozen=True)
class Trained:
    vectors: np.ndarray  # The models' side by side. Zero where a node was in no pair.
    losses: list[float]  # In each epoch: the mean over positive pairs, their negatives included.
    pairs: int


def tasks_per_round(nodes: int) -> int:
    return min(_MOST_TASKS, 2 ** max(1, (nodes // _NODES_PER_TASK).bit_length() - 1))


def train(
    corpus: Corpus,
    models: Sequence[Model],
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
) -> Trained:
    """Train several models on one pass of the corpus, from the vectors `start` if given."""
    nodes = len(corpus.counts)
    rules = _rules(corpus, models, negatives, subsample, forward, one_table)
    table, copies = _allocate(corpus, rules)
    columns = np.concatenate(
        [first + np.arange(m.dimensions) for first, m in zip(rules.models[:, 0], models, strict=True)]
    )
    parallel_map(partial(_initialise, table, rules, models, stream(seed, 12)), blocks(nodes, 2**12))
    trained = np.zeros((len(models), nodes), bool)
    if start is not None:
        trained[:] = given = start.any(axis=1)
        table[np.ix_(np.flatnonzero(given), columns)] = start[given]
    rate = min(rate, _largest_stable_rate(corpus, rules))
    sums = _run_rounds(corpus, table, rules, copies, trained, epochs, rate, stream(seed, 13), scratch)
    del copies
    if not np.isfinite(sums).all():
        raise InputError("Training diverged. Lower learning_rate, or start from shorter vectors.")
    vectors, owners = np.empty((nodes, len(columns)), np.float32), [m.dimensions for m in models]

    def copy_out(rows: slice) -> None:
        vectors[rows] = table[rows].take(columns, axis=1) * np.repeat(trained[:, rows].T, owners, axis=1)

    parallel_map(copy_out, blocks(nodes, 2**11))
    return Trained(vectors, (sums[:, 0] / np.maximum(sums[:, 1], 1)).tolist(), int(sums[:, 1].sum()))


def _largest_stable_rate(corpus: Corpus, rules: Rules) -> float:
    """A tile takes all its pairs' steps at once, so it overshoots if they are many or fall on few rows."""
    visits = corpus.counts * rules.keep
    collision = np.sum((visits / visits.sum()) ** 2)
    pile_up = math.sqrt((1 + (TILE - 1) * collision) * TILE * collision)
    return min(_LARGEST_STEP, 1 / pile_up) / (rules.pairs_per_visit * (1 + rules.negatives))


def _run_rounds(
    corpus: Corpus,
    table: np.ndarray,
    rules: Rules,
    copies: Copies,
    trained: np.ndarray,
    epochs: int,
    first_rate: float,
    key: int,
    scratch: Scratch | None,
) -> np.ndarray:
    """Return each epoch's summed loss and pairs."""
    tasks, total = len(copies.rows), epochs * corpus.chunks
    private = [copies.of_task(task) for task in range(tasks)]
    heads, sums = np.full(len(table), NONE, np.int32), np.zeros((epochs, 2))

    def rate(number: int) -> float:
        return first_rate * max(_LAST_RATE, 1 - number / total)

    def run_task(number: int) -> tuple[float, float]:
        chunk = corpus.chunk(*divmod(number, corpus.chunks))
        return learn(
            chunk, table, rules, private[number % tasks], rate(number), key ^ (number << 16), trained
        )

    done = np.zeros(1, np.int64)
    state = (table, trained, sums, done)
    if scratch and (restored := scratch.restored()):
        _restore(state, restored)
    with phase("training", total - done[0]) as advance:
        for first in range(done[0], total, tasks):
            numbers = range(first, min(first + tasks, total))
            np.add.at(sums, [number // corpus.chunks for number in numbers], parallel_map(run_task, numbers))
            parallel_map(
                partial(merge_part, table, copies, len(numbers), _CURVATURE * rate(first), heads),
                range(tasks),
            )
            advance(len(numbers))
            done[0] = numbers.stop
            if scratch and numbers.stop < total:
                scratch.checkpoint(table.nbytes, partial(_save, state))
    return sums


def _save(state: Sequence[np.ndarray], folder: Path) -> None:
    for number, array in enumerate(state):
        array.tofile(folder / str(number))


def _restore(state: Sequence[np.ndarray], folder: Path) -> None:
    for number, array in enumerate(state):
        read_into(array, folder / str(number))


def _rules(
    corpus: Corpus, models: Sequence[Model], negatives: int, subsample: float, forward: bool, one_table: bool
) -> Rules:
    unit = max(SPAN, LINE)
    widths = np.array([-(-model.dimensions // unit) * unit for model in models])
    spans = [(model.nearest, model.farthest) for model in models]
    windowed = models[0].nearest < models[0].farthest
    pairs_per_visit = models[0].farthest + 1.0 if windowed else 2.0
    shares = corpus.counts / corpus.counts.sum()
    rarity = subsample / np.maximum(shares, 1e-300) if subsample else np.ones_like(shares)
    return Rules(
        models=np.column_stack([np.cumsum(widths) - widths, widths, spans]),
        forward=forward,
        context_rows=0 if one_table else len(shares),
        negatives=float(negatives),
        shift=math.log(negatives) / 4,
        shared=_SHARED_IN_WINDOW if windowed else _SHARED_AT_ONE_DISTANCE,
        fresh=_FRESH,
        pairs_per_visit=pairs_per_visit,
        keep=np.minimum(1, np.sqrt(rarity) + rarity).astype(np.float32),
        noise=alias_tables(shares**_NOISE_EXPONENT),
    )


def _allocate(corpus: Corpus, rules: Rules) -> tuple[np.ndarray, Copies]:
    rows, width = len(corpus.counts) + rules.context_rows, int(rules.models[:, 1].sum())
    tasks, visits = tasks_per_round(len(corpus.counts)), corpus.longest_chunk
    slots = 1 + min(rows, 2 * visits + visits // TILE * rules.fresh + rules.shared)
    require_memory(
        4 * width * (rows + max(tasks * slots, len(corpus.counts))), "Training", "Try fewer dimensions."
    )
    return aligned_zeros(rows, width), Copies(
        values=aligned_zeros(tasks * slots, width).reshape(tasks, slots, width),
        rows=np.zeros((tasks, slots), np.int64),
        exposure=np.zeros((tasks, slots), np.float32),
        by_part=np.zeros((tasks, slots), np.int32),
        part_starts=np.zeros((tasks, tasks + 1), np.int64),
    )


def _initialise(table: np.ndarray, rules: Rules, models: Sequence[Model], key: int, rows: slice) -> None:
    """Draw the context vectors. The nodes' own start at zero, which keeps the noise out of the output."""
    for number, model in enumerate(models):
        values = np.empty((rows.stop - rows.start, model.dimensions), np.float32)
        fill_random(
            values,
            np.arange(rows.start, rows.stop),
            key ^ number,
            _START_SIZE,
        )
        table[rules.context_rows :][rows, rules.models[number, 0] :][:, : model.dimensions] = values
