"""The errors that are a user's to mend. The command line prints them without a traceback."""


class InputError(ValueError):
    """A file, graph or parameter that cannot be used. The message names the cause and the remedy.

    >>> import nodefold as nf
    >>> nf.as_graph([])
    Traceback (most recent call last):
    nodefold.errors.InputError: The list of edges is empty.
    """


class UnknownNodeError(InputError, KeyError):
    """An id that is not among the nodes.

    >>> import nodefold as nf
    >>> nf.Embedding(["a", "b"], [[1], [2]])["c"]
    Traceback (most recent call last):
    nodefold.errors.UnknownNodeError: 'c' is not among the 2 nodes. Their ids look like: a, b.
    """

    __str__ = InputError.__str__  # KeyError would put the message in quotes.


def counted(count: int, noun: str) -> str:
    """Return a number and its noun, for a message.

    >>> counted(1, "node"), counted(2000, "edge")
    ('1 node', '2,000 edges')
    """
    return f"{count:,} {noun}{'s' * (count != 1)}"
