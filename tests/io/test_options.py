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
        assert parameters[each.name].default is None
        assert f"\n{each.name} : " in function.__doc__


@pytest.mark.parametrize("options", [{"directed": "no"}, {"repeats": "min"}, {"min_weight": np.nan}])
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
