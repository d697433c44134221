"""Vectors written and read back, and destinations checked."""

import csv
import gzip
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nodefold import Embedding, embed
from nodefold.errors import InputError
from nodefold.io import check_destination, load, replacing

EXTENSIONS = [".npz", ".parquet", ".emb", ".txt", ".csv", ".tsv", ".bin", ".nodefold"]
SAMPLE = Path(__file__).with_name("version_1.nodefold")


def embedding_of(ids):
    random = np.random.default_rng(0)
    return Embedding(ids, random.normal(size=(len(ids), 3)) * 10.0 ** random.integers(-20, 20, (len(ids), 3)))


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("ids", [[5, -1, 2**53 + 1], ["007", "7", "NA", "null", "9" * 25, '"q', "#é,"]])
def test_ids_and_vectors_come_back_exactly(tmp_path, extension, ids):
    saved = embedding_of(ids)
    saved.save(tmp_path / f"v [1]{extension}")
    loaded = load(tmp_path / f"v [1]{extension}")
    assert loaded.ids.tolist() == ids
    assert loaded.vectors.tobytes() == saved.vectors.tobytes()


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    ids=st.lists(
        st.text(st.characters(codec="utf-8", min_codepoint=1) | st.sampled_from("='\"\r\n,\t ")), unique=True
    ).map(lambda ids: [*ids, "text"])
)
def test_any_text_survives_the_formats_that_allow_spaces(tmp_path_factory, ids):
    for extension in (".npz", ".parquet", ".nodefold", ".csv", ".tsv"):
        path = tmp_path_factory.mktemp("ids") / f"v{extension}"
        embedding_of(ids).save(path)
        assert load(path).ids.tolist() == ids


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_both_sides_can_be_looked_up_after_loading(tmp_path, extension):
    saved = embedding_of([("user", 7), ("item", 7)])
    saved.save(tmp_path / f"v{extension}")
    np.testing.assert_array_equal(load(tmp_path / f"v{extension}")["item", 7], saved.vectors[1])


@pytest.mark.parametrize(("ours", "theirs"), [("ours.emb", "theirs.vec"), ("ours.bin", "theirs.bin")])
def test_gensim_reads_ours_and_we_read_gensims(tmp_path, ours, theirs):
    from gensim.models import KeyedVectors

    saved = embedding_of(["a", "b"])
    saved.save(tmp_path / ours)
    binary = ours.endswith(".bin")
    keyed = KeyedVectors.load_word2vec_format(tmp_path / ours, binary=binary)
    keyed.save_word2vec_format(str(tmp_path / theirs), binary=binary)
    np.testing.assert_array_equal(load(tmp_path / theirs)[["a", "b"]], saved.vectors)


@pytest.mark.parametrize(
    "content",
    [
        b"2 2\r\n4 1 2 \r\n3 3 4 \r\n\r\n",
        b"4\t1 2\n3\t3 4",
        gzip.compress(b"2 2\n4 1 2\n3 3e0 4\n", mtime=0),
    ],
)
def test_other_tools_text(tmp_path, content):
    (tmp_path / "v.emd").write_bytes(content)
    loaded = load(tmp_path / "v.emd")
    assert (loaded.ids.tolist(), loaded.vectors.tolist()) == ([4, 3], [[1, 2], [3, 4]])


def test_pecanpys_archive(tmp_path):
    np.savez(tmp_path / "v.npz", IDs=["4", "3"], data=np.eye(2))
    assert load(tmp_path / "v.npz")[3].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.emb", "3 2\na 1 2\n", "promises 3"),
        ("v.emb", "2 2\na 1 2\nb 1\n", "line 3"),
        ("v.emb", "2 2\na 1 2\nb c 1 2\n", "line 3"),
        ("v.emb", "2 2\na 1 2\na 1 2\n", "more than one vector"),
        ("v.emb", "1 2\na nan 2\n", "not finite"),
        ("v.csv", "id,0,1\na,1,2\nb,1,x\n", "row 3"),
        ("v.csv", "0.5,0.1\n0.2,0.3\n", "only numbers"),
        ("v.bin", "9 2\na 12345678", "too short"),
        ("v.bin", "1 2\na 1.25 2.5\n", "it is text"),
        ("v.nodefold", "nonsense", "does not start"),
        ("v.npz", "nonsense", "cannot be read"),
        ("v.parquet", "nonsense", "cannot be read"),
    ],
)
def test_damaged_files_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load(tmp_path / name)


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "v.npz", ids=np.array(["a"], object), vectors=np.eye(1))
    with pytest.raises(InputError, match="pickle"):
        load(tmp_path / "v.npz")


@pytest.mark.parametrize(
    ("name", "ids", "message"),
    [
        ("v.xyz", None, "must be one of"),
        ("absent/v.npz", None, "no folder"),
        ("edges.txt", None, "also an input"),
        ("v.emb", ["a", "New York"], "'New York'"),
        ("v.bin", ["a", "New York"], "'New York'"),
        ("v.nodefold", [object()], "cannot hold"),
        ("v.npz", [1, "1"], "both be written as '1'"),
    ],
)
def test_destinations_are_refused_before_the_work(tmp_path, name, ids, message):
    (tmp_path / "edges.txt").touch()
    with pytest.raises(InputError, match=message):
        check_destination(tmp_path / name, ids=ids, inputs=[None, tmp_path / "edges.txt"])


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def interrupted():
        with replacing(tmp_path / "v.emb") as file:
            file.write(b"new")
            raise KeyboardInterrupt

    (tmp_path / "v.emb").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@settings(max_examples=8, derandomize=True, deadline=None, database=None)
