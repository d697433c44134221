"""The CPU's learner: short rounds of tasks that run at the same time, each followed by a merge.

The tasks follow the graph's size and never the workers', and no two of them write the same row. So the result is
the same on any number of cores.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from nodefold.engines.skipgram.corpora import Corpus
from nodefold.engines.skipgram.merge import merge_part
from nodefold.engines.skipgram.minibatch import BATCH, new_batch
from nodefold.engines.skipgram.plan import UNIT, Plan, new_plan, plan_rounds
from nodefold.engines.skipgram.rules import Rules, matrix_shape
from nodefold.engines.skipgram.task import learn
from nodefold.runtime import blocks, kernel, parallel_map
from nodefold.runtime.jit.steps import NONE, finish, run_steps, take

_TASK_VISITS = 500
_NODES_PER_TASK = 2000  # A round then visits at most a quarter of the nodes.
_MOST_TASKS = 32
_PLANNED_VISITS = 2**19  # So many are planned at a time, each piece of them by one thread.
_STEPS_AT_ONCE = 64  # Then a thread returns to Python, which notices Ctrl-C.
_PER_PLANNED_ROW = 18  # Bytes for each row that a task may touch.


def tasks_per_round(nodes: int) -> int:
    """Return a power of two, which is also the most threads that training can use."""
    return min(_MOST_TASKS, 2 ** max(1, (nodes // _NODES_PER_TASK).bit_length() - 1))


def working_bytes(nodes: int, width: int, farthest: int) -> int:
    """Return about the memory of the plans, and of the tasks' copies of rows that are `width` wide.

    A task touches its visits' rows, their contexts' up to `farthest` beyond each end, and its negatives'.
    """
    touched = 3 * _TASK_VISITS + 2 * farthest
    copies = tasks_per_round(nodes) * min(2 * nodes, touched)
    return 4 * copies * width + _PLANNED_VISITS // _TASK_VISITS * touched * _PER_PLANNED_ROW


class TaskLearner:
    """A `Learner` that changes the matrix in place.

    A piece of the corpus is one or more chunks, and is learned in one or more rounds.
    """

    def __init__(self, corpus: Corpus, rules: Rules, epochs: int) -> None:
        self._corpus = corpus
        self._rules = rules
        self._tasks = tasks_per_round(len(corpus.counts))
        self._chunks = max(1, round(self._tasks * _TASK_VISITS / corpus.longest_chunk))
        longest = self._chunks * corpus.longest_chunk
        self._rounds = max(1, round(longest / (self._tasks * _TASK_VISITS)))
        visits = -(-longest // (self._rounds * self._tasks * UNIT)) * UNIT
        pieces = min(_PLANNED_VISITS // longest, -(-epochs * corpus.chunks // self._chunks))
        self._plan = new_plan(pieces * self._rounds, self._tasks, visits, rules, matrix_shape(rules)[0])
        self.stride = pieces * self._chunks
        self.spare_rows = self._tasks * self._plan.tasks.copies.shape[2]

    def load(self, matrix: np.ndarray, trained: np.ndarray) -> None:
        self._matrix, self._trained = matrix, trained

    def flush(self) -> None:
        pass

    def learn(self, numbers: range, rate: Callable[[float], float], key: int) -> np.ndarray:
        corpus = self._corpus
        rounds = self._rounds
        pieces = [numbers[part] for part in blocks(len(numbers), self._chunks)]

        def plan_piece(index: int) -> None:
            chunks = pieces[index]
            stream = corpus.between(corpus.start_of(chunks.start), corpus.start_of(chunks.stop))
            first = index * rounds
            for at in range(rounds):
                self._plan.rates[first + at] = rate(chunks.start + len(chunks) * at / rounds)
            plan_rounds(
                stream, self._rules, self._plan, first, rounds, key ^ (chunks.start << 16), self._trained
            )

        parallel_map(plan_piece, range(len(pieces)))
        sums = np.zeros((len(pieces) * rounds, self._tasks, 2))
        run_steps(partial(_work, self._matrix, self._rules, self._plan, sums), 2 * len(sums), self._tasks)
        sizes = np.array([len(chunks) for chunks in pieces])
        return np.repeat(sums.reshape(len(pieces), -1, 2).sum(axis=1) / sizes[:, None], sizes, axis=0)


@kernel
def _work(matrix: np.ndarray, rules: Rules, plan: Plan, sums: np.ndarray, board: np.ndarray) -> bool:
    """Do some steps of the plan: in each round, the tasks and then as many parts of the merge."""
    tasks = sums.shape[1]
    batch = new_batch(rules.shared + BATCH + 2 * rules.tables[:, 3].max(), rules.tables[:, 1].max())
    for _ in range(_STEPS_AT_ONCE):
        step = take(board)
        if step == NONE:
            return False
        number, part = divmod(step, 2 * tasks)
        if part < tasks:
            sums[number, part, 0], sums[number, part, 1] = learn(matrix, rules, plan, number, part, batch)
        else:
            merge_part(matrix, plan.merges, number, part - tasks, tasks)
        finish(board)
    return True
