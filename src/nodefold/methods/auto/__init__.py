"""The default method: three views of a graph at three scales, and its degrees, blended by density."""

from dataclasses import replace

import numpy as np

from nodefold.engines.linalg import Deferred, Tall, principal_axes, sketch_width
from nodefold.engines.linalg.projection import projection
from nodefold.fitting.abilities import FACTORISATION, WINDOW_SIZES
from nodefold.fitting.components import without_missed
from nodefold.fitting.configured import declared
from nodefold.fitting.estimator import Estimator
from nodefold.fitting.factorising import begin, factorisation
from nodefold.fitting.problem import Problem
from nodefold.fitting.session import Session
from nodefold.methods.auto.views import SAMPLE_ROWS, Views, cell_count, products
from nodefold.methods.walk_matrix import SLAB
from nodefold.runtime.parameters import param

_LENGTH = 2.0  # Every row has this length. At 1, a classifier's usual regularisation is too strong.


@declared
class Auto(Estimator):
    """The default method, which needs no tuning: the principal components of three views of the graph.

    - Far: the logarithm of how much more than by chance walks lead to each of a few hundred cells.
    - Middle: the leading eigenvectors of the normalised adjacency.
    - Near: the SVD of the edges' pointwise mutual information, averaged over neighbours.

    Examples
    --------
    >>> ring = [(node, (node + 1) % 20) for node in range(20)]
    >>> Auto(dimensions=4).fit_transform(ring).shape
    (20, 4)
    """

    name = "auto"
    abilities = replace(
        FACTORISATION,
        tuning={"window_size": WINDOW_SIZES, "balance": [3, 15, 60], "popularity": [0, 0.35, 0.7, 1]},
    )

    window_size: int = param(10, "The longest walk of the far view.", low=1, high=30)
    balance: float = param(
        15.0,
        "The mean degree at which the three views weigh the same. In a sparser graph the far view leads.",
        low=0,
    )
    popularity: float = param(
        0.7, "The weight of degree. At 0, cosines do not favour popular nodes.", low=0, high=100
    )


@factorisation(Auto)
def auto(session: Session, problem: Problem, parameters: Auto) -> Tall | Deferred:
    """Return the principal components of the views, weighted by the graph's density."""
    n = problem.size
    rank = parameters.dimensions
    window = parameters.window_size
    # With few dimensions, the far view's slabs and the two buffers of their filter are the most that is held.
    far_columns = cell_count(n, rank) + 2 * min(n, SLAB)
    ops = begin(
        session,
        problem,
        matrices=max(6, far_columns / sketch_width(rank, n)),
        products=products(n, rank, window),
        resident=sample_bytes(n, rank),
        quick=True,
    )
    views = Views(ops, problem, rank, parameters.seed)
    mean_degree = problem.adjacency.nnz / n
    blend = np.array([parameters.balance, mean_degree, mean_degree])
    weights = [*(blend / np.linalg.norm(blend)).tolist(), parameters.popularity]
    parts = [views.far(window), views.middle(), views.near(), views.popularity()]
    scale = np.repeat(weights, [part.shape[1] for part in parts])
    sample = ops.map_rows(
        lambda xp, *given: xp.concat(given[:-1], axis=1) * given[-1], *views.sampled(parts), scale[None]
    )
    axes = principal_axes(ops, sample, rank)[1]
    del sample
    x = projection(parts, scale[:, None] * axes, length=_LENGTH)
    if problem.component_count == 1:
        return x
    made = x.made(ops)
    del parts, x
    return without_missed(ops, made, problem.components)


def sample_bytes(nodes: int, dimensions: int) -> int:
    """Return the memory of the far view's sample, and of finding its principal axes."""
    cells = cell_count(nodes, dimensions)
    return 16 * cells * min(nodes, SAMPLE_ROWS) + 64 * cells**2
