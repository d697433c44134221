"""On awkward graphs, every method ranks neighbours near, finds groups and keeps nodes distinct."""

import networkx as nx
import numpy as np
import pytest
from any_method import embed
from meaning import (
    correlations,
    groups,
    matrix_of,
    nearest,
    neighbour_auc,
    reweighted,
    share_distinct,
    share_in_own_group,
    small_world,
)
from scipy.sparse.csgraph import shortest_path

import nodefold as nf
from nodefold.fitting.adjacency import adjacency_matrix, moderated
from nodefold.methods import METHODS

every_method = pytest.mark.parametrize("method", METHODS)

WEIGHTS = {
    "one heavy edge": lambda rng, rows, _: np.where(np.arange(len(rows)) == rng.integers(len(rows)), 1e6, 1),
    "twenty heavy edges": lambda rng, rows, _: np.where(rng.permutation(len(rows)) < 20, 1e9, 1),
    "a heavy node": lambda rng, rows, columns: np.where((rows == 70) | (columns == 70), 1e6, 1),
    "a heavy group": lambda rng, _, columns: np.where(columns < 60, 1e5, 1),
    "a light group": lambda rng, rows, _: np.where(rows < 60, 1e-6, 1),
    "log-normal": lambda rng, rows, _: rng.lognormal(0, 1.5, len(rows)),
}


@every_method
@pytest.mark.parametrize(("seed", "kind"), list(enumerate(WEIGHTS)))
def test_groups_and_neighbours_are_found_under_uneven_weights(method, seed, kind):
    matrix, labels = groups(8, 60, seed)
    matrix = reweighted(matrix, lambda *ends: WEIGHTS[kind](np.random.default_rng(seed), *ends))
    vectors = embed(matrix, method, seed=seed).vectors
    assert share_in_own_group(vectors, labels) > 0.85
    assert neighbour_auc(matrix, vectors) > 0.85
    assert share_distinct(vectors) > 0.9


@every_method
def test_a_heavy_edge_changes_only_its_surroundings(method):
    matrix = small_world(600, seed=0)
    heavy = reweighted(matrix, lambda rows, columns: np.where((rows == 0) & (columns == 1), 1e6, 1))
    far = np.flatnonzero(shortest_path(matrix, unweighted=True, indices=0) > 3)[::3]
    before, after = (embed(each, method, dimensions=32).vectors for each in (matrix, heavy))
    assert heavy[0, 1] == 1e6
    assert neighbour_auc(matrix, after, nodes=far) > neighbour_auc(matrix, before, nodes=far) - 0.02
    assert method != "prone" or nearest(after)[:2].tolist() == [1, 0]


def test_enhance_smooths_far_from_a_heavy_edge():
    matrix = groups(6, 60, seed=0)[0]
    heavy = reweighted(matrix, lambda rows, _: np.where(np.arange(len(rows)) == 0, 1e6, 1))
    noise = nf.Embedding(range(360), np.random.default_rng(0).normal(size=(360, 32)))
    plain, weighted = (neighbour_auc(matrix, nf.enhance(noise, each).vectors) for each in (matrix, heavy))
    assert weighted > plain - 0.02 > 0.7


def test_ordinary_weights_keep_their_ratios():
    points = np.random.default_rng(0).random((300, 2))
    kernel = np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / 0.01) - np.eye(300)
    for graph in (nx.les_miserables_graph(), nx.from_numpy_array(kernel)):
        matrix = adjacency_matrix(nf.as_graph(graph))
        np.testing.assert_allclose(moderated(matrix).data, matrix.data, rtol=1e-5)


@every_method
@pytest.mark.parametrize("seed", range(2))
def test_sectors_are_found_in_a_matrix_of_correlations(method, seed):
    matrix, sectors = correlations(seed, *[(240, 8), (90, 3)][seed])
    assert share_in_own_group(embed(matrix, method, seed=seed).vectors, sectors) > 0.9


@every_method
@pytest.mark.parametrize("shape", [(40, 40), (3, 200), (500, 1)], ids=str)
def test_near_nodes_rank_near_on_a_grid(method, shape):
    matrix = matrix_of(nx.grid_2d_graph(*shape))
    vectors = embed(
        matrix, method, **{"num_walks": 3} if hasattr(METHODS[method], "num_walks") else {}
    ).vectors
    assert vectors.any(axis=1).all()
    # A grid is bipartite, so to a method that takes each power of P apart, the nodes two steps away are the nearest.
    assert neighbour_auc(matrix, vectors, hops=2) > 0.85
    assert share_distinct(vectors) > 0.8


@pytest.mark.parametrize("method", ["sepne", "nystrom"])
@pytest.mark.parametrize("seed", range(3))
def test_landmarks_leave_no_node_of_a_large_grid_at_zero(method, seed):
    assert embed(matrix_of(nx.grid_2d_graph(70, 70)), method, seed=seed).vectors.any(axis=1).all()


@every_method
@pytest.mark.parametrize("dimensions", [1, 2, 3, 4])
def test_very_few_dimensions_are_distinct_or_refused(method, dimensions):
    matrix = groups(3, 30, seed=0)[0]
    fewest = {"grarep": 4, "walklets": 3, "deepwalk": 1, "node2vec": 1, "netmf": 1, "spectral": 1, "arope": 1}
    if dimensions < fewest.get(method, 2):
        with pytest.raises(nf.InputError, match="at least"):
            embed(matrix, method, dimensions=dimensions)
    else:
        assert len(np.unique(embed(matrix, method, dimensions=dimensions).vectors, axis=0)) > 45
