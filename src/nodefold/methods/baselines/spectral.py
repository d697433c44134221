"""Laplacian eigenmaps (Belkin and Niyogi, 2003)."""

from dataclasses import replace

import numpy as np

from nodefold.engines.linalg import Operator, Tall
from nodefold.engines.linalg.eigen import eigenpairs
from nodefold.fitting.abilities import FACTORISATION
from nodefold.fitting.components import without_missed
from nodefold.fitting.configured import declared
from nodefold.fitting.estimator import Estimator
from nodefold.fitting.factorising import begin, factorisation
from nodefold.fitting.problem import Problem
from nodefold.fitting.session import Session
from nodefold.runtime.parameters import param
from nodefold.runtime.random import stream

_ROUGH_WEIGHT = 0.1


@declared
class Spectral(Estimator):
    """Laplacian eigenmaps: D^−½ times the normalised Laplacian's lowest non-trivial eigenvectors.

    They are scaled so that rows have a length of about 1.

    Examples
    --------
    >>> ring = [(node, (node + 1) % 20) for node in range(20)]
    >>> Spectral(dimensions=2).fit_transform(ring).shape
    (20, 2)
    """

    name = "spectral"
    abilities = replace(FACTORISATION, one_dimension=True, tuning={"dimensions": [16, 32, 64, 128, 256]})

    iterations: int = param(100, "The most sparse products to spend on the eigenpairs.", low=3, high=100_000)


@factorisation(Spectral)
def spectral(session: Session, problem: Problem, parameters: Spectral) -> Tall:
    """Return D^−½ times the leading eigenvectors of D^−½AD^−½, without the trivial one."""
    ops = begin(session, problem, matrices=4, products=parameters.iterations)
    roots = np.sqrt(problem.degrees)
    step = ops.prepare(Operator(problem.adjacency, 1 / roots, 1 / roots))
    values, x = eigenpairs(
        ops, step, parameters.dimensions + 1, stream(parameters.seed), parameters.iterations
    )
    # Each component has an eigenvalue 1. Only their mix √D is trivial; the others tell them apart.
    ones = min(problem.component_count, len(values))
    trivial = ops.gram(x, ops.tall(roots[:, None]))[:ones]
    rotation = np.eye(len(values))
    rotation[:ones, :ones] = np.linalg.qr(trivial, "complete")[0]
    # An eigenvector whose value is not positive makes neighbours no more alike than other nodes. Small or
    # dense graphs have many of those, and at full weight they would put all nodes equally far apart.
    rotation *= np.where(values > 1e-4, 1, _ROUGH_WEIGHT)
    x = ops.times(x, rotation[:, 1:])
    scale = np.linalg.norm(roots) / roots / np.sqrt(len(values) - 1)
    x = ops.map_rows(lambda xp, block, factor: block * factor, x, scale)
    return without_missed(ops, x, problem.components)
