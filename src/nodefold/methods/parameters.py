"""A parameter is declared once, as a dataclass field. Checks, flags and docs are derived from it."""

import math
import numbers
import types
import typing
from collections.abc import Iterable, Sequence
from dataclasses import Field, field, fields
from typing import Any, Literal

import numpy as np

from nodefold.errors import InputError


def param(
    default: Any,
    help: str,
    *,
    low: float = -math.inf,
    above: float = -math.inf,
    high: float = math.inf,
    **extra: Any,
) -> Any:
    """Declare a parameter: `low` and `high` are allowed values, `above` is not.

    `paper=` gives its value under `preset="paper"`, and `flags=` other tools' names for its flag.
    """
    return field(default=default, metadata={"help": help, "low": low, "above": above, "high": high, **extra})


def redeclared(base: Any, name: str, **changes: Any) -> Any:
    """Declare an inherited parameter again, with another `default`, `paper` value or limit."""
    inherited = base.__dataclass_fields__[name]
    return field(
        default=changes.pop("default", inherited.default), metadata={**inherited.metadata, **changes}
    )


def shares(dimensions: int, parts: int) -> list[int]:
    """Divide the dimensions as evenly as they go."""
    return [(dimensions + parts - 1 - part) // parts for part in range(parts)]


def order_weights(given: Any) -> np.ndarray:
    """Return the weights of a matrix's powers, scaled to sum to 1."""
    weights = np.atleast_1d(np.asarray(given, float))
    if not weights.any() or len(weights) > 30:
        raise InputError("order_weights needs from 1 to 30 values, and one above 0.")
    return weights / weights.max() / (weights / weights.max()).sum()


def value_type(declared: Field) -> tuple[Any, bool]:
    """Return a field's type apart from None, and whether None is allowed."""
    if typing.get_origin(declared.type) in (typing.Union, types.UnionType):
        return typing.get_args(declared.type)[0], True
    return declared.type, False


def checked_values(owner: Any) -> dict[str, Any]:
    """Return a dataclass's values as plain Python ones, or raise an error that names the first bad one."""
    return {declared.name: _checked(declared, getattr(owner, declared.name)) for declared in fields(owner)}


def _checked(declared: Field, value: Any) -> Any:
    kind, optional = value_type(declared)
    if value is None and optional:
        return None
    if typing.get_origin(kind) is not Sequence:
        return _checked_scalar(declared, kind, value)
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not values:
        raise InputError(f"{declared.name} needs at least one value.")
    return [_checked_scalar(declared, typing.get_args(kind)[0], item) for item in values]


def _checked_scalar(declared: Field, kind: Any, value: Any) -> Any:
    def refuse(expected: str) -> typing.NoReturn:
        raise InputError(f"{declared.name} must be {expected}, not {value!r}.")

    is_flag = isinstance(value, bool | np.bool_)
    if typing.get_origin(kind) is Literal:
        choices = typing.get_args(kind)
        return value if value in choices else refuse("one of " + ", ".join(map(repr, choices)))
    # Text on the command line. Python may give a path, a number or a client, checked where it is used.
    if kind is str:
        return value
    if kind is bool:
        return bool(value) if is_flag else refuse("True or False")
    if kind is int and (is_flag or not isinstance(value, numbers.Integral)):
        refuse("a whole number")
    if kind is float and (is_flag or not isinstance(value, numbers.Real) or not math.isfinite(value)):
        refuse("a finite number")
    limits = declared.metadata
    if value < limits["low"]:
        refuse(f"at least {limits['low']:,}")
    if value <= limits["above"]:
        refuse(f"above {limits['above']:,}")
    if value > limits["high"]:
        refuse(f"at most {limits['high']:,}")
    return kind(value)
