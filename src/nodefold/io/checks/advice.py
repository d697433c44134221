"""Trying a question's answers on a sample, so that only those that lead to a graph are offered."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from nodefold.errors import InputError, asking
from nodefold.io.options import ReadOptions
from nodefold.runtime import log

Attempt = Callable[[ReadOptions], Any]

_DEPTH = 2  # How many further questions an answer may lead to.
_MOST_ANSWERS = 9
_is_trying = ContextVar("is_trying", default=False)

log.addFilter(lambda record: not _is_trying.get())


@contextmanager
def tried_advice(options: ReadOptions, attempt: Attempt) -> Iterator[None]:
    """Leave a question that the body raises with the answers that `attempt` accepts.

    An answer that leads to another question is completed with that one's answers.
    """
    try:
        yield
    except InputError as error:
        if not error.answers or _is_trying.get():
            raise
        failures: list[InputError] = []
        token = _is_trying.set(True)
        try:
            answers = list(_sound(error.answers, replace(options, node_list=None), attempt, failures, _DEPTH))
        finally:
            _is_trying.reset(token)
        answers.sort(key=lambda answer: "format" not in answer)  # Another format explains more than a choice.
        note = error.note
        if failures and not answers and not note:
            note = f"It cannot be read in any case. {min(failures, key=lambda each: bool(each.answers))}"
        raise asking(error.problem, answers[:_MOST_ANSWERS], error.option, note) from None


def _sound(
    answers: Iterable[dict[str, Any]],
    options: ReadOptions,
    attempt: Attempt,
    failures: list[InputError],
    depth: int,
) -> Iterator[dict[str, Any]]:
    for answer in answers:
        try:
            tried = replace(options, **ReadOptions.from_keywords(answer).given())
        except InputError:  # It contradicts another option.
            continue
        try:
            attempt(tried)
        except InputError as error:
            failures.append(error)
            if error.option == "repeats" and "repeats" not in answer:  # Any answer to that gives a graph.
                yield answer
            elif depth:
                further = [answer | more for more in error.answers if more.keys().isdisjoint(answer)]
                yield from _sound(further, options, attempt, failures, depth - 1)
        else:
            yield answer
