"""Threads, forks and a read-only install. Each case has an interpreter of its own, which may hang or start cold."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import nodefold as nf

PREAMBLE = f"""
import os, sys, threading
from concurrent.futures import ThreadPoolExecutor
import nodefold as nf
LESMIS = {str(Path(__file__).parents[1] / "examples/lesmis.csv")!r}

def at_once(jobs):
    start = threading.Barrier(len(jobs))
    with ThreadPoolExecutor(len(jobs)) as callers:
        return list(callers.map(lambda job: (start.wait(), job())[1], jobs))
"""

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs fork and process groups")


@pytest.fixture
def python(tmp_path):
    """Run a script in an empty folder, and return what it printed on each stream."""
    (folder := tmp_path / "work").mkdir()

    def run(script, environment=None):
        (path := tmp_path / "script.py").write_text(PREAMBLE + textwrap.dedent(script))
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, path]
        with subprocess.Popen(
            command, cwd=folder, env=environment, start_new_session=True, **streams
        ) as process:
            try:
                out, err = process.communicate(timeout=240)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        assert process.returncode == 0, err
        return out.splitlines(), err

    return run


def test_threads_may_be_the_first_to_use_different_names(python):
    out, _ = python("""
        import time

        class Slow:
            def find_spec(self, name, *rest):
                time.sleep(0.002 if name.startswith("nodefold") else 0)

        sys.meta_path.insert(0, Slow())
        print(*at_once([lambda name=name: getattr(nf, name).__name__ for name in nf.__all__]))
    """)
    assert out == [" ".join(nf.__all__)]


def test_threads_read_fit_and_save_as_one_would_alone(python):
    out, _ = python("""
        def job(method, suffix):
            nf.embed(LESMIS, method, dimensions=8, workers=2).save(method + suffix)
            return nf.load(method + suffix).vectors.tobytes()

        cases = {"auto": ".parquet", "prone": ".csv", "node2vec": ".emb", "mnmf": ".npz", "sepne": ".bin"}
        jobs = [lambda case=case: job(*case) for case in cases.items()]
        print(at_once(jobs) == [job() for job in jobs])
    """)
    assert out == ["True"]


def test_threads_may_compile_at_once_and_a_fork_meanwhile_can_compile(python):
    out, _ = python("""
        from numba.core import event
        from nodefold.runtime import kernel

        @kernel
        def shared(x):
            return x + 1

        @kernel
        def twice(x):
            return 2 * shared(x)

        @kernel
        def negated(x):
            return -shared(x)

        compiling = threading.Event()

        class Signal(event.Listener):
            on_start = on_end = lambda *arguments: compiling.set()

        def fork():
            compiling.wait()
            if not (child := os.fork()):
                os._exit(shared(True))
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

        event.register("numba:compile", Signal())
        print(at_once([lambda: twice(1), lambda: negated(1), lambda: twice(0.25), fork]))
    """)
    assert out == ["[4, -2, 2.5, 2]"]


def test_forked_children_read_fit_and_write_after_their_parent_has(python):
    out, err = python("""
        import logging, multiprocessing
        import numpy as np, polars as pl

        edges = np.random.default_rng(0).integers(500, size=(20_000, 2))
        frame = pl.DataFrame(edges, ["source", "target"]).cast(pl.String)

        def job(folder):
            os.mkdir(folder)
            os.chdir(folder)
            emb = nf.embed(LESMIS, "prone", dimensions=8, workers=2)
            for suffix in (".parquet", ".csv", ".emb", ".bin"):
                emb.save("v" + suffix)
                assert nf.load("v" + suffix).vectors.tobytes() == emb.vectors.tobytes()
            nf.similar(emb).save("near.csv")
            nf.drift(emb, emb).save("drift.csv")
            nf.communities(LESMIS, dimensions=8).save("groups.parquet")
            assert len(nf.read_nodes("drift.csv")) == len(nf.read_labels("groups.parquet")[0]) == 77
            nf.random_walks(frame, num_walks=1, walk_length=5).save("walks.txt")
            nf.DeepWalk(dimensions=8, epochs=1).fit_walks("walks.txt").embedding_.save("walked.emb")
            try:
                nf.read_graph("absent.csv")
            except nf.InputError as error:
                files = {name: open(name, "rb").read() for name in os.listdir()}
                return files, str(error)

        top = os.getcwd()
        expected = job(top + "/parent")
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print([result == expected for result in pool.map(job, [top + "/first", top + "/second"])], flush=True)
        if not (child := os.fork()):
            logging.basicConfig(level=logging.INFO)
            os._exit(nf.read_graph(LESMIS).n_nodes)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """)
    assert out == ["[True, True]", "77"]
    assert err.count("77 nodes, 254 edges") == 1


def test_polars_is_imported_only_beyond_the_boundary(python):
    out, _ = python("""
        import sys
        import nodefold.io.walk_files

        for name in nf.__all__:
            getattr(nf, name)
        for suffix in (".nodefold", ".npz"):
            nf.Embedding(nf.as_graph([("a", "b")]).nodes, [[1], [2]]).save("v" + suffix)
            nf.load("v" + suffix)
        print("polars" in sys.modules)
    """)
    assert out == ["False"]


def test_a_forked_child_spells_options_as_its_parent_and_obeys_ctrl_c(python):
    out, _ = python("""
        import signal
        from nodefold.errors import as_flags

        signal.signal(signal.SIGINT, signal.default_int_handler)
        nf.read_graph(LESMIS)
        os.mkfifo("endless")
        if not (child := os.fork()):
            try:
                with as_flags({"source": "first"}):
                    nf.read_graph(LESMIS, source="absent")
            except nf.InputError as error:
                print("--first absent" in str(error), error.option, flush=True)

            def interrupt():
                with open("endless", "w"):  # It opens once the helper process is reading.
                    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                    threading.Event().wait()

            signal.alarm(60)  # This ends a child that hangs.
            threading.Thread(target=interrupt).start()
            try:
                nf.read_graph("endless")
            except KeyboardInterrupt:
                print("interrupted", flush=True)
            os._exit(0)
        os.waitpid(child, 0)
    """)
    assert out == ["True source", "interrupted"]


def test_a_read_only_install_needs_no_home_folder(python, tmp_path):
    package = tmp_path / "site/nodefold"
    shutil.copytree(Path(nf.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()  # Unlike permissions, a file in the way stops root too.
    unset = ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    out, err = python(
        """
        import pwd
        from nodefold.cli import main
        from nodefold.runtime.scratch import Scratch

        pwd.getpwuid = {}.__getitem__  # As in a container that is run under an arbitrary user id.
        main(["embed", LESMIS, *"-o v.npz --method fastrp --dimensions 8".split()])
        with Scratch(None, 1e-9, {}, []) as scratch:
            scratch.checkpoint(0, print)
        print(len(nf.load("v.npz")), os.listdir())
        """,
        environment | {"PYTHONPATH": str(package.parent)},
    )
    assert out == ["77 ['v.npz']"]
    assert "NUMBA_CACHE_DIR" in err
    assert "there is no home folder" in err
