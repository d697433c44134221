"""node2vec's second-order step, drawn exactly and with no table per pair of edges.

After t → v, a neighbour x of v has weight w_vx × factor(x). A dart is thrown at three regions that
together cover those weights, until it hits one:

- the body, w_vx × ceiling for every x, drawn through v's alias table;
- the way back, for what 1/p has above the ceiling;
- when q > 1 and t has few edges, what t's neighbours have above a ceiling of only 1/q. This keeps a step
  from a small node through a hub cheap however large q is.

After many misses every neighbour is weighed, which bounds the time and keeps the distribution.
"""

import math
from typing import NamedTuple

import numpy as np

from nodefold.engines.walks.transitions import Edges, has_edge, weight_at, weight_between
from nodefold.runtime import inline
from nodefold.runtime.alias import draw
from nodefold.runtime.random import fraction, random_bits

FEWEST_THROWS = 8  # With half of the degree, the darts after which one pass over the edges is cheaper.
_EXTREME = 1e100  # Beyond this nothing changes, but sums could overflow.
_TIE = 1 - 1e-6  # A weight equal to a threshold must not fall under it by rounding.


class Bias(NamedTuple):
    back: float  # 1/p
    away: float  # 1/q
    plain: bool  # Unweighted and undirected, so that the way back is known to weigh 1.
    strengths: np.ndarray  # The sum of each node's weights.
    heaviest: np.ndarray
    thresholds: np.ndarray  # τ of node2vec+, or empty.
    sets: np.ndarray = np.empty(0, np.int32)  # The CPU's walker adds its `neighbour_sets`.


def prepare_bias(edges: Edges, directed: bool, p: float, q: float, gamma: float | None) -> Bias | None:
    """Return what a step needs, or None if it has no memory. A `gamma` asks for node2vec+."""
    if p == q == 1:
        return None
    degrees = np.diff(edges.indptr)
    strengths, heaviest, thresholds = degrees.astype(np.float64), np.ones(len(degrees)), np.empty(0)
    if len(edges.weights):
        filled, weights = degrees > 0, edges.weights.astype(np.float64)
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
    floor, ceiling, strength = min(1.0, bias.away), max(1.0, bias.away), bias.strengths[v]
    t_start, t_degree = edges.indptr[t], edges.indptr[t + 1] - edges.indptr[t]
    near = 0.0
    if bias.away < 1 and not len(bias.thresholds) and t_degree * bias.heaviest[v] < strength:
        near, ceiling = (1 - bias.away) * t_degree * bias.heaviest[v], bias.away
    back = 0.0
    if bias.back > ceiling:
        back = (bias.back - ceiling) * (1.0 if bias.plain else weight_between(edges, v, t))
    for throw in range(FEWEST_THROWS + degree // 2):
        dart = fraction(random_bits(key, 2 * throw + 1)) * (back + near + ceiling * strength)
        bits = random_bits(key, 2 * throw) if throw else key  # The first is the one that was prefetched.
        if dart < back:
            return t
        if dart < back + near:
            x = edges.indices[draw(edges.aliases[:0], t_start, t_degree, bits)]
            shared, height = x != t and has_edge(edges, bias.sets, v, x), (dart - back) * bias.heaviest[v]
            if shared and (bias.plain or height < near * weight_between(edges, v, x)):
                return x
            continue
        position, height = draw(edges.aliases, start, degree, bits), dart - back - near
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
