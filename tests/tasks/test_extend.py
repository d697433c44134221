import networkx as nx
import numpy as np
import polars as pl
import pytest
from graphs import cosines, planted, ring, unit
from scipy.sparse import csr_array

import nodefold as nf


def lengths(vectors):
    return np.linalg.norm(vectors, axis=1)


def added(old, *arguments, **keywords):
    new = nf.extend(old, *arguments, **keywords)
    assert new.ids[: len(old)].tolist() == old.ids.tolist()
    assert new.vectors[: len(old)].tobytes() == old.vectors.tobytes()
    return new.ids[len(old) :].tolist()


@pytest.mark.parametrize("method", ["auto", "prone", "deepwalk", "arope"])
@pytest.mark.parametrize("whole", [True, False])
def test_new_nodes_join_their_groups_on_any_workers(method, whole):
    matrix, groups = planted()
    edges = np.argwhere(np.triu(matrix))
    is_new = (edges % 10 == 0).any(axis=1)
    old, given = nf.embed(edges[~is_new], method, dimensions=8), edges if whole else edges[is_new]
    assert added(old, given) == list(range(0, 160, 10))
    first, second = (nf.extend(old, given, workers=workers) for workers in (1, 3))
    assert first.vectors.tobytes() == second.vectors.tobytes()
    centres = unit([old.vectors[groups[old.ids] == group].mean(axis=0) for group in range(4)])
    assert np.array_equal((first.vectors[144:] @ centres.T).argmax(axis=1), groups[::10])


def test_the_whole_graph_teaches_a_relation_that_no_mean_has():
    matrix = planted()[0]
    values, axes = np.linalg.eigh(matrix)
    truth = np.hstack([axes[:, -4:], axes[:, :2]])  # In the last two, a node opposes its neighbours.
    kept = np.arange(160) % 10 > 0
    new = nf.extend(nf.Embedding(np.flatnonzero(kept), truth[kept]), csr_array(matrix)).vectors[144:]
    assert values[1] < 0
    assert (unit(new) * unit(truth[~kept])).sum(axis=1).mean() > 0.9


