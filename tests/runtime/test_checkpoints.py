"""A checkpoint is resumed only if it is whole, and the same code would have written it."""

import importlib
import logging
import os
import shutil
import time

import numpy as np
import pytest
from graphs import from_dense, planted

import nodefold as nf
from nodefold.fitting import session
from nodefold.runtime import identity, scratch
from nodefold.runtime.jit import simd
from nodefold.runtime.scratch import Scratch

GRAPH = from_dense(planted(size=100)[0])
JOBS = ["prone", "prone on disk", "auto", "deepwalk", "line"]


@pytest.fixture
def job(request, tmp_path, monkeypatch, caplog):
    """Leave a job's checkpoint, and return the function that runs it again and says whether it gave the right bytes."""
    method, *on_disk = request.param.split()
    if on_disk:
        monkeypatch.setattr(session, "strip_width", lambda *arguments: 16)
    monkeypatch.setattr(scratch, "_CHECKED_BYTES", 2**12)
    monkeypatch.setattr(scratch, "_READ_BYTES", 2**10)
    monkeypatch.setattr(scratch, "_WORK_PER_SAVING", 0)
    monkeypatch.setattr("nodefold.engines.skipgram.rounds._PLANNED_VISITS", 2**16)
    caplog.set_level(logging.INFO, "nodefold")

    def run(**given):
        return nf.embed(GRAPH, method, dimensions=16, scratch=tmp_path / "work", **given).vectors.tobytes()

    expected, checkpoint, chances = run(), Scratch.checkpoint, iter(range(3))

    def interrupted(*arguments):
        checkpoint(*arguments)
        if next(chances, None) is None:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Scratch, "checkpoint", interrupted)
        with pytest.raises(KeyboardInterrupt):
            run(checkpoint=1e-9)
    return lambda: run() == expected and not list((tmp_path / "work").iterdir())


@pytest.fixture
def source(tmp_path, monkeypatch):
    """Return a file that stands for nodefold's source, as it was when it was imported."""
    (path := tmp_path / "package/part/module.py").parent.mkdir(parents=True)
    path.write_text("rate = 1\n")
    monkeypatch.setattr(identity, "_PACKAGE", tmp_path / "package")
    monkeypatch.setattr(identity, "_IMPORTED_AT", float("inf"))
    return path


@pytest.mark.parametrize("job", JOBS, indirect=True)
def test_a_checkpoint_that_is_damaged_at_the_same_size_is_dropped(job, tmp_path, caplog):
    largest = max(tmp_path.glob("work/*/checkpoint-*/[0-9]*"), key=lambda path: path.stat().st_size)
    data = bytearray(largest.read_bytes())
    data[len(data) // 8 * 4 + 2] ^= 0x40
    largest.write_bytes(data)
    assert job()
    assert "is damaged" in caplog.text


@pytest.mark.parametrize("job", ["prone"], indirect=True)
@pytest.mark.parametrize("text", [b"", b"\xff", b"[0, {}]"])
def test_a_manifest_that_cannot_be_read_drops_the_checkpoint(job, text, tmp_path, caplog):
    next(tmp_path.glob("work/*/checkpoint-*/manifest")).write_bytes(text)
    assert job()
    assert "Starting afresh" in caplog.text


@pytest.mark.parametrize("job", JOBS, indirect=True)
@pytest.mark.parametrize("rate", [1, 2])
def test_only_the_same_source_resumes(source, job, rate, caplog):
    source.write_text(f"rate = {rate}\n")
    assert job()
    assert ("Resuming" in caplog.text, "other code" in caplog.text) == (rate == 1, rate == 2)


@pytest.mark.parametrize("job", ["prone"], indirect=True)
@pytest.mark.parametrize(("owner", "name"), [(np, "__version__"), (simd, "PROCESSOR"), (simd, "FEATURES")])
def test_other_libraries_or_another_processor_do_not_resume(job, owner, name, monkeypatch, caplog):
    monkeypatch.setattr(owner, name, getattr(owner, name) + "1")
    assert job()
    assert "Starting afresh" in caplog.text


def test_the_source_is_the_same_in_another_folder_but_not_if_it_changed_after_the_import(source, monkeypatch):
    before = identity.source_digest()
    monkeypatch.setattr(identity, "_PACKAGE", shutil.copytree(source.parents[1], source.parents[2] / "copy"))
    assert identity.source_digest() == before
    monkeypatch.setattr(identity, "_IMPORTED_AT", time.time() - 60)
    assert identity.source_digest() != before


def leave_checkpoint(root, settings, **options):
    with pytest.raises(KeyboardInterrupt), Scratch(root, 1e-9, settings, [], **options) as job:  # noqa: PT012
        time.sleep(0.02)  # Longer than a tick of any system's clock.
        job.checkpoint(0, lambda folder: (folder / "0").write_text("state"))
        raise KeyboardInterrupt
    return job.folder


def test_a_subclass_resumes_only_from_its_own_source(source, tmp_path, monkeypatch):
    def resumes(method):
        with Scratch(tmp_path / "work", 1, {}, [], method=method) as job:
            return job.restored() is not None

    (path := tmp_path / "a_subclass.py").write_text("import nodefold\nclass Mine(nodefold.ProNE): ...\n")
    monkeypatch.syspath_prepend(tmp_path)
    mine = importlib.import_module("a_subclass").Mine
    leave_checkpoint(tmp_path / "work", {}, method=mine)
    assert [resumes(nf.ProNE), resumes(mine)] == [False, True]
    leave_checkpoint(tmp_path / "work", {}, method=mine)
    path.write_text(path.read_text().replace("...", "mu = 1"))
    assert not resumes(mine)
    cells = [type("Mine", (nf.ProNE,), {"__module__": "a notebook"}) for _ in range(2)]
    leave_checkpoint(tmp_path / "work", {}, method=cells[0])
    assert not resumes(cells[1])


def test_a_checkpoint_of_other_code_goes_after_a_day_and_any_after_two_weeks(source, tmp_path):
    folders = {}
    for rate, days in [(2, 0.5), (2, 2), (1, 2), (1, 15)]:
        source.write_text(f"rate = {rate}\n")
        folders[rate, days] = leave_checkpoint(tmp_path / "work", {"rate": rate, "days": days})
    for (_, days), folder in folders.items():
        os.utime(folder, (time.time() - days * 86400,) * 2)
    leave_checkpoint(tmp_path / "work", {})
    assert [key for key, folder in folders.items() if folder.exists()] == [(2, 0.5), (1, 2)]


@pytest.mark.parametrize("method", ["auto", "deepwalk"])
def test_a_short_fit_neither_identifies_the_code_nor_takes_a_checksum(method, tmp_path, monkeypatch):
    for name in ("source_digest", "subclass_digests", "arithmetic", "_checksums"):
        monkeypatch.setattr(scratch, name, None)
    assert nf.embed(GRAPH, method, dimensions=8, scratch=tmp_path, checkpoint=3600).vectors.any()
