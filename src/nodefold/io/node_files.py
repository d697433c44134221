"""Label files and node lists. Polars is imported when one is read."""

from typing import Any

import numpy as np

from nodefold.io.boundary import call
from nodefold.io.options import ReadOptions
from nodefold.io.sources import Paths


def read_labels(
    path: Paths,
    *,
    node: str | None = None,
    label: str | None = None,
    multi_label: bool | None = None,
    **options: Any,
) -> tuple[np.ndarray, np.ndarray]:
    """Return nodes and labels, with an entry for each label that a node has.

    `node` and `label` choose columns by name or by number from 1. `multi_label` says whether a row may hold
    several labels. The other keywords are `header`, `delimiter`, `comments`, `encoding`, `sheet` and
    `variable`. Rows whose label is empty are left out.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "labels.csv").write_text("node,label\\na,red\\nb,blue\\n")
    ...     nodes, labels = read_labels(f"{folder}/labels.csv")
    >>> nodes.tolist(), labels.tolist()
    (['a', 'b'], ['red', 'blue'])
    """
    return call(
        "tables.labels.labels_in",
        path,
        ReadOptions.from_keywords(options | {"source": node, "target": label}),
        multi_label,
    )


def read_nodes(path: Paths, *, node: str | None = None, **options: Any) -> np.ndarray:
    """Return the distinct ids in a list of nodes, in the file's order. Keywords are as for `read_labels`.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "nodes.txt").write_text("7\\n3\\n7\\n")
    ...     read_nodes(f"{folder}/nodes.txt").tolist()
    [7, 3]
    """
    return call("tables.node_columns.nodes_in", path, ReadOptions.from_keywords(options | {"source": node}))