@pytest.mark.parametrize("whole", [True, False])
def test_thirty_days_of_new_users_and_items(written, whole):
    rng = np.random.default_rng(0)

    def visits(users, items):
        """A user likes the items whose number has the same remainder by 4, and a few others."""
        liked = [(user, item) for user in users for item in items if (user - item) % 4 == 0]
        pairs = [liked[at] for at in rng.choice(len(liked), len(liked) // 3)]
        pairs += [(user, rng.choice(items)) for user in users[::5]] + list(dict(liked).items())
        return [f"{user},{item}\n" for user, item in pairs]

    rows = visits(range(200), range(80))
    first = nf.embed(written("day.csv", "".join(["user_id,item_id\n", *rows])), dimensions=8)
    first.save("0.parquet")
    for day in range(30):  # Only recent nodes meet, so that the last are many steps from the first.
        users, items = range(140 + 20 * day, 220 + 20 * day), range(40 + 12 * day, 92 + 12 * day)
        today = visits(users[-20:], items) + visits(users[:-20], items[-12:])
        rows = rows + today if whole else today
        nf.extend(f"{day}.parquet", written("day.csv", "".join(["user_id,item_id\n", *rows]))).save(
            f"{day + 1}.parquet"
        )
    last = nf.load("30.parquet")
    assert sum(side == "user" for side, _ in last) == 800
    assert last.vectors[:280].tobytes() == first.vectors.tobytes()
    np.testing.assert_allclose(lengths(last.vectors), 2, rtol=0.01)
    centres = unit(
        [first[[("user", user) for user in range(taste, 200, 4)]].mean(axis=0) for taste in range(4)]
    )
    latest = last[[("user", user) for user in range(700, 800)]]
    assert ((latest @ centres.T).argmax(axis=1) == np.arange(700, 800) % 4).mean() > 0.95


def test_chains_unreachable_nodes_and_neighbours_that_cancel(caplog):
    old = nf.Embedding(["a", "b", "z"], np.eye(32)[[0, 0, 0]] * [[3], [-3], [0]])
    edges = [("a", "n0"), *((f"n{at}", f"n{at + 1}") for at in range(50)), ("a", "m"), ("b", "m")]
    edges += [("p", "q"), ("r", "s"), ("alone", "alone"), ("z", "b")]
    new = nf.extend(old, edges)
    assert new.parameters["extended"] == {"known": 3, "new": 57, "unreachable": 5}
    np.testing.assert_allclose(new["n50"], old["a"], atol=1e-4)
    np.testing.assert_allclose(lengths(new[["m", "p", "r"]]), 3, rtol=1e-4)
    assert not new[["alone", "z"]].any()
    later = nf.extend(new, [("a", "b"), ("t", "u"), ("z", "b")], fill_isolated=True)
    to_p = cosines(later[["p", "q", "r", "t"]])[0]
    assert to_p[1] > 0.7 > to_p[2:].max()
    np.testing.assert_allclose(later["z"], old["b"], atol=1e-4)
    assert "fill_isolated=True: z" in caplog.text


def test_means_of_many_neighbours_are_as_far_apart_as_real_vectors():
    rng = np.random.default_rng(0)
    groups = np.arange(1100) % 4
    old = nf.Embedding(range(1000), (np.eye(16)[groups] + rng.normal(0, 0.1, (1100, 16)))[:1000])
    chances = np.where(groups[1000:, None] == groups, 0.12, 0.04)  # Half of the edges leave the group.
    edges = np.argwhere(rng.random(chances.shape) < chances) + np.array([1000, 0])
    new = unit(nf.extend(old, edges)[list(range(1000, 1100))])
    own = new[np.arange(100), groups[1000:]]
    assert own.mean() > 1.4 * (new[:, :4].sum(axis=1) - own).mean()  # Plain means have a ratio of 1.


@pytest.mark.parametrize("count", [1, 3, 200])
def test_a_homogeneous_batch_is_not_scattered(count):
    rng = np.random.default_rng(0)
    groups = np.arange(1000) % 4
    old = nf.Embedding(range(1000), np.eye(16)[groups] + rng.normal(0, 0.1, (1000, 16)))
    edges = np.argwhere(rng.random((count, 1000)) < np.where(groups == 0, 0.12, 0.02)) + np.array([1000, 0])
    edges = np.vstack([edges, 1000 + np.argwhere(rng.random((count, count)) < 0.06)])
    assert (nf.extend(old, edges).vectors[1000:].argmax(axis=1) == 0).mean() > 0.95


def test_unreachable_nodes_differ_from_the_usual_only_where_old_nodes_hardly_vary():
    scales = np.repeat([1, 0.01], 32)
    old = nf.Embedding(range(500), np.random.default_rng(0).normal(0.3, 1, (500, 64)) * scales)
    unreachable_nodes = nf.extend(old, [(0, 1), (600, 601), (602, 603)]).vectors[500:]
    assert (unit(unreachable_nodes[:, :32]) @ unit([old.vectors[:, :32].mean(axis=0)]).T > 0.99).all()
    assert cosines(unreachable_nodes)[0, 1] > 0.7 > cosines(unreachable_nodes)[0, 2]


def test_weights_count_and_their_unit_does_not():
    old = nf.Embedding(list("ab"), np.eye(2))
    first, second = (nf.extend(old, [("a", "c", 9 * unit), ("b", "c", unit)])["c"] for unit in (1, 1e-30))
    assert first[0] > 2 * first[1]
    np.testing.assert_allclose(first, second, rtol=1e-6)


@pytest.mark.parametrize("suffix", ["parquet", "npz", "nodefold"])
@pytest.mark.parametrize(
    ("first", "flags", "later", "expected"),
    [
        ("a,7\n7,007\n007,a\n", {}, "7,8\n", ["8"]),
        ("1 2\n2 3\n", {}, "x 1\n4 1\n", [4, "x"]),
        ("ann,bob\nann,cy\n", {}, "dee,bob\n", ["dee"]),
        ("1,1\n2,1\n", {"bipartite": True}, "1,2\n", [("target", 2)]),
        ("user,item\nu,1\nv,1\n", {}, "item,user\n1,5\n", [("user", "5")]),
        (
            "t,x,y,n\n0,a,b,2\n0,b,c,1\n",
            {"source": "x", "target": "y", "weight": "n"},
            "t,x,y,n\n9,c,d,1\n",
            ["d"],
        ),
        ("1,2,2001\n2,3,2002\n", {"unweighted": True}, "3,4,2003\n", [4]),
    ],
)
def test_a_later_file_is_read_as_the_first_was(written, suffix, first, flags, later, expected):
    nf.embed(nf.read_graph(written("first.csv", first), **flags), "fastrp", dimensions=2).save(
        f"old.{suffix}"
    )
    assert added(nf.load(f"old.{suffix}"), written("later.csv", later)) == expected


def test_two_sides_from_anything_in_memory(written):
    old = nf.embed(written("first.csv", "user,item,rating\n1,1,5\n2,1,3\n"), "fastrp", dimensions=2)
    pairs = [(("item", 1), ("user", 3))]
    frame = pl.DataFrame({"item": [1], "user": [3], "rating": [2]})
    for given in (
        [(3, 1)],
        np.array([[3, 1]]),
        pairs,
        nx.Graph(pairs),
        frame,
        nf.as_graph([(3, 1)], bipartite=True),
    ):
        assert added(old, given) == [("user", 3)]
    with pytest.raises(nf.InputError, match="two sides"):
        nf.extend(old, nx.Graph([(3, 1)]))
    with pytest.raises(nf.InputError, match="made with source='user'"):
        nf.extend(old, written("bare.csv", "3,1\n"))
    assert added(old, "bare.csv", source=1, target=2, unweighted=True) == [("user", 3)]
    for name, expected in (("old.csv", ("user", 3)), ("old.emb", "user:3")):
        old.save(name)
        assert added(nf.load(name), frame) == [expected]


def test_nothing_new_and_nothing_known():
    old = nf.Embedding(range(5), np.eye(5))
    assert added(old, ring(5)) == []
    with pytest.raises(nf.InputError, match="share no id"):
        nf.extend(old, ring(5, first=5))
    with pytest.raises(nf.InputError, match="only isolated"):
        nf.extend(nf.Embedding([0, 9], [[0], [1]]), ring(5))


@pytest.mark.parametrize("suffix", ["parquet", "npz", "nodefold"])
def test_a_chain_through_files_that_keep_parameters_gives_the_same_vectors(tmp_path, suffix):
    edges = np.argwhere(np.triu(planted()[0]))
    days = (edges % 10).max(axis=1)
    kept = stored = nf.embed(edges[days < 6], "prone", dimensions=8)
    for day in range(6, 10):
        stored.save(path := tmp_path / f"{day}.{suffix}")
        kept, stored = (nf.extend(old, edges[days <= day]) for old in (kept, path))
    assert stored.parameters["fitted_rows"] == kept.parameters["fitted_rows"] == 96
    assert stored.vectors.tobytes() == kept.vectors.tobytes()


def test_without_parameters_every_old_row_counts_as_fitted(tmp_path):
    first = nf.extend(nf.Embedding(range(5), np.eye(5)), ring(7))
    first.save(tmp_path / "first.csv")
    assert nf.extend(first, ring(9)).parameters["fitted_rows"] == 5
    assert nf.extend(tmp_path / "first.csv", ring(9)).parameters["fitted_rows"] == 7
