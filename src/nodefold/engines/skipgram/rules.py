"""What skip-gram is asked to learn, and at what rate. Both learners follow these rules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nodefold.engines.skipgram.minibatch import BATCH, SPAN
from nodefold.runtime.alias import alias_tables

_LARGEST_STEP = 4.0  # The limit on the steps of all a visit's pairs together.
_NOISE_EXPONENT = 0.75
# A sampled pair stands for others, so its step is the rate times a weight. The noise that it leaves in the vectors
# grows with that step, so a higher rate takes more samples. These steps leave about as much noise as word2vec's.
_STEP_OF_NEGATIVE, _STEP_OF_CONTEXT = 0.04, 0.0125
_MOST_SHARED = 32
_BLOCK_IN_WINDOW, _BLOCK_AT_ONE_DISTANCE = 32, 16


@dataclass(frozen=True)
class Table:
    """One skip-gram model: vectors of `dimensions` that predict the visits from `nearest` to `farthest` steps away."""

    dimensions: int
    nearest: int
    farthest: int

    def chances(self, distances: np.ndarray) -> np.ndarray:
        """Return the chance that visits so far apart are a pair, if the window's size is drawn as in word2vec."""
        taper = (self.farthest + 1 - distances) / (self.farthest + 1 - self.nearest)
        return taper * ((self.nearest <= distances) & (distances <= self.farthest))


class Rules(NamedTuple):
    """The tables lie side by side in one matrix, which has a row for each node and then one for each context."""

    tables: np.ndarray  # Each one's first column, padded width, and nearest and farthest context.
    forward: bool  # A visit's contexts only follow it.
    context_rows: int  # Where the context vectors start in the matrix; 0 if they are the nodes' own.
    negatives: float  # The number of negatives for each positive pair.
    shift: float  # Subtracted from every score, so that the vectors need not learn a common offset.
    shared: int  # Each visit is scored against this many negatives, reweighted to count as `negatives`.
    block: int  # The same on a GPU, where as many visits share them.
    least_weight: float  # A pair whose chance is lower is taken only now and then, at this weight.
    pairs_per_visit: float
    pairs_within: np.ndarray  # For each table, the mean number of contexts within so many steps on one side.
    keep: np.ndarray  # The chance that a visit to each node is kept.
    noise: np.ndarray  # The alias table of negatives.


def rules_for(
    counts: np.ndarray,
    tables: Sequence[Table],
    negatives: int,
    subsample: float,
    rate: float,
    *,
    forward: bool = False,
    one_table: bool = False,
    warm: bool = False,
) -> Rules:
    """Return the rules for a corpus that visits each node in proportion to `counts`.

    At the optimum, a pair of unrelated nodes scores −ln `negatives`. A `warm` start's vectors are centred, so the
    shift supplies all of that. From a random start, half of it gives the better F1.
    """
    widths = np.array([-(-table.dimensions // SPAN) * SPAN for table in tables])
    spans = [(table.nearest, table.farthest) for table in tables]
    distances = np.arange(max(table.farthest for table in tables) + 1)
    pairs_per_visit = _pairs_per_visit(tables)
    shared = BATCH * int(pairs_per_visit * negatives * rate / _STEP_OF_NEGATIVE / BATCH)
    return Rules(
        tables=np.column_stack([np.cumsum(widths) - widths, widths, spans]),
        forward=forward,
        context_rows=0 if one_table else len(counts),
        negatives=float(negatives),
        shift=math.log(negatives) / (1 if warm else 2),
        shared=min(max(shared, BATCH), _MOST_SHARED),
        block=_BLOCK_IN_WINDOW if tables[0].nearest < tables[0].farthest else _BLOCK_AT_ONE_DISTANCE,
        least_weight=min(1.0, _STEP_OF_CONTEXT / rate),
        pairs_per_visit=pairs_per_visit,
        pairs_within=np.cumsum([table.chances(distances) for table in tables], axis=1),
        keep=_chances_kept(counts, subsample),
        noise=alias_tables((counts / counts.sum()) ** _NOISE_EXPONENT),
    )


def matrix_shape(rules: Rules) -> tuple[int, int]:
    return len(rules.keep) + rules.context_rows, int(rules.tables[:, 1].sum())


def largest_stable_rate(
    counts: np.ndarray, tables: Sequence[Table], negatives: int, subsample: float
) -> float:
    """Return the largest learning rate at which a mini-batch does not overshoot.

    It takes all its pairs' steps at once, so the limit is lower if they are many or fall on few rows.
    """
    visits = counts * _chances_kept(counts, subsample)
    collision = np.sum((visits / visits.sum()) ** 2)
    pile_up = math.sqrt((1 + (BATCH - 1) * collision) * BATCH * collision)
    return min(_LARGEST_STEP, 1 / pile_up) / (_pairs_per_visit(tables) * (1 + negatives))


def _pairs_per_visit(tables: Sequence[Table]) -> float:
    return tables[0].farthest - tables[0].nearest + 2.0


def _chances_kept(counts: np.ndarray, subsample: float) -> np.ndarray:
    rarity = subsample / np.maximum(counts / counts.sum(), 1e-300) if subsample else np.ones(len(counts))
    return np.minimum(1, np.sqrt(rarity) + rarity).astype(np.float32)
