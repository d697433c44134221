"""Checks of the arguments that the protocols share."""

from numbers import Real
from typing import Any

from nodefold.errors import InputError
from nodefold.tasks.checks import checked_workers, whole_number, with_flag


def share_of(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(
            f"{with_flag(name)} must be a share above 0 and below 1, such as 0.5, not {value!r}."
        )
    return float(value)


def check_run(repeats: Any, seed: Any, workers: Any) -> dict[str, int]:
    """Check what every protocol takes, and return the part that its result depends on."""
    checked_workers(workers)
    return {"repeats": whole_number("repeats", repeats, 1), "seed": whole_number("seed", seed, 0)}
