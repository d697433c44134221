"""The entries of a docstring's Parameters section that are made from declared parameters, or are shared."""

import inspect
import re
import textwrap
import typing
from collections.abc import Callable, Iterable, Sequence
from dataclasses import Field, fields
from typing import Any, Literal, TypeVar

from nodefold.runtime.parameters import without_none

Function = TypeVar("Function", bound=Callable[..., Any])

RESOURCE_ENTRIES = """workers : int, optional
    The number of threads. The result does not depend on it. Default, or 0: all usable cores.
memory : str or number of bytes, optional
    The most memory to use, such as "6GB". A job that cannot stay within it is refused."""
_SECTION = re.compile(r"^\w[\w ]*\n-{3,}$|\Z", re.MULTILINE)


def with_entries(entries: str) -> Callable[[Function], Function]:
    """Replace ``{entries}`` in a function's docstring."""

    def fill(function: Function) -> Function:
        function.__doc__ = inspect.cleandoc(function.__doc__ or "").replace("{entries}", entries)
        return function

    return fill


def with_parameters(cls: Any) -> str:
    """Return the class's docstring with its parameters before the first section, its own ones first."""
    text = inspect.cleandoc(cls.__doc__ or "")
    own = inspect.get_annotations(cls)
    start = next(_SECTION.finditer(text)).start()
    entries = described(sorted(fields(cls), key=lambda each: each.name not in own))
    return f"{text[:start].rstrip()}\n\nParameters\n----------\n{entries}\n\n{text[start:]}".rstrip()


def described(parameters: Iterable[Field]) -> str:
    """Return numpydoc's entries for declared parameters."""
    return "\n".join(map(_entry, parameters))


def _entry(parameter: Field) -> str:
    default = "optional" if parameter.default is None else f"default {parameter.default!r}"
    text = parameter.metadata["help"]
    if "paper" in parameter.metadata:
        text += f" The paper's preset has {parameter.metadata['paper']!r}."
    body = textwrap.fill(text, 100, initial_indent="    ", subsequent_indent="    ")
    kind = parameter.metadata.get("shown_type") or _type_name(without_none(parameter.type)[0])
    return f"{parameter.name} : {kind}, {default}\n{body}"


def _type_name(kind: Any) -> str:
    if typing.get_origin(kind) is Literal:
        return "{" + ", ".join(map(repr, typing.get_args(kind))) + "}"
    if typing.get_origin(kind) is Sequence:
        return f"sequence of {_type_name(typing.get_args(kind)[0])}"
    return kind.__name__
