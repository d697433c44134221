"""The errors that are a user's to mend. The command line prints them without a traceback."""

import re

# Control characters, marks that reorder text, line separators, and the surrogates that UTF-8 cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class InputError(ValueError):
    """A file, graph or parameter that cannot be used. The message names the cause and the remedy.

    >>> import nodefold as nf
    >>> nf.as_graph([])
    Traceback (most recent call last):
    nodefold.errors.InputError: The list of edges is empty.
    """

    def __str__(self) -> str:
        """Messages quote ids and files, so they are made `printable`. A `KeyError` would also add quotes."""
        return printable(Exception.__str__(self))


class UnknownNodeError(InputError, KeyError):
    """An id that is not among the nodes.

    >>> import nodefold as nf
    >>> nf.Embedding(["a", "b"], [[1], [2]])["c"]
    Traceback (most recent call last):
    nodefold.errors.UnknownNodeError: 'c' is not among the 2 nodes. Their ids look like: a, b.
    """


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
