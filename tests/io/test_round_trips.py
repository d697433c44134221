"""What we write, we read back as the same ids. What could not be read back is refused when it is saved."""

import csv
import io
import random
import re
import zipfile

import numpy as np
import polars as pl
import pytest

from nodefold import (
    Embedding,
    InputError,
    as_graph,
    load,
    load_split,
    read_graph,
    read_labels,
    read_nodes,
    split_edges,
)
from nodefold.data.nodes import Nodes
from nodefold.io import check_destination
from nodefold.io.result_tables import write_table
from nodefold.io.vector_files import MODULES
from nodefold.io.walk_files import as_walks, write_walks

PIECES = [*"'''=+-@#%\",;|\\:{[ \t\n", "a", "Ł", "7", "007", "1.5", "NA", "---", "```", "\x1b[2J", "\u202e"]
RARE_PIECES = ["\r", "\0", "\ufeff", "\x85", "\xa0", "\udcff", ""]
SEEDS = range(40)


def awkward_ids(seed, pieces):
    """Return distinct ids in random order. One is a word, so that they are all read as text."""
    draws = random.Random(seed)
    ids = ["".join(draws.choices(pieces, k=draws.randint(1, 3))) for _ in range(draws.choice([1, 4, 90]))]
    return draws.sample(sorted({*ids, "word"}), len({*ids, "word"}))


def table_ids(seed):
    """A text table drops the space around a cell."""
    return [node for node in awkward_ids(seed, PIECES) if node == node.strip()]


def is_safe_in_a_spreadsheet(path):
    with open(path, encoding="utf-8", newline="") as file:
        rows = csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t")
        return not any(cell.startswith(tuple("=+-@\t\r")) for row in rows for cell in row)


@pytest.mark.parametrize("extension", MODULES)
@pytest.mark.parametrize("has_sides", [False, True])
def test_vectors_come_back_or_are_refused(tmp_path, extension, has_sides):
    path, saved = tmp_path / f"v{extension}", 0
    for seed in SEEDS:
        ids = awkward_ids(seed, PIECES + RARE_PIECES * (seed % 2))
        if extension in (".emb", ".txt", ".bin") and seed % 3:
            ids = [node for node in ids if re.fullmatch(r"\S+", node)]
        ids = [(["@user", "item"][at % 2], node) for at, node in enumerate(ids)] if has_sides else ids
        vectors = np.arange(2 * len(ids)).reshape(-1, 2)
        try:
            Embedding(ids, vectors).save(path)
        except InputError:
            continue
        loaded, saved = load(path), saved + 1
        is_printed = has_sides and extension in (".emb", ".txt", ".bin")
        assert loaded.ids.tolist() == ([":".join(node) for node in ids] if is_printed else ids)
        assert loaded.vectors.tolist() == vectors.tolist()
        assert extension not in (".csv", ".tsv") or is_safe_in_a_spreadsheet(path)
    assert saved >= len(SEEDS) / 2


@pytest.mark.parametrize("extension", [".csv", ".tsv", ".parquet"])
@pytest.mark.parametrize("seed", SEEDS)
def test_tables_come_back_as_nodes_labels_and_edges(tmp_path, extension, seed):
    ids, path = table_ids(seed), tmp_path / f"table{extension}"
    others = ids[1:] + ids[:1]
    write_table(pl.DataFrame({"node": ids, "rank": 1, "neighbour": others, "cosine": 0.5}), path)
    assert extension == ".parquet" or is_safe_in_a_spreadsheet(path)
    assert read_nodes(path).tolist() == ids
    nodes, names = read_labels(path, label="neighbour", multi_label=False)
    assert (nodes.tolist(), names.tolist()) == (ids, others)
    graph = read_graph(
        path, source="node", target="neighbour", weight="cosine", bipartite=False, directed=True
    )
    assert dict(zip(graph.ids, graph.ids[graph.indices], strict=True)) == dict(zip(ids, others, strict=True))


@pytest.mark.parametrize("extension", [".txt", ".tsv", ".parquet"])
def test_walks_come_back_or_are_refused(tmp_path, extension):
    path, saved = tmp_path / f"walks{extension}", 0
    for node in [*PIECES, *RARE_PIECES, *awkward_ids(5, PIECES + RARE_PIECES)]:
        try:
            write_walks(path, Nodes.of([node, "word"]), 1, lambda: [np.array([[0, 1, 0]])])
        except InputError:
            continue
        (ids, visits, _), saved = as_walks(path), saved + 1
        assert ids[visits].tolist() == [node, "word", node]
    assert saved >= len(PIECES) - 3


