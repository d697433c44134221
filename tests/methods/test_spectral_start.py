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
    short = {"dimensions": 12, "epochs": 1} | ({} if method == "line" else {"num_walks": 2})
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


@pytest.mark.parametrize("method", [nf.DeepWalk, nf.Walklets])
def test_given_walks_are_learned_when_their_single_steps_say_nothing(method):
    """A session's items are of one group, and actions that any item may take come between them."""
    rng = np.random.default_rng(0)
    walks = 1000 + rng.integers(20, size=(10_000, 20))
    walks[:, ::2] = rng.integers(10, size=(10_000, 1)) + 10 * rng.integers(100, size=(10_000, 10))
    likeness = cosines(method().fit_walks(walks.tolist()).transform(range(1000))) - np.eye(1000)
    assert np.mean(likeness.argmax(axis=1) % 10 == np.arange(1000) % 10) > 0.95


@pytest.mark.parametrize(("dimensions", "start"), [(11, "random"), (12, "spectral")])
def test_very_narrow_scales_start_at_random(dimensions, start):
    assert nf.embed(ring(30), "walklets", dimensions=dimensions, epochs=1).parameters["start"] == start


def test_a_start_that_lacks_memory_names_itself_and_the_way_round(monkeypatch):
    monkeypatch.setattr("nodefold.fitting.cost._PER_ENTRY", 1e9)
    with pytest.raises(nf.InputError, match=r"spectral start.*memory.*start='random'"):
        nf.embed(ring(30), "deepwalk", memory="4GB")
    assert nf.embed(ring(30), "deepwalk", memory="4GB", start="random", epochs=1).vectors.any()


def test_given_walks_can_start_from_the_graph_of_their_steps():
    walks = NumberedWalks(np.arange(5), np.array([0, 1, 0, 3, 2, 1], np.int32), np.array([3, 0, 1, 2]))
    steps = _graph_of_steps(walks, nf.as_graph(ring(5)))
    assert (steps.entry_rows().tolist(), steps.indices.tolist()) == ([0, 1, 1, 2], [1, 0, 2, 1])
    assert steps.weights.tolist() == [2, 2, 1, 1]


def test_a_node_in_no_pair_gets_no_vector_from_the_start():
    model = nf.Walklets(scales=[2], dimensions=4, start="spectral")
    model.fit_walks([["a", "b", "c", "d"], ["d", "e"]] * 20)
    assert model.embedding_.vectors.any(axis=1).tolist() == [True] * 4 + [False]


def test_walklets_defaults_reach_the_papers_preset():
    assert micro_f1(nf.embed(shared_file("graphs/blogcatalog/edges.tsv.gz"), "walklets"), "blogcatalog") > 41
