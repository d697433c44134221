"""Refusing a scheduler or a worker whose nodefold is not the client's.

The checks are sent as text or pickled by value, since a process with other code may lack this module.
"""

from collections.abc import Callable
from typing import Any

from nodefold.errors import InputError

_QUESTION = "__import__('importlib').import_module('nodefold.runtime.identity').source_digest()"
_PROBLEM = "The {} does not run the same nodefold code as this process."
_REMEDY = "Install the same nodefold on both, and restart whichever was running when its files changed."


def require_same_code(client: Any, code: str) -> None:
    """Refuse a cluster in which the scheduler or a present worker has another hash than `code`."""
    for address, answer in client.run(eval, _QUESTION, on_error="return").items():
        if answer != code and not isinstance(answer, OSError):  # That is a worker which has just left.
            raise InputError(f"{_PROBLEM.format(f'worker {address}')} It answered: {answer!r}.", _REMEDY)
    try:
        answer = client.run_on_scheduler(eval, _QUESTION)
    except ImportError as error:
        answer = error
    if answer != code:
        raise InputError(
            f"{_PROBLEM.format(f'scheduler {client.scheduler.address}')} It answered: {answer!r}.", _REMEDY
        )


def guard(job: str, code: str) -> Callable[..., Any]:
    """Return a function that runs a task only on a worker with this code, whenever that worker joined."""

    def guarded(function: Callable[..., Any], *arguments: Any) -> Any:
        from distributed import get_worker

        worker = get_worker()
        if getattr(worker.plugins.get(job), "code", None) != code:
            raise InputError(_PROBLEM.format(f"worker {worker.address}"), _REMEDY)
        return function(*arguments)

    return guarded
