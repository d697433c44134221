"""One thread pool for the whole process."""

import itertools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from nodefold.runtime.blas import BlasHold
from nodefold.runtime.limits import usable_cores

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_WORKERS = 1024

_workers: ContextVar[int | None] = ContextVar("workers", default=None)


_executor = ThreadPoolExecutor(MAX_WORKERS, "nodefold")
_blas = BlasHold()


def _start_afresh() -> None:
    global _executor, _blas
    _executor = ThreadPoolExecutor(MAX_WORKERS, "nodefold")
    _blas = BlasHold()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)  # A child has none of its parent's threads.


def current_workers() -> int:
    """Return the number of threads that `parallel_map` would use here."""
    return _workers.get() or usable_cores()


@contextmanager
def threads(workers: int | None = None) -> Iterator[None]:
    """Run the body on `workers` threads (None or 0: as the caller does), with BLAS held to one each."""
    token = _workers.set(min(workers or current_workers(), MAX_WORKERS))
    try:
        with _blas:
            yield
    finally:
        _workers.reset(token)


def blocks(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into slices of `size`. The cuts never depend on the number of workers."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def interruptibly(job: Callable[[], Result]) -> Result:
    """Run a library's long call, which must release the GIL, so that Ctrl-C need not wait for it."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not future.done():  # Once Polars is imported, Ctrl-C does not end a wait that has no time limit.
        wait([future], 0.1)
    return future.result()


def parallel_map(function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """Return `function` of each task, in order.

    The calling thread works too, so Ctrl-C is seen within one task: keep them under about 100 ms.
    A call from inside a task runs on that task's thread.
    """
    helpers = min(current_workers(), len(tasks)) - 1
    if helpers <= 0:
        return [function(task) for task in tasks]
    results: list[Any] = [None] * len(tasks)
    numbers = itertools.count()
    stopped = False

    def drain() -> None:
        nonlocal stopped
        token = _workers.set(1)
        try:
            while not stopped and (number := next(numbers)) < len(tasks):
                results[number] = function(tasks[number])
        except BaseException:
            stopped = True
            raise
        finally:
            _workers.reset(token)

    work = [drain]

    def assist() -> None:
        _blas.cover_pool_thread()
        work[0]()

    futures = [_executor.submit(assist) for _ in range(helpers)]
    try:
        drain()
    finally:
        running = [future for future in futures if not future.cancel()]
        wait(running)
        work.clear()  # The pool may hold `assist` a while longer, which must not keep the caller's arrays alive.
    for future in running:
        future.result()
    return results
