"""A parameter is declared once, as a dataclass field. Checks, flags and docs are derived from it."""

import math
import numbers
import operator
import types
import typing
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import field, fields
from typing import Any, Literal

import numpy as np

from nodefold.errors import InputError, option_name

_LIMITS = {
    "low": ("at least", operator.ge),
    "above": ("above", operator.gt),
    "high": ("at most", operator.le),
    "below": ("below", operator.lt),
}


def param(default: Any, help: str, **details: Any) -> Any:
    """Declare a parameter, with any of the limits that `checked` takes.

    `paper=` gives its value under `preset="paper"`, and `flags=` other tools' names for its flag.
    """
    limits = {name: details.pop(name) for name in _LIMITS if name in details}
    return field(default=default, metadata={"help": help, "limits": limits, **details})


def redeclared(owner: Any, name: str, **changes: Any) -> Any:
    """Declare a parameter as another dataclass does, perhaps with another `default`, `paper` value or limit."""
    declared = owner.__dataclass_fields__[name]
    details = {"default": declared.default, **declared.metadata, **declared.metadata["limits"], **changes}
    del details["limits"]
    return param(**details)


def without_none(kind: Any) -> tuple[Any, bool]:
    """Return the first type in an annotation, and whether the annotation allows None."""
    if typing.get_origin(kind) in (typing.Union, types.UnionType):
        return typing.get_args(kind)[0], type(None) in typing.get_args(kind)
    return kind, False


def checked_values(owner: Any) -> dict[str, Any]:
    """Return a dataclass's values as plain Python ones, or raise an error that names the first bad one."""
    values = {each.name: getattr(owner, each.name) for each in fields(owner)}
    return values | {
        each.name: checked(each.name, values[each.name], each.type, **each.metadata.get("limits", {}))
        for each in fields(owner)
        if values[each.name] is not None or each.default is not None
    }


def checked(name: str, value: Any, kind: Any, **limits: float) -> Any:
    """Return an argument as a plain Python value, or raise an error that says what it must be.

    `kind` is its annotation. A number may equal the limits `low` and `high`, but not `above` and `below`.

    >>> checked("k", np.uint8(3), int, low=1), checked("scales", 2, Sequence[int])
    (3, [2])
    >>> checked("train", 1, float, above=0, below=1)
    Traceback (most recent call last):
    nodefold.errors.InputError: train must be below 1, not 1.
    """
    kind, optional = without_none(kind)
    if value is None and optional:
        return None
    if typing.get_origin(kind) is not Sequence:
        return _checked_scalar(name, value, kind, limits)
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not values:
        raise InputError(f"{option_name(name)} needs at least one value.", option=name)
    return [_checked_scalar(name, item, typing.get_args(kind)[0], limits) for item in values]


def _checked_scalar(name: str, value: Any, kind: Any, limits: dict[str, float]) -> Any:
    def refuse(expected: str) -> typing.NoReturn:
        raise InputError(f"{option_name(name)} must be {expected}, not {value!r}.", option=name)

    is_flag = isinstance(value, bool | np.bool_)
    if typing.get_origin(kind) is Literal:
        choices = typing.get_args(kind)
        is_choice = isinstance(value, Hashable) and value in choices  # An array would compare item by item.
        return value if is_choice else refuse("one of " + ", ".join(map(repr, choices)))
    if kind is bool:
        return bool(value) if is_flag else refuse("True or False")
    # It is text on the command line. Python may give a path, a number or a client, checked where it is used.
    if kind not in (int, float):
        return value
    if kind is int and (is_flag or not isinstance(value, numbers.Integral)):
        refuse("a whole number")
    if kind is float and (is_flag or not isinstance(value, numbers.Real) or not math.isfinite(value)):
        refuse("a finite number")
    for limit, bound in limits.items():
        words, holds = _LIMITS[limit]
        if not holds(value, bound):
            refuse(f"{words} {bound:,}")
    return kind(value)
