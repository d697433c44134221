"""Each fit in a process of its own, where neither the caller's memory nor another method's can hide its peak."""

import logging
import math
import multiprocessing
import os
import pickle
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from nodefold.data.graph import Graph
from nodefold.data.nodes import Nodes
from nodefold.errors import InputError, flag_names, option_name
from nodefold.evaluation.measured_process import Job, MeasuredFit, Notice, send, serve
from nodefold.fitting.components import node_keys
from nodefold.fitting.estimator import Estimator
from nodefold.methods import METHODS
from nodefold.runtime import current_workers, log
from nodefold.runtime.limits import current_budget, parse_size, usable_memory
from nodefold.runtime.pool import interruptibly

_SMALL_ENTRIES = 1_000_000
_MOST_PROCESSES = 4

_starting = threading.Lock()


class FitRunner:
    """Measures about `fits` fits of one graph. `scratch` serves the estimators that have none. Close it after use."""

    def __init__(self, graph: Graph, fits: int = 1, scratch: Any = None) -> None:
        self._graph = graph
        self._fits_left = fits
        self._scratch = scratch
        self._processes: list[_Process] = []

    def fit(self, estimator: Estimator) -> MeasuredFit:
        """Fit a copy, or raise an `InputError` that says why the method refused or how its process ended."""
        try:
            job = self._job(estimator)
            self._start_processes()
        finally:
            self._fits_left -= 1
        outcome = self._processes[0].run(job)
        self._processes.pop(0).end()
        if self._fits_left > 0:  # They load their libraries while the caller scores, and disturb no fit.
            self._start_processes()
        if isinstance(outcome, str):
            raise InputError(outcome)
        return outcome

    def close(self) -> None:
        """End the processes that are running or waiting."""
        while self._processes:
            self._processes.pop().end()

    def _start_processes(self) -> None:
        """Start a process, unless one is waiting.

        Loading the libraries takes longer than a small fit, so several do it at once where memory is no concern.
        """
        if not self._processes:
            is_small = len(self._graph.indices) <= _SMALL_ENTRIES and not current_budget.get()
            count = min(self._fits_left, current_workers(), _MOST_PROCESSES) if is_small else 1
            for _ in range(max(1, count)):
                self._processes.append(_Process())

    def _job(self, estimator: Estimator) -> Job:
        import cloudpickle

        if estimator.client is not None:
            problem = "Time and memory are measured in one process."
            raise InputError(problem, f"Leave out {option_name('client')}.", "client")
        # A user's subclass may look at the ids, and they hold the sides.
        needs_ids = type(estimator) not in METHODS.values() or estimator.abilities.two_sides
        graph = self._graph if needs_ids else self._numbered
        unfitted = estimator.checked_copy()
        vars(unfitted).update(
            workers=estimator.workers or current_workers(),
            memory=min(usable_memory(), parse_size(estimator.memory) if estimator.memory else math.inf),
            scratch=estimator.scratch or self._scratch,
            checkpoint=0,  # Writing one, or resuming from one, would falsify the time.
        )
        try:
            return Job(
                cloudpickle.dumps(unfitted), graph, log.getEffectiveLevel() or logging.DEBUG, flag_names()
            )
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"It cannot be copied to a process of its own: {error}.") from None

    @cached_property
    def _numbered(self) -> Graph:
        """The graph with integers for ids, which are quick to send and give the same vectors as the real ones."""
        graph = self._graph
        return replace(graph, nodes=Nodes(node_keys(graph.nodes)), sides=None)


class _Process:
    """One of joblib's processes, for one job. Unlike `multiprocessing`'s, it does not run the caller's script again."""

    def __init__(self) -> None:
        from joblib.externals.loky.backend import get_context

        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(None)
        # It imports as this process does, and not from the working folder.
        paths = {"PYTHONSAFEPATH": "1", "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        self._process = get_context("loky").Process(target=serve, args=(theirs,), env=paths)
        try:
            with theirs, _starting, _not_as_daemon(), _ctrl_c_held():
                self._process.start()
        except BaseException:
            self.end()
            raise

    def run(self, job: Job) -> MeasuredFit | str:
        """Return the fit, or why there is none."""
        return interruptibly(lambda: self._exchange(job))

    def _exchange(self, job: Job) -> MeasuredFit | str:
        """Send the job, and pass on its notices and progress as they come."""
        try:
            send(self._socket, job)
        except ConnectionError:
            pass  # It has ended, and its reply or status says why.
        except (pickle.PicklingError, TypeError) as error:
            return f"The graph's ids cannot be copied to its process: {error}."
        with (
            suppress(EOFError, ConnectionError, pickle.UnpicklingError),
            self._socket.makefile("rb") as replies,
        ):
            while isinstance(reply := pickle.load(replies), Notice):
                log.log(reply.level, reply.message)
            return reply
        self._process.join()
        return f"Its process ended with status {self._process.exitcode}: it may have run out of memory."

    def end(self) -> None:
        from joblib.externals.loky.backend.utils import kill_process_tree

        if self._process.is_alive():
            kill_process_tree(self._process)
        self._socket.close()


@contextmanager
def _not_as_daemon() -> Iterator[None]:
    """Let a pool's worker start a process. Python forbids that to prevent orphans, but ours ends with its parent."""
    caller = multiprocessing.current_process()
    was_daemon = caller.daemon
    caller.daemon = False
    try:
        yield
    finally:
        caller.daemon = was_daemon


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """Start a process with Ctrl-C blocked, so that it prints no traceback while it imports. The caller ends it."""
    with ExitStack() as stack:
        if hasattr(signal, "pthread_sigmask"):
            from multiprocessing import resource_tracker

            from joblib.externals.loky.backend import resource_tracker as loky_tracker

            # Starting either of these would unblock it.
            resource_tracker.ensure_running()
            loky_tracker.ensure_running()
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield
