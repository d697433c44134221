"""Choosing the landmarks, and the matrix of proximities."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from nodefold.engines.linalg import Operator
from nodefold.engines.linalg.sparse import Csr, reciprocal, row_sums
from nodefold.fitting.adjacency import adjacency_matrix
from nodefold.fitting.components import LARGE
from nodefold.fitting.cost import fixed_bytes
from nodefold.fitting.problem import Problem
from nodefold.fitting.session import Session
from nodefold.methods.sepne.proximity import Polynomial, Proximity
from nodefold.runtime import kernel, parallel_map
from nodefold.runtime.limits import require_memory, require_room
from nodefold.runtime.parameters import param

SMALL_NODES, SMALL_PATHS = 20_000, 2e7  # Up to these nodes and two-step paths, a graph counts as small.
_TERMS = {"I+P": (1, 1, 0), "P+P2": (0, 1, 1)}
_MOST_LANDMARKS = 1000  # By default. Each block solves two systems of this size.
_LEAST_SHARE = 1 / 32  # A large component with this share of the nodes has landmarks, main or not.
PER_ENTRY = 24  # Bytes of the scaled copies of an edge.


@dataclass(frozen=True)
class LandmarkChoice:
    """The parameters that SepNE and Nyström share."""

    proximity: Literal["P+P2", "I+P"] | None = param(
        None, "The matrix to factorise. Default: P+P2 on a small graph, I+P on a large one."
    )
    landmarks: int | None = param(
        None, "The number of landmarks. Default: it follows the graph's size.", low=1, high=20_000
    )
    landmark_rule: Literal["degree", "dominating"] | None = param(
        None,
        "Take the nodes of top degree, or a greedy dominating set. Default: dominating with P+P2, degree with I+P.",
    )

    @property
    def hops(self) -> int:
        """The longest path that the proximity counts."""
        return 2 if self.proximity == "P+P2" else 1

    def proximities(self, adjacency: Csr, landmarks: np.ndarray) -> tuple[Proximity, Proximity]:
        """Return M and M'."""
        inverse = reciprocal(row_sums(adjacency))
        terms = _TERMS[str(self.proximity)]
        scalings = [Operator(adjacency, rows=inverse), Operator(adjacency, columns=inverse)]
        both = parallel_map(Operator.formed, scalings)
        m, transposed = parallel_map(lambda i: Polynomial(both[i], both[1 - i], terms, landmarks), (0, 1))
        return m, transposed


def choose_landmarks(session: Session, problem: Problem) -> tuple[LandmarkChoice, Csr, np.ndarray]:
    """Return the choice with its defaults filled in, the whole graph's adjacency matrix, and the landmarks' rows."""
    graph = problem.graph
    parameters = session.parameters
    given = parameters.group(LandmarkChoice)
    dimensions = session.dimensions
    wanted = graph.n_nodes if problem.wanted is None else len(problem.wanted)
    require_memory(fixed_bytes(graph) + 16 * wanted * dimensions, parameters.name, "Ask for fewer nodes.")
    problem = problem.widened(_LEAST_SHARE, LARGE)
    adjacency = problem.moderated(adjacency_matrix(graph))
    paths = np.sum(np.diff(adjacency.indptr).astype(np.float64) ** 2)
    proximity = given.proximity or ("P+P2" if problem.size <= SMALL_NODES and paths <= SMALL_PATHS else "I+P")
    usual = max(dimensions * 3 // 2, min(problem.size // 16, _MOST_LANDMARKS))
    count = min(problem.size, given.landmarks or usual)
    rule = given.landmark_rule or ("dominating" if proximity == "P+P2" else "degree")
    choice = LandmarkChoice(proximity, count, rule)
    session.chosen |= vars(choice)
    require_room(100 * count**2 + PER_ENTRY * adjacency.nnz, f"{count:,} landmarks", "Try fewer.")
    return choice, adjacency, top_nodes(adjacency, problem.rows, count, rule, parameters.seed)


def top_nodes(adjacency: Csr, nodes: np.ndarray, count: int, rule: str, seed: int) -> np.ndarray:
    """Return `count` of `nodes`, ascending.

    They are those of top degree, or for "dominating" those of top degree that are not next to one taken.
    If these run out, top degree gives the rest. The seed breaks ties.
    """
    degrees = row_sums(adjacency)[nodes]
    if rule == "degree" and 0 < count < len(nodes):
        high = degrees >= np.partition(degrees, -count)[-count]
        nodes, degrees = nodes[high], degrees[high]
    order = nodes[np.lexsort((np.random.default_rng(seed).random(len(nodes)), -degrees))]
    if rule == "dominating":
        taken = _undominated(adjacency.indptr.astype(np.int64), adjacency.indices, order)
        order = np.concatenate([order[taken], order[~taken]])
    return np.sort(order[:count])


@kernel
def _undominated(indptr: np.ndarray, indices: np.ndarray, order: np.ndarray) -> np.ndarray:
    taken, dominated = np.zeros(len(order), np.bool_), np.zeros(len(indptr), np.bool_)
    for place in range(len(order)):
        if not dominated[order[place]]:
            taken[place] = True
            for edge in range(indptr[order[place]], indptr[order[place] + 1]):
                dominated[indices[edge]] = True
    return taken
