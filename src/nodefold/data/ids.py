"""Node ids: how they are held, printed, and matched between two sources."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from nodefold.errors import InputError, UnknownNodeError

PLAIN_INTEGER = r"0|-?[1-9][0-9]{0,17}"  # Text that fits int64 and prints back the same.


def as_ids(values: Iterable[Any]) -> np.ndarray:
    """Return ids as a 1-D array: int64 if every one is an integer that fits, else the objects themselves."""
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind == "i":
        return values.astype(np.int64, copy=False)
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(
            f"Expected a list of ids, not {values!r}. Put one id in a list; read a file with read_nodes."
        )
    items = values.tolist() if hasattr(values, "tolist") else list(values)
    kinds = set(map(type, items))
    if all(issubclass(kind, int | np.integer) and kind is not bool for kind in kinds):
        if not items or (min(items) >= -(2**63) and max(items) < 2**63):
            return np.array(items, dtype=np.int64)
    elif list in kinds:  # Pairs that came through JSON or a 2-D array.
        items = [tuple(item) if isinstance(item, list) else item for item in items]
    return np.fromiter(items, dtype=object, count=len(items))


def selected(ids: np.ndarray, nodes: Iterable[Any]) -> np.ndarray:
    """Return a list of nodes as `as_ids` does, or the `ids` that a mask of True and False picks.

    >>> selected(np.array([5, 7, 9]), [True, False, True]).tolist()
    [5, 9]
    """
    wanted = as_ids(nodes)
    if not len(wanted) or not _flags(wanted[:1]).any() or not _flags(wanted).all() or _flags(ids).any():
        return wanted
    if len(wanted) != len(ids):
        raise InputError(f"A mask needs a value for each of the {len(ids):,} nodes, not {len(wanted):,}.")
    return ids[wanted.astype(bool)]


def _flags(ids: np.ndarray) -> np.ndarray:
    """Return a mask of the ids that are True or False."""
    if ids.dtype != object or not {bool, np.bool_} & set(map(type, ids)):
        return np.zeros(len(ids), bool)
    return np.fromiter((isinstance(node, bool | np.bool_) for node in ids), bool, len(ids))


def is_pair(node: Any) -> bool:
    """Tell whether `node` is a (side, id) pair."""
    return isinstance(node, tuple) and len(node) == 2 and isinstance(node[0], str)


def printed(node: Any) -> str:
    """Return the form that an id takes in a one-column format.

    >>> printed(7), printed(("user", 7))
    ('7', 'user:7')
    """
    return f"{node[0]}:{node[1]}" if is_pair(node) else str(node)


def printed_forms(ids: np.ndarray) -> list[str]:
    """Return `printed` of every id."""
    return [node if type(node) is str else printed(node) for node in ids.tolist()]


def pair_up(sides: Iterable[str], ids: np.ndarray) -> np.ndarray:
    """Return (side, id) pairs."""
    return np.fromiter(zip(sides, ids.tolist(), strict=False), dtype=object, count=len(ids))


def split_pairs(ids: np.ndarray) -> tuple[list[str], np.ndarray] | None:
    """Return each node's side and bare id, or None unless all are pairs from at most two sides."""
    if ids.dtype != object or not len(ids) or not all(map(is_pair, ids)):
        return None
    sides = [side for side, _ in ids]
    return (sides, as_ids([node for _, node in ids])) if len(set(sides)) <= 2 else None


