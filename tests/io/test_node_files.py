"""Label files and node lists."""

import json

import numpy as np
import polars as pl
import pytest
from graphs import shared_file
from scipy import sparse
from scipy.io import savemat

from nodefold import Embedding
from nodefold.cli import main
from nodefold.errors import InputError
from nodefold.io import as_graph, load, read_labels, read_nodes


@pytest.mark.parametrize(
    ("content", "nodes", "labels"),
    [
        ("1\t5\n1\t6\n2\t5\n", [1, 1, 2], [5, 6, 5]),
        ("007 red\n7 blue\n", ["007", "7"], ["red", "blue"]),
        ("Label;Age;Node\nred;3;a\n;4;b\nblue;5;c\n", ["a", "c"], ["red", "blue"]),
        ("gene_id,function\na,x y\nb,z\n", ["a", "b"], ["x y", "z"]),
        ("side,id,label\nuser,1,x\nitem,1,y\n", [("user", 1), ("item", 1)], ["x", "y"]),
        ("1 5 6\n2 5\n3 6\n", [1, 1, 2, 3], [5, 6, 5, 6]),
        ("node,labels\na,x\nb,x,y\nc,y\n", ["a", "b", "b", "c"], ["x", "x", "y", "y"]),
        ("node,label\na,x;y\nb,y\n", ["a", "a", "b"], ["x", "y", "y"]),
        ('node,label\na,"[1, 2]"\nb,[2]\nc,[]\n', ["a", "a", "b"], [1, 2, 2]),
        ('node,label\na,"Art, old"\nb,Law\n', ["a", "b"], ["Art, old", "Law"]),
    ],
)
def test_labels(tmp_path, content, nodes, labels):
    (tmp_path / "labels").write_text(content)
    assert [column.tolist() for column in read_labels(tmp_path / "labels")] == [nodes, labels]


def test_several_label_columns_need_a_choice(tmp_path):
    (tmp_path / "labels").write_text("1 2 3\n4 5 6\n")
    with pytest.raises(InputError, match="2 columns could be the label"):
        read_labels(tmp_path / "labels")
    assert read_labels(tmp_path / "labels", label="3")[1].tolist() == [3, 6]


@pytest.mark.parametrize(
    ("content", "nodes"),
    [
        ("3\n1\n\n3\n", [3, 1]),
        ("wanted\n3\n1\n", [3, 1]),
        ("id\nann\n", ["ann"]),
        ("ann\n", ["ann"]),
        ("Ann Lee\nBob\nCy de Vil\n", ["Ann Lee", "Bob", "Cy de Vil"]),
        ("name,id\nann,4\n", [4]),
    ],
)
def test_node_lists(tmp_path, content, nodes):
    (tmp_path / "nodes").write_text(content)
    assert read_nodes(tmp_path / "nodes").tolist() == nodes


@pytest.mark.parametrize(
    ("content", "message", "labels"),
    [
        ("node,label\n1,a;b\n", "line 2.*multi_label=True", ["a", "b"]),
        ("1 a\n2 a\n3 b c\n", "line 3.*multi_label=True", ["a", "a", "b", "c"]),
        ("node,art,law\n1,1,1\n2,0,1\n", "label=.*multi_label=True", ["art", "law", "law"]),
    ],
)
def test_doubtful_rows_of_several_labels_need_the_flag(tmp_path, content, message, labels):
    (tmp_path / "labels").write_text(content)
    with pytest.raises(InputError, match=message):
        read_labels(tmp_path / "labels")
    assert read_labels(tmp_path / "labels", multi_label=True)[1].tolist() == labels


