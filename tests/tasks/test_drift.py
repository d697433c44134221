import networkx as nx
import numpy as np
import pytest
from any_method import embed
from graphs import cosines, edges_of, ring, shared_file, unit

import nodefold as nf
from nodefold.methods import METHODS


@pytest.mark.parametrize("width", [8, 12])
def test_only_the_nodes_that_moved_have_drift(width):
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((200, 8))
    later = vectors.copy()
    later[10:30], later[30] = rng.standard_normal((20, 8)), 0
    turned = 3 * later @ np.linalg.qr(rng.standard_normal((width, 8)))[0].T
    found = nf.drift(
        nf.Embedding(range(199), vectors[:199]), nf.Embedding(map(str, range(199, 1, -1)), turned[:1:-1])
    )
    assert sorted(map(int, found.ids[:20])) == list(range(10, 30))
    assert found.distances[20] < 1e-4
    assert (found.added.tolist(), found.removed.tolist(), found.isolated) == (["199"], [0, 1], 1)
    np.testing.assert_allclose(found.aligned["199"], 3 * vectors[199], atol=0.01)


def test_too_little_in_common(caplog):
    emb = nf.Embedding(list("ab"), np.eye(2))
    with pytest.raises(nf.InputError, match="share no id"):
        nf.drift(emb, nf.Embedding(list("cd"), np.eye(2)))
    with pytest.raises(nf.InputError, match="b is not finite"):
        nf.drift(emb, nf.Embedding(list("ab"), [[1, 0], [np.nan, 0]]))
    nf.drift(emb, emb)
    assert "only 2 shared nodes" in caplog.text


def test_a_sample_of_many_nodes_fixes_the_rotation_for_all():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(140_001, 4))
    moved = vectors @ np.linalg.qr(random.normal(size=(4, 4)))[0]
    moved[-1] *= -1
    found = nf.drift(*(nf.Embedding(np.arange(len(vectors)), each) for each in (vectors, moved)))
    assert found.ids[0] == 140_000
    assert found.distances[1] < 1e-4


def with_small_components(size, pairs):
    edges = list(nx.connected_watts_strogatz_graph(size, 4, 0.1, seed=0).edges)
    edges += [(node, node + 1) for node in range(size, size + 2 * pairs, 2)]
    return edges + ring(20, first=size + 2 * pairs)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("pairs", [20, 1000])
def test_untouched_components_do_not_drift(method, pairs):
    edges = with_small_components(400, pairs)
    old, new = (embed(each, method, dimensions=32) for each in (edges, [*edges, (10, 210)]))
    found = nf.drift(old, new)
    assert found.distances[found.ids >= 400].max() < 1e-4
    moved = 1 - np.vecdot(unit(old[found.ids]), unit(found.aligned[found.ids]))
    np.testing.assert_allclose(found.distances, moved, atol=1e-5)
    # M-NMF starts from communities, and one edge can change those anywhere.
    assert method == "mnmf" or {10, 210} & set(found.ids[:20].tolist())


def test_the_changed_nodes_lead_on_cora():
    graph = nf.read_graph(shared_file("graphs/cora/edges.tsv.gz"))
    components, edges = graph.components(), list(edges_of(graph))
    largest = components == np.bincount(components).argmax()
    ends = tuple(graph.ids[largest & (np.diff(graph.indptr) == 2)][[0, -1]].tolist())
    found = nf.drift(nf.embed(edges), nf.embed([*edges, ends]))
    assert set(ends) <= set(found.ids[:5].tolist())
    assert set(found.ids[:100].tolist()) <= set(graph.ids[largest].tolist())


@pytest.mark.parametrize("movers", [1, 10, 100])
def test_movers_among_unchanged_vectors_keep_their_whole_distance(movers):
    rng = np.random.default_rng(0)
    before = rng.normal(size=(2000, 16))
    after = np.vstack([rng.normal(size=(movers, 16)), before[movers:]])
    found = nf.drift(*(nf.Embedding(range(2000), each) for each in (before, after)))
    expected = 1 - np.vecdot(unit(before), unit(after))
    np.testing.assert_allclose(found.distances, expected[found.ids], atol=1e-3)


def test_a_new_node_of_a_small_component_stays_beside_its_neighbour():
    edges = with_small_components(400, 20)
    new = nf.embed([*edges, (10, 210), (400, 999)])
    aligned = nf.drift(nf.embed(edges), new).aligned
    assert unit(aligned[[999]]) @ unit(aligned[[400]]).T == pytest.approx(
        unit(new[[999]]) @ unit(new[[400]]).T
    )


def test_fits_with_two_seeds_are_noticed(caplog):
    nf.drift(*(nf.embed(ring(40), dimensions=4, seed=seed) for seed in (0, 1)))
    assert "the seeds 0 and 1" in caplog.text


@pytest.mark.parametrize("method", ["auto", "prone", "hope"])
def test_a_component_that_is_fitted_alone_drifts_only_where_it_changed(method):
    main, other = (nx.powerlaw_cluster_graph(size, 4, 0.5, seed=size) for size in (2000, 500))
    edges = list(nx.disjoint_union(main, other).edges)
    new = nf.embed([*edges, (1500, 1900), (2400, 2490)], method)
    found = nf.drift(nf.embed(edges, method), new)
    for rows in (found.ids < 2000, found.ids >= 2000):
        assert np.median(found.distances[rows]) < 0.03
    np.testing.assert_allclose(cosines(found.aligned.vectors[2000:]), cosines(new.vectors[2000:]), atol=1e-4)
