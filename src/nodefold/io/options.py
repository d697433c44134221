"""The options for reading, declared once for Python and the command line."""

import inspect
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self

from nodefold.errors import InputError, option, option_name
from nodefold.runtime.docstrings import Function, described, with_entries
from nodefold.runtime.parameters import checked, checked_values, param

NEGATIVES = {
    "undirected": "directed",
    "unweighted": "weighted",
    "no_header": "header",
    "no_bipartite": "bipartite",
}


# These say where one input is, and so are not among the rules that are kept for later edges.
OF_ONE_INPUT = ("format", "sheet", "variable", "node_list")

# The options that only some inputs take. Every input takes the general ones.
_GENERAL = ("directed", "weighted", "min_weight", "bipartite", "repeats", "node_list")
OF_COLUMNS = ("source", "target", "weight", "decimal_comma")
OF_LINES = ("header", "delimiter", "comments", "encoding")

FormatKey = Literal[
    "edgelist", "ncol", "matrix", "adjlist", "sif", "metis", "mtx", "pajek", "gml", "gexf", "graphml", "json",
    "mat", "npz", "parquet", "arrow", "xlsx",
]  # fmt: skip
RepeatRule = Literal["sum", "max", "mean", "last", "count"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a graph. An option that is None is worked out from the input.

    >>> ReadOptions.from_keywords({"undirected": True, "weight": "price"}).given()
    {'directed': False, 'weight': 'price'}
    """

    directed: bool | None = param(
        None, "Whether edges have a direction. Default: only if the input declares it."
    )
    weighted: bool | None = param(None, "Whether to use weights. Default: if the input has them.")
    header: bool | None = param(None, "Whether the first row names the columns.")
    source: str | int | None = param(
        None, "The column of an edge's first end: its name, or its number from 1.", shown_type="str or int"
    )
    target: str | int | None = param(
        None, "The column of an edge's second end: its name, or its number from 1.", shown_type="str or int"
    )
    weight: str | int | None = param(
        None, "The column or edge attribute that holds the weights.", shown_type="str or int"
    )
    min_weight: float | None = param(None, "Drop the edges that weigh less than this, after merging repeats.")
    bipartite: bool | None = param(
        None, "Whether the two ends are different kinds of node, like users and items."
    )
    repeats: RepeatRule | None = param(
        None, "How to merge a pair that is listed again; with count, an edge weighs as much as it has rows."
    )
    delimiter: str | None = param(None, "The character between columns, or tab or space. Default: detected.")
    decimal_comma: bool | None = param(
        None, "Whether a comma in a weight is its decimal mark. Default: detected."
    )
    comments: bool | None = param(None, "Whether a line such as #tag,user is a comment. Default: detected.")
    encoding: str | None = param(None, "The file's text encoding, such as cp1252. Default: detected.")
    format: FormatKey | None = param(None, "The file's format. Default: detected.")
    sheet: str | None = param(None, "The sheet to read, in a workbook that has several.")
    variable: str | None = param(
        None, "The matrix to read from a .mat or .npz file.", flags=["--matfile-variable-name"]
    )
    id_attribute: str | None = param(
        None,
        "The node attribute that holds the ids, in GraphML, GEXF, GML or JSON. Give id for the file's own.",
    )
    node_list: Any = param(
        None, "A list of nodes, which adds those that no edge names.", shown_type="path, or list of ids"
    )

    def __post_init__(self) -> None:
        for name, value in checked_values(self).items():
            if isinstance(value, bool):  # Readers test `is False`, which NumPy's False would fail.
                object.__setattr__(self, name, value)
            if name in ("delimiter", "encoding", "id_attribute") and not isinstance(value, str | None):
                raise InputError(f"{option_name(name)} must be text, not {value!r}.", option=name)
        if self.weighted is False and (self.weight is not None or self.repeats == "count"):
            raise InputError(
                f"{option('unweighted', True)} cannot go with {option('weight')} or {option('repeats', 'count')}.",
                option="weighted",
            )
        if self.weight is not None and self.repeats == "count":
            raise InputError(
                f"{option('repeats', 'count')} makes its own weights.",
                f"With {option('weight')}, use {option('repeats', 'sum')}.",
                option="repeats",
            )

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> "ReadOptions":
        """Make options from keywords. The opposites are accepted too: `undirected=True` is `directed=False`."""
        given = {name: value for name, value in keywords.items() if value is not None}
        for negative, positive in NEGATIVES.items():
            if checked(negative, given.pop(negative, False), bool):
                if given.get(positive):
                    both = f"{option(positive, True)} or {option(negative, True)}"
                    raise InputError(f"Give {both}, not both.", option=positive)
                given[positive] = False
        known = [each.name for each in fields(cls)]
        if unknown := sorted(set(given) - set(known)):
            raise InputError(f"There is no reading option {unknown[0]!r}.", f"They are: {', '.join(known)}.")
        return cls(**given)

    @classmethod
    def among(cls, arguments: Mapping[str, Any], **others: Any) -> "ReadOptions":
        """Make options from those of a function's `locals()` that are fields, and from other keywords."""
        return cls.from_keywords({each.name: arguments.get(each.name) for each in fields(cls)} | others)

    def given(self) -> dict[str, Any]:
        """Return the options that are set, as keywords."""
        return {name: value for name in _NAMES if (value := getattr(self, name)) is not None}

    def was_typed(self, name: str) -> bool:
        """Tell whether the user gave an option for this very input."""
        return getattr(self, name) is not None

    def only(self, takes: Collection[str], what: str) -> Self:
        """Refuse an option that has no effect on `what`, an input that `takes` some beside the general ones."""
        idle = [name for name in self.given() if name not in _GENERAL and name not in takes]
        for name in filter(self.was_typed, idle):
            raise InputError(f"{option_name(name)} has no effect on {what}.", "Leave it out.", name)
        return replace(self, **dict.fromkeys(idle)) if idle else self

    @property
    def ignores_weights(self) -> bool:
        return self.weighted is False or self.repeats == "count"


_NAMES = tuple(each.name for each in fields(ReadOptions))


@dataclass(frozen=True, kw_only=True)
class InheritedOptions(ReadOptions):
    """Options of which some come from an earlier input's schema. Those are dropped where they have no effect."""

    inherited: Any = param((), "The names of the options that the user did not give for this input.")

    def was_typed(self, name: str) -> bool:
        return super().was_typed(name) and name not in self.inherited


def with_options_described(function: Function) -> Function:
    """Replace ``{entries}`` in a docstring with those of its parameters that are reading options."""
    taken = inspect.signature(function).parameters
    return with_entries(described(each for each in fields(ReadOptions) if each.name in taken))(function)
