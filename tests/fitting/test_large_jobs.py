"""Memory budgets, work on disk, and resuming."""

import logging
import shutil
import signal
import subprocess
import sys
from collections import namedtuple

import networkx as nx
import numpy as np
import pytest
from graphs import FACTORISATIONS, MIXED, ring

import nodefold as nf
from nodefold.fitting import cost, session
from nodefold.runtime import limits, scratch
from nodefold.runtime.mapped import is_mapped

EDGES = np.array([*nx.barabasi_albert_graph(5000, 4, seed=0).edges, *ring(900, first=6000), (7000, 7001)])
GRAPH = nf.as_graph(EDGES)
NOISE = nf.Embedding(GRAPH.ids[::-1], np.random.default_rng(0).normal(size=(GRAPH.n_nodes, 100)))


def run(method, **given):
    if method == "enhance":
        return nf.enhance(NOISE, GRAPH, **given).vectors
    return nf.embed(GRAPH, method, **{"dimensions": 100, **given}).vectors


@pytest.fixture
def room_for(monkeypatch):
    """Return a budget under which a job is told to work on disk, in strips of so many columns."""

    def budget(method, columns):
        size = 10**10 + columns
        monkeypatch.setattr(
            session, "strip_width", lambda *_: columns * (limits.current_budget.get() == size)
        )
        return size

    return budget


@pytest.mark.parametrize("columns", [16, 80])
@pytest.mark.parametrize("method", ["prone", "auto", "enhance"])
def test_the_budget_does_not_change_the_bytes(method, columns, room_for, tmp_path):
    on_disk = run(method, memory=room_for(method, columns), scratch=tmp_path)
    assert is_mapped(on_disk)
    assert on_disk.tobytes() == run(method).tobytes()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("method", "given"), FACTORISATIONS, ids=str)
def test_every_factorisation_gives_the_same_bytes_on_disk(method, given, room_for, tmp_path):
    in_memory = nf.embed(MIXED, method, dimensions=40, **given).vectors
    on_disk = nf.embed(
        MIXED, method, dimensions=40, memory=room_for(method, 16), scratch=tmp_path, **given
    ).vectors
    assert is_mapped(on_disk)
    assert on_disk.tobytes() == in_memory.tobytes()
    assert not list(tmp_path.iterdir())


def test_matrices_go_to_disk_in_the_widest_strips_that_fit():
    needs, nodes = cost.Cost(columns=400, resident=0, products=1), 10**6
    for size, width in [(3e9, 0), (2e9, 112), (1.2e9, 48), (0.7e9, 16)]:
        with limits.budget(size):
            assert cost.strip_width("A job", 5e8, nodes, needs, 128) == width
    with limits.budget(0.6e9), pytest.raises(nf.InputError, match="Even with its matrices on disk"):
        cost.strip_width("A job", 5e8, nodes, needs, 128)


@pytest.mark.parametrize("name", ["v.npz", "v.parquet", "v.nodefold", "v.bin", "v.csv"])
def test_vectors_on_disk_save_like_any_others(name, room_for, tmp_path, monkeypatch):
    monkeypatch.setattr("nodefold.io.vector_files.csv._NUMBERS_PER_BLOCK", 200_000)
    embedding = nf.embed(GRAPH, "prone", dimensions=100, memory=room_for("prone", 16), scratch=tmp_path)
    embedding.save(tmp_path / name)
    np.testing.assert_array_equal(nf.load(tmp_path / name).vectors, embedding.vectors)


@pytest.mark.parametrize("method", ["prone", "node2vec", "sepne", "spectral"])
def test_too_little_memory_is_refused_with_the_numbers(method):
    with pytest.raises(nf.InputError, match=r"needs about \d+ MB of memory, and this process may use 5 MB"):
        run(method, memory="5MB")


def test_too_little_disk_is_refused_with_the_numbers(room_for, monkeypatch, tmp_path):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: namedtuple("Usage", "free")(1000))
    with pytest.raises(nf.InputError, match=r"needs about .* MB in .* MB free"):
        run("prone", memory=room_for("prone", 16), scratch=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("size", ["6", 6, "lots", "-1GB", "0GB"])
def test_a_size_needs_its_unit(size):
    with pytest.raises(nf.InputError, match="such as 6GB"):
        run("prone", memory=size)


@pytest.mark.parametrize(
    ("line", "file"), [("0::/a/b", "a/memory.max"), ("4:memory:/a/b", "memory/a/memory.limit_in_bytes")]
)
def test_the_limit_of_an_enclosing_control_group_counts(line, file, monkeypatch, tmp_path):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text("123456789\n")
    (tmp_path / "own").write_text(line + "\n")
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "_OWN_GROUPS", tmp_path / "own")
    assert limits.usable_memory() == 123456789


