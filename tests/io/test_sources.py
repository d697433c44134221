"""Standard input, archives, and tables in several parts."""

import gzip
import io
import json
import zipfile

import polars as pl
import pytest
from graphs import edges_of

from nodefold.cli import main
from nodefold.errors import InputError
from nodefold.io import as_graph, check_destination, read_graph


def write_parts(folder, contents):
    for number, content in enumerate(contents):
        (folder / f"part-{number}.csv").write_text(content)
    return sorted(folder.iterdir())


@pytest.mark.parametrize(
    "contents",
    [
        ["from,to,weight\na,b,1\n", "from,to,weight\nb,7,2.5\n"],
        ["from,to,weight\na,b,1\n", "b,7,2.5\n"],
        ["from,to,weight\na,b,1\n", "Weight;From;To\n2,5;b;7\n"],
        ["", "from,to,weight\n", "from,to,weight\na,b,1\n", "from,to,weight\n", "from,to,weight\nb,7,2.5\n"],
        ["a b 1\n", "b 7 2.5"],
    ],
)
def test_parts_make_one_table(tmp_path, contents):
    parts = write_parts(tmp_path, contents)
    (tmp_path / "_SUCCESS").touch()
    assert edges_of(read_graph(tmp_path)) == edges_of(as_graph(parts)) == {("a", "b"): 1, ("7", "b"): 2.5}


def test_parquet_parts_of_unlike_integer_types(tmp_path):
    pl.DataFrame({"src": [1], "dst": [2]}).cast(pl.Int8).write_parquet(tmp_path / "0.parquet")
    pl.DataFrame({"dst": [2**60 + 1], "src": [2]}).write_parquet(tmp_path / "1.parquet")
    assert edges_of(read_graph(tmp_path, directed=True)) == {(1, 2): 1, (2, 2**60 + 1): 1}


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (["1 2 1\n", "1 2 1\n2 3 x\n"], r"part-1.csv, line 2"),
        (["1 2\n", "1 2 3\n"], "same columns"),
        (["from,to\n1,2\n", "node,label\n1,2\n"], "same columns"),
        (["1,2\n", "foo,bar\n1,2\n"], "same columns"),
        (["1 2\n", "*Vertices 2\n"], "Pajek, but a table"),
    ],
)
def test_parts_that_do_not_fit_are_named(tmp_path, contents, message):
    with pytest.raises(InputError, match=message):
        read_graph(write_parts(tmp_path, contents))


def test_labels_in_a_folder_or_a_zip_never_join_the_edges(tmp_path):
    (folder := tmp_path / "data").mkdir()
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        for name in ("edges.tsv", "labels.tsv"):
            (folder / name).write_text("1\t2\n")
            archive.write(folder / name, name)
    for path in (folder, tmp_path / "data.zip"):
        with pytest.raises(InputError, match=r"edges.tsv.*labels.tsv"):
            read_graph(path)


def test_an_output_may_not_be_a_part_or_become_one(tmp_path):
    parts = write_parts(tmp_path, ["1 2\n", "2 3\n"])
    for output, source in ((parts[1], parts), (tmp_path / "new.csv", tmp_path)):
        with pytest.raises(InputError, match="an input"):
            check_destination(output, inputs=[source])


def test_the_command_line_takes_standard_input_and_several_files(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"3 4\n"))))
    first, second = map(str, write_parts(tmp_path, ["1 2\n", "2 3\n"]))
    assert main(["info", first, "--json", second, "-"]) == 0
    assert json.loads(capsys.readouterr().out)["edges"] == 3


def test_a_first_part_may_hold_only_the_header(tmp_path):
    graph = read_graph(write_parts(tmp_path, ["user_id,item_id,rating\n", "1,1,5\n", "2,1,3\n"]))
    assert graph.info()["sides"] == {"user": 2, "item": 1}