def test_labels_in_binary_formats(tmp_path):
    pl.DataFrame({"id": [0, 1], "label": [[0, 1], [1]]}).write_parquet(tmp_path / "l.parquet")
    pl.DataFrame({"id": [0, 0, 1], "label": [0, 1, 1]}).write_excel(tmp_path / "l.xlsx")
    savemat(tmp_path / "l.mat", {"network": np.eye(2), "group": sparse.csc_array([[1, 1], [0, 1], [0, 0]])})
    for name in ("l.parquet", "l.xlsx", "l.mat"):
        assert [column.tolist() for column in read_labels(tmp_path / name)] == [[0, 0, 1], [0, 1, 1]]


def test_a_real_mat_file_agrees_with_its_text_copies():
    text, mat = (shared_file(f"graphs/blogcatalog/{name}") for name in ("labels.tsv.gz", "blogcatalog.mat"))
    assert set(zip(*read_labels(mat), strict=True)) == set(zip(*read_labels(text), strict=True))
    assert as_graph(mat).info() == as_graph(mat.with_name("edges.tsv.gz")).info()


@pytest.mark.parametrize(
    ("edges", "listed", "ids"),
    [
        ("1 2\n", "9\n2\n", [1, 2, 9]),
        ("1 2\n", "2\nx\n9\n", [1, 2, "x", 9]),
        ("a 2\n2 b\n", "9\n2\n", ["2", "a", "b", "9"]),
        ("user,item\n1,1\n", "user:1\nitem:2\n", [("user", 1), ("item", 1), ("item", 2)]),
    ],
)
def test_a_node_list_adds_isolated_nodes(read, tmp_path, edges, listed, ids):
    (tmp_path / "nodes").write_text(listed)
    graph = read(edges, node_list=tmp_path / "nodes")
    assert (graph.ids.tolist(), graph.isolated[-1]) == (ids, True)
    assert "node_list" not in graph.reading["options"]


@pytest.mark.parametrize(
    "command", ["walks e -o w.txt --nodes", "embed e -o v.npz --method sepne --nodes", "info e --node-list"]
)
def test_a_list_asks_for_flags_that_its_command_has(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "e").write_text("a b\nb c\nc a\nc d\n")
    (tmp_path / "n").write_text("a,x\nb,y\n")
    flag = f"--no-{command.rpartition('--')[2]}-header"
    assert main([*command.split(), "n"]) == 2
    assert flag in capsys.readouterr().err
    assert main([*command.split(), "n", flag]) == 0
    assert "embed" not in command or load("v.npz").ids.tolist() == ["a", "b"]


def test_classify_has_the_flags_for_its_labels(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Embedding(range(40), np.tile(np.eye(2), (20, 1))).save("v.npz")
    (tmp_path / "l").write_text("".join(f"x:{node % 2}:{node}\n" for node in range(40)))
    flags = "--delimiter : --no-header --node-column 3 --label-column 2 --json"
    assert main(f"evaluate classify v.npz l {flags}".split()) == 0
    assert json.loads(capsys.readouterr().out)["nodes"] == 40


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("l.gmt", "x\t\t0\t1\ny\tna\t1\t\n", {}),
        ("l.json", '{"0": "x", "1": ["x", "y"], "2": null}', {}),
        ("l.item", "id\tgenres\n0\tx\n1\tx y\n", {"multi_label": True}),
    ],
)
def test_labels_as_sets_objects_and_words(tmp_path, name, content, options):
    (tmp_path / name).write_text(content)
    assert [part.tolist() for part in read_labels(tmp_path / name, **options)] == [[0, 1, 1], ["x", "x", "y"]]


@pytest.mark.parametrize(
    ("content", "message", "options", "labels"),
    [
        ("id\tclass\n0\tx y\n1\ty\n", "one label or several", {"multi_label": False}, ["x y", "y"]),
        ("4\n5\n", "node='row'", {"node": "row"}, [4, 5]),
    ],
)
def test_labels_that_could_mean_two_things(tmp_path, content, message, options, labels):
    (tmp_path / "l").write_text(content)
    with pytest.raises(InputError, match=message):
        read_labels(tmp_path / "l")
    assert [part.tolist() for part in read_labels(tmp_path / "l", **options)] == [[0, 1], labels]