@given(
    ids=st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1, unique=True)
    | st.lists(st.from_regex(r"[!-~]*[a-zé=]", fullmatch=True), min_size=1, unique=True)
)
def test_random_ids_survive_every_format(tmp_path_factory, ids):
    saved, folder = embedding_of(ids), tmp_path_factory.mktemp("ids")
    for extension in EXTENSIONS:
        saved.save(folder / f"v{extension}")
        loaded = load(folder / f"v{extension}")
        assert (loaded.ids.tolist(), loaded.vectors.tobytes()) == (ids, saved.vectors.tobytes())


def test_a_formula_is_text_in_a_spreadsheet_and_loads_back(tmp_path):
    embedding_of(ids := ["=1+1", "'=1+1", "'a", "@b"]).save(tmp_path / "v.csv")
    cells = [row[0] for row in csv.reader((tmp_path / "v.csv").read_text().splitlines())]
    assert cells == ["id", "'=1+1", "''=1+1", "'a", "'@b"]
    assert load(tmp_path / "v.csv").ids.tolist() == ids


@pytest.mark.parametrize("extension", [".parquet", ".npz", ".nodefold"])
def test_how_the_vectors_were_made_is_kept(tmp_path, extension):
    saved = embed([("a", "b"), ("b", "c")], "arope", dimensions=2)
    saved.save(tmp_path / f"v{extension}")
    loaded = load(tmp_path / f"v{extension}")
    assert (loaded.method, loaded.parameters, loaded.reading) == ("arope", saved.parameters, saved.reading)


def test_parquet_vectors_load_from_a_folder_of_parts(tmp_path):
    saved = embedding_of([3, 1, 2])
    for part, frame in enumerate(saved.to_polars().iter_slices(2)):
        frame.cast({"vector": pl.List(pl.Float64)}).write_parquet(tmp_path / f"part-{part}.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert (load(tmp_path).ids.tolist(), load(tmp_path).vectors.tolist()) == (
        [3, 1, 2],
        saved.vectors.tolist(),
    )


@pytest.mark.parametrize("mmap", [False, True])
def test_the_stored_sample_loads_and_is_saved_again_whole(tmp_path, mmap):
    load(SAMPLE).save(tmp_path / "again.nodefold")
    for path in (SAMPLE, tmp_path / "again.nodefold"):
        loaded = load(path, mmap=mmap)
        assert repr(loaded.ids.tolist()) == repr([1, "1", (0, ("é", 2.5)), 10**25, b"x", frozenset([1])])
        assert loaded.vectors.tolist() == np.arange(12).reshape(6, 2).tolist()
        assert isinstance(loaded.vectors.base, np.memmap) == mmap
        assert (loaded.method, loaded.parameters, loaded.reading) == ("prone", {"seed": 1}, {"sides": None})
        assert {name: array.tolist() for name, array in loaded.state.items()} == {
            "scale": 0.5,
            "rows": [[1, 2]],
        }


def test_a_cut_or_changed_or_newer_nodefold_file_is_refused(tmp_path):
    whole, path = SAMPLE.read_bytes(), tmp_path / "v.nodefold"
    vectors_at = 24 + int.from_bytes(whole[16:24], "little")
    changed = [
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
        for at in (0, 13, 23, 40, vectors_at, len(whole) - 1)
    ]
    for damaged in (*changed, *(whole[:at] for at in range(0, len(whole), 37))):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            load(path)
    path.write_bytes(whole[:8] + b"\2" + whole[9:])
    with pytest.raises(InputError, match="version 2, which is newer"):
        load(path)


@pytest.mark.parametrize(
    "content",
    [
        "id,0.0,1.0\na,0.5,2\n\nb,1,3\n",
        "id;0;1\r\na;0,5;2\r\n;;\r\nb;1;3\r\n",
        "# made by hand\na 0.5 2\nb  1 3\n",
        ",name,x,y\n0,a,0.5,2\n1,b,1,3\n",
        'nodeId,embedding\na,"[0.5, 2.0]"\nb,"[1, 3]"\n',
        'a,[0.5 2. ]\nb,"[1.\n 3.]"\n',
    ],
)
def test_other_tools_tables_of_vectors(tmp_path, content):
    (tmp_path / "v.csv").write_bytes(content.encode())
    loaded = load(tmp_path / "v.csv")
    assert (loaded.ids.tolist(), loaded.vectors.tolist()) == (["a", "b"], [[0.5, 2], [1, 3]])


def test_a_title_does_not_make_a_vector_of_the_header(tmp_path):
    (tmp_path / "v.csv").write_text("Vectors,,\nid,0,1\na,0.5,2\n")
    with pytest.raises(InputError, match="row 1"):
        load(tmp_path / "v.csv")
