import io
import logging
import subprocess
import sys
import threading
from contextlib import redirect_stderr

import pytest

from nodefold.runtime import phase, progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    """Stands in for the standard error of Jupyter's kernel, which is not a terminal."""

    __module__ = "ipykernel.iostream"


@pytest.fixture
def run(monkeypatch, caplog):
    """Return the function that does a quarter of a phase at each of some times, and returns what was drawn."""
    now = [0.0]
    monkeypatch.setattr(progress, "_clock", lambda: now[0])

    def run(stream, times, level=logging.INFO):
        with caplog.at_level(level, "nodefold"), redirect_stderr(stream), phase("walks", 4) as advance:
            for now[0] in times:
                advance(1)
        return stream.getvalue()

    return run


@pytest.mark.parametrize("stream", [Terminal, Notebook])
def test_a_bar_is_drawn_and_then_erased(run, stream, caplog):
    before = threading.active_count()
    first, second, erased = run(stream(), [20, 30], logging.WARNING).strip("\r").split("\r")
    assert first.startswith("walks: 25%, 1:00 left |")
    assert second.startswith("walks: 50%, 0:30 left |")
    assert erased.isspace()
    assert not caplog.messages
    assert threading.active_count() == before


def test_a_file_gets_an_occasional_line_in_the_log(run, caplog):
    assert not run(io.StringIO(), [20, 21, 30])
    assert caplog.messages == ["walks: 25%, 1:00 left", "walks: 75%, 0:10 left"]


@pytest.mark.parametrize("stream", [Terminal, Notebook, io.StringIO])
@pytest.mark.parametrize(("times", "level"), [([0.5, 0.9], logging.INFO), ([20, 30], logging.ERROR)])
def test_nothing_is_shown_in_the_first_second_or_when_quiet(run, stream, times, level, caplog):
    assert not run(stream(), times, level)
    assert not caplog.messages


def test_the_time_left_does_not_count_compiling(monkeypatch, caplog):
    now = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    monkeypatch.setattr(progress, "_discounted", 0.0)
    with caplog.at_level(logging.INFO, "nodefold"), phase("walks", 4) as advance:
        now[0] = 30.0
        progress.discount(10)
        advance(1)
    assert caplog.messages == ["walks: 25%, 1:00 left"]


FIRST_BAR = """
import multiprocessing, sys
from nodefold.runtime import phase, progress
progress._shows_bars = lambda: True
for progress._QUIET_SECONDS in (3600, 0):
    with phase("walks", 2) as advance:
        advance(1)
    print("tqdm" in sys.modules)
print(multiprocessing.get_start_method(allow_none=True))
"""


def test_tqdm_is_imported_for_the_first_bar_and_leaves_the_start_method_open():
    done = subprocess.run([sys.executable, "-c", FIRST_BAR], capture_output=True, encoding="utf-8")
    assert done.stdout.split() == ["False", "True", "None"]
