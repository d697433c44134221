import json

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from graphs import from_dense, planted, ring, star

import nodefold as nf
from nodefold.cli import main

SALES = [
    ("ann", "tea"),
    ("ann", "jam"),
    ("bob", "tea"),
    ("bob", "gin"),
    ("cy", "tea"),
    ("di", "gin"),
    ("di", "rum"),
]


def shoppers(users=240, seed=0):
    """Each user buys six books of one genre in six, and one of any."""
    rng = np.random.default_rng(seed)
    liked = 20 * (np.arange(users)[:, None] % 6) + rng.integers(20, size=(users, 6))
    items = np.hstack([liked, rng.integers(120, size=(users, 1))])
    return pl.DataFrame({"user": np.arange(users).repeat(7), "item": items.ravel()})


@pytest.fixture(scope="module")
def shop():
    return nf.LinkRanker().fit(shoppers())


def pairs_of(ranking):
    return ranking.to_polars()["node", "neighbour"].rows()


def listed(ranking):
    return ranking.to_polars()["neighbour"].to_list()


def test_users_get_unbought_items_of_their_genre_and_items_get_users(shop):
    assert shop.learned_
    table = shop.top(k=5).to_polars()
    assert table.columns == ["side", "node", "rank", "neighbour_side", "neighbour", "score"]
    users, items = (table.filter(side=side) for side in ("user", "item"))
    assert (len(users), len(items)) == (240 * 5, 120 * 5)
    assert (users["neighbour"] // 20 == users["node"] % 6).mean() > 0.95
    assert (items["node"] // 20 == items["neighbour"] % 6).mean() > 0.95
    assert set(users["node", "neighbour"].rows()).isdisjoint(shoppers().rows())


def test_links_fits_only_the_side_that_is_asked_for_and_gets_the_same(shop):
    assert nf.links(shoppers(), side="item").to_polars().equals(shop.top(side="item").to_polars())


def test_scores_fall_and_are_those_of_the_pairs(shop):
    ranking = shop.top(side="user", k=4)
    assert (np.diff(ranking.scores) <= 0).all()
    pairs = pairs_of(ranking)
    np.testing.assert_allclose(shop.score(pairs), ranking.scores.ravel(), rtol=1e-4)
    for table in (pl.DataFrame(pairs, orient="row"), pd.DataFrame(pairs), np.array(pairs)):
        np.testing.assert_array_equal(shop.score(table), shop.score(pairs))
    user, item = pairs[0]
    given = [(("user", user), ("item", item)), (("user", 0), ("user", 1)), (("user", 0), ("item", 999))]
    np.testing.assert_allclose(shop.score(given * 2), [ranking.scores[0, 0], 0, np.nan] * 2, rtol=1e-4)
    assert shop.score([]).shape == (0,)


def test_a_score_is_about_the_chance_of_a_hidden_edge():
    matrix = np.triu(planted(size=80)[0])
    is_hidden = np.random.default_rng(1).random(matrix.shape) < 0.1
    known = matrix * ~is_hidden
    pairs = np.argwhere(np.triu(known == 0, 1))
    scores = nf.LinkRanker().fit(from_dense(known + known.T)).score(pairs)
    is_within = pairs[:, 0] // 80 == pairs[:, 1] // 80
    for part in (is_within, ~is_within):
        assert scores[part].mean() == pytest.approx(matrix[*pairs[part].T].mean(), rel=0.35)


def test_a_random_graph_scores_at_chance():
    edges = np.random.default_rng(0).permutation(list(nx.gnm_random_graph(500, 5000, seed=0).edges))
    hidden = {frozenset(pair) for pair in edges[:1000].tolist()}
    picks = pairs_of(nf.links(edges[1000:], k=50))
    chance = 1000 / (500 * 499 / 2 - 4000)
    assert np.mean([frozenset(pair) in hidden for pair in picks]) == pytest.approx(chance, rel=0.25)


def test_direction_is_learned():
    """Each group links only to the next, so its own members and the previous group are near but wrong."""
    groups = np.arange(160) // 40
    matrix = (np.random.default_rng(0).random((160, 160)) < 0.3) & (groups == (groups[:, None] + 1) % 4)
    ranking = nf.links(from_dense(matrix, directed=True), k=5)
    assert (ranking.rows // 40 == (groups[:, None] + 1) % 4).mean() > 0.99


def test_weights_are_learned_from_and_their_unit_is_not():
    """The groups show only in the weights, and most of the edges within them are missing."""
    rng = np.random.default_rng(0)
    same = np.arange(200)[:, None] // 20 == np.arange(200) // 20
    matrix = np.triu((rng.random((200, 200)) < np.where(same, 0.4, 0.15)) * np.where(same, 16.0, 1), 1)
    matrix += matrix.T
    plain, weighted, scaled = (nf.links(from_dense(each), k=3) for each in (matrix > 0, matrix, 1e9 * matrix))
    assert np.take_along_axis(same, plain.rows, 1).mean() < 0.6
    assert np.take_along_axis(same, weighted.rows, 1).mean() > 0.9
    np.testing.assert_array_equal(weighted.scores, scaled.scores)


def test_a_small_graph_follows_its_heavier_edges():
    for heavy, light in ("bc", "cb"):
        ranker = nf.LinkRanker().fit([("a", heavy, 9), ("a", light, 1), ("b", "b2", 1), ("c", "c2", 1)])
        assert not ranker.learned_
        assert listed(ranker.top(["a"])) == [f"{heavy}2", f"{light}2"]


def test_views_help_and_may_be_listed():
    views = shoppers(seed=1)
    purchases = views.filter(pl.col("user") < 200).sample(fraction=0.3, seed=0)
    table = nf.links(purchases, context=views, side="user", k=10).to_polars()
    assert table["node"].n_unique() == 240
    assert set(table["node", "neighbour"].rows()).isdisjoint(purchases.rows())
    assert (
        np.mean([pair in set(views.rows()) for pair in table.filter(rank=1)["node", "neighbour"].rows()])
        > 0.9
    )
    unseen = table.join(views, left_on=["node", "neighbour"], right_on=["user", "item"], how="anti")
    assert (unseen["neighbour"] // 20 == unseen["node"] % 6).mean() > 0.8


@pytest.mark.parametrize("kind", ["undirected", "directed", "two sides"])
def test_the_same_bytes_for_any_workers_and_after_saving(kind, tmp_path):
    graph = (
        shoppers(60)
        if kind == "two sides"
        else from_dense(planted(3, 30, weighted=True)[0], directed=kind == "directed")
    )
    context = shoppers(70, 1) if kind == "two sides" else None
    one, three = (nf.LinkRanker(workers=count).fit(graph, context=context) for count in (1, 3))
    assert one.learned_
    one.save(tmp_path / "ranker.nodefold")
    expected = one.top(explain=2).to_polars()
    assert three.top(explain=2).to_polars().equals(expected)
    assert nf.load_model(tmp_path / "ranker.nodefold").top(explain=2).to_polars().equals(expected)


def test_among_and_exclude_only_filter_the_ranking(shop, tmp_path):
    everything = listed(shop.top([("user", 0)], k=120))
    assert len(everything) == 120 - len(shoppers().filter(user=0).unique())
    stock = everything[5::7]
    for among in (stock, [("item", item) for item in stock], [f"item:{item}" for item in stock]):
        assert listed(shop.top([("user", 0)], k=99, among=among)) == stock
    gone = everything[:3]
    table = pl.DataFrame({"user": [0, 0, 0, 1], "item": [*gone, everything[3]]})
    table.write_csv(tmp_path / "pairs.csv")
    table.head(3).select("item").write_csv(tmp_path / "items.csv")
    pairs = [(("user", user), ("item", item)) for user, item in table.rows()]
    for exclude in (
        *(gone, [("item", item) for item in gone], tmp_path / "items.csv", {0: gone, 1: everything[3:4]}),
        *(
            table,
            table.to_pandas(),
            table.rows(),
            table.to_numpy(),
            pairs,
            nf.as_graph(table),
            tmp_path / "pairs.csv",
        ),
    ):
        assert listed(shop.top([("user", 0)], k=3, exclude=exclude)) == everything[3:6]
    assert listed(shop.top([("user", 0)], k=3, exclude=[])) == gone
    assert not len(shop.top([("user", 0)], among=[]))


def test_an_unknown_user_gets_the_popular_items(shop):
    counts = dict(shoppers().unique()["item"].value_counts().rows())
    ranking = shop.top([("user", 5), ("user", 999), ("user", 2), ("user", 999)], k=4)
    table = ranking.to_polars()
    assert table["node"].unique(maintain_order=True).to_list() == [5, 999, 2]
    assert ranking.unmatched[0] == ("user", 999)
    popular = table.filter(node=999)["neighbour"].to_list()
    assert [counts[item] for item in popular] == sorted(counts.values())[::-1][:4]
    assert listed(shop.top([999], 4, side="user")) == listed(shop.top(["user:999"], 4)) == popular
    assert listed(shop.top(["guest"], 4)) == popular
    assert listed(shop.top_for([], 4)) == listed(shop.top_for([("item", 999)], 4)) == popular
    assert listed(shop.top([("user", 999)], 3, exclude={999: popular[:1]})) == popular[1:]


def test_a_session_is_ranked_like_a_user(shop):
    ranking = shop.top_for([("item", 41), ("item", 45), ("item", 41), ("item", 52)], k=8, explain=1)
    table = ranking.to_polars()
    assert table.columns == ["rank", "neighbour_side", "neighbour", "score", "support_1"]
    assert set(table["neighbour"]) < set(range(40, 60)) - {41, 45, 52}
    assert set(table["support_1"]) <= {41, 45, 52}
    assert listed(shop.top_for([41, 45, 52], k=7, exclude=listed(ranking)[:1])) == listed(ranking)[1:]


def test_the_support_is_the_own_items_most_like_the_pick(shop):
    bought = np.zeros((240, 120))
    bought[*shoppers().to_numpy().T] = 1
    likeness = bought.T @ (bought / bought.sum(axis=1, keepdims=True)) / np.sqrt(bought.sum(axis=0))[:, None]
    table = shop.top(side="user", k=2, explain=2).to_polars()
    for user, pick, *support in table["node", "neighbour", "support_1", "support_2"].rows():
        shares = likeness[:, pick] * bought[user]
        np.testing.assert_allclose(shares[support], np.sort(shares)[::-1][:2])


def test_the_support_starts_with_the_rarest_shared_neighbour():
    edges = [("u", "hub"), ("v", "hub"), ("u", "rare"), ("v", "rare"), ("hub", "x"), ("u", "leaf")]
    table = nf.links(edges, nodes=["u"], k=1, explain=3, names={"rare": "Rare"}).to_polars()
    assert table["neighbour", "support_1", "support_1_name", "support_2", "support_3"].row(0) == (
        *("v", "rare", "Rare", "hub", None),
    )


@pytest.mark.parametrize(
    "edges",
    [
        [(0, 1)],
        [(0, 0), (0, 1), (2, 2)],
        star(300),
        ring(300),
        [(2 * i, 2 * i + 1) for i in range(300)],
        nx.complete_graph(30),
    ],
    ids=["one edge", "loops", "star", "ring", "pairs", "clique"],
)
@pytest.mark.parametrize("reading", [{}, {"directed": True}, {"bipartite": True}], ids=str)
def test_odd_graphs_get_every_possible_link_once(edges, reading):
    graph = nf.as_graph(list(getattr(edges, "edges", edges)), **reading)
    ranking = nf.links(graph, k=1000, nodes=graph.ids[:3])
    is_possible = (graph.to_scipy().toarray() + np.eye(graph.n_nodes) == 0) & ~graph.isolated
    if graph.sides:
        is_possible &= graph.node_sides[:, None] != graph.node_sides
    for query, rows, scores in zip(ranking.queries, ranking.rows, ranking.scores, strict=True):
        assert sorted(rows[rows >= 0]) == np.flatnonzero(is_possible[query]).tolist()
        assert ((scores[rows >= 0] >= 0) & (scores[rows >= 0] <= 1)).all()


def test_vectors_are_one_more_signal():
    emb = nf.Embedding(["a", "b", "c", "d"], [[1, 0], [1, 1], [0, 1], [1, 0.1]])
    edges = [("a", "b"), ("b", "c"), ("b", "d"), ("b", "e")]
    ranking = nf.links(emb, edges)
    table = ranking.to_polars().filter(node="a")
    assert table.columns == ["node", "rank", "neighbour", "cosine", "score"]
    assert (table["neighbour"].to_list(), ranking.unmatched) == (["d", "e", "c"], ["e"])
    np.testing.assert_allclose(table["cosine"], [1 / np.hypot(1, 0.1), np.nan, 0], atol=1e-6)
    assert listed(nf.links(emb, edges, nodes=["a"], score="cosine", exclude=[("d", "a")])) == ["c"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda shop: shop.top([7]), "does not say which side"),
        (lambda shop: shop.top([("shop", 7)]), "The sides are user and item"),
        (lambda shop: shop.top(side="shop"), "side is user or item"),
        (lambda shop: shop.top([("item", 7)], side="user"), "is on the side 'user'"),
        (lambda shop: shop.top(side="user", among=[999]), "No node of among"),
        (lambda shop: shop.top(k=0), "k must be"),
        (lambda shop: shop.top_for([("item", 1), ("user", 1)]), "on one side"),
        (lambda shop: shop.top_for([1], exclude=[(1, 2)]), "not pairs"),
        (lambda shop: shop.score([1, 2]), "must be pairs"),
        (lambda shop: shop.save("ranker.npz"), "Use .nodefold"),
        (lambda shop: nf.LinkRanker().top(), "not fitted"),
        (lambda shop: nf.links([(1, 1)]), "no edge between two nodes"),
        (lambda shop: nf.links(SALES, context=[(1, 2)]), "share no id"),
        (lambda shop: nf.links(SALES, score="cosine"), "needs vectors"),
        (lambda shop: nf.links(nf.Embedding([1], [[1]])), "needs a graph"),
    ],
)
def test_mistakes_are_named(shop, call, message):
    with pytest.raises(nf.InputError, match=message):
        call(shop)


def test_the_command_saves_a_ranker_and_serves_from_it(written, capsys):
    def run(line):
        status = main([*line.split(), "--json"])
        out, err = capsys.readouterr()
        return [row["neighbour"] for row in json.loads(out)["results"]] if status == 0 else err

    written("sales.csv", "user,item\n" + "".join(f"{user},{item}\n" for user, item in SALES))
    written("cy.txt", "cy\n")
    written("tea.txt", "tea\n")
    written("seen.csv", "user,item\ncy,jam\n")
    assert run("links sales.csv --nodes cy.txt --save r.nodefold") == ["gin", "jam", "rum"]
    assert run("links r.nodefold --nodes cy.txt") == ["gin", "jam", "rum"]
    assert run("links r.nodefold --nodes cy.txt --exclude seen.csv") == ["gin", "rum"]
    assert run("links --input sales.csv --session tea.txt --exclude seen.csv --exclude-column item -k 1") == [
        "gin"
    ]
    assert "fitted already" in run("links r.nodefold --directed")
    assert "give each with --input" in run("links sales.csv seen.csv")
    nf.Embedding([1], [[1]]).save("v.nodefold")
    assert "holds vectors, not a ranker" in run("links v.nodefold")