@pytest.fixture
def interrupted(monkeypatch, tmp_path, caplog):
    """Run a job that checkpoints at every chance, with Ctrl-C after so many. Return the options to repeat it."""
    caplog.set_level(logging.INFO, "nodefold")
    original = scratch.Scratch.checkpoint

    def stop_after(count, method, **given):
        chances = iter(range(count))

        def checkpoint(self, size, write):
            original(self, 0, write)
            if next(chances, None) is None:
                raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
            patch.setattr(scratch.Scratch, "checkpoint", checkpoint)
            run(method, scratch=tmp_path, checkpoint=1e-9, **given)
        return {"scratch": tmp_path, **given}

    return stop_after


@pytest.mark.parametrize("on_disk", [False, True])
@pytest.mark.parametrize(("method", "count"), [("prone", 9), ("auto", 21), ("enhance", 1)])
def test_a_factorisation_resumes_to_the_same_bytes(
    method, count, on_disk, interrupted, room_for, tmp_path, caplog
):
    given = {"memory": room_for(method, 48)} if on_disk else {}
    interrupted(count, method, **given)
    resumed = run(method, **interrupted(1, method, **given))
    assert caplog.text.count("Resuming") == 2
    assert resumed.tobytes() == run(method).tobytes()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("damage", ["cut", "removed", "other memory"])
def test_a_checkpoint_that_cannot_be_read_is_dropped(damage, interrupted, room_for, tmp_path, caplog):
    again = interrupted(9, "prone", memory=room_for("prone", 48))
    largest = max(tmp_path.glob("*/checkpoint-*/*"), key=lambda path: path.stat().st_size)
    {
        "cut": lambda: largest.write_bytes(b"0"),
        "removed": largest.unlink,
        "other memory": lambda: again.pop("memory"),
    }[damage]()
    assert run("prone", **again).tobytes() == run("prone").tobytes()
    assert "Starting afresh" in caplog.text
    assert not list(tmp_path.iterdir())


def test_only_the_same_job_resumes(interrupted, caplog):
    again = interrupted(3, "prone")
    other_edges = EDGES.copy()
    other_edges[-2] = (6899, 6001)
    run("prone", mu=0.3, **again)
    nf.embed(other_edges, "prone", dimensions=100, **again)
    assert "Resuming" not in caplog.text
    run("prone", workers=1, **again)
    assert "Resuming" in caplog.text


def test_a_checkpoint_that_cannot_be_written_does_not_stop_the_job(tmp_path, caplog):
    (tmp_path / "file").touch()
    assert run("deepwalk", dimensions=8, num_walks=2, scratch=tmp_path / "file", checkpoint=1e-9).any()
    assert caplog.text.count("without checkpoints") == 1


KILL_AFTER_A_CHECKPOINT = """
import os, nodefold.cli
from nodefold.runtime.scratch import Scratch
latest = Scratch._latest
Scratch._latest = lambda self: latest(self) and os.kill(os.getpid(), 9)
nodefold.cli.main()
"""


def test_the_same_command_resumes_training_after_a_kill(tmp_path):
    np.savetxt(tmp_path / "g.tsv", EDGES, "%d")
    line = "embed g.tsv -o v.npz --method node2vec --q 2 --dimensions 16 --scratch work --checkpoint 0.01"
    words, killing = line.split(), KILL_AFTER_A_CHECKPOINT
    assert subprocess.run([sys.executable, "-c", killing, *words], cwd=tmp_path).returncode == -signal.SIGKILL
    done = subprocess.run(
        [sys.executable, "-m", "nodefold", *words], cwd=tmp_path, capture_output=True, text=True
    )
    assert "Resuming" in done.stderr
    assert nf.load(tmp_path / "v.npz").vectors.tobytes() == run("node2vec", q=2, dimensions=16).tobytes()
    assert not list((tmp_path / "work").iterdir())
