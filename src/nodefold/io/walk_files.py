"""Files of walks: one to a line of text, or to a row of a Parquet file's list column `walk`."""

import os
import re
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import numpy as np

from nodefold.data.nodes import Nodes, as_ids
from nodefold.errors import InputError
from nodefold.io.boundary import call
from nodefold.io.destination import check_writable, output_extension
from nodefold.io.inputs import PathLike
from nodefold.io.numbering import number
from nodefold.io.vector_files import check_printed_ids

SEPARATORS = {".txt": " ", ".walks": " ", ".tsv": "\t", ".parquet": None}


def check_walks_destination(
    path: PathLike, ids: Nodes | np.ndarray | None = None, inputs: Iterable[Any] = ()
) -> None:
    """Refuse, before the work, an output that could not be saved or that is one of the `inputs`."""
    suffix = output_extension(path, SEPARATORS)
    check_writable(path, inputs)
    if ids is None or (nodes := Nodes.of(ids)).are_integers:
        return
    check_printed_ids(forms := nodes.printed(), path)
    if separator := SEPARATORS[suffix]:
        fits = re.compile(r"(?!\ufeff)" + (r"[^\s\0]+" if separator == " " else r"[^\t\r\n\0]+")).fullmatch
        if (unfit := next((form for form in forms if not fits(form)), None)) is not None:
            raise InputError(
                f"{path} cannot hold the id {unfit!r}, since white space ends an id there, and a NUL or a leading "
                "byte-order mark is not text.",
                "Use .parquet.",
            )


def write_walks(
    path: PathLike, nodes: Nodes, count: int, batches: Callable[[], Iterable[np.ndarray]]
) -> None:
    """Write `count` walks. `batches` yields matrices of rows of `nodes`, with -1 after a walk's end."""
    check_walks_destination(path, nodes)
    call("tables.walks.write", path, nodes, count, batches)


def as_walks(walks: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the ids in a file or an iterable of walks, all visits as positions in them, and the lengths."""
    if isinstance(walks, str | os.PathLike):
        return call("tables.walks.read", os.fspath(walks))
    if isinstance(walks, np.ndarray) and walks.ndim == 2:
        visits = as_ids(walks.ravel())
        lengths = np.full(len(walks), walks.shape[1])
    else:
        listed = list(walks)
        if any(isinstance(walk, str) or not hasattr(walk, "__len__") for walk in listed):
            raise InputError("Each walk must be a list of ids.")
        visits = as_ids(chain.from_iterable(listed))
        lengths = np.array([len(walk) for walk in listed])
    return numbered_walks(visits, lengths)


def numbered_walks(visits: Any, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return what `as_walks` does, from the ids of all visits."""
    if not len(lengths) or lengths.max() < 2:
        raise InputError("No walk has two nodes, so there is nothing to learn from.")
    ids, (rows,) = number(visits)
    return ids, rows, lengths.astype(np.int64)
