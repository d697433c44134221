import networkx as nx
import numpy as np
import pytest
from graphs import from_dense, micro_f1, planted, shared_file
from scipy.sparse.csgraph import connected_components

import nodefold as nf
from nodefold.engines.graphs.voronoi import grow_cells
from nodefold.engines.linalg.sparse import row_sums
from nodefold.fitting.adjacency import adjacency_matrix


def test_it_is_the_default():
    assert nf.embed([(0, 1), (1, 2)]).method == "auto"


def test_cells_are_connected_and_cover_every_component():
    graph = nf.as_graph(nx.disjoint_union(nx.complete_graph(200), nx.grid_2d_graph(9, 9)))
    matrix = adjacency_matrix(graph)
    cells = grow_cells(matrix, row_sums(matrix), graph.components(), 12, 0)
    assert set(cells) == set(range(12))
    for cell in range(12):
        assert connected_components(matrix[cells == cell][:, cells == cell])[0] == 1


@pytest.mark.parametrize(("inside", "outside"), [(0.012, 0.0002), (0.4, 0.2)], ids=["sparse", "dense"])
def test_planted_groups_are_found_at_any_density(inside, outside):
    matrix, groups = planted(groups=5, size=300, inside=inside, outside=outside)
    assert (
        nf.classify(nf.embed(from_dense(matrix)), dict(enumerate(groups.tolist())), train=0.1).micro_f1 > 93
    )


def test_a_user_is_nearest_to_the_popular_items_of_its_taste():
    rng, popularity = np.random.default_rng(0), 1 / (1 + np.arange(400) // 4)
    chance = popularity * np.where(np.arange(400) % 4 == np.arange(1200)[:, None] % 4, 0.8, 0.04)
    embedding = nf.embed(from_dense(1.0 * (rng.random(chance.shape) < chance)))
    best = np.argsort(-embedding.vectors[:1200] @ embedding.vectors[1200:].T, axis=1)[:, :10]
    assert np.take_along_axis(chance, best, axis=1).mean() > 0.7 * np.sort(chance, axis=1)[:, -10:].mean()


@pytest.mark.parametrize(
    ("name", "floor"), [("cora", 82.5), ("ppi", 24.1), ("wikipedia", 57), ("wiki", 67.5)]
)
def test_quality_floor(name, floor):
    assert micro_f1(nf.embed(shared_file(f"graphs/{name}/edges.tsv.gz")), name, scale_free=True) > floor
