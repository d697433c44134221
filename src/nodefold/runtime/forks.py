"""Keeps Polars usable after a fork.

A forked process inherits Polars' thread pool without its threads, so it would wait for them for ever, and the
pool cannot be started again. Such a process sends its work with Polars to a helper: a fresh interpreter.
"""

import functools
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from typing import Any, TypeVar

from nodefold.errors import as_flags, flag_names
from nodefold.runtime.limits import current_budget
from nodefold.runtime.pool import current_workers, threads
from nodefold.runtime.progress import log

Result = TypeVar("Result")

_SECONDS_TO_STOP = 2


def outside_fork(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call a function here, or in the helper process if this one was forked after Polars was imported."""
    return function(*arguments) if _helper is None else _helper.run(functools.partial(function, *arguments))


def start_python(*arguments: str, **options: Any) -> subprocess.Popen:
    """Start an interpreter that imports as this one does. `multiprocessing` would run an unguarded script again."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    return subprocess.Popen([sys.executable, "-P", *arguments], env=environment, **options)


class _HelperProcess:
    """An interpreter that starts when it is first needed, and ends when this process does."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._connection: Any = None

    def run(self, job: Callable[[], Result]) -> Result:
        request = pickle.dumps(
            (os.getcwd(), current_budget.get(), current_workers(), flag_names(), job), protocol=5
        )
        with self._lock:
            if self._connection is None:
                self._start()
            try:
                self._connection.send_bytes(request)
                while isinstance(reply := self._receive(), logging.LogRecord):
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

    def _receive(self) -> Any:
        # Once Polars is imported, Ctrl-C does not end a wait that has no time limit.
        while not self._connection.poll(0.1):
            pass
        return self._connection.recv()

    def _start(self) -> None:
        from multiprocessing import Pipe

        ours, theirs = Pipe()
        with theirs:
            script = f"from {__name__} import _serve; _serve({theirs.fileno()})"
            # In a session of its own, it does not receive a Ctrl-C that comes between jobs.
            self._process = start_python("-c", script, pass_fds=[theirs.fileno()], start_new_session=True)
        self._connection = ours

    def _stop(self) -> int:
        self._connection.close()
        self._connection = None
        self._process.send_signal(signal.SIGINT)  # Unlike a kill, this lets it remove a half-written file.
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(_SECONDS_TO_STOP)
        self._process.kill()  # It is in a call that the signal does not end.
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


def _outcome(
    folder: str, memory: int, workers: int, flags: Mapping[str, str] | None, job: Callable[[], Any]
) -> tuple[Any, Exception | None]:
    try:
        os.chdir(folder)
        current_budget.set(memory)
        with threads(workers), nullcontext() if flags is None else as_flags(flags):
            result = job()
        if sys.stdout is not None:
            sys.stdout.flush()
    except Exception as error:
        return None, error
    return result, None


_helper: _HelperProcess | None = None


def _note_fork() -> None:
    global _helper
    _helper = _HelperProcess() if "polars" in sys.modules else None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
