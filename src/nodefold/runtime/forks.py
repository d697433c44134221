"""Keeps Polars usable after a fork.

A forked process inherits Polars' thread pool without its threads, so it would wait for them for ever, and the
pool cannot be started again. Such a process hands its work with Polars to a fresh interpreter.
"""

import functools
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

from nodefold.runtime.limits import current_budget
from nodefold.runtime.pool import current_workers, threads
from nodefold.runtime.progress import log

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def uses_polars(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Let a function or method work in a forked process. Its arguments and result must be picklable."""

    @functools.wraps(function)
    def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        if _deputy is None:
            return function(*arguments, **keywords)
        return _deputy.run(functools.partial(call, *arguments, **keywords))

    return call


def start_python(*arguments: str, **options: Any) -> subprocess.Popen:
    """Start an interpreter that imports as this one does. `multiprocessing` would run an unguarded script again."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    return subprocess.Popen([sys.executable, "-P", *arguments], env=environment, **options)


class _Deputy:
    """An interpreter that starts when it is first needed, and ends when this process does."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._connection: Any = None

    def run(self, job: Callable[[], Result]) -> Result:
        request = pickle.dumps((os.getcwd(), current_budget.get(), current_workers(), job), protocol=5)
        with self._lock:
            if self._connection is None:
                self._start()
            try:
                self._connection.send_bytes(request)
                while isinstance(reply := self._connection.recv(), logging.LogRecord):
                    log.log(reply.levelno, reply.getMessage())
            except (EOFError, ConnectionError):
                status = self._stop()
                raise OSError(
                    f"The process that runs Polars after a fork ended with status {status}."
                ) from None
            except BaseException:
                self._stop()  # Its reply would be taken for the next job's.
                raise
        result, error = reply
        if error is not None:
            raise error
        return result

    def _start(self) -> None:
        from multiprocessing import Pipe

        ours, theirs = Pipe()
        with theirs:
            script = f"from {__name__} import _serve; _serve({theirs.fileno()})"
            # In a session of its own, it is spared a Ctrl-C that comes between jobs.
            self._process = start_python("-c", script, pass_fds=[theirs.fileno()], start_new_session=True)
        self._connection = ours

    def _stop(self) -> int:
        self._connection.close()
        self._connection = None
        self._process.send_signal(signal.SIGINT)  # Unlike a kill, this lets it remove a half-written file.
        return self._process.wait()


def _serve(descriptor: int) -> None:
    from logging.handlers import QueueHandler
    from multiprocessing.connection import Connection

    connection = Connection(descriptor)

    class Forwarder(QueueHandler):
        def enqueue(self, record: logging.LogRecord) -> None:
            connection.send(record)

    log.addHandler(Forwarder(None))  # type: ignore[arg-type]
    log.setLevel(logging.INFO)
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        while True:
            connection.send(_outcome(*connection.recv()))


def _outcome(folder: str, memory: int, workers: int, job: Callable[[], Any]) -> tuple[Any, Exception | None]:
    try:
        os.chdir(folder)
        current_budget.set(memory)
        with threads(workers):
            result = job()
        if sys.stdout is not None:
            sys.stdout.flush()
    except Exception as error:
        return None, error
    return result, None


_deputy: _Deputy | None = None


def _appoint_deputy() -> None:
    global _deputy
    _deputy = _Deputy() if "polars" in sys.modules else None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_appoint_deputy)
