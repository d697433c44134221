"""The forms in which a ranker is given nodes, pairs, further edges and saved files."""

import copy
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from graphs import from_dense, planted
from sklearn.base import clone

import nodefold as nf
from nodefold.cli import main
from nodefold.data.nodes import Nodes
from nodefold.tasks import ranking
from nodefold.tasks.links import stored

# Users and items share their numbers. User 1 has only item 1, and lacks 2, 3 and 4.
RATINGS = pl.DataFrame(
    {"user": [1, 2, 2, 2, 2, 3, 4], "item": [1, 1, 2, 3, 4, 2, 3], "rating": [5, 5, 4, 4, 4, 3, 3]}
)
PAIRS = {"user": [1, 1], "item": [2, 3]}
USER = [("user", 1)]
STAR = [("a", "b"), ("b", "c"), ("b", "d"), ("b", "e")]


@pytest.fixture(scope="module")
def shop():
    return nf.LinkRanker().fit(RATINGS, min_weight=3)


@pytest.fixture(scope="module")
def learned():
    return nf.LinkRanker().fit(from_dense(planted(3, 30)[0]))


def picked(ranking):
    return sorted(ranking.to_polars()["neighbour"])


@pytest.mark.parametrize(
    "text",
    [
        "user,item\n1,2\n1,3\n",
        "item,user\n2,1\n3,1\n",
        "item_id,user_id\n2,1\n3,1\n",
        ",user,item\n0,1,2\n1,1,3\n",
        "source\ttarget\n1\t2\n1\t3\n",
        "1,2\n1,3\n",
        "user,item,rating\n1,2,1\n1,2,2\n1,3,0\n",
        "user,item\n1,2\n1,3\n" + "".join(f"{new},{new}\n" for new in range(10, 20)),
        "side,node,rank,neighbour_side,neighbour,score\nuser,1,1,item,2,0.5\nitem,3,1,user,1,0.4\n",
        "item\n2\n3\n",
        "item\nitem:2\nitem:3\n",
        ",item\n0,2\n1,3\n",
        "side,id\nitem,2\nitem,3\n",
        "2 3 99\n",
    ],
)
def test_a_file_to_exclude_is_read_by_its_own_columns(shop, written, text):
    assert picked(shop.top(USER, exclude=written("gone.csv", text))) == [4]


@pytest.mark.parametrize(
    "exclude",
    [
        pd.DataFrame({"item": [2, 3]}),
        pl.DataFrame({"item": [2, 3]}),
        pl.LazyFrame(PAIRS),
        pl.DataFrame(PAIRS).to_arrow(),
        pd.DataFrame(PAIRS).groupby("user")["item"].agg(set),
        np.array([[2], [3]]),
        nf.as_graph([(1, 2), (1, 3)], bipartite=True),
        {1: 2, "user:1": "item:3"},
    ],
    ids=lambda value: type(value).__name__,
)
def test_every_form_of_exclude_excludes(shop, exclude):
    assert picked(shop.top(USER, exclude=exclude)) == [4]


def test_a_ranking_to_exclude_gives_the_next_page(shop):
    for ask in (lambda **more: shop.top(USER, **more), lambda **more: shop.top_for([1], **more)):
        first = ask(k=2)
        assert sorted(picked(first) + picked(ask(exclude=first))) == [2, 3, 4]


def test_pairs_to_exclude_from_a_graph_of_one_side(written):
    ranker = nf.LinkRanker().fit(STAR)
    gone = nx.Graph([("c", "a"), ("e", "d")])
    gml = written("gone.gml", "\n".join(nx.generate_gml(gone)))
    for exclude in (gone, gone.edges, gml, written("gone.txt", "c a\ne d\n"), nx.empty_graph("c").nodes):
        assert picked(ranker.top(["a"], exclude=exclude)) == ["d", "e"]


def test_ids_that_hold_spaces_are_no_pairs(written):
    edges = [("Alien", hub) for hub in ("Heat", "Alien 3", "Alien Nation")]
    assert not len(nf.links(edges, nodes=["Heat"], exclude=written("gone.txt", "Alien 3\nAlien Nation\n")))


