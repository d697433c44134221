"""Splitting lines: against the csv module, with and without the shortcut, and however the blocks fall."""

import csv
import io
import random

import numpy as np
import polars as pl
import pytest
from graphs import edges_of

import nodefold as nf
from nodefold.data.schema import Dialect
from nodefold.io import ReadOptions, sources, text
from nodefold.io.infer.columns import infer
from nodefold.io.tables import splitting
from nodefold.io.tables.batches import edge_batches
from nodefold.io.tables.joined import Parts

SKIPPED = ["", " ", "# in 2024, 01", '% "half', "  #", "```", "---", "{0}{0}"]
ODD = [
    "a{0}b",
    "a {0}b{0}1",
    "07{0}b{0}1",
    "\ufeffa{0}b{0}1",
    'a{0}"b\n# c\nd"{0}1',
    "a{0}#{0}1",
    "a\xa0{0}b{0}1",
]


@pytest.fixture
def small_blocks(monkeypatch):
    for module in (sources, text):
        monkeypatch.setattr(module, "HEAD_BYTES", 256)
    monkeypatch.setattr(sources, "_CHUNK", 97)


@pytest.mark.parametrize("separator", ",;|\t ")
def test_what_the_csv_module_writes_comes_back(separator):
    draws = random.Random(separator)
    pieces = [*",;| \"'#Ł", "\n" * (separator != "\t")]
    rows = [[f"a{''.join(draws.choices(pieces, k=3))}z" for _ in range(3)] for _ in range(200)]
    csv.writer(written := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    assert (
        splitting.split(f"\n{written.getvalue()}".encode(), Dialect(separator, separator == " "), 3).cells()
        == rows
    )


def test_the_shortcut_changes_nothing(monkeypatch):
    draws, scan, taken = random.Random(0), splitting._scan, 0
    for _ in range(150):
        separator, prefix = draws.choice(",\t |"), draws.choice(["", "n", "-1"])
        lines = [f"{prefix}{row}{{0}}{prefix}{row % 7}{{0}}{row}" for row in range(5)]
        lines[draws.randrange(6) : 0] = draws.choices(SKIPPED + ODD, k=draws.randrange(2))
        block = "\n".join(["", *lines, ""]).format(separator).encode()
        arguments = (
            block,
            Dialect(separator, separator == " " or (separator == "\t" and not prefix)),
            [pl.Int64] * 3,
        )
        monkeypatch.setattr(splitting, "_scan", scan)
        quick, found = splitting.columns_of(*arguments)
        monkeypatch.setattr(splitting, "_scan", lambda *_: (True, True, True))
        assert quick.cast(pl.String).rows() == splitting.columns_of(*arguments)[0].rows()
        taken += found is None
    assert taken > 50


@pytest.mark.parametrize("seed", range(12))
def test_the_graph_does_not_depend_on_the_blocks(read, request, seed):
    draws = random.Random(seed)
    separator, end = draws.choice(",\t;"), draws.choice(["\n", "\r\n", "\r"])
    ids = [
        *map(str, range(30)),
        *draws.choice([[], ["007", "Łódź"], ['"two\nlines"', '"a,b;c"', " padded "]]),
    ]
    lines = [separator.join([*draws.choices(ids[: 20 + row], k=2), str(row % 9 + 0.5)]) for row in range(200)]
    for line in draws.choices(SKIPPED, k=5):
        lines.insert(draws.randrange(len(lines)), line.format(separator))
    content = end.join([f"from{separator}to{separator}weight", *lines])
    whole = read(content.encode(encoding := draws.choice(["utf-8", "utf-16"])))
    request.getfixturevalue("small_blocks")
    in_blocks = read(content.encode(encoding))
    assert (edges_of(in_blocks), in_blocks.summary()) == (edges_of(whole), whole.summary())


@pytest.mark.parametrize("row", ["1", "1,2,3,4", "1,2,x", ",2,1", '"1,2,3', "1,\0,3", "#tag,ann,1"])
def test_a_bad_row_in_a_later_block_is_named_by_its_line(read, small_blocks, row):
    with pytest.raises(nf.InputError, match="line 304:"):
        read('# top\n"a\nb",b,1\n' + "b,c,1\n" * 150 + "b,c,1\n\n" * 75 + f"{row}\n" + "b,c,1\n" * 50)


def test_what_only_a_later_block_shows_is_not_missed(read, small_blocks):
    assert read("ann bob\n" + "c d\n" * 200 + "bob c\n").n_edges == 3
    assert "René" in read(("from,to\n" + "a,b\n" * 200 + "a,René\n").encode("cp1252")).ids
    assert edges_of(read("a;b;1\n" * 200 + "b;c;2,5\n"))["b", "c"] == 2.5
    with pytest.raises(nf.InputError, match="both directed and undirected"):
        read("Source,Target,Type\n" + "a,b,Directed\n" * 200 + "b,c,Undirected\n")
    with pytest.raises(nf.InputError, match="only later edges have a weight"):
        read("a b {}\n" * 200 + "b c {'weight': 2}\n")


def test_batches_come_one_at_a_time_by_the_schema(tmp_path, small_blocks):
    (path := tmp_path / "edges.csv").write_text(
        "note,to,from,weight\n" + "".join(f"x,{n},{n + 1},2\n" for n in range(500))
    )
    rows = Parts([str(path)], ReadOptions()).rows(ReadOptions())
    batches = list(edge_batches(rows, infer(rows.sample, ReadOptions())))
    assert max(len(batch.sources) for batch in batches) < 30
    assert pl.concat(batch.sources for batch in batches).to_list() == list(range(1, 501))
    assert np.concatenate([batch.weights for batch in batches]).tolist() == [2] * 500
    assert batches[-1].table.locate(len(batches[-1].sources) - 1).endswith("line 501")
