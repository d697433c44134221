"""node2vec, DeepWalk, Walklets and LINE."""

import networkx as nx
import numpy as np
import pytest
from gensim.models import KeyedVectors
from graphs import cosines, from_dense, micro_f1, planted, ring, shared_file, unit, within_and_across

import nodefold as nf
from nodefold.cli import main


def test_deepwalk_is_node2vec_without_bias():
    plain, biased = (nf.Node2Vec(dimensions=8, q=q).fit_transform(ring(30)) for q in (1, 2))
    np.testing.assert_array_equal(nf.DeepWalk(dimensions=8).fit_transform(ring(30)), plain)
    assert not np.array_equal(plain, biased)


@pytest.mark.parametrize("method", ["deepwalk", "walklets", "line"])
def test_a_warm_start_stays_in_the_earlier_space(method):
    graph = from_dense(planted()[0])
    earlier = nf.embed(graph, method, dimensions=16)
    without_one = nf.Embedding(earlier.ids[:0:-1], earlier.vectors[:0:-1])
    model = nf.methods.METHODS[method](dimensions=16, seed=1, start="random")
    warm, cold = (model.fit_transform(graph, init=init) for init in (without_one, None))
    assert (unit(warm) * unit(earlier.vectors)).sum(1).mean() > 0.8
    assert (unit(cold) * unit(earlier.vectors)).sum(1).mean() < 0.6
    with pytest.raises(nf.InputError, match="16 dimensions"):
        model.set_params(dimensions=8).fit(graph, init=earlier)


def test_walklets_scales_stand_alone_and_side_by_side():
    model = nf.Walklets(scales=[1, 2, 5], dimensions=50).fit(ring(40))
    np.testing.assert_array_equal(
        np.hstack([e.vectors for e in model.scales_.values()]), model.embedding_.vectors
    )
    assert [e.dimensions for e in model.scales_.values()] == [17, 17, 16]
    # On an even ring, nodes share contexts only with those an even number of steps away.
    for alone in model.scales_.values():
        assert all((alone.most_similar(node, k=1)[0][0] - node) % 2 == 0 for node in range(40))


def test_walklets_pca_matches_a_dense_one():
    model = nf.Walklets(combine="pca", dimensions=6).fit(from_dense(planted()[0]))
    joined = np.hstack([e.vectors for e in model.scales_.values()]).astype(float)
    u, s, _ = np.linalg.svd(joined - joined.mean(0), full_matrices=False)
    np.testing.assert_allclose(cosines(model.embedding_.vectors), cosines(u[:, :6] * s[:6]), atol=1e-2)


@pytest.mark.parametrize("given", [{"scales": [1, 1]}, {"scales": [80]}, {"scales": []}, {"dimensions": 2}])
def test_impossible_scales_are_refused(given):
    with pytest.raises(nf.InputError, match=r"[Ss]cale"):
        nf.Walklets(**given).fit(ring(9))


def test_lines_orders_mean_what_they_say():
    graph = nx.disjoint_union_all([nx.complete_bipartite_graph(10, 10)] * 4)
    first, second = (
        cosines(nf.LINE(order=o, dimensions=16).fit_transform(graph)) for o in ("first", "second")
    )
    assert first[0, 10] > 0.5 > first[0, 20]
    assert second[0, 1] > 0.9 > second[0, 10]
    both = nf.LINE(dimensions=16).fit_transform(graph)
    np.testing.assert_allclose(np.linalg.norm(both.reshape(-1, 8), axis=1), 1, atol=1e-5)


def test_second_order_follows_direction():
    fans = [(f"{fan}{star}", star) for star in "xy" for fan in range(8)]
    edges = [*fans, *((("z", f"{fan}{star}")) for star in "xy" for fan in range(4))]
    embedding = nf.LINE(order="second", dimensions=8).fit(nx.DiGraph(edges)).embedding_
    within, across = within_and_across(embedding[[fan for fan, _ in fans]], [star for _, star in fans])
    assert within.min() > 0.95 > across.max()


@pytest.mark.parametrize(("method", "floor"), [("deepwalk", 81), ("walklets", 80), ("line", 70)])
def test_quality_floor(method, floor):
    assert (
        micro_f1(nf.embed(shared_file("graphs/cora/edges.tsv.gz"), method), "cora", scale_free=True) > floor
    )


def test_the_reference_flags_work_and_gensim_loads_the_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.edgelist").write_text("".join(f"{a} {b} {a + 1}\n" for a, b in ring(12)))
    line = "embed --method node2vec --input g.edgelist --output g.emb --dimensions 8"
    line += " --walk-length 20 --num-walks 5"
    line += " --window-size 3 --p 0.5 --q 2 --workers 8 --iter 2 --weighted --directed"
    assert main(line.split()) == 0
    given = {"walk_length": 20, "num_walks": 5, "window_size": 3, "p": 0.5, "q": 2, "epochs": 2}
    expected = nf.embed(
        nf.read_graph("g.edgelist", directed=True, weighted=True), "node2vec", dimensions=8, **given
    )
    np.testing.assert_array_equal(KeyedVectors.load_word2vec_format("g.emb")["7"], expected[7])


def test_walks_and_training_as_two_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.csv").write_text("".join(f"n{a},n{b}\n" for a, b in ring(12)))
    (tmp_path / "starts.txt").write_text("n3\nn5\n")
    assert main(["walks", "g.csv", "-o", "w.txt", "--nodes", "starts.txt", "--num-walks", "20"]) == 0
    assert [line.split()[0] for line in (tmp_path / "w.txt").read_text().splitlines()] == ["n3", "n5"] * 20
    assert (
        main(["embed", "w.txt", "--from-walks", "--method", "deepwalk", "--dimensions", "8", "-o", "a.npz"])
        == 0
    )
    assert (
        main(
            ["embed", "g.csv", "--method", "deepwalk", "--dimensions", "8", "--init", "a.npz", "-o", "b.npz"]
        )
        == 0
    )
    assert nf.load("b.npz").most_similar("n5", k=1)[0][0] in ("n4", "n6")
