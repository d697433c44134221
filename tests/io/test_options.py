import inspect
from dataclasses import fields

import numpy as np
import pytest

import nodefold as nf
from nodefold.errors import as_flags
from nodefold.io import ReadOptions, read_names


@pytest.mark.parametrize("function", [nf.read_graph, nf.as_graph])
def test_every_option_is_a_documented_keyword(function):
    parameters = inspect.signature(function).parameters
    for each in fields(ReadOptions):
        assert each.name == "node_list" or parameters[each.name].annotation == each.type
        assert parameters[each.name].default is None or (function, each.name) == (nf.as_graph, "weight")
        assert f"\n{each.name} : " in function.__doc__


@pytest.mark.parametrize(
    "options",
    [
        {"directed": "no"},
        {"undirected": "no"},
        {"repeats": "min"},
        {"repeats": np.array(["sum", "max"])},
        {"min_weight": np.nan},
        {"delimiter": 9},
        {"encoding": 8},
    ],
)
def test_a_bad_value_names_its_option(options):
    with pytest.raises(nf.InputError) as caught:
        nf.as_graph([(0, 1, 2)], **options)
    assert [caught.value.option] == list(options)


def test_columns_by_number_and_numpy_booleans(read):
    assert read("x a b\nx b c\n", source=2, target="3", header=np.False_).ids.tolist() == ["a", "b", "c"]
    assert read("1 2 5\n", weighted=np.False_).weights is None


def test_a_message_names_the_keyword_or_the_flag(read):
    with pytest.raises(nf.InputError) as caught:
        read("a b\nc d\n")
    assert (caught.value.remedy, caught.value.option) == ("Give header=True or header=False.", "header")
    with as_flags(), pytest.raises(nf.InputError, match="Give --header or --no-header"):
        read("a b\nc d\n")


def test_labels_names_and_nodes_name_their_own_keywords(tmp_path):
    (path := tmp_path / "t.csv").write_text("node,art,law\n1,x,y\n")
    for reader, keyword in ((nf.read_nodes, "node"), (nf.read_labels, "label"), (read_names, "name")):
        with pytest.raises(nf.InputError, match=f"{keyword}='z' is not one of the columns"):
            reader(path, **{keyword: "z"})
    with pytest.raises(nf.InputError, match=r"could be the name\. Choose one with name=\.$"):
        read_names(path)


@pytest.mark.parametrize("reader", [nf.read_nodes, nf.read_labels, read_names])
@pytest.mark.parametrize("end", ["source", "target"])
def test_an_edges_end_is_refused_for_a_table_of_nodes(tmp_path, reader, end):
    (path := tmp_path / "t.csv").write_text("node,label\n1,x\n")
    with pytest.raises(nf.InputError, match=f"{end}= is only for a table of edges"):
        reader(path, **{end: 2})


def test_multi_label_must_be_true_or_false(tmp_path):
    (path := tmp_path / "t.csv").write_text("node,label\n1,Mr. Hi\n")
    with pytest.raises(nf.InputError, match="multi_label must be True or False"):
        nf.read_labels(path, multi_label="no")
