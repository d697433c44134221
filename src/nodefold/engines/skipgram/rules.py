"""What skip-gram is asked to learn, and at what rate. Both learners follow these rules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nodefold.engines.skipgram.minibatch import BATCH, SPAN
from nodefold.runtime.alias import alias_tables
from nodefold.runtime.buffers import LINE

CURVATURE = 0.07  # The loss's largest curvature, for each unit of a pair's weight.
_LARGEST_STEP = 4.0  # The limit on the steps of all a visit's pairs together.
_NOISE_EXPONENT = 0.75
# Neighbouring visits share this many negatives. With fewer, each has such weight that its noise lowers F1.
_SHARED_IN_WINDOW, _SHARED_AT_ONE_DISTANCE = 32, 16


@dataclass(frozen=True)
class Table:
    """One skip-gram model: vectors of `dimensions` that predict the visits from `nearest` to `farthest` steps away."""

    dimensions: int
    nearest: int
    farthest: int


class Rules(NamedTuple):
    """The tables lie side by side in one matrix, which has a row for each node and then one for each context."""

    tables: np.ndarray  # Each one's first column, padded width, and nearest and farthest context.
    forward: bool  # A visit's contexts only follow it.
    context_rows: int  # Where the context vectors start in the matrix; 0 if they are the nodes' own.
    negatives: float  # The number of negatives for each positive pair.
    shift: float  # Subtracted from every score, so that the vectors need not learn a common offset.
    shared: int  # Each visit is scored against this many negatives, reweighted to count as `negatives`.
    pairs_per_visit: float
    keep: np.ndarray  # The chance that a visit to each node is kept.
    noise: np.ndarray  # The alias table of negatives.


def rules_for(
    counts: np.ndarray,
    tables: Sequence[Table],
    negatives: int,
    subsample: float,
    forward: bool,
    one_table: bool,
) -> Rules:
    """Return the rules for a corpus that visits each node in proportion to `counts`."""
    unit = max(SPAN, LINE)
    widths = np.array([-(-table.dimensions // unit) * unit for table in tables])
    spans = [(table.nearest, table.farthest) for table in tables]
    windowed = tables[0].nearest < tables[0].farthest
    shares = counts / counts.sum()
    rarity = subsample / np.maximum(shares, 1e-300) if subsample else np.ones_like(shares)
    return Rules(
        tables=np.column_stack([np.cumsum(widths) - widths, widths, spans]),
        forward=forward,
        context_rows=0 if one_table else len(shares),
        negatives=float(negatives),
        shift=math.log(negatives) / 4,
        shared=_SHARED_IN_WINDOW if windowed else _SHARED_AT_ONE_DISTANCE,
        pairs_per_visit=tables[0].farthest + 1.0 if windowed else 2.0,
        keep=np.minimum(1, np.sqrt(rarity) + rarity).astype(np.float32),
        noise=alias_tables(shares**_NOISE_EXPONENT),
    )


def matrix_shape(rules: Rules) -> tuple[int, int]:
    return len(rules.keep) + rules.context_rows, int(rules.tables[:, 1].sum())


def largest_stable_rate(
    counts: np.ndarray, tables: Sequence[Table], negatives: int, subsample: float
) -> float:
    """Return the largest learning rate at which a mini-batch does not overshoot.

    It takes all its pairs' steps at once, so the limit is lower if they are many or fall on few rows.
    """
    rules = rules_for(counts, tables, negatives, subsample, forward=False, one_table=False)
    visits = counts * rules.keep
    collision = np.sum((visits / visits.sum()) ** 2)
    pile_up = math.sqrt((1 + (BATCH - 1) * collision) * BATCH * collision)
    return min(_LARGEST_STEP, 1 / pile_up) / (rules.pairs_per_visit * (1 + rules.negatives))
