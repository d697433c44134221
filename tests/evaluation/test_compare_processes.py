"""`compare` scores the estimator that it was given, each fit in a process that does not outlive it."""

import os
import signal
import subprocess
import sys
import textwrap
import threading

import numpy as np
import psutil
import pytest
from graphs import from_dense, planted

import nodefold as nf
from nodefold.errors import as_flags, option

MATRIX, GROUPS = planted()
LABELS = dict(enumerate(GROUPS.tolist()))

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and process groups")


def fitting_processes():
    return [child for child in psutil.Process().children() if "LokyProcess" in " ".join(child.cmdline())]


def test_a_subclass_is_scored_with_its_own_code_attributes_and_ids():
    class Oracle(nf.ProNE):
        def fit(self, graph):
            ids = graph.ids[::-1]
            self.embedding_ = nf.Embedding(ids, [np.eye(4)[self.groups[node]] for node in ids])
            return self

    names = np.array([f"n{row}" for row in np.random.default_rng(0).permutation(len(GROUPS))])
    oracle = Oracle()
    oracle.groups = dict(zip(names.tolist(), (np.arange(len(names)) % 4).tolist(), strict=True))
    (row,) = nf.compare(names[np.argwhere(MATRIX)], oracle.groups, [oracle]).rows
    assert (row.method, row.score) == ("Oracle", 100)
    assert not hasattr(oracle, "embedding_")
    assert oracle.get_params() == Oracle().get_params()


def test_a_fit_that_dies_fails_or_cannot_be_sent_costs_one_row_and_leaves_no_process(caplog):
    class Dies(nf.ProNE):
        def fit(self, graph):
            os._exit(7)

    class Fails(nf.ProNE):
        def fit(self, graph):
            raise KeyError("a slip")

    class Locked(nf.ProNE):
        lock = threading.Lock()

    graph = from_dense(MATRIX, directed=True)
    fitted, *rows = nf.compare(graph, LABELS, [Dies(), Fails(), "prone", Locked()], dimensions=8).rows
    assert fitted.score > 90
    for row, cause in zip(rows, ["status 7", "KeyError: 'a slip'", "cannot be copied"], strict=True):
        assert cause in row.refusal
    assert caplog.text.count("direction was dropped") == 1
    assert not fitting_processes()


def test_dimensions_that_no_method_would_get_are_refused():
    with pytest.raises(nf.InputError, match=r"ProNE\(dimensions=8\)"):
        nf.compare(from_dense(MATRIX), LABELS, [nf.ProNE()], dimensions=8)


def test_rows_of_different_widths_say_so():
    report = nf.compare(from_dense(MATRIX), LABELS, ["prone", nf.FastRP(dimensions=4)], dimensions=8)
    assert "prone dimensions=8" in str(report)
    assert "fastrp dimensions=4" in str(report)


def test_the_fitting_process_spells_options_as_its_caller_does():
    class Refuses(nf.ProNE):
        def fit(self, graph):
            raise nf.InputError(f"Give {option('client')}.")

    def refusal():
        return nf.compare(from_dense(MATRIX), LABELS, [Refuses()]).rows[0].refusal

    assert refusal() == "Give client=."
    with as_flags({"client": "scheduler"}):
        assert refusal() == "Give --scheduler."


def start(tmp_path, script):
    preamble = (
        "import nodefold as nf\nEDGES = [(a, b) for a in range(24) for b in range(a) if a % 3 == b % 3]\n"
    )
    (tmp_path / "script.py").write_text(preamble + textwrap.dedent(script))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, tmp_path / "script.py"], start_new_session=True, **pipes)


@posix
def test_a_script_needs_no_guard_and_may_compare_in_a_pools_worker(tmp_path):
    script = """
        import multiprocessing
        import numpy as np

        class Same(nf.ProNE):
            def fit(self, graph):
                self.embedding_ = nf.Embedding(graph.ids, np.ones((graph.n_nodes, 2)))
                return self

        def score():
            return nf.compare(EDGES, methods=[Same()]).rows[0].score

        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply(score), score())
    """
    in_worker, in_script = map(float, start(tmp_path, script).communicate(timeout=240)[0].split())
    assert 0 < in_worker == in_script < 0.5


@posix
@pytest.mark.parametrize("how", ["Ctrl-C", "kill"])
def test_a_fit_ends_silently_with_its_caller(how, tmp_path):
    script = """
        import time
        import polars  # It has its own handler of Ctrl-C.

        class Endless(nf.ProNE):
            def fit(self, graph):
                print("fitting", flush=True)
                time.sleep(1000)

        try:
            nf.compare(EDGES, methods=[Endless(), "prone"])
        except KeyboardInterrupt:
            pass
    """
    caller = start(tmp_path, script)
    assert caller.stdout.readline() == "fitting\n"
    if how == "kill":
        caller.kill()
    else:
        os.killpg(caller.pid, signal.SIGINT)
    # The pipes close only when every process that inherited them has ended.
    assert "Traceback" not in caller.communicate(timeout=60)[1]
    assert caller.returncode == (-signal.SIGKILL if how == "kill" else 0)
