"""Nodes: how their ids are held, printed, and matched between two sources.

A node has a key, such as 7, and may have a kind, such as "user". Its id, which users see, is the key alone or the
pair ("user", 7). This is the only module that takes such pairs apart or puts them together.
"""

import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from nodefold.errors import InputError, UnknownNodeError

PLAIN_INTEGER = r"0|-?[1-9][0-9]{0,17}"  # Text that fits int64 and prints back the same.


class Nodes:
    """The nodes of a graph or an embedding, in the order of its rows. Treat the arrays as read-only.

    Make them with `Nodes.of`. The tables for looking nodes up are built once, when they are first needed.

    Parameters
    ----------
    keys : array
        The ids without their kinds, as `as_ids` returns them.
    kinds : array of int, optional
        Each node's kind, as a position in `kind_names`.
    kind_names : sequence of str, optional
        The names of the kinds.

    Attributes
    ----------
    keys : ndarray
        int64 if all are integers, and otherwise objects.
    kinds : ndarray of int
        Each node's position in `kind_names`. All are zero if the nodes have no kinds.
    kind_names : tuple of str
        The kinds that occur, in the order of their first nodes. It is empty for a plain graph.

    Examples
    --------
    >>> nodes = Nodes.of([("user", 7), ("item", 7), ("tag", 2)])
    >>> nodes.keys.tolist(), nodes.kinds.tolist(), nodes.kind_names
    ([7, 7, 2], [0, 1, 2], ('user', 'item', 'tag'))
    >>> nodes.find([("tag", 2), "item:7", ("user", 8)]).tolist()
    [2, 1, -1]
    """

    def __init__(
        self, keys: np.ndarray, kinds: np.ndarray | None = None, kind_names: Sequence[str] = ()
    ) -> None:
        self.keys = keys
        self.kind_names: tuple[str, ...] = ()
        if kinds is not None and len(keys):
            used, first_rows = np.unique(kinds, return_index=True)
            used = used[np.argsort(first_rows)]
            renumbered = np.zeros(len(kind_names), np.min_scalar_type(-len(used)))
            renumbered[used] = np.arange(len(used))
            self.kinds = renumbered[kinds]
            self.kind_names = tuple(kind_names[kind] for kind in used)

    @classmethod
    def of(cls, ids: "Nodes | Iterable[Any]") -> "Nodes":
        """Return the nodes that some ids name. They have kinds if every id is a (kind, key) pair."""
        if isinstance(ids, Nodes):
            return ids
        ids = as_ids(ids)
        if ids.dtype != object or not all(map(_is_pair, ids)):
            return cls(ids)
        nodes = cls.of_kinds([kind for kind, _ in ids], [key for _, key in ids])
        nodes.ids = ids
        return nodes

    @classmethod
    def of_kinds(cls, kinds: str | Sequence[str], keys: Iterable[Any]) -> "Nodes":
        """Return nodes from their keys, and from the name of each one's kind or one name for all."""
        keys = as_ids(keys)
        if isinstance(kinds, str):
            return cls(keys, np.zeros(len(keys), np.int8), [kinds])
        numbers = {name: number for number, name in enumerate(dict.fromkeys(kinds))}
        if not all(isinstance(name, str) for name in numbers):  # Only text names a kind.
            return cls.of(zip(kinds, keys.tolist(), strict=True))
        return cls(keys, np.fromiter(map(numbers.get, kinds), np.int32, len(keys)), list(numbers))

    @classmethod
    def joined(cls, *parts: "Nodes") -> "Nodes":
        """Return the nodes of all the parts, one part after another. Repeats are kept."""
        parts = tuple(filter(len, parts)) or parts[:1]
        if not all(part.kind_names for part in parts):
            return cls.of(np.concatenate([part.ids for part in parts]))
        names = dict.fromkeys(name for part in parts for name in part.kind_names)
        numbers = {name: number for number, name in enumerate(names)}
        kinds = [
            np.array([numbers[name] for name in part.kind_names], np.int32)[part.kinds] for part in parts
        ]
        return cls(np.concatenate([part.keys for part in parts]), np.concatenate(kinds), list(names))

    def __len__(self) -> int:
        return len(self.keys)

    def __repr__(self) -> str:
        kinds = f", of the kinds {', '.join(map(repr, self.kind_names))}" if self.kind_names else ""
        return f"<Nodes: {len(self):,}{kinds}>"

    @cached_property
    def kinds(self) -> np.ndarray:
        """Each node's position in `kind_names`."""
        return np.zeros(len(self), np.int8)

    @cached_property
    def ids(self) -> np.ndarray:
        """The ids as users see them. Where nodes have kinds, this makes a tuple for each."""
        if not self.kind_names:
            return self.keys
        return np.fromiter(zip(self.kind_column(), self.keys.tolist(), strict=True), object, len(self))

    @cached_property
    def key_types(self) -> set[type]:
        """The Python types of the keys."""
        return set(map(type, self.keys if self.keys.dtype == object else self.keys[:1].tolist()))

    @property
    def are_integers(self) -> bool:
        """Whether the ids are plain integers, which every format holds as they are."""
        return not self.kind_names and self.keys.dtype != object

    def id_at(self, row: int) -> Any:
        """Return one node's id, as a plain Python value."""
        key = self.keys.item(row)
        return (self.kind_names[self.kinds[row]], key) if self.kind_names else key

    def take(self, rows: np.ndarray | slice | list[int]) -> "Nodes":
        """Return the nodes at some rows, which may also be a slice or a mask."""
        if not self.kind_names:
            return Nodes.of(self.keys[rows])
        return Nodes(as_ids(self.keys[rows]), self.kinds[rows], self.kind_names)

    def renamed(self, names: Mapping[str, str]) -> "Nodes":
        """Return the same nodes with other names for their kinds. The names must stay distinct."""
        if not self.kind_names:
            return self
        return Nodes(self.keys, self.kinds, [names.get(name, name) for name in self.kind_names])

    def is_of_kind(self, name: str) -> np.ndarray:
        """Return a mask of the nodes of one kind."""
        return self.kinds == (self.kind_names.index(name) if name in self.kind_names else -1)

    def kind_column(self) -> list[str]:
        """Return the name of each node's kind, or an empty list if they have none."""
        return np.array(self.kind_names, object)[self.kinds].tolist() if self.kind_names else []

    def columns(self, key: str = "id") -> dict[str, Any]:
        """Return a table's columns: `side` if the nodes have kinds, and then the keys as integers or text."""
        is_text = self.keys.dtype == object
        if not self.kind_names:
            return {key: self.printed() if is_text else self.keys}
        # A key that is itself a pair must print as it does after its kind, or it would not be found again.
        return {"side": self.kind_column(), key: list(map(str, self.keys)) if is_text else self.keys}

    def printed(self) -> list[str]:
        """Return each id as the text that a one-column format holds, such as ``user:7``."""
        if not self.kind_names:
            return printed_forms(self.keys)
        return [f"{kind}:{key}" for kind, key in zip(self.kind_column(), self.keys.tolist(), strict=True)]

    def with_printed_kinds(self) -> "Nodes":
        """Return nodes with kinds if all ids are text like ``user:7``, of two kinds or more, and else these.

        A word2vec file holds ids in that form. The keys stay text.
        """
        if self.kind_names or not all(isinstance(key, str) and ":" in key for key in self.keys):
            return self
        parts = [key.partition(":") for key in self.keys]
        nodes = Nodes.of_kinds([kind for kind, _, _ in parts], [key for _, _, key in parts])
        return nodes if len(nodes.kind_names) > 1 else self

    def repeats(self) -> list[Any]:
        """Return ids that occur more than once, or an empty list if all are distinct."""
        if self.kind_names:
            return [(name, key) for name, (_, part) in self._by_kind.items() for key in part.repeats()]
        if self.keys.dtype != object:
            ascending = self.keys if (self.keys[:-1] <= self.keys[1:]).all() else np.sort(self.keys)
            return ascending[1:][ascending[1:] == ascending[:-1]].tolist()
        if len(set(self.keys.tolist())) == len(self):
            return []
        return [key for row, key in enumerate(self.keys) if self._by_id[key] != row]

    def selected(self, wanted: "Nodes | Iterable[Any]") -> "Nodes":
        """Return the nodes that a user's list names, whether present or not, or those that a mask picks.

        A mask goes by position, unless it is a pandas Series that is indexed by id.

        >>> Nodes.of([5, 7, 9]).selected([True, False, True]).ids.tolist()
        [5, 9]
        """
        listed = Nodes.of(wanted)
        if listed.kind_names or not len(listed) or not isinstance(listed.keys[0], bool | np.bool_):
            return listed
        if not _are_booleans(listed.keys).all() or (not self.kind_names and _are_booleans(self.keys).any()):
            return listed
        mask = listed.keys.astype(bool)
        if (index := _index_of_ids(wanted)) is not None:
            return Nodes.of(index[mask])
        if len(mask) != len(self):
            raise InputError(f"A mask needs a value for each of the {len(self):,} nodes, not {len(mask):,}.")
        return self.take(mask)

    def find(self, wanted: "Nodes | Iterable[Any]") -> np.ndarray:
        """Return the row of each wanted node, or -1.

        An id matches exactly, or else by its printed form, or else by its bare key if no two nodes share a key.
        """
        wanted = Nodes.of(wanted)
        rows = self._closest(wanted)
        if not wanted.kind_names and len(wanted.key_types) > 1:
            # A source that has both 1 and "1" means two nodes: only the exact one gets the row.
            exact = self.find_exact(wanted)
            rows[(exact < 0) & np.isin(rows, exact)] = -1
        return rows

    def find_exact(self, wanted: "Nodes | Iterable[Any]") -> np.ndarray:
        """Return the row of each wanted node whose id is present as it is, and -1 for the others."""
        wanted = Nodes.of(wanted)
        if self._equals(wanted):  # As when vectors meet the graph that they were made from.
            return np.arange(len(wanted))
        if self.kind_names or wanted.kind_names:
            return self._find_with_kinds(wanted)
        if self.keys.dtype == object or wanted.keys.dtype == object or not len(self):
            rows = _look_up(self._by_id, wanted.keys.tolist())
            if len(self) and (booleans := _are_booleans(wanted.keys)).any():  # To Python, True equals 1.
                rows[booleans & ~_are_booleans(self.keys[rows])] = -1
            return rows
        order, ascending = self._sorted
        places = np.minimum(np.searchsorted(ascending, wanted.keys), len(order) - 1)
        return np.where(ascending[places] == wanted.keys, order[places], -1)

    def require(self, wanted: "Nodes | Iterable[Any]") -> np.ndarray:
        """Return the rows of a user's list or mask of nodes. An absent id raises `UnknownNodeError`."""
        wanted = self.selected(wanted)
        rows = self._closest(wanted)
        if len(absent := (rows < 0).nonzero()[0]):
            others = f" (nor are {len(absent) - 1:,} more)" if len(absent) > 1 else ""
            examples = ", ".join(self.take(slice(3)).printed())
            raise UnknownNodeError(
                f"{wanted.id_at(absent[0])!r} is not among the {len(self):,} nodes{others}.",
                f"Their ids look like: {examples}.",
            )
        return rows

    def row(self, node: Any) -> int:
        """Return the row of one id, as `require` would, but sooner."""
        if isinstance(node, str | tuple) and node in self._by_id:
            return self._by_id[node]
        if isinstance(node, bool | np.bool_) and node not in self:  # It is not a mask of one node.
            raise UnknownNodeError(f"{node!r} is not among the {len(self):,} nodes.")
        return int(self.require([node])[0])

    def exact_rows(self, wanted: Any) -> list[int] | None:
        """Return the rows of a list of text or pairs if all are present as they are, sooner than `find` would."""
        if not isinstance(wanted, list) or not set(map(type, wanted)) <= {str, tuple}:
            return None
        rows = [self._by_id.get(node, -1) for node in wanted]
        return None if -1 in rows else rows

    def __contains__(self, node: Any) -> bool:
        is_exact = isinstance(node, str | tuple) and node in self._by_id
        return is_exact or bool(self._closest(Nodes.of([node]))[0] >= 0)

    def _closest(self, wanted: "Nodes") -> np.ndarray:
        """Return the rows by exact id, then by printed form, then by bare key, then however accents are coded."""
        rows = self.find_exact(wanted)
        missing = (rows < 0).nonzero()[0]
        if len(missing) and not (self.are_integers and wanted.are_integers):
            rows[missing] = _look_up(self._by_form, wanted.take(missing).printed())
            if len(missing := missing[rows[missing] < 0]):
                rows[missing] = _look_up(self._by_bare_key, wanted.take(missing).printed())
            if len(missing := missing[rows[missing] < 0]) and not self.are_integers:
                forms = wanted.take(missing).printed()
                if not all(map(str.isascii, forms)):
                    rows[missing] = _look_up(self._by_composed_form, _composed(forms))
        return rows

    def _find_with_kinds(self, wanted: "Nodes") -> np.ndarray:
        for plain in (self, wanted):
            if not plain.kind_names and any(issubclass(each, tuple) for each in plain.key_types):
                return _look_up(self._by_id, wanted.ids.tolist())  # Pairs are mixed with other ids there.
        rows = np.full(len(wanted), -1)
        for name, (places, keys) in wanted._by_kind.items():
            if name in self._by_kind:
                own_rows, own_keys = self._by_kind[name]
                found = own_keys.find_exact(keys)
                rows[places] = np.where(found >= 0, own_rows[found], -1)
        return rows

    def _equals(self, other: "Nodes") -> bool:
        if self is other:
            return True
        first, second = self.keys, other.keys
        if len(first) != len(second) or first.dtype != second.dtype or self.kind_names != other.kind_names:
            return False
        # A NumPy number compared with a tuple gives an array, so the types must agree first.
        is_comparable = first.dtype != object or list(map(type, first)) == list(map(type, second))
        return is_comparable and np.array_equal(first, second) and np.array_equal(self.kinds, other.kinds)

    @cached_property
    def _by_kind(self) -> dict[str, tuple[np.ndarray, "Nodes"]]:
        """The rows and the bare keys of each kind."""
        if not self.kind_names:
            return {}
        groups = np.split(np.argsort(self.kinds, kind="stable"), np.cumsum(np.bincount(self.kinds))[:-1])
        return {
            name: (rows, Nodes(as_ids(self.keys[rows])))
            for name, rows in zip(self.kind_names, groups, strict=True)
        }

    @cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.keys, kind="stable")
        return order, self.keys[order]

    @cached_property
    def _by_id(self) -> dict[Hashable, int]:
        return _rows_by(self.ids.tolist())

    @cached_property
    def _by_form(self) -> dict[Hashable, int]:
        return _unshared_rows(self.printed())

    @cached_property
    def _by_composed_form(self) -> dict[Hashable, int]:
        bare = _unshared_rows(_composed(printed_forms(self.keys))) if self._by_bare_key else {}
        return bare | _unshared_rows(_composed(self.printed()))

    @cached_property
    def _by_bare_key(self) -> dict[Hashable, int]:
        """If no key belongs to two kinds, as with drugs and genes, a user may leave the kind out."""
        table = _rows_by(printed_forms(self.keys)) if self.kind_names else {}
        return table if len(table) == len(self) else {}


