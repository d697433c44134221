"""Label files and node lists."""

import pytest

from nodefold.errors import InputError
from nodefold.io import read_labels, read_nodes


@pytest.mark.parametrize(
    ("content", "nodes", "labels"),
    [
        ("1\t5\n1\t6\n2\t5\n", [1, 1, 2], [5, 6, 5]),
        ("007 red\n7 blue\n", ["007", "7"], ["red", "blue"]),
        ("Label;Age;Node\nred;3;a\n;4;b\nblue;5;c\n", ["a", "c"], ["red", "blue"]),
        ("gene_id,function\na,x y\nb,z\n", ["a", "b"], ["x y", "z"]),
        ("side,id,label\nuser,1,x\nitem,1,y\n", [("user", 1), ("item", 1)], ["x", "y"]),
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
