"""An embedding records its metric, and every job follows it or says that it does not."""

import json

import networkx as nx
import numpy as np
import pytest
from devices import on_tensors
from graphs import cosines, from_dense, planted, ring
from scipy.sparse import csr_array

import nodefold as nf
from nodefold.tasks.by_metric import pair_scores, scores_and_cosines
from nodefold.tasks.links.by_vectors import unlinked_neighbours

every_metric = pytest.mark.parametrize("metric", ["cosine", "dot", "source_target"])


def scattered(ids, metric):
    rng = np.random.default_rng(0)
    return nf.Embedding(
        ids, rng.normal(size=(len(ids), 10)) * rng.lognormal(size=(len(ids), 1)), metric=metric
    )


def dense_scores(emb):
    x = emb.vectors.astype(float)
    return {"cosine": cosines(x), "dot": x @ x.T, "source_target": x[:, :5] @ x[:, 5:].T}[emb.metric]


def best(scores, banned, k):
    return np.argsort(-np.where(banned, -np.inf, scores), kind="stable")[..., :k]


@pytest.mark.parametrize(("k", "device"), [(4, "cpu"), *on_tensors(4)])
@every_metric
def test_similar_matches_a_dense_search(metric, k, device):
    emb = scattered(range(600), metric)
    found, scores = nf.similar(emb, k=k, device=device), dense_scores(emb)
    assert np.array_equal(found.rows, best(scores, np.eye(600), k))
    np.testing.assert_allclose(found.scores, np.take_along_axis(scores, found.rows, 1), rtol=1e-4)
    np.testing.assert_allclose(found.cosines, np.take_along_axis(cosines(emb), found.rows, 1), atol=1e-5)
    assert [node for node, _ in emb.most_similar(7, k)] == found.rows[7].tolist()


@every_metric
def test_a_metric_can_be_named_without_changing_the_embedding(metric):
    emb = scattered(range(60), "dot")
    assert np.array_equal(nf.similar(emb, metric=metric).rows, nf.similar(scattered(range(60), metric)).rows)
    assert emb.metric == "dot"
    with pytest.raises(nf.InputError, match="metric must be one of"):
        nf.similar(emb, metric="euclidean")


@every_metric
def test_an_approximate_search_follows_the_metric(metric, monkeypatch):
    monkeypatch.setattr("nodefold.engines.search.approximate._LEAST_SAVING", 0)
    emb = scattered(range(2000), metric)
    found, exact = nf.similar(emb, approximate=True).rows, nf.similar(emb).rows
    assert (found[:, None] == exact[:, :, None]).any(axis=2).mean() > 0.95


def test_one_side_is_compared_by_cosine_and_two_by_dot_product():
    emb = scattered([(side, key) for side in ("user", "item") for key in range(30)], "dot")
    is_item = np.arange(60) >= 30
    alike = best(cosines(emb), np.eye(60) + (is_item[:, None] != is_item), 5)
    assert np.array_equal(nf.similar(emb, k=5).rows, alike)
    items = nf.similar(emb, side="item", k=5).rows
    assert np.array_equal(items[:30], best(dense_scores(emb), ~is_item, 5)[:30])
    assert np.array_equal(items[30:], alike[30:])
    assert np.array_equal(nf.similar(emb, k=5, metric="dot").rows, best(dense_scores(emb), np.eye(60), 5))


@every_metric
def test_unlinked_neighbours_match_a_dense_search(metric):
    matrix, emb = planted()[0], scattered(range(160), metric)
    further = np.random.default_rng(1).random((160, 160)) < 0.2
    queries, among = np.arange(160)[::-1], np.arange(0, 160, 2)
    found = unlinked_neighbours(
        emb, from_dense(matrix), queries, 5, among=among[::-1], excluded=csr_array(further)
    )[0]
    banned = matrix + np.eye(160) + further + np.arange(160) % 2
    assert np.array_equal(found, best(dense_scores(emb), banned, 5)[queries])


