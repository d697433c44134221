"""Reports as text, as HTML for notebooks, and as plain values."""

import json
from dataclasses import asdict
from html import escape
from typing import Any, NamedTuple

from nodefold.errors import printable


class Section(NamedTuple):
    """A protocol, some lines of context, and a table whose first row is its header."""

    protocol: str
    context: list[str]
    table: list[list[str]]

    def text(self) -> str:
        rows = [list(map(printable, row)) for row in self.table]
        # A short row ends in a remark, which may run over the columns that it lacks.
        cells = [row if len(row) == len(rows[0]) else row[:-1] for row in rows]
        widths = [max(len(row[at]) for row in cells if at < len(row)) for at in range(len(rows[0]))]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*map(printable, [f"Protocol: {self.protocol}", *self.context]), "", *lines])

    def html(self) -> str:
        head, *rows = self.table
        context = "<br>".join(map(escape, self.context))
        body = "".join(_html_row(row, "td", len(head)) for row in rows)
        return (
            f"<p><strong>{escape(self.protocol)}</strong><br>{context}</p>"
            f"<table><thead>{_html_row(head, 'th', len(head))}</thead><tbody>{body}</tbody></table>"
        )


class Report:
    """A dataclass with a protocol, some lines of context and a table."""

    protocol: str

    def to_dict(self) -> dict[str, Any]:
        """Return the report as plain values.

        Returns
        -------
        dict
            The attributes by name, in a form that `json.dumps` accepts.

        Examples
        --------
        >>> import nodefold as nf
        >>> emb = nf.Embedding(range(40), [[1, 0], [0, 1]] * 20)
        >>> report = nf.classify(emb, {node: "odd" if node % 2 else "even" for node in range(40)})
        >>> report.to_dict()["nodes"]
        40
        """
        return json.loads(json.dumps(asdict(self)))  # type: ignore[call-overload]

    def __str__(self) -> str:
        return "\n\n".join(section.text() for section in self._sections())

    def _repr_html_(self) -> str:
        return "".join(section.html() for section in self._sections())

    def _sections(self) -> list[Section]:
        return [Section(self.protocol, self._context(), self._table())]

    def _context(self) -> list[str]:
        raise NotImplementedError

    def _table(self) -> list[list[str]]:
        """Return the header and the rows."""
        raise NotImplementedError


def spread(mean: float, deviation: float, decimals: int = 2) -> str:
    """Return a mean ± its deviation. A single repeat's deviation of 0 is left out, since it was not measured."""
    return f"{mean:.{decimals}f}" + (f" ± {deviation:.{decimals}f}" if deviation else "")


def listed(values: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in values.items())


def left_out(isolated: int, missing: int = 0) -> list[str]:
    without = f", {missing:,} without a vector" if missing else ""
    return [f"Left out: {isolated:,} isolated{without}"] if isolated or missing else []


def _html_row(cells: list[str], tag: str, columns: int) -> str:
    spans = [1] * (len(cells) - 1) + [columns - len(cells) + 1]
    parts = (
        f'<{tag} colspan="{span}" style="text-align:left">{escape(cell)}</{tag}>'
        for cell, span in zip(cells, spans, strict=True)
    )
    return f"<tr>{''.join(parts)}</tr>"
