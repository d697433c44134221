"""The CPU's learner: rounds of independent tasks, each followed by a merge.

Tasks only read the matrix, and merges touch disjoint rows. Their number follows the graph's size and never
the workers', so the result is the same on any number of cores.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from nodefold.engines.skipgram.corpora import Corpus
from nodefold.engines.skipgram.merge import NONE, merge_part
from nodefold.engines.skipgram.rules import CURVATURE, Rules, matrix_shape
from nodefold.engines.skipgram.task import Copies, learn
from nodefold.runtime import parallel_map
from nodefold.runtime.buffers import aligned_zeros

_NODES_PER_TASK = 2500  # A round then visits a node about three times, so few changes are stale.
_MOST_TASKS = 32
_PER_SLOT = 16  # Bytes beside the row itself.


def tasks_per_round(nodes: int) -> int:
    return min(_MOST_TASKS, 2 ** max(1, (nodes // _NODES_PER_TASK).bit_length() - 1))


def copies_bytes(nodes: int, rows: int, width: int, longest_chunk: int) -> int:
    """Return about the memory of the tasks' private copies of a matrix's rows."""
    return tasks_per_round(nodes) * min(rows, 3 * longest_chunk) * (4 * width + _PER_SLOT)


class TaskLearner:
    """A `Learner` in which each task takes one chunk. It changes the matrix in place."""

    def __init__(self, corpus: Corpus, rules: Rules, epochs: int) -> None:
        self._corpus = corpus
        self._rules = rules
        rows, width = matrix_shape(rules)
        tasks = self.stride = tasks_per_round(len(corpus.counts))
        slots = 1 + min(rows, 3 * corpus.longest_chunk + rules.shared)
        self._copies = Copies(
            values=aligned_zeros(tasks * slots, width).reshape(tasks, slots, width),
            rows=np.zeros((tasks, slots), np.int64),
            exposure=np.zeros((tasks, slots), np.float32),
            by_part=np.zeros((tasks, slots), np.int32),
            part_starts=np.zeros((tasks, tasks + 1), np.int64),
        )
        self._private = [self._copies.of_task(task) for task in range(tasks)]
        self._heads = np.full(rows, NONE, np.int32)

    def load(self, matrix: np.ndarray, trained: np.ndarray) -> None:
        self._matrix, self._trained = matrix, trained

    def flush(self) -> None:
        pass

    def learn(self, numbers: range, rate: Callable[[float], float], key: int) -> np.ndarray:
        corpus = self._corpus
        matrix = self._matrix

        def run_task(number: int) -> tuple[float, float]:
            chunk = corpus.between(corpus.start_of(number), corpus.start_of(number + 1))
            private = self._private[number % self.stride]
            return learn(
                chunk, matrix, self._rules, private, rate(number), key ^ (number << 16), self._trained
            )

        sums = parallel_map(run_task, numbers)
        stiffness = CURVATURE * rate(numbers.start)
        parallel_map(
            partial(merge_part, matrix, self._copies, len(numbers), stiffness, self._heads),
            range(self.stride),
        )
        return np.array(sums)
