"""The errors that are a user's to mend. The command line prints them without a traceback."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

# Control characters, marks that reorder text, line separators, and the surrogates that UTF-8 cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


_UNSET: Any = object()

# While a command runs: the options whose flag is not simply their name. A process runs one command at a time.
_flags: Mapping[str, str] | None = None


class InputError(ValueError):
    """A file, graph or parameter that cannot be used. The message gives the problem and then the remedy.

    Parameters
    ----------
    problem : str
        What is wrong, as one or more sentences.
    remedy : str, optional
        What to do about it.
    option : str, optional
        The Python name of the argument that is at fault, or that would settle the matter.

    Attributes
    ----------
    problem, remedy, option
        As given, so that a program need not take the message apart.
    answers : tuple of dict
        If the input could mean several things: the keywords that settle it, the likeliest first.

    Examples
    --------
    >>> import nodefold as nf
    >>> nf.as_graph([])
    Traceback (most recent call last):
    nodefold.errors.InputError: The list of edges is empty.
    """

    answers: tuple[dict[str, Any], ...] = ()
    note = ""  # What the remedy says beside the answers.

    def __init__(self, problem: str, remedy: str = "", option: str | None = None) -> None:
        super().__init__(f"{problem} {remedy}".strip())
        self.problem = problem
        self.remedy = remedy
        self.option = option

    def __str__(self) -> str:
        """Messages quote ids and files, so they are made `printable`. A `KeyError` would also add quotes."""
        return printable(Exception.__str__(self))


class UnknownNodeError(InputError, KeyError):
    """An id that is not among the nodes. It is an `InputError`, and also a `KeyError`.

    Examples
    --------
    >>> import nodefold as nf
    >>> nf.Embedding(["a", "b"], [[1], [2]])["c"]
    Traceback (most recent call last):
    nodefold.errors.UnknownNodeError: 'c' is not among the 2 nodes. Their ids look like: a, b.
    """


def option(name: str, value: Any = _UNSET) -> str:
    """Return an option, with a value if given, as the user would type it: in Python, or in a shell.

    >>> option("min_weight"), option("header", False), option("repeats", "sum")
    ('min_weight=', 'header=False', "repeats='sum'")
    >>> with as_flags():
    ...     option("min_weight"), option("header", False), option("repeats", "sum")
    ('--min-weight', '--no-header', '--repeats sum')
    """
    if _flags is None:
        return f"{name}=" if value is _UNSET else f"{name}={value!r}"
    flag = _flags.get(name, name).replace("_", "-")
    if value is _UNSET or isinstance(value, bool):
        return f"--no-{flag}" if value is False else f"--{flag}"
    return f"--{flag} {value}"


def option_name(name: str) -> str:
    """Return an option as the subject of a sentence: its bare name in Python, and its flag in a shell."""
    return name if _flags is None else option(name)


def undecided(question: str, name: str) -> InputError:
    """Return the error for a question that the input cannot answer, and the yes-or-no option `name` does."""
    return asking(question, [{name: True}, {name: False}], name)


def asking(problem: str, answers: Iterable[dict[str, Any]], name: str | None, note: str = "") -> InputError:
    """Return the error for a problem that each of `answers`, a set of options, would settle.

    >>> print(asking("Which ends?", [{"source": 2, "target": 3}, {"format": "sif"}], "source"))
    Which ends? Give source=2, target=3; or format='sif'.
    """
    answers = tuple(answers)
    typed = [(", " if _flags is None else " ").join(map(_typed, answer.items())) for answer in answers]
    between = "; or " if any(len(answer) > 1 for answer in answers) else " or "
    error = InputError(problem, f"{f'Give {between.join(typed)}.' if typed else ''} {note}".strip(), name)
    error.answers, error.note = answers, note
    return error


def _typed(setting: tuple[str, Any]) -> str:
    name, value = setting
    return option(name, shlex.quote(value) if _flags is not None and isinstance(value, str) else value)


@contextmanager
def as_flags(renamed: Mapping[str, str] | None = None) -> Iterator[None]:
    """Have `option` spell flags in the body. `renamed` adds options whose flag has another name."""
    global _flags
    before = _flags
    _flags = {**(before or {}), **(renamed or {})}
    try:
        yield
    finally:
        _flags = before


def flag_names() -> Mapping[str, str] | None:
    """Return what to give `as_flags` in another process that does this one's work, or None outside a command."""
    return _flags


def printable(text: str, keep: str = "") -> str:
    r"""Return text with Python's escapes for the characters that a terminal would obey, except those in `keep`.

    >>> print(printable("Łukasz\x1b[2J\u202e"))
    Łukasz\x1b[2J\u202e
    """
    return _UNPRINTABLE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    """Return a number and its noun, for a message.

    >>> counted(1, "node"), counted(2000, "edge")
    ('1 node', '2,000 edges')
    """
    return f"{count:,} {noun}{'s' * (count != 1)}"
