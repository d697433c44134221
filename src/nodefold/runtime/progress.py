"""Notices and progress, both on standard error.

`log.warning` is for a notice that every user should see, `log.info` for what only the command line shows.
"""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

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
        self.name, self.total, self.done = name, total, 0.0
        self.started = _clock()
        self.next_report = self.started + _QUIET_SECONDS
        self.drawn = False
        self.lock = threading.Lock()

    def advance(self, amount: float) -> None:
        with self.lock:
            self.done += amount
            now = _clock()
            if now >= self.next_report and self.done > 0:
                self._report(now)

    def _report(self, now: float) -> None:
        share = min(1.0, self.done / self.total)
        left = round(max(now - self.started, 0) * (1 - share) / share)
        line = f"{self.name}: {share:.0%}, {left // 60}:{left % 60:02} left"
        if sys.stderr is not None and sys.stderr.isatty() and log.getEffectiveLevel() <= logging.WARNING:
            print(f"\r{line:<60}", end="", file=sys.stderr, flush=True)
            self.drawn, self.next_report = True, now + _REDRAW_SECONDS
        else:
            log.info(line)
            self.next_report = now + _LOG_SECONDS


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
        if state.drawn:
            print(f"\r{'':<60}\r", end="", file=sys.stderr, flush=True)


def advancer() -> Callable[[float], None]:
    """Return the function that advances the enclosing phase, for an engine that does not know its caller."""
    state = _current.get()
    weight = _weight.get()
    return lambda amount: state.advance(weight * amount) if state else None


@contextmanager
def weighted(weight: float) -> Iterator[None]:
    """Count what engines report in the body at this weight, since it is only a part of what was planned."""
    token = _weight.set(weight * _weight.get())
    try:
        yield
    finally:
        _weight.reset(token)
