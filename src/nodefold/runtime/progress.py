"""Notices and progress, both on standard error.

`log.warning` is for a notice that every user should see, `log.info` for what only the command line shows.
Progress starts after a second. It is a bar on a terminal or in a notebook, and an occasional `log.info` otherwise.
"""

import functools
import logging
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from nodefold.errors import printable


def _make_printable(record: logging.LogRecord) -> bool:
    """Notices quote ids and files. A filter on the logger covers every handler, a user's own included."""
    record.msg, record.args = printable(record.getMessage()), ()
    return True


log = logging.getLogger("nodefold")
log.addFilter(_make_printable)

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.2
_LOG_SECONDS = 5.0

_discounted = 0.0


def discount(seconds: float) -> None:
    """Leave time that will not recur, such as compiling, out of the estimates of the time left."""
    global _discounted
    _discounted += seconds


def _clock() -> float:
    return time.monotonic() - _discounted


class _Phase:
    def __init__(self, name: str, total: float) -> None:
        self.name = name
        self.total = total
        self.done = 0.0
        self.started = _clock()
        self.next_report = self.started + _QUIET_SECONDS
        self.bar: Any = None
        self.lock = threading.Lock()
        self.thread = threading.get_ident()

    def advance(self, amount: float) -> None:
        with self.lock:
            self.done += amount
        # A notebook would show another thread's output under the cell that first started that thread.
        if threading.get_ident() == self.thread and (now := _clock()) >= self.next_report and self.done > 0:
            self._report(now)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.n = 1  # A notebook keeps an unfinished bar, in red.
            self.bar.close()

    def _report(self, now: float) -> None:
        share = min(1.0, self.done / self.total)
        left = round(max(now - self.started, 0) * (1 - share) / share)
        line = f"{self.name}: {share:.0%}, {left // 60}:{left % 60:02} left"
        if not _shows_bars():
            log.info(line)
        elif self.bar is None:
            self.bar = _bar_class()(
                desc=line, total=1, initial=share, leave=False, bar_format="{desc} |{bar}|"
            )
        else:
            self.bar.n = share
            self.bar.set_description_str(line)
        self.next_report = now + (_LOG_SECONDS if self.bar is None else _REDRAW_SECONDS)


def _shows_bars() -> bool:
    """Tell whether standard error is a terminal or a notebook, and the user has not asked for quiet."""
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return log.isEnabledFor(logging.WARNING) and (
        is_notebook or (sys.stderr is not None and sys.stderr.isatty())
    )


@functools.cache
def _bar_class() -> Any:
    with warnings.catch_warnings(action="ignore"):  # A notebook without ipywidgets gets a bar of text.
        from tqdm.auto import tqdm

    class Bar(tqdm):
        monitor_interval = 0  # Otherwise tqdm starts a thread that outlives the bar.

    # The default lock is one of `multiprocessing`, and making it would fix the program's start method.
    Bar.set_lock(threading.RLock())
    return Bar


_current: ContextVar[_Phase | None] = ContextVar("phase", default=None)
_weight: ContextVar[float] = ContextVar("weight", default=1.0)


@contextmanager
def phase(name: str, total: float) -> Iterator[Callable[[float], None]]:
    """Report the share of `total` done and the time left. Yields the function that adds to what is done."""
    state = _Phase(name, total)
    token = _current.set(state)
    try:
        yield state.advance
    finally:
        _current.reset(token)
        state.close()


def advancer() -> Callable[[float], None]:
    """Return the function that advances the enclosing phase, for an engine that does not know its caller."""
    state = _current.get()
    weight = _weight.get()
    return lambda amount: state.advance(weight * amount) if state else None


@contextmanager
def weighted(weight: float) -> Iterator[None]:
    """Multiply the progress that engines report in the body by `weight`, as when they do one part of a step."""
    token = _weight.set(weight * _weight.get())
    try:
        yield
    finally:
        _weight.reset(token)
