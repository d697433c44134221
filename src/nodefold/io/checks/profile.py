"""Measures of a column's cells, and of how two columns relate."""

from functools import cached_property

import numpy as np

from nodefold.io.tables.table import Table

_ROWS = 20_000


class Profile:
    """One column of a sample. Each measure is taken when it is first needed."""

    def __init__(self, table: Table, at: int) -> None:
        self.table, self.at = table, at
        self._shared_with: dict[int, set[str]] = {}
        self.name = table.header[at] if table.header else ""

    def __str__(self) -> str:
        return self.table.title(self.at)

    @property
    def handle(self) -> str | int:
        """What an option calls the column: its name if that is its own, or else its number."""
        return self.name if self.name and (self.table.header or []).count(self.name) == 1 else self.at + 1

    @cached_property
    def is_numeric(self) -> bool:
        return self.table.is_numeric(self.at)

    @property
    def has_fractions(self) -> bool:
        numbers = self.table.numbers(self.at, 1000)
        return self.is_numeric and bool((numbers > np.floor(numbers)).any())

    @cached_property
    def cells(self) -> list[str]:
        return self.table.text(self.at, _ROWS).to_list()

    @cached_property
    def values(self) -> set[str]:
        return set(filter(None, self.cells))

    @property
    def variety(self) -> int:
        return len(self.values)

    @property
    def is_distinct(self) -> bool:
        return self.variety == len(self.cells)

    def overlap(self, other: "Profile") -> float:
        """Return the share of the more varied column's values that both have."""
        return len(self._shared(other)) / max(self.variety, other.variety, 1)

    def kinship(self, other: "Profile") -> float:
        """Return the overlap, or 0 if it is no more than small numbers, such as counts, have by chance."""
        shared = self._shared(other)
        are_small = shared and all(map(str.isdecimal, shared))
        are_small = are_small and np.median(list(map(float, shared))) < 10 * len(shared) + 20
        return self.overlap(other) * (not are_small or (len(shared) > 10 and self.overlap(other) > 0.4))

    def determines(self, other: "Profile") -> bool:
        """Tell whether a value here nearly always goes with the same value there."""
        return len(set(zip(self.cells, other.cells, strict=True))) <= 1.02 * len(set(self.cells))

    def merely_names(self, other: "Profile") -> bool:
        """Tell whether the values are paired off, as ids and their names are, over rows that repeat them."""
        is_as_varied = abs(self.variety - other.variety) <= self.variety / 10  # It spares the slower tests.
        is_apart = is_as_varied and 1 < self.variety < len(self.cells) and not self.overlap(other)
        return is_apart and self.determines(other) and other.determines(self)

    def mostly_equals(self, other: "Profile") -> bool:
        first, second = (self.table.columns[at] for at in (self.at, other.at))
        if not (first.dtype == second.dtype and first.dtype.is_integer()):
            first, second = (self.table.text(at, _ROWS) for at in (self.at, other.at))
        return (first == second).sum() > max(2, 0.7 * len(first))

    def _shared(self, other: "Profile") -> set[str]:
        if other.at not in self._shared_with:
            self._shared_with[other.at] = self.values & other.values
        return self._shared_with[other.at]