class IdIndex:
    """Finds the rows of ids. Keep one for repeated look-ups: its tables are built once, when first needed."""

    def __init__(self, ids: np.ndarray) -> None:
        self.ids = ids

    def exact(self, wanted: np.ndarray) -> np.ndarray:
        """Return the row of each id that is present as it is, and -1 for the others."""
        if _are_same(self.ids, wanted):  # As when vectors meet the graph that they were made from.
            return np.arange(len(wanted))
        if self.ids.dtype == object or wanted.dtype == object or not len(self.ids):
            rows = _look_up(self._by_value, wanted.tolist())
            if (flags := _flags(wanted)).any():  # To Python, True equals 1.
                rows[flags & ~_flags(self.ids[rows])] = -1
            return rows
        order, ascending = self._sorted
        places = np.minimum(np.searchsorted(ascending, wanted), len(order) - 1)
        return np.where(ascending[places] == wanted, order[places], -1)

    def rows(self, wanted: np.ndarray) -> np.ndarray:
        """Return the row of each id, exact or else by printed form, and -1 for the others."""
        rows = self.exact(wanted)
        missing = np.flatnonzero(rows < 0)
        if len(missing) and object in (self.ids.dtype, wanted.dtype):
            rows[missing] = _look_up(self._by_form, printed_forms(wanted[missing]))
            if len(missing := missing[rows[missing] < 0]):
                rows[missing] = _look_up(self._by_bare_id, printed_forms(wanted[missing]))
        return rows

    def require(self, wanted: np.ndarray) -> np.ndarray:
        """Return `rows`, or raise `UnknownNodeError` for the first id that is absent."""
        rows = self.rows(wanted)
        if len(absent := wanted[rows < 0]):
            others = f" (nor are {len(absent) - 1:,} more)" if len(absent) > 1 else ""
            examples = ", ".join(printed_forms(self.ids[:3]))
            raise UnknownNodeError(
                f"{absent[:1].tolist()[0]!r} is not among the {len(self.ids):,} nodes{others}. "
                f"Their ids look like: {examples}."
            )
        return rows

    @cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.ids, kind="stable")
        return order, self.ids[order]

    @cached_property
    def _by_value(self) -> dict[Hashable, int]:
        return dict(zip(self.ids.tolist(), range(len(self.ids)), strict=True))

    @cached_property
    def _by_form(self) -> dict[Hashable, int]:
        forms = printed_forms(self.ids)
        table: dict[Hashable, int] = dict(zip(forms, range(len(forms)), strict=True))
        if len(table) < len(forms):
            table.update({form: -1 for row, form in enumerate(forms) if table[form] != row})
        return table

    @cached_property
    def _by_bare_id(self) -> dict[Hashable, int]:
        """Where no id is on both sides, as with drugs and genes, the side goes without saying."""
        forms = printed_forms(pairs[1]) if (pairs := split_pairs(self.ids)) else []
        table: dict[Hashable, int] = dict(zip(forms, range(len(forms)), strict=True))
        return table if len(table) == len(forms) else {}


def find_rows(ids: np.ndarray, wanted: Iterable[Any]) -> np.ndarray:
    """Return the row in `ids` of each wanted id, or -1. Ids match exactly, or else by printed form.

    >>> find_rows(np.array([5, 7]), ["7", 5, "007"]).tolist()
    [1, 0, -1]
    """
    index, wanted = IdIndex(as_ids(ids)), as_ids(wanted)
    rows = index.rows(wanted)
    if wanted.dtype == object and len(set(map(type, wanted))) > 1:
        # A source that has both 1 and "1" means two nodes: only the exact one gets the row.
        exact = index.exact(wanted)
        rows[(exact < 0) & np.isin(rows, exact)] = -1
    return rows


def require_rows(ids: np.ndarray, wanted: Iterable[Any]) -> np.ndarray:
    """Return the row in `ids` of each wanted id, or of a mask's. An absent id raises `UnknownNodeError`."""
    ids = as_ids(ids)
    return IdIndex(ids).require(selected(ids, wanted))


def _are_same(first: np.ndarray, second: np.ndarray) -> bool:
    if len(first) != len(second) or first.dtype != second.dtype:
        return False
    # A NumPy number compared with a tuple gives an array, so the types must agree first.
    is_comparable = first.dtype != object or list(map(type, first)) == list(map(type, second))
    return is_comparable and np.array_equal(first, second)


def _look_up(table: dict[Hashable, int], keys: list[Any]) -> np.ndarray:
    return np.fromiter((table.get(key, -1) for key in keys), dtype=np.int64, count=len(keys))
