"""Files of labels, of names and of nodes."""

from typing import Any

import numpy as np

from nodefold.errors import InputError, option
from nodefold.io.boundary import call
from nodefold.io.inputs import Paths
from nodefold.io.options import ReadOptions, with_options_described
from nodefold.runtime.parameters import checked


@with_options_described
def read_labels(
    path: Paths,
    *,
    node: str | int | None = None,
    label: str | int | None = None,
    multi_label: bool | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    variable: str | None = None,
    **others: str | bool | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Read a table of nodes and their labels. Rows whose label is empty are left out.

    Parameters
    ----------
    path : str, path, or list of them
        A table, its parts, or a .mat file of groups.
    node, label : str or int, optional
        The column of nodes and the column of labels, each by its name or by its number from 1.
    multi_label : bool, optional
        Whether a row may hold several labels. Default: detected.
    {entries}
    **others
        Other keywords of `read_graph`, such as ``format``.

    Returns
    -------
    nodes, labels : ndarray
        An entry for each label that a node has.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "labels.csv").write_text("node,label\\na,red\\nb,blue\\n")
    ...     nodes, labels = read_labels(f"{folder}/labels.csv")
    >>> nodes.tolist(), labels.tolist()
    (['a', 'b'], ['red', 'blue'])
    """
    options = ReadOptions.among(locals(), **_with_columns(others, node, label))
    return call("tables.labels.labels_in", path, options, checked("multi_label", multi_label, bool | None))


def read_names(
    path: Paths, *, node: str | int | None = None, name: str | int | None = None, **others: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Read nodes and their display names, as `read_labels` does with one label in a row."""
    options = ReadOptions.from_keywords(_with_columns(others, node, name))
    return call("tables.labels.labels_in", path, options, False, "name")


@with_options_described
def read_nodes(
    path: Paths,
    *,
    node: str | int | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    **others: str | bool | None,
) -> np.ndarray:
    """Read a list of nodes.

    Parameters
    ----------
    path : str, path, or list of them
        A file with one id on each line or all on one, or a table.
    node : str or int, optional
        The column of nodes, by its name or by its number from 1.
    {entries}
    **others
        Other keywords of `read_graph`, such as ``format``.

    Returns
    -------
    ndarray
        The distinct ids, in the file's order.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "nodes.txt").write_text("7\\n3\\n7\\n")
    ...     read_nodes(f"{folder}/nodes.txt").tolist()
    [7, 3]
    """
    options = ReadOptions.among(locals(), **_with_columns(others, node))
    return call("tables.node_columns.nodes_in", path, options)


def _with_columns(others: dict[str, Any], node: object, value: object = None) -> dict[str, Any]:
    """Add the two columns to the keywords, under the names that a table's reader gives an edge's ends."""
    for name in ("source", "target"):
        if others.get(name) is not None:
            remedy = f"Choose the nodes' column with {option('node')}."
            raise InputError(f"{option(name)} is only for a table of edges.", remedy, name)
    return others | {"source": node, "target": value}