def as_ids(values: Nodes | Iterable[Any]) -> np.ndarray:
    """Return ids as a 1-D array: int64 if every one is an integer that fits, else the objects themselves."""
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind == "i":
        return values.astype(np.int64, copy=False)
    if isinstance(values, Nodes):
        return values.ids
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(
            f"Expected a list of ids, not {values!r}.", "Put one id in a list; read a file with read_nodes."
        )
    items = values.tolist() if hasattr(values, "tolist") else list(values)
    types = set(map(type, items))
    if all(issubclass(each, int | np.integer) and each is not bool for each in types):
        if not items or (min(items) >= -(2**63) and max(items) < 2**63):
            return np.array(items, dtype=np.int64)
    elif list in types:  # These are pairs that came through JSON or a 2-D array.
        items = [tuple(item) if isinstance(item, list) else item for item in items]
    elif isinstance(values, np.ndarray) and values.dtype == object:
        return values.copy()
    return np.fromiter(items, dtype=object, count=len(items))


def printed(node: Any) -> str:
    """Return the form that an id takes in a one-column format.

    >>> printed(7), printed(("user", 7))
    ('7', 'user:7')
    """
    return f"{node[0]}:{node[1]}" if _is_pair(node) else str(node)


def printed_forms(ids: np.ndarray) -> list[str]:
    """Return `printed` of every id."""
    return [node if type(node) is str else printed(node) for node in ids.tolist()]