def test_columns_with_the_graphs_own_odd_names_are_found(written):
    graph = written("known.csv", "zzz,yyy\na,b\nb,c\nb,d\n")
    gone = written("gone.csv", "yyy,zzz\nc,a\n")
    assert picked(
        nf.links(graph, header=True, bipartite=False, directed=True, nodes=["a"], exclude=gone)
    ) == ["d"]


@pytest.mark.parametrize("text", ["item,stock\n2,1\n3,1\n", "customer,item\n1,2\n4,3\n", "2,3\n"])
def test_a_table_that_may_be_nodes_or_pairs_is_refused(shop, written, text):
    with pytest.raises(nf.InputError, match="name their columns user and item"):
        shop.top(USER, exclude=written("gone.csv", text))


def test_an_empty_table_excludes_nothing(shop, written):
    for exclude in (written("a.csv", ""), written("b.csv", "user,item\n"), RATINGS.clear()):
        assert (
            picked(shop.top(USER, exclude=exclude)) == picked(shop.top_for([1], exclude=exclude)) == [2, 3, 4]
        )


@pytest.mark.parametrize("exclude", [["tea"], [("user", 2)], [("ann", "tea")], PAIRS], ids=str)
def test_an_exclude_that_matches_nothing_is_reported(shop, exclude, caplog):
    shop.top(USER, exclude=[2, 99])
    assert not caplog.text
    shop.top(USER, exclude=exclude)
    assert "of exclude" in caplog.text


def test_a_list_is_the_column_of_its_side(shop, written):
    table = pl.DataFrame({"user": [1, 1], "item": [2, 3]})
    for source in (table, table.to_pandas(), written("sales.csv", table.write_csv())):
        assert picked(shop.top(USER, among=source)) == [2, 3]
        assert picked(shop.top_for(source)) == [1, 4]
        assert picked(shop.top(source)) == [2, 3, 4]
    assert picked(shop.top(("user", 1), among=("item", 3))) == [3]
    titles = pl.DataFrame({"item": ["Emma"]})
    assert picked(shop.top(USER, among=titles, names={("item", 3): "Emma"})) == [3]
    with pytest.raises(nf.InputError, match="on the graph's side 'item'"):
        shop.top(USER, among=[("user", 2)])


def test_a_mask_needs_no_ids_to_be_looked_up(shop, monkeypatch):
    stock, gone = (
        np.array([node in {("item", 2), ("item", other)} for node in shop.ids]) for other in (3, 4)
    )
    expected = [[2, 3], [3], [3]]
    choices = [{"among": stock}, {"exclude": gone}, {"among": stock, "exclude": gone}]
    as_lists = [{name: mask.tolist() for name, mask in each.items()} for each in choices]
    assert [picked(shop.top_for([1], **each)) for each in as_lists] == expected
    find = Nodes.find
    monkeypatch.setattr(
        Nodes, "find", lambda known, wanted: find(known, wanted) if len(wanted) == 1 else None
    )
    assert [picked(shop.top_for([1], **each)) for each in choices] == expected


def test_the_columns_of_pairs_to_score_are_found_by_name(shop, written):
    table = pl.DataFrame({"label": [0, 1], "item": [4, 2], "user": [1, 1]})
    expected = shop.score([(1, 4), (1, 2)])
    assert expected.all()
    two = table["item", "user"]
    for pairs in (
        table,
        table.to_pandas(),
        two,
        two.rename({"user": "who"}),
        written("p.csv", table.write_csv()),
    ):
        np.testing.assert_array_equal(shop.score(pairs), expected)
    best = shop.top(USER).to_polars()
    np.testing.assert_allclose(shop.score(best), best["score"])


@pytest.mark.parametrize("text", ["user,item\n1,4\n", "item_id,user_id\n4,1\n", "user,item,rating\n1,4,1\n"])
def test_a_context_needs_neither_the_graphs_columns_nor_its_threshold(written, text):
    graph = written("ratings.csv", RATINGS.write_csv())
    assert nf.links(graph, nodes=USER, k=1, min_weight=3).to_polars()["neighbour"].item() != 4
    assert picked(nf.links(graph, nodes=USER, k=1, min_weight=3, context=written("views.csv", text))) == [4]


def test_a_context_whose_sides_cannot_be_told_is_refused():
    with pytest.raises(nf.InputError, match="not one of the columns"):
        nf.links(RATINGS, context=pl.DataFrame({"product": [4], "customer": [1]}))


