"""Looking vectors up, and matching ids between sources."""

import numpy as np
import pytest

from nodefold.data.embedding import Embedding
from nodefold.data.nodes import Nodes
from nodefold.errors import InputError, UnknownNodeError


def test_ids_of_any_type_are_looked_up_by_the_same_values():
    emb = Embedding([1, "1", (0, 1)], np.eye(3))
    assert [emb[node].argmax() for node in emb] == [0, 1, 2]
    assert emb[["1", 1]].argmax(axis=1).tolist() == [1, 0]
    assert (len(emb), (0, 1) in emb, 2 in emb) == (3, True, False)
    with pytest.raises(UnknownNodeError, match="'zed' is not among the 3 nodes"):
        emb["zed"]


def test_two_sides():
    emb = Embedding([("user", 7), ("item", 7)], np.eye(2))
    assert emb["item", 7].tolist() == emb["item:7"].tolist() == [0, 1]
    assert 7 not in emb
    assert emb.to_polars().rows() == [("user", 7, [1, 0]), ("item", 7, [0, 1])]
    assert emb.to_pandas().loc["item", 7].tolist() == [0, 1]


def test_most_similar_is_by_cosine_and_skips_isolated_nodes():
    emb = Embedding(list("abcde"), [[1, 0], [90, 90], [0.1, 0], [-1, 0], [0, 0]])
    assert emb.most_similar("a") == [("c", 1), ("b", pytest.approx(0.5**0.5)), ("d", -1)]
    assert emb.most_similar("a", k=1) == [("c", 1)]
    assert emb.most_similar("e") == []


def test_ids_and_vectors_must_pair_up():
    with pytest.raises(InputError, match="one row each"):
        Embedding(["a"], np.eye(2))


@pytest.mark.parametrize(
    ("ids", "wanted", "rows"),
    [
        ([9, 3, 5], [5, 4, 9, 10], [2, -1, 0, -1]),
        ([7, 8], ["7", "007", "x"], [0, -1, -1]),
        (["007", "7"], [7], [1]),
        ([1, "1"], ["1", 1], [1, 0]),
        ([1], ["1", 1], [-1, 0]),
        (["user:7"], [("user", 7)], [0]),
        ([("user", 7), "user:7"], [("user", "7")], [-1]),
        ([("drug", "x"), ("gene", "y")], ["y"], [1]),
        ([1], [], []),
    ],
)
def test_ids_match_exactly_or_else_by_an_unambiguous_printed_form(ids, wanted, rows):
    assert Nodes.of(ids).find(wanted).tolist() == rows


def test_an_absent_id_is_named():
    with pytest.raises(UnknownNodeError, match="4 is not among"):
        Nodes.of(range(3)).require([1, 4])
