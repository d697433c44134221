import json

import polars as pl
import pytest

import nodefold as nf
from nodefold.cli import main


@pytest.fixture
def command(written, capsys):
    nf.Embedding(["a", "b", "c", "=d"], [[1, 0], [2, 1], [1, 2], [0, 1]]).save("v.npz")
    written("edges.csv", "source,target\na,b\nb,c\nc,=d\nc,new\n")
    written("names.csv", "id,name\na,Ann\nb,+Bob\n")
    written("set.txt", "a\nb\nnobody\n")
    return lambda line: (main(line.split()), *capsys.readouterr())


def test_similar(command):
    header, row = (
        line.split("\t") for line in command("similar v.npz Ann -k 1 --names names.csv")[1].splitlines()
    )
    assert header == ["node", "name", "rank", "neighbour", "neighbour_name", "cosine", "score"]
    assert row[:5] == ["a", "Ann", "1", "b", "'+Bob"]
    report = json.loads(command("similar v.npz --to set.txt --json")[1])
    assert ([row["neighbour"] for row in report["results"]], report["unmatched"]) == (["c", "=d"], ["nobody"])


def test_links(command):
    assert command("links v.npz edges.csv -k 1 --score cosine -o out.parquet")[0] == 0
    assert pl.read_parquet("out.parquet")["node", "neighbour"].rows() == [
        ("=d", "b"),
        ("a", "c"),
        ("b", "=d"),
        ("c", "a"),
    ]


def test_extend_and_drift(command):
    report = json.loads(command("extend v.npz edges.csv -o later.npz --json")[1])
    assert [report[key] for key in ("nodes", "known", "new", "unreachable")] == [5, 4, 1, 0]
    report = json.loads(command("drift v.npz later.npz -k 2 --aligned turned.npz --json")[1])
    assert (report["compared"], report["added"], len(report["results"])) == (4, 1, 2)
    assert report["median"] < 1e-6
    assert len(nf.load("turned.npz")) == 5


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("similar v.npz nobody", "not among"),
        ("similar v.npz --names names.csv -o names.csv", "also an input"),
        ("similar v.npz --names edges.csv --name-column 9", "--name-column 9"),
        ("links v.npz edges.csv -o edges.csv", "also an input"),
        ("extend v.npz edges.csv -o v.npz", "also an input"),
        ("drift v.npz v.npz -o x.csv --aligned x.csv", "same file"),
        ("drift v.npz v.npz -k 0", "--k must be at least 1"),
    ],
)
def test_mistakes_exit_with_one_message(command, line, message):
    status, out, err = command(line)
    assert (status, out) == (2, "")
    assert message in err
