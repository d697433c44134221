"""The reading flags, declared once for Python and the command line."""

import math
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, Literal, get_args

from nodefold.errors import InputError

NEGATIVES = {
    "undirected": "directed",
    "unweighted": "weighted",
    "no_header": "header",
    "no_bipartite": "bipartite",
}


# These say where one input is, and so are not among the rules that are kept for later edges.
OF_ONE_INPUT = ("format", "sheet", "variable", "node_list")

FormatKey = Literal[
    "edgelist", "matrix", "adjlist", "sif", "mtx", "pajek", "gml", "gexf", "graphml",
    "mat", "npz", "parquet", "arrow", "xlsx",
]  # fmt: skip
RepeatRule = Literal["sum", "max", "mean", "last", "count"]


def _flag(text: str, *other_spellings: str) -> Any:
    return field(default=None, metadata={"help": text, "flags": other_spellings})


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a graph. None means: as the input itself shows.

    >>> ReadOptions.from_keywords({"undirected": True, "weight": "price"}).given()
    {'directed': False, 'weight': 'price'}
    """

    directed: bool | None = _flag("Whether edges have a direction. Default: only if the input declares it.")
    weighted: bool | None = _flag("Whether to use weights. Default: if the input has them.")
    header: bool | None = _flag("Whether the first row names the columns.")
    source: str | None = _flag("The column of an edge's first end: its name, or its number from 1.")
    target: str | None = _flag("The column of an edge's second end: its name, or its number from 1.")
    weight: str | None = _flag("The column or edge attribute that holds the weights.")
    min_weight: float | None = _flag("Drop the edges that weigh less than this, after merging repeats.")
    bipartite: bool | None = _flag("Whether the two ends are different kinds of node, like users and items.")
    repeats: RepeatRule | None = _flag(
        "How to merge a pair that is listed again; count makes weights of repeats."
    )
    delimiter: str | None = _flag("The character between columns, or tab or space. Default: detected.")
    decimal_comma: bool | None = _flag("Whether a comma in a weight is its decimal mark. Default: detected.")
    comments: bool | None = _flag("Whether a line such as #tag,user is a comment. Default: detected.")
    encoding: str | None = _flag("The file's text encoding, such as cp1252. Default: detected.")
    format: FormatKey | None = _flag("The file's format. Default: detected.")
    sheet: str | None = _flag("The sheet to read, in a workbook that has several.")
    variable: str | None = _flag("The matrix to read from a .mat or .npz file.", "--matfile-variable-name")
    node_list: Any = _flag("A list of nodes, which adds those that no edge names.")

    def __post_init__(self) -> None:
        rules = get_args(RepeatRule)
        if self.repeats not in (None, *rules):
            raise InputError(f"--repeats is one of {', '.join(rules)}, not {self.repeats!r}.")
        if self.format not in (None, *get_args(FormatKey)):
            raise InputError(f"--format is one of {', '.join(get_args(FormatKey))}, not {self.format!r}.")
        if self.weighted is False and (self.weight is not None or self.repeats == "count"):
            raise InputError("--unweighted cannot go with --weight or --repeats count.")
        if self.weight is not None and self.repeats == "count":
            raise InputError("--repeats count makes its own weights. With --weight, use --repeats sum.")
        if self.min_weight is not None and not (
            isinstance(self.min_weight, Real) and math.isfinite(self.min_weight)
        ):
            raise InputError(f"--min-weight must be a finite number, not {self.min_weight!r}.")

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> "ReadOptions":
        """Take the fields, and the negative flags too: `undirected=True` is `directed=False`."""
        given = {name: value for name, value in keywords.items() if value is not None}
        for negative, positive in NEGATIVES.items():
            if given.pop(negative, False):
                if given.get(positive):
                    raise InputError(f"Give --{positive} or --{negative.replace('_', '-')}, not both.")
                given[positive] = False
        known = [option.name for option in fields(cls)]
        if unknown := sorted(set(given) - set(known)):
            raise InputError(f"There is no reading option {unknown[0]!r}. They are: {', '.join(known)}.")
        return cls(**given)

    def given(self) -> dict[str, Any]:
        """Return the options that are set, as keywords."""
        return {name: value for name, value in vars(self).items() if value is not None}

    @property
    def ignores_weights(self) -> bool:
        return self.weighted is False or self.repeats == "count"
