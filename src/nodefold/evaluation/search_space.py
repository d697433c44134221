"""The values that `tune` tries, and their order."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from nodefold.errors import InputError, option, option_name
from nodefold.fitting.configured import RESOURCES
from nodefold.fitting.estimator import Estimator
from nodefold.runtime.parameters import checked_values

_MAX_GRID = 100_000


def search_space(start: Estimator, fixed: Iterable[str], space: Any = None) -> dict[str, list[Any]]:
    """Return each searched parameter's checked values, with the one that `start` has first."""
    if space is None:
        space = {name: values for name, values in start.abilities.tuning.items() if name not in fixed}
    if not isinstance(space, Mapping) or not space:
        raise InputError(
            "There is nothing to search.",
            f"Leave one of {', '.join(map(option_name, start.abilities.tuning))} unset, "
            f"or list values to try with {option('space')}.",
            "space",
        )
    checked = {name: _distinct_values(start, name, values) for name, values in space.items()}
    if math.prod(map(len, checked.values())) > _MAX_GRID:
        raise InputError(f"The space has more than {_MAX_GRID:,} settings.", "Give fewer values.", "space")
    return checked


class Grid:
    """The untried settings. The next is the one that changes the fewest values of the best so far."""

    def __init__(self, space: dict[str, list[Any]], seed: int) -> None:
        self._space = space
        places = np.array(list(itertools.product(*(range(len(values)) for values in space.values()))))
        self._untried = np.random.default_rng([seed, 4]).permutation(places)

    def __len__(self) -> int:
        return len(self._untried)

    def take(self, best: dict[str, Any]) -> dict[str, Any]:
        place = [values.index(best[name]) for name, values in self._space.items()]
        nearest = (self._untried != place).sum(axis=1).argmin()
        taken = self._untried[nearest]
        self._untried = np.delete(self._untried, nearest, axis=0)
        return {name: values[at] for (name, values), at in zip(self._space.items(), taken, strict=True)}


def _distinct_values(start: Estimator, name: str, values: Any) -> list[Any]:
    start.refuse_unknown([name])
    if name in (unsearchable := ("seed", "preset", "device", *RESOURCES)):
        own = (each.name for each in fields(start) if each.name not in unsearchable)
        raise InputError(f"{name} cannot be searched.", f"These can: {', '.join(own)}.", "space")
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"The space needs a list of values for {name}, not {values!r}.", option="space")
    distinct: list[Any] = []
    for value in [getattr(start, name), *values]:
        checked = checked_values(type(start)(**{name: value}))[name]
        if checked not in distinct:
            distinct.append(checked)
    return distinct