@pytest.mark.parametrize("node", [lambda *pair: pair, "{}:{}".format], ids=["pairs", "text"])
def test_a_side_may_be_one_kind_of_many(node):
    hub = node("tag", 1)
    ranker = nf.LinkRanker().fit([(node("ip", 1), hub), (node("card", 1), hub), (node("card", 2), hub)])
    assert len(ranker.top(side="card").queries) == 2
    assert ranker.ids[ranker.top([1], side="ip").queries].tolist() == [node("ip", 1)]


def test_a_short_table_describes_only_its_own_nodes_and_keeps_their_type(monkeypatch):
    sizes = []
    describe = ranking.node_columns
    monkeypatch.setattr(ranking, "node_columns", lambda *each: sizes.append(len(each[0])) or describe(*each))
    table = nf.links([(0, 1), (1, 2), (3, "x")], nodes=[0], k=1, explain=2, names={2: "two"}).to_polars()
    assert table["node", "neighbour", "neighbour_name", "support_1", "support_2"].rows() == [
        ("0", "2", "two", "1", None)
    ]
    assert max(sizes) == 1


def test_no_nodes_get_no_links():
    assert nf.links(from_dense(planted(3, 30)[0]), nodes=[], explain=1).to_polars().is_empty()


def test_threads_and_copies_give_the_same_answers(learned):
    def answers(ranker, node):
        return ranker.top([node], k=20, exclude={node: range(node)}, explain=1).to_polars()

    expected = [answers(learned, node) for node in range(90)]
    for ranker in (learned, copy.deepcopy(learned), pickle.loads(pickle.dumps(learned))):
        with ThreadPoolExecutor(4) as pool:
            found = pool.map(answers, [ranker] * 90, range(90))
        assert all(map(pl.DataFrame.equals, found, expected))
    assert clone(learned).get_params() == learned.get_params()


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("edges/indices", lambda array: array + 90),
        ("edges/indptr", lambda array: array[:-1]),
        ("spectrum/scales", lambda array: array[:-1]),
        ("spectrum/filters", lambda array: array[:1]),
        ("spectrum/lengths", lambda array: array.astype(np.float16)),
        ("network/0/weights/0", lambda array: array[1:]),
    ],
)
def test_a_damaged_file_is_refused_when_it_is_opened(learned, tmp_path, name, damage):
    learned.save(tmp_path / "whole.nodefold")
    contents = nf.load(tmp_path / "whole.nodefold")
    contents.state[name] = damage(contents.state[name])
    contents.save(tmp_path / "damaged.nodefold")
    with pytest.raises(nf.InputError, match="may be damaged"):
        nf.load_model(tmp_path / "damaged.nodefold")


def test_a_file_of_older_features_is_fitted_again(learned, tmp_path, monkeypatch, caplog):
    learned.save(tmp_path / "old.nodefold")
    monkeypatch.setattr(stored, "FEATURES_VERSION", stored.FEATURES_VERSION + 1)
    assert nf.load_model(tmp_path / "old.nodefold").top().to_polars().equals(learned.top().to_polars())
    assert "fitted again" in caplog.text


def test_a_saved_ranker_is_not_taken_for_vectors(learned, tmp_path):
    learned.save(tmp_path / "ranker.nodefold")
    with pytest.raises(nf.InputError, match="a saved ranker, not vectors"):
        nf.links(tmp_path / "ranker.nodefold", [(0, 1), (1, 2)])


def test_the_command_chooses_columns_by_the_graphs(written, capsys):
    def run(line):
        status = main(["links", "ratings.csv", *line.split(), "--json"])
        out, err = capsys.readouterr()
        return sorted(row["neighbour"] for row in json.loads(out)["results"]) if status == 0 else err

    written("ratings.csv", RATINGS.write_csv())
    written("sales.csv", "user,item\n1,2\n1,3\n")
    written("stock.csv", "item,stock\n2,0\n3,0\n")
    written("nothing.txt", "")
    assert run("--nodes sales.csv --among sales.csv") == [2, 3]
    assert run("--session sales.csv") == [1, 4]
    assert run("--session nothing.txt") == [1, 2, 3, 4]
    assert "--exclude-column" in run("--nodes sales.csv --exclude stock.csv")
    assert run("--nodes sales.csv --exclude stock.csv --exclude-column item") == [4]
    assert run("--nodes nothing.txt") == []
