import numpy as np
import pandas as pd
import pytest

import nodefold as nf
from nodefold.data.nodes import Nodes
from nodefold.io.vector_files import MODULES

THREE_KINDS = [("user", 7), ("item", 7), ("tag", 2), ("user", 1)]


def test_only_pairs_throughout_give_kinds():
    nodes = Nodes.of(THREE_KINDS)
    assert (nodes.keys.tolist(), nodes.kinds.tolist()) == ([7, 7, 2, 1], [0, 1, 2, 0])
    assert nodes.kind_names == ("user", "item", "tag")
    for ids in ([("user", 7), "ann"], [(0, 1), (1, 2)], []):
        assert (Nodes.of(ids).kind_names, Nodes.of(ids).ids.tolist()) == ((), ids)


def test_there_may_be_more_kinds_than_a_byte_counts():
    ids = [(f"kind{number}", 0) for number in range(300)]
    assert Nodes.of(ids).take(slice(None, None, -1)).ids.tolist() == ids[::-1]


def test_taking_joining_and_renaming():
    nodes = Nodes.of([("user", 7), ("item", "x"), ("user", 1)])
    users = nodes.take(nodes.is_of_kind("user"))
    assert (users.kind_names, users.keys.dtype) == (("user",), np.int64)
    joined = Nodes.joined(Nodes.of_kinds("tag", [2]), Nodes.of([]), nodes).renamed({"user": "buyer"})
    assert joined.printed() == ["tag:2", "buyer:7", "item:x", "buyer:1"]
    assert Nodes.joined(users, Nodes.of([3])).ids.tolist() == [("user", 7), ("user", 1), 3]


def test_finding_by_id_then_printed_form_then_bare_key():
    nodes = Nodes.of(THREE_KINDS)
    assert nodes.find([("user", 1), ("item", 1), ("tag", "2"), ("page", 7)]).tolist() == [3, -1, 2, -1]
    assert nodes.find([("item", 7), "tag:2", 2]).tolist() == [1, 2, -1]
    assert nodes.take([0, 2]).find([2, "7"]).tolist() == [1, 0]
    assert nodes.find_exact(["tag:2"]).tolist() == [-1]
    assert Nodes.of(["user:1", ("tag", 2)]).find(nodes).tolist() == [-1, -1, 1, 0]


def test_kinds_are_recovered_from_the_text_of_a_word2vec_file():
    assert Nodes.of(["user:7", "item:a:b"]).with_printed_kinds().ids.tolist() == [
        ("user", "7"),
        ("item", "a:b"),
    ]
    for ids in (["GO:1", "GO:2"], ["user:7", "ann"], [1, 2]):
        assert Nodes.of(ids).with_printed_kinds().ids.tolist() == ids


def test_a_pandas_mask_goes_by_its_index_unless_that_is_the_default():
    emb = nf.Embedding([2, 1, 0], [[2], [1], [0]])
    assert emb[pd.Series([True, False, False])].tolist() == [[2]]
    assert emb[pd.Series([True, False, False], index=[0, 1, 2])].tolist() == [[0]]
    assert emb[pd.Series([True, False], index=pd.RangeIndex(2, name="id"))].tolist() == [[0]]
    kinds = nf.Embedding(THREE_KINDS, np.arange(4)[:, None])
    assert kinds[kinds.to_pandas()[0].iloc[::-1] > 1].tolist() == [[3], [2]]
    with pytest.raises(KeyError, match="9 is not among"):
        emb[pd.Series([True], index=[9])]


@pytest.mark.parametrize("extension", MODULES)
def test_three_kinds_come_back_from_every_format(tmp_path, extension):
    emb = nf.Embedding(THREE_KINDS, np.arange(8).reshape(4, 2))
    emb.save(tmp_path / f"v{extension}")
    loaded = nf.load(tmp_path / f"v{extension}")
    is_text = MODULES[extension].startswith("word2vec")
    assert loaded.ids.tolist() == (emb.nodes.printed() if is_text else THREE_KINDS)
    assert np.array_equal(loaded[THREE_KINDS], emb.vectors)


def test_three_kinds_are_shown_and_converted():
    emb = nf.Embedding(THREE_KINDS, np.eye(4))
    assert emb.to_polars()["side", "id"].rows() == emb.to_pandas().index.tolist() == THREE_KINDS
    assert "<td>tag:2</td>" in emb._repr_html_()


@pytest.mark.parametrize("extension", MODULES)
def test_reading_and_saving_a_bipartite_graph_makes_no_pairs(tmp_path, monkeypatch, extension):
    def keys_only(nodes):
        assert not nodes.kind_names
        return nodes.keys

    monkeypatch.setattr(Nodes, "ids", property(keys_only))
    (tmp_path / "edges.csv").write_text("user,item\n1,1\n2,1\n")
    graph = nf.read_graph(tmp_path / "edges.csv")
    emb = nf.Embedding(graph.nodes, np.eye(3))
    emb.save(tmp_path / f"v{extension}")
    assert emb.nodes is graph.nodes
    assert (graph.sides, graph.node_sides.tolist()) == (("user", "item"), [0, 0, 1])


@pytest.mark.parametrize("extension", [".parquet", ".npz", ".csv", ".nodefold"])
def test_a_key_that_is_a_pair_is_found_again_in_a_file(tmp_path, extension):
    ids = [("user", ("eu", 1)), ("item", ("eu", 1))]
    nf.Embedding(ids, [[1], [2]]).save(path := tmp_path / f"v{extension}")
    assert nf.load(path)[ids].tolist() == [[1], [2]]


def test_an_accent_is_found_however_it_is_coded():
    composed, decomposed = "Caf\xe9", "Cafe\u0301"
    assert Nodes.of(["a", composed]).row(decomposed) == Nodes.of(["a", decomposed]).row(composed) == 1
    assert Nodes.of([composed, decomposed]).find([decomposed, composed]).tolist() == [1, 0]