def kind_and_key(node: Any) -> tuple[str, Any]:
    """Take apart one id that is known to have a kind, whether it is a pair or text like ``user:7``."""
    return node if _is_pair(node) else str(node).partition(":")[::2]


def _is_pair(node: Any) -> bool:
    return isinstance(node, tuple) and len(node) == 2 and isinstance(node[0], str)


def _are_booleans(ids: np.ndarray) -> np.ndarray:
    """Return a mask of the ids that are True or False."""
    if ids.dtype != object or not {bool, np.bool_} & set(map(type, ids)):
        return np.zeros(len(ids), bool)
    return np.fromiter((isinstance(node, bool | np.bool_) for node in ids), bool, len(ids))


def _index_of_ids(mask: Any) -> Any:
    """Return the index of a pandas Series, unless it is the default one, which only counts the rows."""
    if not hasattr(mask, "iloc"):
        return None
    index = mask.index
    is_count = type(index).__name__ == "RangeIndex" and (index.start, index.step) == (0, 1)
    return None if is_count and index.name is None else index


def _rows_by(values: list[Any]) -> dict[Hashable, int]:
    return dict(zip(values, range(len(values)), strict=True))


def _unshared_rows(forms: list[str]) -> dict[Hashable, int]:
    """A form that several nodes share finds none of them."""
    table = _rows_by(forms)
    if len(table) < len(forms):
        table.update({form: -1 for row, form in enumerate(forms) if table[form] != row})
    return table


def _composed(forms: list[str]) -> list[str]:
    """Code each accented letter in one way. macOS, for one, writes é as e and an accent."""
    return [unicodedata.normalize("NFC", form) for form in forms]


def _look_up(table: dict[Hashable, int], keys: list[Any]) -> np.ndarray:
    return np.fromiter((table.get(key, -1) for key in keys), dtype=np.int64, count=len(keys))
