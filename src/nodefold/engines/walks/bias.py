"""node2vec's second-order step, drawn exactly and with no table per pair of edges.

After t → v, a neighbour x of v has weight w_vx × factor(x). It is drawn by rejection sampling. The proposal is
a mixture of three parts that together bound the true weights:

- w_vx × ceiling for every x, drawn through v's alias table;
- `back`, the amount by which the return to t, with its factor 1/p, exceeds the ceiling;
- `near`, the amount by which t's neighbours exceed a ceiling of only 1/q. It is used when q > 1 and t has few
  edges, and keeps a step from a small node through a hub cheap however large q is.

After many rejections the step is drawn directly from all the weights. That bounds the time, and the
distribution stays the same.
"""

import math
from typing import NamedTuple

import numpy as np

from nodefold.engines.walks.transitions import Edges, has_edge, weight_at, weight_between
from nodefold.runtime import inline
from nodefold.runtime.alias import draw
from nodefold.runtime.random import fraction, random_bits

FEWEST_TRIALS = 8  # After this many trials plus half the degree, one pass over the edges is cheaper.
_EXTREME = 1e100  # A larger p or q would change no step, but sums could overflow.
_TIE = 1 - 1e-6  # A weight equal to a threshold must not fall under it by rounding.


class Bias(NamedTuple):
    back: float  # 1/p
    away: float  # 1/q
    plain: bool  # Unweighted and undirected, so that the way back is known to weigh 1.
    strengths: np.ndarray  # The sum of each node's weights.
    heaviest: np.ndarray  # Each node's largest weight.
    thresholds: np.ndarray  # τ of node2vec+, or empty.
    sets: np.ndarray = np.empty(0, np.int32)  # The CPU's walker adds its `neighbour_sets`.


def prepare_bias(edges: Edges, directed: bool, p: float, q: float, gamma: float | None) -> Bias | None:
    """Return what a step needs, or None if it does not depend on the step before. A `gamma` asks for node2vec+."""
    if p == q == 1:
        return None
    degrees = np.diff(edges.indptr)
    strengths = degrees.astype(np.float64)
    heaviest = np.ones(len(degrees))
    thresholds = np.empty(0)
    if len(edges.weights):
        filled = degrees > 0
        weights = edges.weights.astype(np.float64)
        firsts = edges.indptr[:-1][filled]
        strengths[filled] = np.add.reduceat(weights, firsts)
        heaviest[filled] = np.maximum.reduceat(weights, firsts)
        if gamma is not None:
            thresholds = strengths / np.maximum(degrees, 1)
            squares = np.add.reduceat((weights - np.repeat(thresholds, degrees)) ** 2, firsts)
            thresholds[filled] += gamma * np.sqrt(squares / degrees[filled])
            thresholds = np.maximum(thresholds, 0) * _TIE
    back, away = (1 / min(max(float(value), 1 / _EXTREME), _EXTREME) for value in (p, q))
    plain = not directed and not len(edges.weights)
    return Bias(back, away, plain, strengths, heaviest, thresholds)


@inline
def _factor(edges: Edges, bias: Bias, t: int, v: int, position: int) -> float:
    x = edges.indices[position]
    if x == t:
        return bias.back
    linked = has_edge(edges, bias.sets, t, x)
    if not len(bias.thresholds):
        return 1.0 if linked else bias.away
    closeness = weight_between(edges, t, x) if linked else 0.0
    if closeness >= bias.thresholds[x]:
        return 1.0
    if edges.weights[position] < bias.thresholds[v]:
        return min(1.0, bias.away)
    return bias.away + (1 - bias.away) * closeness / bias.thresholds[x]


@inline
def biased_step(edges: Edges, bias: Bias, t: int, v: int, key: np.uint64) -> int:
    """Return the node after t → v, where v has an edge."""
    start, degree = edges.indptr[v], edges.indptr[v + 1] - edges.indptr[v]
    if degree == 1:
        return edges.indices[start]
    floor = min(1.0, bias.away)
    ceiling = max(1.0, bias.away)
    strength = bias.strengths[v]
    t_start, t_degree = edges.indptr[t], edges.indptr[t + 1] - edges.indptr[t]
    near = 0.0
    if bias.away < 1 and not len(bias.thresholds) and t_degree * bias.heaviest[v] < strength:
        near = (1 - bias.away) * t_degree * bias.heaviest[v]
        ceiling = bias.away
    back = 0.0
    if bias.back > ceiling:
        back = (bias.back - ceiling) * (1.0 if bias.plain else weight_between(edges, v, t))
    for trial in range(FEWEST_TRIALS + degree // 2):
        point = fraction(random_bits(key, 2 * trial + 1)) * (back + near + ceiling * strength)
        bits = random_bits(key, 2 * trial) if trial else key  # The first is the one that was prefetched.
        if point < back:
            return t
        if point < back + near:
            x = edges.indices[draw(edges.aliases[:0], t_start, t_degree, bits)]
            shared = x != t and has_edge(edges, bias.sets, v, x)
            height = (point - back) * bias.heaviest[v]
            if shared and (bias.plain or height < near * weight_between(edges, v, x)):
                return x
            continue
        position = draw(edges.aliases, start, degree, bits)
        height = point - back - near
        x = edges.indices[position]
        if (x != t and height < floor * strength) or height < _factor(edges, bias, t, v, position) * strength:
            return x
    # Each neighbour waits an exponential time at the rate of its weight, and the first to finish wins.
    shortest, chosen = math.inf, start
    for position in range(start, start + degree):
        weight = weight_at(edges, position) * _factor(edges, bias, t, v, position)
        wait = -math.log1p(-fraction(random_bits(key, start - position - 1))) / weight
        if wait < shortest:
            shortest, chosen = wait, position
    return edges.indices[chosen]
