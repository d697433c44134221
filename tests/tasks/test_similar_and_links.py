import numpy as np
import pytest
from graphs import cosines, from_dense, planted

import nodefold as nf


def scattered(ids, columns=8):
    return nf.Embedding(ids, np.random.default_rng(0).standard_normal((len(ids), columns)))


def best(scores, k):
    return np.argsort(-scores, kind="stable")[..., :k]


def test_one_node_and_all_nodes_match_a_dense_search():
    emb = scattered(range(60))
    expected = best(cosines(emb.vectors) - 3 * np.eye(60), 4)
    assert np.array_equal(nf.similar(emb, k=4).rows, expected)
    assert nf.similar(emb, "7", k=4).to_polars()["neighbour"].to_list() == expected[7].tolist()


def test_a_set_ranks_the_other_candidates_by_mean_cosine_if_asked(caplog):
    emb = scattered(range(60))
    found = nf.similar(emb, to=[1, 2, 3, 99], among=range(2, 30), k=100, metric="cosine")
    means = cosines(emb.vectors)[1:4].mean(axis=0)[4:30]
    assert found.to_polars()["neighbour"].to_list() == (4 + best(means, 100)).tolist()
    np.testing.assert_allclose(found.cosines[0], np.sort(means)[::-1], atol=1e-6)
    assert found.unmatched == [99]
    assert "1 has no vector: 99" in caplog.text


def test_sides_names_and_isolated_nodes():
    ids = [("user", 1), ("user", 2), ("item", 1), ("item", 2)]
    emb = nf.Embedding(ids, [[1, 0], [1, 0.1], [1, 1], [0, 0]])
    table = nf.similar(emb, "Ann", side="item", names={"user:1": "Ann", ("item", 1): "Tea"}).to_polars()
    assert table.drop("cosine", "score").rows() == [("user", 1, "Ann", 1, "item", 1, "Tea")]
    assert len(nf.similar(emb, ("item", 2))) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"node": "x"}, "not among"),
        ({"node": 1, "to": [2]}, "cannot go with"),
        ({"to": ["x"]}, "No node of to="),
        ({"among": []}, "lists no nodes"),
        ({"side": "user"}, "bipartite"),
        ({"names": {"x": "y"}}, "share no id"),
        ({"node": "twin", "names": {1: "twin", 2: "twin"}}, "several nodes"),
        ({"workers": -1}, "workers"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(nf.InputError, match=message):
        nf.similar(scattered(range(5)), **arguments)


def test_an_approximate_search_of_a_few_nodes_is_exact():
    emb = scattered(range(300))
    emb.vectors[5] = 0
    assert np.array_equal(nf.similar(emb, approximate=True).rows, nf.similar(emb).rows)
    assert len(nf.similar(scattered(range(3)), 0, approximate=True)) == 2


def test_links_leave_out_existing_edges_whatever_the_vectors_order():
    matrix, emb = planted()[0], scattered(range(160))
    found = nf.links(nf.Embedding(emb.ids[::-1], emb.vectors[::-1]), from_dense(matrix), k=5, score="cosine")
    assert np.array_equal(found.rows, best(cosines(emb.vectors) - 3 * (matrix + np.eye(160)), 5))


def test_a_directed_edge_can_be_missing_one_way():
    found = nf.links(scattered(list("ab")), [("a", "b"), ("b", "c")], directed=True, score="cosine")
    assert found.to_polars()["node", "neighbour"].rows() == [("b", "a")]
    assert found.unmatched == ["c"]


def test_links_cross_the_sides(written):
    path = written("likes.csv", "user,item\n1,1\n2,1\n2,2\n3,2\n3,3\n")
    emb = nf.embed(path, "prone", dimensions=3)
    table = nf.links(emb, path, side="user").to_polars()
    assert set(table["side", "neighbour_side"].rows()) == {("user", "item")}
    assert sorted(table["node", "neighbour"].rows()) == [(1, 2), (1, 3), (2, 3), (3, 1)]
    assert len(nf.links(emb, path)) == 8


def test_sides_are_found_in_printed_ids_and_asked_for_in_bare_ones():
    printed = nf.Embedding(["user:1", "user:2", "item:1", "item:2"], [[1, 0], [1, 0], [0, 1], [1, 1]])
    assert nf.similar(printed, "user:1", side="item").to_polars()["neighbour"].to_list() == [
        "item:2",
        "item:1",
    ]
    with pytest.raises(nf.InputError, match="Give each id its side"):
        nf.similar(printed, to=[1])
    with pytest.raises(nf.InputError, match="Give each id its side"):
        nf.classify(printed, {1: "a", 2: "b"})


def test_links_are_listed_for_nodes_given_by_name():
    found = nf.links(scattered(range(3)), [(0, 1), (1, 2)], nodes=["last"], names={2: "last"})
    assert found.to_polars()["name", "neighbour"].rows() == [("last", 0)]


@pytest.mark.parametrize("suffix", ["parquet", "emb"])
def test_side_takes_any_of_three_kinds(tmp_path, suffix):
    ids = [("user", 1), ("item", 1), ("tag", 1), ("tag", 2)]
    nf.Embedding(ids, [[1, 0], [1, 0], [0, 1], [1, 1]]).save(path := tmp_path / f"three.{suffix}")
    assert nf.similar(path, "user:1", side="tag").rows.tolist() == [[3, 2]]
    with pytest.raises(nf.InputError, match="side is user or item or tag, not 'shop'"):
        nf.similar(path, side="shop")