@every_metric
def test_pair_scores_match_dense_ones(metric):
    emb = scattered(range(50), metric)
    emb.vectors[3] = 0
    pairs = tuple(np.random.default_rng(1).integers(0, 50, (2, 40_000)))
    scores, angles = pair_scores(emb, *pairs), scores_and_cosines(emb, *pairs)[1]
    np.testing.assert_allclose(scores, dense_scores(emb)[pairs], rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(angles, cosines(emb)[pairs], atol=1e-6)


@pytest.mark.parametrize("suffix", ["nodefold", "parquet", "npz"])
@pytest.mark.parametrize("dimensions", [8, 9, 128])
def test_hope_is_ranked_by_its_halves_wherever_it_goes(tmp_path, suffix, dimensions):
    model = nf.HOPE(dimensions=dimensions).fit(nx.gnp_random_graph(30, 0.2, seed=0, directed=True))
    model.embed([4, 9, 2]).save(tmp_path / f"some.{suffix}")
    model.model_.save(tmp_path / "all.nodefold")
    for name in (f"some.{suffix}", "all.nodefold"):
        ((_, score),) = nf.similar(tmp_path / name, 4, among=[9]).to_polars()["neighbour", "score"].rows()
        assert score == pytest.approx(model.source_[4] @ model.target_[9], abs=1e-6)
    assert model.source_.metric == "cosine"


@pytest.mark.parametrize(("dimensions", "tiny"), [(8, False), (128, False), (128, True)])
def test_a_hope_file_without_a_metric_gets_its_halves(tmp_path, dimensions, tiny):
    model = nf.HOPE(dimensions=dimensions).fit(nx.gnp_random_graph(30, 0.2, seed=0, directed=True))
    described = json.dumps({"method": "hope", "parameters": model.embedding_.parameters})

    def stored(vectors):
        np.savez(tmp_path / "old.npz", ids=np.arange(len(vectors)), vectors=vectors, metadata=described)
        return nf.load(tmp_path / "old.npz")

    old = stored(np.vstack([model.embedding_.vectors, np.ones((2 * tiny, dimensions))]))
    assert (old.metric, old.source_width) == ("source_target", model.rank_)
    assert stored(model.source_.vectors).metric == "cosine"


def test_a_node_without_outgoing_edges_gets_neighbours_by_cosine(caplog):
    graph = nx.gnp_random_graph(60, 0.1, seed=0, directed=True)
    graph.remove_edges_from(list(graph.out_edges(7)))
    emb = nf.embed(graph, "hope", dimensions=16)
    found, by_cosine, by_halves = (
        nf.similar(emb, [3, 7], metric=metric).scores for metric in (None, "cosine", "source_target")
    )
    np.testing.assert_array_equal(found, [by_halves[0], by_cosine[1]])
    assert "With no outgoing edge to score, 7 can" in caplog.text


def test_a_format_without_metadata_says_what_it_loses(tmp_path, caplog):
    scattered(range(5), "dot").save(tmp_path / "plain.csv")
    assert "cannot record that these vectors are scored by dot product" in caplog.text


def test_jobs_that_work_with_cosines_say_so(caplog):
    emb = scattered(range(40), "source_target")
    jobs = [
        (lambda: nf.enhance(emb, ring(40)), "cosine"),
        (lambda: nf.extend(emb, ring(41)), "source_target"),
        (lambda: nf.drift(emb, emb).aligned, "cosine"),
        (lambda: nf.explore(emb, layout="pca").embedding, "cosine"),
    ]
    for job, metric in jobs:
        caplog.clear()
        assert job().metric == metric
        assert "a source half and a target half" in caplog.text


def test_aligning_keeps_dot_products():
    new = scattered(range(40), "dot")
    aligned = nf.drift(nf.Embedding(new.ids, new.vectors[:, ::-1]), new).aligned
    assert aligned.metric == "dot"
    np.testing.assert_allclose(dense_scores(aligned), dense_scores(new), atol=1e-2)


def test_links_do_not_rank_by_a_source_half_that_is_rounding_error():
    vectors = [[1e-9, 0, 1, 0], [1, 0, 0, 1], [1, 0, -1, 0], [0, 1, -0.1, 0], [1, 1, 0, 0]]
    emb = nf.Embedding(list("sabcd"), vectors, metric="source_target", source_width=2)
    edges = nf.as_graph([(node, "d") for node in "abc"] + [("d", "s")], directed=True)
    by_metric, by_cosine = (nf.links(emb, edges, nodes=["s"], score=score) for score in ("vectors", "cosine"))
    assert by_metric.to_polars().equals(by_cosine.to_polars())
    np.testing.assert_array_equal(*(nf.links(given, edges, nodes=["s"]).scores for given in (emb, None)))