@pytest.mark.parametrize("extension", MODULES)
def test_a_byte_order_mark_in_the_first_id_is_kept(tmp_path, extension):
    Embedding(["\ufeffa", "a"], np.eye(2)).save(path := tmp_path / f"v{extension}")
    assert load(path).ids.tolist() == ["\ufeffa", "a"]


def test_space_after_a_quote_within_a_cell_is_kept(tmp_path):
    write_table(pl.DataFrame({"node": ['say "a" , then', "b"], "rank": 1}), tmp_path / "t.csv")
    assert read_nodes(tmp_path / "t.csv").tolist() == ['say "a" , then', "b"]


def test_a_split_keeps_its_ids(tmp_path):
    ids = awkward_ids(5, PIECES + RARE_PIECES[:-2])
    split = split_edges(as_graph([(a, b) for at, a in enumerate(ids) for b in ids[at + 1 : at + 4]]))
    split.save(tmp_path / "split.npz")
    assert sorted(load_split(tmp_path / "split.npz").train.ids) == sorted(ids)


def test_sides_and_lists_without_a_header_lose_the_apostrophe_too(tmp_path):
    write_table(
        pl.DataFrame({"side": ["@user", "item"], "node": ["+4420", "-1"]}), path := tmp_path / "t.csv"
    )
    assert read_nodes(path).tolist() == [("@user", "+4420"), ("item", "-1")]
    path.write_text("'@ann\n")
    assert read_nodes(path).tolist() == ["@ann"]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("source,target\n't Hart,O'Neil\n'90s,'\n", ["'", "'90s", "'t Hart", "O'Neil"]),
        ("source,target\n'@a,b\nb,@a\n", ["'@a", "@a", "b"]),
        ("source target\n'@a b\n", ["'@a", "b"]),
    ],
)
def test_other_peoples_apostrophes_stay(read, text, ids):
    assert sorted(read(text).ids) == ids


@pytest.mark.parametrize("extension", MODULES)
@pytest.mark.parametrize("repeated", [7, "a", ("user", 7), None, 2**70, b"a"])
def test_repeated_ids_are_refused(tmp_path, extension, repeated):
    with pytest.raises(InputError, match=re.escape(f"more than one vector for the id {repeated!r}")):
        Embedding([repeated, 3, repeated], np.eye(3)).save(tmp_path / f"v{extension}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("extension", MODULES)
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_vectors_that_are_not_finite_are_refused(tmp_path, extension, value):
    with pytest.raises(InputError, match="the vector of 'b' is not finite"):
        Embedding(["a", "b"], [[1, 2], [3, value]]).save(tmp_path / f"v{extension}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("extension", MODULES)
@pytest.mark.parametrize("shape", [(0, 2), (2, 0)])
def test_an_empty_embedding_is_saved_only_where_it_can_be_loaded(tmp_path, extension, shape):
    embedding, path = Embedding(range(shape[0]), np.zeros(shape)), tmp_path / f"v{extension}"
    if extension in (".nodefold", ".npz"):
        embedding.save(path)
        assert load(path).vectors.shape == shape
    else:
        with pytest.raises(InputError, match="without nodes or dimensions"):
            embedding.save(path)


def test_one_long_id_among_many_is_refused_only_for_npz(tmp_path):
    ids = [*map("n{}".format, range(18_000)), "x" * 100_000]
    with pytest.raises(InputError, match=r"100,000 characters.*7\.2 GB"):
        check_destination(tmp_path / "v.npz", ids=ids)
    for extension in MODULES.keys() - {".npz"}:
        Embedding(ids, np.ones((len(ids), 1))).save(path := tmp_path / f"v{extension}")
        assert path.stat().st_size < 10**6
        assert load(path).ids.tolist() == ids


def test_ids_written_in_blocks_are_what_numpy_writes(tmp_path):
    ids = ["", "x" * 100_000, *map("Ł{}".format, range(98))]
    Embedding(ids, np.ones((100, 1))).save(tmp_path / "v.npz")
    np.save(expected := io.BytesIO(), np.array(ids))
    with zipfile.ZipFile(tmp_path / "v.npz") as archive:
        assert archive.read("ids.npy") == expected.getvalue()
