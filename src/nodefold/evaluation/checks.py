"""Checks of the arguments that the protocols share."""

from numbers import Integral, Real
from typing import Any

from nodefold.errors import InputError


def whole_number(name: str, value: Any, minimum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{_named(name)} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def share_of(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{_named(name)} must be a share above 0 and below 1, such as 0.5, not {value!r}.")
    return float(value)


def check_run(repeats: Any, seed: Any, workers: Any) -> dict[str, int]:
    """Check what every protocol takes, and return the part that its result depends on."""
    whole_number("workers", 0 if workers is None else workers, 0)
    return {"repeats": whole_number("repeats", repeats, 1), "seed": whole_number("seed", seed, 0)}


def _named(name: str) -> str:
    return f"{name} (--{name.replace('_', '-')})"
