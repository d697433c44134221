import signal
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from graphs import from_dense, planted
from threadpoolctl import threadpool_info

import nodefold as nf
from nodefold.runtime import parallel_map, pool, threads


def fit(_=None):
    return nf.embed(
        from_dense(planted(size=400, inside=0.05, outside=0.005)[0]), dimensions=16, workers=3
    ).vectors


def test_a_helper_that_never_started_does_not_keep_the_tasks_alive(monkeypatch):
    released = threading.Event()
    with ThreadPoolExecutor(1) as busy, threads(2):
        monkeypatch.setattr(pool, "_executor", busy)
        busy.submit(released.wait, 60)
        tasks = [np.ones(3), np.ones(3)]
        watched = weakref.ref(tasks[0])
        sums = parallel_map(np.sum, tasks)
        del tasks
        is_freed = watched() is None
        released.set()
    assert sums == [3, 3]
    assert is_freed


def test_results_keep_their_order_and_nested_calls_finish():
    with threads(4):
        assert parallel_map(lambda i: sum(parallel_map(abs, range(i))), range(50)) == [
            i * (i - 1) // 2 for i in range(50)
        ]


def test_an_error_on_any_thread_reaches_the_caller():
    def fail_off_the_main_thread(_):
        time.sleep(0.01)
        if threading.current_thread() is not threading.main_thread():
            raise ZeroDivisionError

    with threads(3), pytest.raises(ZeroDivisionError):
        parallel_map(fail_off_the_main_thread, range(500))


def test_ctrl_c_drops_the_tasks_not_yet_started():
    started = []

    def task(number):
        started.append(number)
        if number == 5:
            signal.raise_signal(signal.SIGINT)
        time.sleep(0.005)

    with threads(2), pytest.raises(KeyboardInterrupt):
        parallel_map(task, range(5000))
    assert len(started) < 2500


def test_concurrent_fits_agree_and_give_blas_back():
    expected, before = fit(), threadpool_info()
    with ThreadPoolExecutor(4) as callers:
        for vectors in callers.map(fit, range(8)):
            np.testing.assert_array_equal(vectors, expected)
    assert threadpool_info() == before


def test_compiling_is_announced_once_and_follows_a_callee_in_another_file(tmp_path):
    header = "from nodefold.runtime import kernel\n"
    (tmp_path / "outer.py").write_text(header + "from inner import g\n@kernel\ndef f():\n    return g()\n")
    script = "import logging; logging.basicConfig(); logging.getLogger('nodefold').setLevel(20)\n"
    script += "import outer; print(outer.f())"

    def run():
        done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
        return done.stdout.strip(), done.stderr.count("Compiling")

    (tmp_path / "inner.py").write_text(header + "@kernel\ndef g():\n    return 1\n")
    assert [run(), run()] == [("1", 1), ("1", 0)]
    (tmp_path / "inner.py").write_text(header + "@kernel\ndef g():\n    return 22\n")
    assert run() == ("22", 1)
