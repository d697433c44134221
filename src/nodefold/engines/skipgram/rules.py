"""What skip-gram is asked to learn, and at what rate. Both learners follow these rules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nodefold.engines.skipgram.tiles import SPAN, TILE
from nodefold.runtime.alias import alias_tables
from nodefold.runtime.buffers import LINE

CURVATURE = 0.07  # Of the loss, for each unit of a pair's weight, in its steepest direction.
_LARGEST_STEP = 4.0  # Of all a visit's pairs together.
_NOISE_EXPONENT = 0.75
# The negatives that neighbouring visits share. With fewer, each weighs so much that its noise costs F1.
_SHARED_IN_WINDOW, _SHARED_AT_ONE_DISTANCE = 32, 16


@dataclass(frozen=True)
class Table:
    """Vectors of `dimensions` that predict the visits from `nearest` to `farthest` steps away."""

    dimensions: int
    nearest: int
    farthest: int


class Rules(NamedTuple):
    """A row of the table holds each model's vector, side by side."""

    models: np.ndarray  # For each: first column, padded width, nearest and farthest context.
    forward: bool  # A visit's contexts only follow it.
    context_rows: int  # Where the context vectors start in the table; 0 if they are the nodes' own.
    negatives: float  # For each positive pair.
    shift: float  # Taken from every score, so that vectors need less of one steep common direction.
    shared: int  # The negatives that a visit meets, weighted to count as many. One is drawn for each visit.
    pairs_per_visit: float
    keep: np.ndarray  # The chance that a visit to each node is kept.
    noise: np.ndarray  # The alias table of negatives.


def rules_for(
    counts: np.ndarray,
    models: Sequence[Table],
    negatives: int,
    subsample: float,
    forward: bool,
    one_table: bool,
) -> Rules:
    """Return the rules for a corpus that visits each node in proportion to `counts`."""
    unit = max(SPAN, LINE)
    widths = np.array([-(-model.dimensions // unit) * unit for model in models])
    spans = [(model.nearest, model.farthest) for model in models]
    windowed = models[0].nearest < models[0].farthest
    shares = counts / counts.sum()
    rarity = subsample / np.maximum(shares, 1e-300) if subsample else np.ones_like(shares)
    return Rules(
        models=np.column_stack([np.cumsum(widths) - widths, widths, spans]),
        forward=forward,
        context_rows=0 if one_table else len(shares),
        negatives=float(negatives),
        shift=math.log(negatives) / 4,
        shared=_SHARED_IN_WINDOW if windowed else _SHARED_AT_ONE_DISTANCE,
        pairs_per_visit=models[0].farthest + 1.0 if windowed else 2.0,
        keep=np.minimum(1, np.sqrt(rarity) + rarity).astype(np.float32),
        noise=alias_tables(shares**_NOISE_EXPONENT),
    )


def table_shape(rules: Rules) -> tuple[int, int]:
    return len(rules.keep) + rules.context_rows, int(rules.models[:, 1].sum())


def largest_stable_rate(
    counts: np.ndarray, models: Sequence[Table], negatives: int, subsample: float
) -> float:
    """A tile takes all its pairs' steps at once, so it overshoots if they are many or fall on few rows."""
    rules = rules_for(counts, models, negatives, subsample, forward=False, one_table=False)
    visits = counts * rules.keep
    collision = np.sum((visits / visits.sum()) ** 2)
    pile_up = math.sqrt((1 + (TILE - 1) * collision) * TILE * collision)
    return min(_LARGEST_STEP, 1 / pile_up) / (rules.pairs_per_visit * (1 + rules.negatives))
