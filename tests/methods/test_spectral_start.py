"""The spectral start of the skip-gram methods."""

import networkx as nx
import numpy as np
import pytest
from graphs import cosines, micro_f1, ring, shared_file

import nodefold as nf
from nodefold.fitting.problem import NumberedWalks
from nodefold.methods.spectral_start import _graph_of_steps

METHODS = ["deepwalk", "node2vec", "walklets", "line"]


@pytest.mark.parametrize("method", METHODS)
def test_the_paper_and_earlier_vectors_start_cold_and_a_record_repeats_its_fit(method):
    short = {"dimensions": 6, "epochs": 1} | ({} if method == "line" else {"num_walks": 2})
    model = nf.methods.METHODS[method](**short, **({"start": "spectral"} if method == "line" else {}))
    warm = model.fit(ring(30)).embedding_
    paper = nf.embed(ring(30), method, preset="paper", **short)
    continued = model.fit(ring(30), init=warm).embedding_
    assert [each.parameters["start"] for each in (warm, paper, continued)] == ["spectral", "random", "random"]
    np.testing.assert_array_equal(nf.embed(ring(30), method, **warm.parameters).vectors, warm.vectors)


def test_p_and_q_still_shape_the_result():
    """The start knows nothing of them. Outward walks spread a node's likeness further than ones that stay near."""
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(30, 30, periodic=True))
    hops = np.array(nx.floyd_warshall_numpy(graph))

    def likeness_four_steps_away(p, q, seed):
        return cosines(nf.Node2Vec(p=p, q=q, seed=seed).fit_transform(graph))[hops == 4].mean()

    near, plain, other_seed, outward = map(
        likeness_four_steps_away, [0.25, 1, 1, 4], [4, 1, 1, 0.25], [0, 0, 1, 0]
    )
    assert near + 0.03 < plain < outward - 0.03
    assert abs(plain - other_seed) < 0.01


def test_three_walks_from_it_beat_ten_from_a_random_start():
    graph = shared_file("graphs/ppi/edges.tsv.gz")
    warm, cold = nf.embed(graph, "deepwalk", num_walks=3), nf.embed(graph, "deepwalk", start="random")
    assert micro_f1(warm, "ppi", scale_free=True) > micro_f1(cold, "ppi", scale_free=True) > 22


def test_given_walks_start_from_the_graph_of_their_steps():
    walks = NumberedWalks(np.arange(5), np.array([0, 1, 0, 3, 2, 1], np.int32), np.array([3, 0, 1, 2]))
    steps = _graph_of_steps(walks, nf.as_graph(ring(5)))
    assert (steps.entry_rows().tolist(), steps.indices.tolist()) == ([0, 1, 1, 2], [1, 0, 2, 1])
    assert steps.weights.tolist() == [2, 2, 1, 1]


def test_a_node_in_no_pair_gets_no_vector_from_the_start():
    model = nf.Walklets(scales=[2], dimensions=4).fit_walks([["a", "b", "c", "d"], ["d", "e"]] * 20)
    assert model.embedding_.vectors.any(axis=1).tolist() == [True] * 4 + [False]


def test_walklets_defaults_reach_the_papers_preset():
    assert micro_f1(nf.embed(shared_file("graphs/blogcatalog/edges.tsv.gz"), "walklets"), "blogcatalog") > 41
