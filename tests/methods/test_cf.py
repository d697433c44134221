"""Vectors of users and items, against dense alternating least squares and on hidden edges."""

import json

import networkx as nx
import numpy as np
import pytest
from graphs import ring, shared_file
from scipy import sparse

import nodefold as nf
from nodefold.cli import main
from nodefold.fitting import session


def purchases(users=300, items=120, seed=0, weighted=False):
    """Return a dense matrix in which a user mostly buys the items that have the same remainder by 4."""
    rng = np.random.default_rng(seed)
    chance = np.where(np.arange(users)[:, None] % 4 == np.arange(items) % 4, 0.4, 0.01)
    return (rng.random(chance.shape) < chance) * (rng.uniform(1, 3, chance.shape) if weighted else 1.0)


def graph_of(matrix):
    return nf.as_graph(sparse.csr_array(matrix), bipartite=True)


def tables(emb, graph):
    return [emb[[(side, key) for kind, key in graph.ids if kind == side]] for side in graph.sides]


def best_rows(weights, others, parameters):
    """Solve each row's normal equations."""
    shared = others.T.astype(float) @ others / parameters["alpha"]
    penalties = parameters["regularisation"] * (weights.sum(axis=1) + 48)
    return np.array(
        [
            np.linalg.solve(shared + penalty * np.eye(len(shared)) + others.T * row @ others, row @ others)
            for row, penalty in zip(weights, penalties, strict=True)
        ]
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_both_sides_solve_their_normal_equations(weighted):
    graph = graph_of(matrix := purchases(weighted=weighted))
    emb = nf.embed(graph, "cf", dimensions=7, iterations=150)
    users, items = tables(emb, graph)
    weights = matrix / matrix[matrix > 0].mean()
    np.testing.assert_allclose(users, best_rows(weights, items, emb.parameters), atol=1e-3)
    np.testing.assert_allclose(items, best_rows(weights.T, users, emb.parameters), atol=1e-3)
    assert np.abs(users).max() > 0.1


def plays(seed=0):
    """Return purchases with counts that span several orders, and say nothing about taste."""
    return purchases() * np.random.default_rng(seed).lognormal(3, 2, (300, 120))


def test_counts_that_span_several_orders_rank_as_well_as_no_weights():
    def in_taste(**parameters):
        graph = graph_of(matrix := plays() * (np.random.default_rng(1).random((300, 120)) < 0.5))
        users, items = tables(nf.embed(graph, "cf", **parameters), graph)
        best = np.argsort(-np.where(matrix > 0, -np.inf, users @ items.T), axis=1)[:, :15]
        return (best % 4 == np.arange(300)[:, None] % 4).mean()

    assert in_taste() > in_taste(weight_power=0.01) - 0.02 > in_taste(weight_power=1) + 0.05


def test_a_penalty_that_leaves_nothing_is_named(caplog):
    nf.embed(graph_of(purchases()), "cf", dimensions=8, regularisation=0.1)
    assert not caplog.messages
    nf.embed(graph_of(purchases()), "cf", regularisation=1)
    assert "regularisation=1.0 shrinks the vectors to nothing. The default" in caplog.text


def test_the_default_sweeps_come_near_the_optimum():
    graph = graph_of(purchases(2000, 1000) * (np.random.default_rng(1).random((2000, 1000)) < 0.05))
    usual, best = (
        np.matmul(users, items.T)
        for users, items in (tables(nf.embed(graph, "cf", iterations=count), graph) for count in (6, 60))
    )
    assert np.linalg.norm(usual - best) < 0.25 * np.linalg.norm(best)


def test_links_rank_by_dot_product_and_keep_to_each_taste():
    graph = graph_of(matrix := purchases())
    emb = nf.embed(graph, "cf", dimensions=8)
    users, items = tables(emb, graph)
    best = np.argsort(-np.where(matrix > 0, -np.inf, users @ items.T), axis=1)[:, :5]
    assert (best % 4 == np.arange(300)[:, None] % 4).mean() > 0.99
    found = nf.similar(emb, (graph.sides[0], 0), side=graph.sides[1], k=3)
    np.testing.assert_allclose(found.scores[0], np.sort(items @ users[0])[:-4:-1], rtol=1e-5)


def test_the_order_of_the_nodes_need_not_follow_their_sides():
    graph = nx.Graph()
    graph.add_edges_from((("user", user), ("item", item)) for user, item in np.argwhere(purchases()).tolist())
    graph = nf.as_graph(graph)
    emb = nf.embed(graph, "cf", dimensions=8)
    scores = emb[[("user", 0), ("user", 1)]] @ emb[[("item", item) for item in range(120)]].T
    assert (scores.argmax(axis=1) % 4).tolist() == [0, 1]


def test_a_graph_of_one_side_is_refused(tmp_path, capsys):
    with pytest.raises(nf.InputError, match=r"needs a graph of two sides.*bipartite=True"):
        nf.embed(ring(10), "cf")
    with pytest.raises(nf.InputError, match="every edge between them"):
        nf.embed([(("user", 1), ("item", 1)), (("user", 1), ("user", 2))], "cf")
    (tmp_path / "edges.csv").write_text("source,target\n1,2\n2,3\n")
    assert main(["embed", str(tmp_path / "edges.csv"), "-o", str(tmp_path / "v.npz"), "--method", "cf"]) == 2
    assert "--bipartite" in capsys.readouterr().err


def test_the_command_reports_the_metric_and_the_chosen_loss(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.savetxt("bought.csv", np.argwhere(purchases()), "%d", ",", header="user,item", comments="")
    assert main(["embed", "bought.csv", "-o", "v.parquet", "--method", "cf", "--alpha", "5", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["metric"], nf.load("v.parquet").metric, report["parameters"]["alpha"]) == ("dot", "dot", 5)
    assert 0 < report["parameters"]["regularisation"] < 1


def test_neither_workers_nor_an_output_on_disk_changes_the_bytes(monkeypatch, tmp_path):
    graph = graph_of(sparse.block_diag([purchases(2500, 1200), purchases(2400, 1100), purchases(), [[1]]]))
    expected = nf.embed(graph, "cf", dimensions=20, workers=1).vectors
    monkeypatch.setattr(session, "strip_width", lambda *_: 16)
    found = nf.embed(graph, "cf", dimensions=20, workers=3, scratch=tmp_path).vectors
    assert found.tobytes() == expected.tobytes()


def test_a_budget_without_room_for_the_vectors_is_refused():
    graph = graph_of(sparse.eye_array(50_000) + sparse.eye_array(50_000, k=1))
    with pytest.raises(nf.InputError, match="memory"):
        nf.embed(graph, "cf", dimensions=8192, memory="2GB")


def test_every_component_scores_its_own_items_first():
    parts = [purchases(1500, 400), purchases(), *[np.ones((2, 2))] * 20]
    graph = graph_of(sparse.block_diag(parts))
    users, items = tables(nf.embed(graph, "cf"), graph)
    of_user, of_item = (np.repeat(range(22), [part.shape[axis] for part in parts]) for axis in (0, 1))
    np.testing.assert_array_equal(of_item[(users @ items.T).argmax(axis=1)], of_user)


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("whole", [False, True], ids=["new edges", "whole graph"])
def test_extend_solves_for_new_nodes(side, whole, tmp_path, caplog):
    matrix = np.moveaxis(purchases(), side, 0)
    names = ("user", "item")[:: 1 - 2 * side]
    edges = [((names[0], row), (names[1], column)) for row, column in np.argwhere(matrix).tolist()]
    old = nf.embed([edge for edge in edges if edge[0][1] >= 10], "cf", dimensions=12)
    old.save(tmp_path / "old.parquet")
    new = nf.extend(tmp_path / "old.parquet", [edge for edge in edges if whole or edge[0][1] < 10])
    expected = best_rows(
        matrix[:10], old[[(names[1], key) for key in range(matrix.shape[1])]], old.parameters
    )
    np.testing.assert_allclose(new[[(names[0], key) for key in range(10)]], expected, atol=1e-4)
    np.testing.assert_array_equal(new.vectors[: len(old)], old.vectors)
    assert (new.metric, caplog.messages) == ("dot", [])


@pytest.mark.parametrize("matrix", [purchases(weighted=True), plays()], ids=["ratings", "counts"])
def test_extend_weighs_edges_as_the_fit_did(matrix):
    def edges(user, weights):
        return [(("user", user), ("item", item), weights[item]) for item in np.flatnonzero(weights).tolist()]

    old = nf.embed(
        [edge for user, row in enumerate(matrix) for edge in edges(user, row)], "cf", iterations=60
    )
    for others in ([], edges(901, 50 * matrix[1])):
        new = nf.extend(old, edges(900, matrix[0]) + others)
        np.testing.assert_allclose(new["user", 900], old["user", 0], atol=2e-3)


def test_extend_places_new_nodes_that_are_linked_only_to_new_ones():
    old = nf.embed([(("user", u), ("item", i)) for u, i in np.argwhere(purchases()).tolist()], "cf")
    chain = [(900, 0), (900, 4), (900, 900), (901, 900), (901, 901), (902, 901), (950, 950)]
    new = nf.extend(old, [(("user", user), ("item", item)) for user, item in chain])
    assert new.vectors.any(axis=1).all()
    assert new.parameters["extended"] == {"known": 2, "new": 7, "unreachable": 2}
    assert new.most_similar(("item", 900), 1, metric="dot")[0][0][1] % 4 == 0


def test_compare_keeps_the_sides():
    report = nf.compare(graph_of(purchases()), methods=[nf.CF(dimensions=8)])
    assert "two sides" not in str(report)


@pytest.mark.parametrize(("name", "floor"), [("gowalla", 16.1), ("amazon_sports", 9.8)])
def test_recall_on_published_splits(name, floor):
    train, test = (shared_file(f"interactions/{name}/{part}.tsv.gz") for part in ("train", "test"))
    graph = nf.read_graph(train)
    emb = nf.embed(graph, "cf")
    users, items = (np.flatnonzero(graph.node_sides == side) for side in (0, 1))
    known, hidden = graph.to_scipy()[users][:, items], {}
    for user, item in np.loadtxt(test, int, skiprows=1).tolist():
        hidden.setdefault(user, set()).add(item)
    recalls = []
    for part in np.array_split(np.arange(len(users)), 60):
        scores = emb.vectors[users[part]] @ emb.vectors[items].T
        scores[known[part].nonzero()] = -np.inf
        picks = graph.nodes.keys[items[np.argpartition(-scores, 20)[:, :20]]].tolist()
        for user, picked in zip(graph.nodes.keys[users[part]].tolist(), picks, strict=True):
            if user in hidden:
                recalls.append(len(hidden[user].intersection(picked)) / len(hidden[user]))
    assert 100 * np.mean(recalls) > floor
