"""What was decided about an input: how its lines are split, what each column is for, and the kind of graph."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

Role = Literal["source", "target", "weight", "direction", "unused"]
CellType = Literal["integer", "number", "text"]

_CHOSEN_ROLES: tuple[Role, ...] = ("source", "target", "weight")


@dataclass(frozen=True)
class Dialect:
    """How the lines of a text table are split into cells.

    Attributes
    ----------
    separator : str
        The character between cells.
    loose : bool
        Whether any run of spaces and tabs separates.
    comments : bool
        Whether every line that starts with # or % is a comment. If not, a space must follow the mark.
    syntax : str, optional
        A notation that is rewritten as cells first: ``movielens``, ``networkx``, ``ntriples`` or ``tuples``.
    attribute : str, optional
        For ``networkx``, the attribute that becomes the third column.
    """

    separator: str
    loose: bool = False
    comments: bool = True
    syntax: str | None = None
    attribute: str | None = None


@dataclass(frozen=True)
class Column:
    """A table's column, or an attribute of a graph file's edges.

    Attributes
    ----------
    number : int, optional
        Its place, from 1. An attribute has none, nor has a named column that version 0.1.0 recorded.
    name : str, optional
        Its name, if there is a header.
    role : {'source', 'target', 'weight', 'direction', 'unused'}
    type : {'integer', 'number', 'text'}
        What the sample holds. An end of type 'number' has whole numbers written as floats, which become integers.
    """

    number: int | None
    name: str | None
    role: Role = "unused"
    type: CellType = "text"

    @property
    def title(self) -> str:
        """Its quoted name, or else its number."""
        return repr(self.name) if self.name else str(self.number)


@dataclass(frozen=True, kw_only=True)
class Schema:
    """How an input was read. `Graph.schema` and `Embedding.schema` return it, and ``nodefold info`` prints it.

    Attributes
    ----------
    format : str, optional
        The file's format, as the option `format` names it. An object in memory has none.
    dialect : Dialect, optional
        For a text table, how its lines are split.
    columns : tuple of Column
        Every column or edge attribute, with its role.
    decimal_comma : bool, optional
        Whether the weights' decimal mark is a comma. It is None if the sample showed neither mark.
    are_scores : bool
        Whether the weights are scores or ratings, which are not added up unasked.
    directed, weighted, bipartite : bool, optional
        The kind of graph that was read.
    sides : tuple of two str, optional
        The names of a bipartite graph's sides.
    id_type : {'integer', 'text', 'object'}, optional
        The type of the ids.
    given : dict
        The reading options that the user gave, apart from those that only locate one input.

    Examples
    --------
    >>> import nodefold as nf, polars as pl
    >>> schema = nf.as_graph(pl.DataFrame({"note": ["new"], "from": ["a"], "to": ["b"]})).schema
    >>> [(column.name, column.role) for column in schema.columns]
    [('note', 'unused'), ('from', 'source'), ('to', 'target')]
    """

    format: str | None = None
    dialect: Dialect | None = None
    columns: tuple[Column, ...] = ()
    decimal_comma: bool | None = None
    are_scores: bool = False
    directed: bool | None = None
    weighted: bool | None = None
    bipartite: bool | None = None
    sides: tuple[str, str] | None = None
    id_type: str | None = None
    given: dict[str, Any] = field(default_factory=dict)

    def position(self, role: Role) -> int | None:
        """Return the place, from 0, of the column with a role, if there is one."""
        return next((at for at, column in enumerate(self.columns) if column.role == role), None)

    @property
    def ends(self) -> tuple[int, int]:
        """The places, from 0, of a table's source and target."""
        roles = [column.role for column in self.columns]
        return roles.index("source"), roles.index("target")

    def keywords(self) -> dict[str, Any]:
        """Return the keywords of `read_graph` that read further edges in the same way."""
        columns = (each for each in self.columns if each.role in _CHOSEN_ROLES and each.number)
        chosen: dict[str, Any] = {each.role: each.name or str(each.number) for each in columns}
        kind = {"directed": self.directed, "weighted": self.weighted, "bipartite": self.bipartite}
        return self.given | chosen | {name: value for name, value in kind.items() if value is not None}

    def as_dict(self) -> dict[str, Any]:
        """Return the plain values that are stored with vectors, as `reading`. Its ``options`` are `keywords`."""
        return vars(self) | {
            "dialect": self.dialect and dict(vars(self.dialect)),
            "columns": [dict(vars(column)) for column in self.columns],
            "sides": self.sides and list(self.sides),
            "options": self.keywords(),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Schema":
        """Undo `as_dict`. Version 0.1.0 stored only ``id_type``, ``sides`` and ``options``, which will do too."""
        if "columns" not in stored:
            stored = {**stored, **_from_options(dict(stored.get("options") or {}))}
        values = {each.name: stored[each.name] for each in fields(cls) if each.name in stored}
        values["dialect"] = Dialect(**stored["dialect"]) if stored.get("dialect") else None
        values["columns"] = tuple(Column(**column) for column in stored["columns"])
        values["sides"] = tuple(stored.get("sides") or ()) or None
        return cls(**values)


def _from_options(options: dict[str, Any]) -> dict[str, Any]:
    chosen = {role: str(options[role]) for role in _CHOSEN_ROLES if options.get(role) is not None}
    columns = [
        {"number": int(name), "name": None, "role": role}
        if name.isdecimal() and str(int(name)) == name
        else {"number": None, "name": name, "role": role}
        for role, name in chosen.items()
    ]
    kind = {name: options.pop(name, None) for name in ("directed", "weighted", "bipartite")}
    return {"columns": columns, "given": options, **kind}
