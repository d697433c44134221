"""The schema: what is shown, what is stored, and what version 0.1.0 stored in its place."""

import json
from pathlib import Path

import networkx as nx
import polars as pl
import pytest
from graphs import edges_of

import nodefold as nf
from nodefold.cli import main
from nodefold.data.schema import Schema
from nodefold.tasks.extend.later_edges import read_like

TABLE = "note;to;from;weight;id\nx;b;a;1,5;7\ny;c;b;2;8\n"


def test_every_column_has_a_role_and_the_summary_names_the_unused(read):
    graph = read(TABLE)
    assert [column.role for column in graph.schema.columns] == [
        "unused",
        "target",
        "source",
        "weight",
        "unused",
    ]
    assert (graph.schema.format, graph.schema.dialect.separator, graph.schema.decimal_comma) == (
        "edgelist",
        ";",
        True,
    )
    assert "columns 'note', 'id' not used" in graph.summary()
    assert "column 4 not used" in read("a b 1 9\nb c 2 9\n").summary()


def test_info_prints_the_schema_and_some_edges(tmp_path, capsys):
    (path := tmp_path / "g.csv").write_text(TABLE)
    assert main(["info", str(path)]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "3 from source text 4 weight weight number" in printed
    assert "a -- b 1.5 b -- c 2" in printed
    assert main(["info", str(path), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert Schema.from_dict(report["schema"]) == nf.read_graph(path).schema
    assert report["first_edges"] == [["a", "b", 1.5], ["b", "c", 2]]


@pytest.mark.parametrize("extension", [".nodefold", ".parquet", ".npz"])
def test_the_schema_is_stored_with_the_vectors(read, tmp_path, extension):
    graph = read(TABLE, min_weight=1)
    nf.Embedding(graph.nodes, [[1]] * 3, reading=graph.reading).save(path := tmp_path / f"v{extension}")
    assert nf.load(path).schema == graph.schema


def test_rules_that_mean_nothing_for_a_later_input_are_dropped(read, tmp_path):
    graph = read(TABLE, delimiter=";", header=True)
    pl.DataFrame({"from": ["a"], "to": ["z"], "weight": [3]}).write_parquet(
        path := tmp_path / "later.parquet"
    )
    assert edges_of(read_like(graph, path, {})) == {("a", "z"): 3}
    with pytest.raises(nf.InputError, match="delimiter has no effect"):
        read_like(graph, path, {"delimiter": ";"})


def test_weight_none_means_unweighted_for_later_edges_too():
    club = nx.karate_club_graph()
    assert read_like(nf.as_graph(club), club, {"weight": None}).weights is None


@pytest.mark.parametrize("extension", [".nodefold", ".parquet", ".npz"])
def test_the_rules_that_the_first_version_stored_still_read_later_edges(tmp_path, extension):
    """It read `shop;buyer;price` with source="buyer", target="shop", weight="price", bipartite=True, repeats="max"."""
    old = nf.load(Path(__file__).with_name(f"rules_0.1.0{extension}"))
    assert "columns" not in old.reading
    assert old.schema.keywords() == old.reading["options"]
    assert (old.schema.sides, old.schema.id_type) == (("buyer", "shop"), "integer")
    (path := tmp_path / "later.csv").write_text("price;shop;buyer\n2;1;9\n5;1;9\n")
    assert edges_of(read_like(old, path, {})) == {(("buyer", 9), ("shop", 1)): 5}
    assert ("buyer", 9) in nf.extend(old, path)
