"""Vectors written and read back, and destinations checked."""

import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nodefold.embedding import Embedding
from nodefold.errors import InputError
from nodefold.io import check_destination, load, replacing

EXTENSIONS = [".npz", ".parquet", ".emb", ".txt"]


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
@given(ids=st.lists(st.text(st.characters(codec="utf-8", min_codepoint=1)), min_size=1, unique=True))
def test_any_text_survives_the_binary_formats(tmp_path_factory, ids):
    for extension in (".npz", ".parquet"):
        path = tmp_path_factory.mktemp("ids") / f"v{extension}"
        embedding_of(ids).save(path)
        assert load(path).ids.tolist() == ids


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_both_sides_can_be_looked_up_after_loading(tmp_path, extension):
    saved = embedding_of([("user", 7), ("item", 7)])
    saved.save(tmp_path / f"v{extension}")
    np.testing.assert_array_equal(load(tmp_path / f"v{extension}")["item", 7], saved.vectors[1])


def test_gensim_reads_ours_and_we_read_gensims(tmp_path):
    from gensim.models import KeyedVectors

    saved = embedding_of(["a", "b"])
    saved.save(tmp_path / "ours.emb")
    KeyedVectors.load_word2vec_format(tmp_path / "ours.emb").save_word2vec_format(
        str(tmp_path / "theirs.vec")
    )
    np.testing.assert_array_equal(load(tmp_path / "theirs.vec")[["a", "b"]], saved.vectors)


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
