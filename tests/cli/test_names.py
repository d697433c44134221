"""Lists of nodes may be given by name, by alias, or without their side."""

import json
from pathlib import Path

import numpy as np
import pytest

import nodefold as nf


@pytest.fixture(autouse=True)
def files(nodefold):
    angles = np.array([0, 0.1, 0.3, 1.5])
    vectors = np.column_stack([np.cos(angles), np.sin(angles)])
    nf.Embedding(["p1", "p2", "p3", "p4"], vectors).save("proteins.npz")
    aliases = "p1,TP53 p1,LFS1 p1,kinase p2,MDM2 p2,4193 p3,ATM p3,kinase p3,MDM2 p4,INS p9,GONE"
    Path("aliases.csv").write_text("\n".join(["node,name", *aliases.split()]))
    nf.Embedding([("user", 1), ("user", 2), ("item", 1), ("item", 2)], vectors).save("shop.npz")
    Path("sales.csv").write_text("user_id,item_id\n1,1\n2,2\n")
    Path("titles.csv").write_text("id,name\n1,Emma\n2,Ulysses\n")
    Path("two.txt").write_text("2\n")


@pytest.mark.parametrize(
    ("given", "shown"),
    [("TP53", "TP53"), ("LFS1", "TP53"), ("4193", "MDM2"), ("MDM2", "MDM2"), ("p4", "INS")],
)
def test_any_alias_finds_its_node_and_the_first_is_shown(nodefold, given, shown):
    (row,) = json.loads(nodefold(f"similar proteins.npz {given} --names aliases.csv -k 1 --json").out)[
        "results"
    ]
    assert row["name"] == shown


def test_an_alias_of_two_nodes_is_not_guessed(nodefold):
    run = nodefold("similar proteins.npz kinase --names aliases.csv")
    assert run.status == 2
    assert "Give an id: p1, p3" in run.err


def test_a_set_may_mix_ids_and_names(nodefold):
    Path("known.txt").write_text("LFS1\np2\nkinase\nGONE\n")
    run = nodefold("similar proteins.npz --to known.txt --no-to-header --names aliases.csv --json")
    report = json.loads(run.out)
    assert [row["neighbour_name"] for row in report["results"]] == ["ATM", "INS"]
    assert report["unmatched"] == ["kinase", "GONE"]
    assert "'kinase' names several nodes" in run.err


@pytest.mark.parametrize("side", ["--side user", "--nodes-side user"])
def test_bare_ids_take_the_side_that_is_given(nodefold, side):
    run = nodefold(
        f"links shop.npz sales.csv --nodes two.txt {side} --names titles.csv --names-side item --json"
    )
    (row,) = json.loads(run.out)["results"]
    assert (row["side"], row["node"], row["name"], row["neighbour_name"]) == ("user", 2, None, "Emma")


def test_bare_ids_that_could_be_on_either_side_name_the_flag(nodefold):
    assert "by --names-side" in nodefold("links shop.npz sales.csv --names titles.csv").err
    assert "by --to-side" in nodefold("similar shop.npz --to two.txt").err
